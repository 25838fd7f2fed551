"""Runs `edge-cll demo` as a user does, and visits a demo page in Chromium."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

from device_tests.clients import run


@contextmanager
def running_demo(*words, **options):
    """Start a command, and yield its process and the address that it prints."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, **pipes, **options) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, process.stderr.read()
            yield process, url
        finally:
            process.kill()


def visit_page(js, url, steps, screen="phone", quota=None):
    """Take the steps of visit_demo.js on the page, and return its views before and after each.

    On every visit the page must raise no error, ask no other host, and fit the screen's width.
    """
    request = {"url": url, "steps": steps, "screen": screen, "quota": quota}
    request["executablePath"] = shutil.which("chromium")
    seen = json.loads(run("node", "visit_demo.js", cwd=js.folder, request=request))
    assert seen["errors"] == []
    assert {urlsplit(address).netloc for address in seen["requests"]} == {urlsplit(url).netloc}
    assert {view["overflow"] for view in seen["views"]} == {0}
    return seen["views"]
