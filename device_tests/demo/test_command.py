"""`edge-cll demo`: what it serves and to whom, where its runtime comes from, and how it ends."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from device_tests.confined import LINUX
from device_tests.conftest import ROOT
from device_tests.demo import running_demo
from edge_cll import Learner
from edge_cll.demo.runtime import RUNTIME_FILES, cached_runtime, given_runtime
from edge_cll.demo.server import DemoServer
from edge_cll.demo.site import gather_site, pinned_version
from edge_cll.errors import InputError

DEMO = (sys.executable, "-m", "edge_cll", "demo", "--port", "0")
# An npm that notes its arguments beside itself, and makes the package's files.
NPM = f"""
print(*sys.argv[1:], file=open(sys.argv[0] + ".calls", "a"))
dist = pathlib.Path(sys.argv[sys.argv.index("--prefix") + 1], "node_modules/onnxruntime-web/dist")
dist.mkdir(parents=True)
for name in (*{RUNTIME_FILES}, "ort.webgpu.mjs"):
    (dist / name).write_text(name)
"""


@pytest.fixture
def taught(learner, store):
    learner.learn("alpha", "bag ban")
    return store


@pytest.fixture
def runtime(tmp_path):
    """A folder with the runtime's file names. No browser reads them here."""
    folder = tmp_path / "node_modules" / "onnxruntime-web" / "dist"
    folder.mkdir(parents=True)
    for name in RUNTIME_FILES:
        (folder / name).write_text(name)
    return folder


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def program(tmp_path, monkeypatch):
    """A function that writes a Python program into the only folder on the PATH."""
    folder = tmp_path / "programs"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def write(name, source):
        (folder / name).write_text(f"#!{sys.executable}\nimport pathlib, sys, time\n{source}")
        (folder / name).chmod(0o755)
        return folder / name

    return write


@pytest.fixture
def server():
    with DemoServer(0) as serving:
        serving.site = {"/demo/": b"the page"}
        threading.Thread(target=serving.serve_forever, args=[0.01]).start()
        yield serving
        serving.shutdown()


def get(url, path, **headers):
    connection = HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read()


@LINUX
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM"])
def test_it_serves_the_store_opens_a_browser_and_ends_cleanly(
    taught, runtime, program, tmp_path, ending
):
    (scratch := tmp_path / "scratch").mkdir()
    browser = program("browser", "print('opened', sys.argv[1])")
    env = os.environ | {"TMPDIR": str(scratch), "BROWSER": str(browser)}
    # Tests that a shell runs in the background ignore Ctrl-C, and would pass that on.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with running_demo(*DEMO, "--runtime", runtime, env=env) as (process, url):
        signal.signal(signal.SIGINT, usual)
        assert process.stdout.readline() == f"opened {url}\n"
        assert json.loads(get(url, "/demo/bundle/manifest.json")[1])["intents"] == ["alpha"]
        assert list(scratch.iterdir()) == []
        process.send_signal(getattr(signal, ending))
        assert process.wait() == 0
        assert process.stderr.read().splitlines()[-1].endswith("Stop it with Ctrl-C.")


def test_the_site_is_the_page_the_client_the_runtime_and_the_bundle(taught, runtime):
    (runtime / "secret.txt").touch()
    site = gather_site(taught, None, runtime, print)
    bundle = json.loads(site["/demo/bundle/manifest.json"])["files"]
    assert {path for path in site if not path.endswith((".js", ".css"))} == {
        "/demo/",
        "/demo/settings.json",
        *(f"/demo/bundle/{name}" for name in bundle),
        *(f"/node_modules/onnxruntime-web/dist/{name}" for name in RUNTIME_FILES),
    }
    assert site["/web.js"] == (ROOT / "export/js/web.js").read_bytes()


def test_each_store_and_profile_has_a_layer_of_its_own(taught, runtime, tmp_path, monkeypatch):
    with Learner(taught, profile="anna") as anna:
        anna.learn("beta", "cab can")
    (tmp_path / "other").mkdir()
    with Learner(taught) as learner:
        learner.backup(namesake := tmp_path / "other" / taught.name)
    monkeypatch.chdir(tmp_path)
    choices = [(taught, None), (taught.name, None), (namesake, None), (taught, "anna")]
    sites = [gather_site(store, profile, runtime, print) for store, profile in choices]
    first, again, other, annas = (json.loads(site["/demo/settings.json"]) for site in sites)
    assert first == again
    assert len({first["layer"], other["layer"], annas["layer"]}) == 3
    assert (first["name"], annas["name"]) == ("store.db", "store.db, anna")
    assert json.loads(sites[-1]["/demo/bundle/manifest.json"])["intents"] == ["alpha", "beta"]


def test_it_listens_on_the_loopback_address_and_gives_only_its_site(server):
    assert server.socket.getsockname()[0] == "127.0.0.1"
    assert get(server.url, "/demo/?from=bookmark") == (200, b"the page")
    assert get(server.url, "/")[0] == 302
    for path in ("/pyproject.toml", "/demo/../package.json", "/demo/bundle/"):
        assert get(server.url, path)[0] == 404


@pytest.mark.parametrize("host", ["example.invalid", "127.0.0.1.example.invalid", "localhost", ""])
def test_a_request_for_another_host_is_refused(server, host):
    assert get(server.url, "/demo/", Host=host) == (403, f"Open {server.url} instead.\n".encode())


def test_a_busy_port_is_named_before_any_work(cli, taught, program):
    with socket.create_server(("127.0.0.1", 0)) as own:
        port = own.getsockname()[1]
        result = cli("demo", "--port", port)
    [line] = result.stderr.splitlines()
    assert (result.exit_code, f"port {port} is in use" in line, "--port" in line) == (1, True, True)


def test_a_missing_store_is_named_before_anything_is_installed(cli, store, program):
    result = cli("demo", "--port", 0)
    assert (result.exit_code, "there is no store" in result.stderr) == (1, True)
    assert not store.exists()


def test_without_npm_it_says_what_to_do(cli, taught, program, cache):
    result = cli("demo", "--port", 0)
    [line] = result.stderr.splitlines()
    assert (result.exit_code, "install Node.js" in line, "--runtime" in line) == (1, True, True)
    assert not cache.exists()


@LINUX
def test_the_runtime_is_installed_once_and_again_if_a_file_is_lost(program):
    calls = program("npm", NPM).with_suffix(".calls")
    said = []
    folder = cached_runtime(pinned_version(), said.append)
    assert cached_runtime(pinned_version(), said.append) == folder
    assert sorted(path.name for path in folder.iterdir()) == sorted(RUNTIME_FILES)
    [call], [message] = calls.read_text().splitlines(), said
    assert call.startswith("install --ignore-scripts ")
    assert call.endswith(f" onnxruntime-web@{pinned_version()}")
    assert str(folder) in message
    (folder / RUNTIME_FILES[0]).unlink()
    assert (cached_runtime(pinned_version(), said.append) / RUNTIME_FILES[0]).is_file()


@LINUX
def test_a_failed_install_gives_npms_reason_and_leaves_nothing(program, cache):
    program("npm", f"{NPM}sys.exit('npm error code ENOTFOUND')")
    with pytest.raises(InputError, match=r"ENOTFOUND.*--runtime"):
        cached_runtime(pinned_version(), print)
    assert not cache.exists()


@LINUX
def test_sigterm_during_the_install_leaves_nothing(taught, program, cache):
    program(
        "npm", f"{NPM}import os, signal\nos.kill(os.getppid(), signal.SIGTERM)\ntime.sleep(600)"
    )
    done = subprocess.run(DEMO, capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "Aborted!")
    assert not cache.exists()


def test_the_runtime_may_be_named_by_its_files_its_package_or_its_project(runtime, tmp_path):
    assert {given_runtime(folder) for folder in (runtime, runtime.parent, tmp_path)} == {runtime}
    shutil.rmtree(runtime)
    with pytest.raises(InputError, match=r"has no ort\.wasm\.min\.mjs; give --runtime"):
        given_runtime(tmp_path)
