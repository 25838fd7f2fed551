"""What large lessons cost: the store's size and a query's time, and an update's memory."""

import json
import random
import shutil
import tempfile
from pathlib import Path
from statistics import median
from time import process_time

from device_tests.benchmarks.datasets import clinc150
from device_tests.benchmarks.streams import read_tasks
from edge_cll import Learner
from edge_cll.diagnostics.timing import run_command

BATCH, BATCHES = 10_000, 10
# Each batch opens its rows with another of these, so that no example is taught twice.
OPENERS = ("", "hey", "okay", "so", "well", "um", "right", "now", "listen", "hello")


def growth(data, split, encoder):
    """Every batch is an adapter's update, with rows of all 150 intents."""
    yield "Examples taught", "Store (MB)", "One query (ms of CPU)"
    dataset, rng = clinc150(data, split), random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        first, last = Path(scratch, "first.db"), Path(scratch, "last.db")
        with Learner(last, encoder=encoder) as learner:
            for opener in OPENERS[:BATCHES]:
                rows = rng.sample(dataset.train, BATCH)
                learner.learn_many(((f"{opener} {t}", name) for t, name in rows), depth="adapter")
                if not first.exists():
                    shutil.copy(last, first)
        with Learner(first) as young, Learner(last) as old:
            times = {young: [], old: []}
            # Alternating blocks share any drift in the machine's speed.
            for start in range(0, 900, 30):
                for learner, own in times.items():
                    for text, _ in dataset.queries[start : start + 30]:
                        started = process_time()
                        learner.predict(text)
                        own.append(1000 * (process_time() - started))
            for path, (learner, own) in zip((first, last), times.items(), strict=True):
                taught = sum(intent.taught for intent in learner.intents())
                yield taught, path.stat().st_size / 1e6, median(own)


def update_memory(data, split, encoder):
    """A store is taught nine of CLINC's tasks as one batch, and then the tenth."""
    yield "Depth", "13,500 rows (MB)", "1,500 more (MB)"
    *nine, tenth = read_tasks("CLINC", data, split)
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "rows.jsonl")
        for depth in ("adapter", "top"):
            store, peaks = Path(scratch, f"{depth}.db"), []
            Learner(store, encoder=encoder).close()
            for rows in ([row for task in nine for row in task.train], tenth.train):
                lines = (json.dumps({"text": text, "intent": name}) for text, name in rows)
                file.write_text("\n".join(lines), encoding="utf-8")
                how = ["--method", "scn", "--depth", depth, "--device", "cpu"]
                peaks.append(run_command("learn", "--store", store, "--from", file, *how)[1])
            yield depth, *peaks
