"""`edge-cll serve` as a user starts and stops it."""

import os
import shutil
import signal
import socket

import pytest

from device_tests.serving import PATIENCE, running
from device_tests.tiny import sentences
from edge_cll import Learner
from edge_cll.serving import server as server_module
from edge_cll.serving.address import Address

FIRST = sentences(0, 1)[0]
POSIX = pytest.mark.skipif(os.name != "posix", reason="sends signals")


def stopped(server, number=signal.SIGTERM):
    """Signal the server, and return its exit status and its lines of standard error."""
    server.process.send_signal(number)
    printed, logged = server.process.communicate(timeout=PATIENCE)
    assert printed == ""
    return server.process.returncode, logged.splitlines()


def hearing_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell's background job inherits SIG_IGN.


@pytest.fixture
def started(monkeypatch):
    """The token of each server that `cli` starts. None of them serves."""
    tokens = []
    monkeypatch.delenv("EDGE_CLL_TOKEN", raising=False)
    monkeypatch.setattr(server_module, "serve_until_signal", lambda *given: tokens.append(given[3]))
    monkeypatch.setattr("edge_cll.cli.serve.return_freed_memory", lambda: None)
    return tokens


@POSIX
@pytest.mark.parametrize(
    ("protocol", "number"), [("http", signal.SIGTERM), ("wyoming", signal.SIGINT)]
)
def test_it_listens_on_loopback_logs_no_request_and_stops_cleanly(taught, protocol, number):
    with running(protocol, preexec_fn=hearing_ctrl_c) as server, server.connect() as half_way:
        half_way.sendall(server.query("my secret")[:-5])
        assert (server.host, server.intent(FIRST)) == ("127.0.0.1", "topic0")
        assert server.intent("my secret " * 2000) == "(error)"
        server.exchange(b"my secret\r\n\r\n")
        server.exchange(b"GET /?my=secret HTTP/1.1\r\nHost: localhost\r\nmy secret\r\n\r\n")
        assert stopped(server, number) == (
            0,
            ["Serving 2 intents at that address. Stop it with Ctrl-C."],
        )
    Address.find(server.host, server.port).listen().close()  # A restart need not wait.


@POSIX
def test_it_answers_for_a_profile_at_a_threshold_and_logs_when_asked(house_store, tmp_path):
    path, near = shutil.copy(house_store, tmp_path), "play\nthe radio"
    with Learner(path, profile="anna") as anna:
        anna.learn("bees", "open the hive")
        assert anna.predict(near).intent and not anna.predict(near, threshold=1).intent
    words = ["--store", path, "--profile", "anna", "--threshold", 1, "--log-utterances"]
    with running("http", *words) as server:
        server.intent(near)
        server.request("/predict", {"text": "open the hive", "threshold": 0.5})
        _, [_, *logged] = stopped(server)
    assert [line.split("\t")[:2] for line in logged] == [
        [repr(near), "(no intent)"],
        ["'open the hive'", "bees"],
    ]


def test_it_listens_on_ipv6s_loopback_without_a_token(taught):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs IPv6")
    with running("http", "--host", "[::1]") as server:
        assert (server.host, server.intent(FIRST)) == ("::1", "topic0")


def test_off_loopback_http_asks_clients_for_the_environments_token(taught):
    env = os.environ | {"EDGE_CLL_TOKEN": "sesame"}
    with running("http", "--host", "0.0.0.0", env=env) as server:
        assert server.request("/predict", {"text": FIRST})[0] == 401
        assert server.request("/predict", {"text": FIRST, "token": "sesame"})[0] == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "0", "::"])
def test_off_loopback_http_does_not_start_without_a_token(cli, taught, started, host):
    result = cli("serve", "--protocol", "http", "--host", host, "--port", 0)
    assert (result.exit_code, "EDGE_CLL_TOKEN" in result.stderr, started) == (1, True, [])


@pytest.mark.parametrize(("host", "warns"), [("0.0.0.0", True), ("localhost", False)])
def test_off_loopback_wyoming_warns(cli, taught, started, monkeypatch, host, warns):
    monkeypatch.setenv("EDGE_CLL_TOKEN", "meant-for-http")
    result = cli("serve", "--protocol", "wyoming", "--host", host, "--port", 0)
    assert (started, "Warning: Wyoming has no password" in result.stderr) == ([None], warns)


def test_a_token_file_as_an_editor_saves_it_outranks_the_environment(
    cli, taught, started, tmp_path, monkeypatch
):
    monkeypatch.setenv("EDGE_CLL_TOKEN", "other")
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfsesame \r\n")
    cli("serve", "--protocol", "http", "--port", 0, "--token-file", tmp_path / "token")
    assert started == ["sesame"]


@pytest.mark.parametrize("content", [b"\n", b"sesame\nsesame", "sesame".encode("utf-16")])
def test_a_file_that_holds_no_token_is_refused_unquoted(cli, taught, started, tmp_path, content):
    (tmp_path / "token").write_bytes(content)
    result = cli("serve", "--protocol", "http", "--port", 0, "--token-file", tmp_path / "token")
    assert (result.exit_code, "in UTF-8" in result.stderr, started) == (1, True, [])
    assert "sesame" not in result.stderr


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("", 2, "Give --protocol"),
        ("--protocol wyoming --token sesame", 2, "Wyoming has no token"),
        ("--protocol http --token sesame --token-file token", 2, "not both"),
        ("--protocol http --token-file nowhere/token", 1, "nowhere"),
        ("--protocol http --host a..b", 1, "is no address"),
        ("--protocol http --profile anna", 1, "there is no profile"),
        ("--protocol http --threshold nan", 1, "from 0 to 1"),
    ],
)
def test_wrong_options_get_one_line(cli, taught, started, words, status, cause):
    result = cli("serve", "--port", 0, *words.split())
    [line] = result.stderr.splitlines()
    assert (result.exit_code, cause in line, started) == (status, True, [])


def test_a_port_in_use_is_named(cli, taught, started):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        result = cli("serve", "--protocol", "wyoming", "--port", port)
    assert (result.exit_code, f"port {port} is in use" in result.stderr) == (1, True)


def test_a_missing_store_is_not_created(cli, store, started):
    result = cli("serve", "--protocol", "http", "--port", 0)
    assert (result.exit_code, "there is no store" in result.stderr) == (1, True)
    assert not store.exists()
