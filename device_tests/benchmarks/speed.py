"""Time and memory on one thread, each beside its yardstick in the same run."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from device_tests.benchmarks.datasets import by_intent, clinc150, few_shot
from edge_cll import Learner

QUERIES = 300
LESSONS = 15
# Runs a command, and then prints its process's high-water mark in kB.
_PEAK = """
import sys
from edge_cll.cli import main
main(sys.argv[1:], standalone_mode=False)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def peak_megabytes(arguments):
    """Of `edge-cll` with these arguments, in a process of its own."""
    output = subprocess.check_output([sys.executable, "-c", _PEAK, *arguments])
    return int(output.split()[-1]) * 1024 / 1e6


def speed(data, split, encoder):
    """BLAS fixes its threads when it loads, so the timings run in a process of their own."""
    command = [sys.executable, "-m", __name__, str(data), split, encoder or "default"]
    env = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    yield "Measure", "Value"
    yield from json.loads(subprocess.check_output(command, env=env)).items()


def _measure(folder, data, split, encoder):
    import torch

    from edge_cll.training.checkpoints import load_model

    dataset = clinc150(data, split)
    rows = few_shot(dataset.train, 5, seed=0)
    texts = [text for text, _ in dataset.queries[:: len(dataset.queries) // QUERIES]]
    model = load_model(encoder)
    ours, theirs = [], []
    with Learner(folder / "150.db", encoder=encoder) as learner, torch.inference_mode():
        learner.learn_many(rows)
        # Alternating blocks share any drift in the machine's speed, and keep caches warm.
        for start in range(0, len(texts), 30):
            block = texts[start : start + 30]
            ours += [_seconds(learner.predict, text) for text in block]
            theirs += [_seconds(model, model.batch([text])) for text in block]

    groups = list(by_intent(rows).values())
    with Learner(folder / "20.db", encoder=encoder) as learner:
        learner.learn_many(row for group in groups[:20] for row in group)
    lessons, queries = [], []
    for group in groups[20 : 20 + LESSONS]:
        with Learner(shutil.copy(folder / "20.db", folder / "21.db")) as learner:
            queries += [_seconds(learner.predict, text) for text in texts[::10]]
            lessons.append(_seconds(learner.learn_many, group))

    cold = ["predict", "--store", folder / "150.db", texts[0]]
    peak = peak_megabytes(cold)
    starts = [_seconds(peak_megabytes, cold) for _ in range(5)]
    return {
        "One query, 150 intents (ms)": 1000 * median(ours),
        "The encoder's forward pass in torch (ms)": 1000 * median(theirs),
        "Times faster than torch": median(theirs) / median(ours),
        "Adding a 5-example intent to 20, saved (ms)": 1000 * median(lessons),
        "The same, in queries": median(lessons) / median(queries),
        "Cold process to first answer (ms)": 1000 * median(starts),
        "Peak memory of predict (MB)": peak,
        "Store with 150 intents (MB)": (folder / "150.db").stat().st_size / 1e6,
    }


def _seconds(function, argument):
    started = perf_counter()
    function(argument)
    return perf_counter() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(_measure(Path(scratch), Path(sys.argv[1]), *sys.argv[2:])))
