"""One process that answers and is corrected for a long time."""

import gc
import os
import random
from pathlib import Path

import pytest

from device_tests.confined import LINUX
from device_tests.tiny import WORDS, rows
from edge_cll import Learner


def resident():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@LINUX
@pytest.mark.filterwarnings("ignore::edge_cll.EdgeCllWarning")
def test_memory_and_the_store_stay_flat(store, tiny, scale):
    learner, rng = Learner(store, encoder=tiny, memory=scale(40, 200)), random.Random(0)
    learner.learn_many(rows(range(10), scale(30, 280)), method="dckpn")

    def text():
        return " ".join(rng.choices(WORDS, k=rng.randint(2, 20)))

    def fleeting():
        learner.learn("fleeting", text())
        learner.rename("fleeting", "gone")
        learner.undo() if rng.random() < 0.9 else learner.forget(intent="gone")

    edits = [
        *[lambda: learner.correct(text(), f"topic{rng.randrange(10)}")] * 5,
        *[lambda: learner.learn(f"topic{rng.randrange(10)}", [text(), text()])] * 4,
        fleeting,
    ]
    marks = []
    for _ in range(4):
        for _ in range(scale(30, 500)):
            rng.choice(edits)()
            for _ in range(scale(20, 50)):
                learner.predict(text())
        marks.append((resident(), store.stat().st_size, len(os.listdir("/proc/self/fd"))))
    print("bytes in memory, bytes on disk, open files:", marks)
    (memory, size, files), last = marks[1], marks[-1]
    assert last[0] < memory + 10e6
    assert last[1] < 1.1 * size
    assert last[2] <= files
