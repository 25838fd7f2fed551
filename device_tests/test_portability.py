"""Other CPUs and systems: aarch64 under emulation, and a Python without POSIX's extras."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from device_tests import arm
from device_tests.clients import Files
from device_tests.confined import LINUX
from device_tests.conftest import EXAMPLES, ROOT, need
from device_tests.tiny import rows
from edge_cll import Learner
from edge_cll.encoder.sources import background_sentences
from edge_cll.formats.reading import read_rows

ON_ARM = """
import json, platform, sys
from edge_cll import Learner
store, encoder, batch, how, queries, bundle = json.load(open(sys.argv[1]))
with Learner(store, encoder=encoder) as learner:
    method = learner.learn_many(batch, **how).method
    if bundle:
        learner.export(bundle)
    answers = [answer.intents for answer in learner.predict_many(queries)]
print(json.dumps([platform.machine(), method, answers]))
"""
WITHOUT_POSIX = """
import os, signal, sys
import numpy, onnxruntime, tokenizers
for name in "fork fchmod chown getuid geteuid sched_getaffinity sysconf statvfs uname".split():
    delattr(os, name)
del signal.SIGKILL, signal.SIGALRM, signal.SIGPIPE
sys.modules.update(dict.fromkeys("fcntl grp pwd resource termios torch transformers".split()))
from edge_cll.cli import main
for words in sys.argv[1:]:
    main(words.split("|"), standalone_mode=False)
"""


@pytest.fixture(scope="module")
def on_arm(tmp_path_factory):
    """`ARM_PYTHON` names a folder that `python -m device_tests.arm` has built."""
    need("qemu-aarch64", "apt-get")
    scratch = tmp_path_factory.mktemp("arm")
    if not (folder := os.environ.get("ARM_PYTHON")):
        arm.build(folder := scratch)

    def run(*request):
        (scratch / "request.json").write_text(json.dumps(request, default=str))
        machine, *result = json.loads(arm.python(folder, "-c", ON_ARM, scratch / "request.json"))
        assert machine == "aarch64"
        return result

    return run


def agreement(learner, queries, answers):
    same = sum(a.intents == b for a, b in zip(learner.predict_many(queries), answers, strict=True))
    print(f"{same} of {len(queries)} answers agree")
    return same / len(queries)


@LINUX
def test_a_store_that_aarch64_made_trained_and_exported_answers_the_same_here(
    on_arm, store, tiny, tmp_path
):
    queries = [text for text, _ in rows(range(4), 50, seed=9)]
    how = {"method": "scn", "depth": "adapter"}
    method, answers = on_arm(store, tiny, rows(range(3), 30), how, queries, tmp_path / "bundle")
    with Learner(store) as learner:
        assert (method, agreement(learner, queries, answers) >= 0.995) == ("scn", True)
        assert Files(tmp_path / "bundle").chosen(queries[:150]) == [*map(set, answers[:150])]
        assert learner.undo().endswith("by SCN")


@LINUX
def test_a_store_with_the_shipped_encoder_learns_on_aarch64_as_it_does_here(
    on_arm, store, tmp_path, scale
):
    taught, tests = (read_rows(ROOT / "docs" / name) for name in ("home.yml", "home-test.csv"))
    queries = [row.text for row in taught[:100:20]]
    forms = scale(["{}"], ["{}", "{} please", "could you {}", "hey {} now", "{}, thanks", "ok {}"])
    queries += [form.format(row.text) for row in tests[:: scale(3, 1)] for form in forms]
    queries += background_sentences()[: scale(0, 40)]
    with Learner(store) as here:
        here.learn_many(taught)
        moved = shutil.copy(store, tmp_path / "moved.db")
        lesson = [("make me a coffee", "coffee"), ("brew a cup", "coffee")]
        _, answers = on_arm(moved, None, lesson, {}, queries, None)
        here.learn_many(lesson)
        assert agreement(here, queries, answers) >= 0.995
    with Learner(moved) as back:
        assert agreement(back, queries, answers) >= 0.995
        assert back.predict("brew a cup").confidence == 1


def test_the_core_needs_nothing_that_only_posix_has(tiny, tmp_path):
    commands = [
        f"learn|--encoder|{tiny}|--from|{EXAMPLES}",
        *("correct|lamps on|--none", "undo", "forget|--intent|weather", "evaluate|--report|r.html"),
        *(
            "intents|--output|rows.csv",
            "export|bundle",
            "backup|copy.db",
            "restore|copy.db",
            "info",
            "predict|lights out",
        ),
    ]
    strict = ["-X", "warn_default_encoding", "-W", "error::EncodingWarning:edge_cll"]
    words = [sys.executable, *strict, "-c", WITHOUT_POSIX, *commands]
    assert subprocess.check_output(words, cwd=tmp_path).split()[-2:] == [b"lights_off", b"1.00"]
