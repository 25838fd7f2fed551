"""The sample Activity compiles, and works under Robolectric."""

import os
import shutil

import pytest

from device_tests.clients import EXPORT, run
from device_tests.clients.java_layers import QUICK_START
from device_tests.conftest import need

MAVEN = ("mvn", "--batch-mode", "--quiet")


@pytest.fixture
def sample(tmp_path, monkeypatch):
    need("javac", "mvn")
    monkeypatch.setenv("MAVEN_OPTS", QUICK_START, prepend=" ")
    built = shutil.ignore_patterns("target", "assets")
    return shutil.copytree(EXPORT / "android", tmp_path / "android", ignore=built) / "sample"


def test_the_sample_compiles_against_androids_stubs(sample):
    run(*MAVEN, "compile", cwd=sample)
    assert (sample / "target/classes/edgecll/sample/MainActivity.class").is_file()


@pytest.mark.skipif("JAVA8" not in os.environ, reason="needs JAVA8, the path of Java 8's `java`")
def test_the_sample_works_under_robolectric(sample, bundle):
    shutil.copytree(bundle, sample / "src/main/assets/bundle")
    run(*MAVEN, "-Probolectric", "test", f"-Djvm={os.environ['JAVA8']}", cwd=sample)
    [report] = (sample / "target/surefire-reports").glob("*.txt")
    assert "Tests run: 4, Failures: 0, Errors: 0, Skipped: 0" in report.read_text(encoding="utf-8")
