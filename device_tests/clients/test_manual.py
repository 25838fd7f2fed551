"""The manual's JavaScript and Java examples run as they are written."""

import re

import pytest

from device_tests.clients import run
from device_tests.conftest import ROOT
from device_tests.test_docs import blocks, with_blocks
from edge_cll import Learner

# The manual's Java stands in an Activity, of which it uses these two methods.
ACTIVITY = """
import edgecll.*;
import java.io.*;
import java.util.*;

public class Page {
  static Page getAssets() { return new Page(); }
  static File getNoBackupFilesDir() { return new File("."); }
  InputStream open(String name) throws IOException { return new FileInputStream(name); }
  public static void main(String[] arguments) throws Exception { BLOCK }
}
"""


def promised_lines(block):
    """Return what the comments of a JavaScript or Java example say that it prints."""
    lines = re.findall("// Prints (.*)", block)
    assert lines
    return lines


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    with Learner() as learner:
        learner.learn_from(ROOT / "docs/home.yml")
        learner.export(folder)
    return folder


@pytest.fixture
def app(exported, tmp_path):
    """A folder with the bundle that the manual's guide exports."""
    (tmp_path / "bundle").symlink_to(exported)
    return tmp_path


@with_blocks("js")
def test_javascript_examples_print_what_their_comments_say(js, app, page):
    (app / "node_modules").symlink_to(js.folder / "node_modules")
    for block in blocks(page, "js"):
        (app / "page.mjs").write_text(block, encoding="utf-8")
        assert run("node", "page.mjs", cwd=app).splitlines() == promised_lines(block)


@with_blocks("java")
def test_java_examples_print_what_their_comments_say(java, app, page):
    source = app / "Page.java"
    for block in blocks(page, "java"):
        source.write_text(ACTIVITY.replace("BLOCK", block), encoding="utf-8")
        command = java._compile(source, java._library)
        assert run(*command, cwd=app).splitlines() == promised_lines(block)
