"""Every command, watched at its system calls, since the risk is in native code."""

import json
import os
import re
import stat
import subprocess
import sys
from importlib.metadata import version

import pytest

from device_tests.confined import LINUX
from device_tests.conftest import EXAMPLES, NEEDS_TORCH, need
from device_tests.tiny import rows
from edge_cll.cli import main
from edge_cll.demo.runtime import RUNTIME_FILES

pytestmark = LINUX
SCRIPT = """
import json, sys, time
from edge_cll.cli import main
for words in json.loads(sys.argv[1]):
    main(words, standalone_mode=False)
time.sleep(float(sys.argv[2]))  # Telemetry is sent from a thread, after a while.
"""
WRITES = "creat|mkdir|mknod|rename|link|symlink|unlink|rmdir|truncate|chmod|fchmodat|utime"
ADAPTER = ["--method", "scn", "--depth", "adapter"]
CORE = [
    ["learn", "--from", str(EXAMPLES)],
    ["learn", "--from", "rows.jsonl", *ADAPTER],
    ["predict", "--explain", "lamps on"],
    ["correct", "lamps on", "--none"],
    ["correct", "lamps on in the [den](room)", "--intent", "lights_on"],
    ["slot", "room", "--value", "den=snug"],
    ["slots"],
    ["rename", "weather", "forecast"],
    ["undo"],
    ["configure", "--threshold", "0.6"],
    ["intents", "--output", "saved.csv"],
    ["learn", "--profile", "anna", "--intent", "cosy", "make the [den](room) cosy"],
    ["predict", "--profile", "anna", "make it cosy"],
    ["profiles"],
    ["forget", "--profile", "anna", "--all"],
    ["evaluate", "--report", "report.html"],
    ["export", "bundle"],
    ["backup", "copy.db"],
    ["restore", "copy.db"],
    ["forget", "--intent", "weather", "--purge"],
    ["upgrade"],
]
# These may import torch.
DEVICE = [["info"], ["check"], ["bench"]]
DEMO = ["demo", "--port", "0", "--no-browser", "--runtime", "."]
# The demo serves until a signal comes. Here it stops after its first wait for a request.
STOP_DEMO = """
import signal, socketserver
socketserver.BaseServer.service_actions = lambda server: signal.raise_signal(signal.SIGINT)
"""
SERVE = ["serve", "--port", "0", "--protocol"]
# A server too runs until a signal comes. Here it is signalled once it has said where it listens.
STOP_SERVER = """
import signal, edge_cll.cli.serve
edge_cll.cli.serve.say = lambda message: signal.raise_signal(signal.SIGTERM)
"""


def training(encoder):
    lines = (
        "learn --encoder {} --from rows.jsonl --method scn --depth top",
        "distill rows.jsonl --init {} --teacher {} --steps 1 --output distilled",
        "prune rows.jsonl --encoder {} --feed-forward 4 --steps 1 --output pruned",
        "meta-train rows.jsonl --encoder {} --output meta --episodes 1 --count-episodes 0",
        "train-stance --encoder distilled --sentences 100 --epochs 1",
        "train-slots rows.jsonl --encoder distilled --sentences 200",
    )
    return [[word.format(encoder) for word in line.split()] for line in lines]


@pytest.fixture
def watch(tmp_path):
    """Runs Python in a folder of the user's, and returns what it did outside of that."""
    need("strace")
    own, home, log = tmp_path / "own", tmp_path / "home", tmp_path / "calls"
    for folder in (own, home):
        folder.mkdir()
    lines = (json.dumps({"text": text, "intent": name}) for text, name in rows(range(6), 15))
    (own / "rows.jsonl").write_text("\n".join(lines))
    # Nothing that silences a library is inherited, and `CI` least of all.
    env = {key: os.environ[key] for key in ("PATH", "OMP_NUM_THREADS") if key in os.environ}
    env |= {"HOME": str(home), "EDGE_CLL_STORE": "store.db", "PYTHONDONTWRITEBYTECODE": "1"}

    def run(*arguments):
        strace = ["strace", "-fqy", "-s", "300", "--seccomp-bpf", "-e", "%network,%file", "-o", log]
        subprocess.run([*strace, sys.executable, *arguments], cwd=own, env=env, check=True)
        return [line for line in log.read_text().splitlines() if strays(line, own)]

    return run


def strays(line, own):
    call = re.match(r"\d+ +(\w+)\(", line)
    if not call or "EEXIST" in line:
        return False
    if call[1] in ("socket", "connect", "bind", "sendto", "sendmsg"):
        return "AF_INET" in line
    if not re.match(WRITES, call[1]) and not re.search("O_WRONLY|O_RDWR|O_CREAT", line):
        return False
    named = re.findall(r'(?:<([^>]*)>, )?"([^"]*)"', line)
    paths = [os.path.normpath(os.path.join(folder or own, name)) for folder, name in named]
    return any(not f"{path}/".startswith((f"{own}/", "/dev/null/")) for path in paths)


def test_the_watch_sees_a_connection_and_a_stray_file(watch):
    script = """
import os, socket
with socket.create_server(("127.0.0.1", 0)) as own:
    socket.create_connection(own.getsockname())
open(os.path.expanduser("~/stray"), "w"), open("mine", "w")
"""
    seen = "\n".join(watch("-c", script))
    assert ("connect(" in seen, "stray" in seen, "mine" in seen) == (True, True, False)


def test_every_command_is_watched():
    watched = (*CORE, *DEVICE, DEMO, SERVE, *training(""))
    assert {words[0] for words in watched} == set(main.commands)


def test_the_core_opens_no_connection_and_writes_only_where_it_was_told(watch, tmp_path, scale):
    assert watch("-c", SCRIPT, json.dumps(CORE), str(scale(0, 60))) == []
    for name in ("store.db", "copy.db", "saved.csv", "report.html"):
        assert stat.S_IMODE((tmp_path / "own" / name).stat().st_mode) == 0o600


def test_the_demo_listens_on_loopback_and_leaves_nothing_behind(watch, tiny, tmp_path):
    own = tmp_path / "own"
    for name in RUNTIME_FILES:
        (own / name).touch()
    (own / "temporary").mkdir()
    script = f"import os; os.environ['TMPDIR'] = 'temporary'{STOP_DEMO}{SCRIPT}"
    lesson = ["learn", "--encoder", str(tiny), "--from", "rows.jsonl"]
    opened, bound = watch("-c", script, json.dumps([lesson, DEMO]), "0")
    assert "socket(AF_INET," in opened
    assert re.search(r'bind\(.*inet_addr\("127.0.0.1"\)', bound)
    assert list((own / "temporary").iterdir()) == []


def test_a_server_listens_on_loopback_and_connects_to_nothing(watch, tiny):
    lesson = ["learn", "--encoder", str(tiny), "--from", "rows.jsonl"]
    commands = [lesson, [*SERVE, "http"], [*SERVE, "wyoming"]]
    seen = watch("-c", STOP_SERVER + SCRIPT, json.dumps(commands), "0")
    assert [line.split()[1].partition("(")[0] for line in seen] == ["socket", "bind"] * 2
    assert all('inet_addr("127.0.0.1")' in line for line in seen[1::2])


@NEEDS_TORCH
def test_nor_does_training_or_trying_the_device(watch, tiny):
    seen = watch("-c", SCRIPT, json.dumps([*training(tiny), *DEVICE]), "0")
    assert [line for line in seen if "connect(" in line or " send" in line] == []
    if seen and version("transformers").startswith("4."):
        pytest.xfail("older training libraries use the temporary folder; see docs/limits.md")
    assert seen == []
