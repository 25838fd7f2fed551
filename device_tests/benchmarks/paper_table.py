"""The DCKPN paper's few-shot tables on the official episodes. Each finished run is one file."""

import copy
import json
import random
import shutil
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import click
import numpy as np
import torch

from device_tests.benchmarks.multi_intent import micro_f1
from device_tests.benchmarks.multi_intent_sets import read_episodes
from device_tests.benchmarks.paper_methods import METHODS, Frozen, adapt, best
from edge_cll import Learner
from edge_cll.encoder.sources import background_sentences
from edge_cll.examples import Example
from edge_cll.model.settings import DEFAULT, PAPER
from edge_cll.training.checkpoints import copy_companions, load_model, save_model
from edge_cll.training.layers import TopLayers
from edge_cll.training.meta.episodic import train_episodes

LEARNING_RATE = 2e-4
CHECKS = 4
CHECK_EPISODES = 12
DEFAULT_ROW, RECIPE_ROW = "edge-cll's default", "--recipe paper"
# These rows are stores, as a user makes them.
STORES = {DEFAULT_ROW: "default", RECIPE_ROW: "paper"}
TRIALS = {
    "prototypes, no propagation": (replace(PAPER, propagation="none"), "inductive"),
    "prototypes, dual, queries in the graph": (PAPER, "transductive"),
    "prototypes, dual, inductive": (PAPER, "inductive"),
    "ridge, no propagation (the default)": (DEFAULT, "inductive"),
    "ridge, instance, inductive": (replace(DEFAULT, propagation="instance"), "inductive"),
    "ridge, dual, inductive": (replace(DEFAULT, propagation="dual"), "inductive"),
    "ridge, appended names": (replace(DEFAULT, augmentation="appended"), "inductive"),
    "ridge, no augmentation": (replace(DEFAULT, augmentation="none"), "inductive"),
}


@dataclass(frozen=True)
class Rotation:
    """A folder of train.json, dev.json and test.json, each with domains of its own."""

    folder: Path

    @cached_property
    def parts(self):
        return {
            part: read_episodes(self.folder / f"{part}.json") for part in ("train", "dev", "test")
        }

    @property
    def shots(self):
        return int(self.folder.name.split("spt_s_")[1].split(".")[0])

    @cached_property
    def domain(self):
        return "+".join(json.loads((self.folder / "test.json").read_bytes()))


class Table:
    def __init__(self, results, device, layers, episodes, start=None):
        """`start` names an encoder in place of the shipped one."""
        self.start = start
        self.results, self.layers, self.episodes = results, layers, episodes
        self.model = load_model(start or "default").to(device)
        self.encoder = TopLayers(self.model, layers)
        self.untrained = copy.deepcopy(self.encoder.state_dict())

    def run(self, name, rotation):
        """Micro-F1 by row of the table, from the results folder if this run has finished before."""
        size = "" if name in STORES else f" {self.layers or 'all'} layers {self.episodes} episodes"
        size += f" from {Path(self.start).name}" if self.start else ""
        path = self.results / f"{rotation.domain} {rotation.shots}-shot {name}{size}.json"
        if not path.exists():
            click.echo(f"Running {path.stem}", err=True)
            self.encoder.load_state_dict(self.untrained)
            if name in STORES:
                found = {name: _through_store(rotation, self.start, STORES[name])}
            else:
                found = self._trained(name, rotation)
            if name == DEFAULT_ROW:
                found |= self._trials("distilled", rotation)
            path.with_suffix(".partial").write_text(json.dumps(found))
            path.with_suffix(".partial").replace(path)
        return json.loads(path.read_text())

    def _trained(self, name, rotation):
        train, dev, test = rotation.parts.values()
        torch.manual_seed(0)
        intents = sorted({intent for episode in train for intent in episode.intents})
        method = METHODS[name](intents, self.encoder.size)
        stream = islice(cycle(random.Random(0).sample(train, len(train))), self.episodes)
        kept, record = None, -1
        for done, _ in enumerate(train_episodes(self.encoder, method, stream, LEARNING_RATE), 1):
            if (self.episodes - done) % max(1, self.episodes // CHECKS) == 0:
                scores = self._score(method, dev[:CHECK_EPISODES])
                if scores.max() > record:
                    record, choice = scores.max(), scores.argmax()
                    kept = copy.deepcopy([self.encoder.state_dict(), method.state_dict()])
        self.encoder.load_state_dict(kept[0])
        method.load_state_dict(kept[1])
        found = {name: self._score(method, test)[choice]}
        if name == "DCKPN":
            with TemporaryDirectory() as folder:
                save_model(self.model, Path(folder))
                copy_companions(self.start or "default", Path(folder))
                found[f"{RECIPE_ROW}, meta-trained"] = _through_store(rotation, folder, "paper")
            found |= self._trials("meta-trained", rotation)
        return found

    def _score(self, method, episodes):
        """The episodes' mean micro-F1 at each of the method's thresholds."""
        frozen = Frozen(self.encoder)
        scores = [
            [_f1(each, episode) for each in method.answers(frozen, episode)] for episode in episodes
        ]
        return np.mean(scores, axis=0)

    def _trials(self, label, rotation):
        """Each part of the pipeline on the dev domain, given the true count."""
        frozen = Frozen(self.encoder)
        background = frozen.encoded([Example(line, ()) for line in background_sentences()])
        scores = defaultdict(list)
        for episode in rotation.parts["dev"]:
            counts = [len(row.intents) for row in episode.queries]
            for trial, (settings, form) in TRIALS.items():
                rows = background if settings.classifier == "ridge" else ()
                chosen = best(adapt(frozen, episode, settings, form, rows)[0], counts)
                scores[f"Dev, true count, {label}: {trial}"].append(_f1(chosen, episode))
        return {row: mean(values) for row, values in scores.items()}


def paper_table(folder, shots, methods, table):
    """`folder` holds StanfordLU's or TourSG's rotations."""
    found = [Rotation(path.parent) for path in sorted(folder.glob("*spt_s_*/test.json"))]
    groups = {count: [each for each in found if each.shots == count] for count in shots}
    if not all(groups.values()):
        raise FileNotFoundError(2, "No such file or directory", str(folder / "*spt_s_*"))
    yield (
        "Method",
        *(
            f"{n}-shot {column}"
            for n, group in groups.items()
            for column in (*(each.domain for each in group), "mean")
        ),
    )
    rows = defaultdict(list)
    for name in methods or (*STORES, *METHODS):
        for group in groups.values():
            runs = [table.run(name, rotation) for rotation in group]
            for row in runs[0]:
                rows[row] += [*(run[row] for run in runs), mean(run[row] for run in runs)]
    for row in sorted(rows, key=lambda row: row.startswith("Dev")):
        yield row, *rows[row]


def _through_store(rotation, encoder, recipe):
    """Each test episode is a new store, which answers one query at a time with rejection off."""
    scores = []
    with TemporaryDirectory() as scratch:
        empty, store = Path(scratch, "empty.db"), Path(scratch, "episode.db")
        Learner(empty, encoder=encoder, recipe=recipe).close()
        for episode in rotation.parts["test"]:
            with Learner(shutil.copy(empty, store)) as learner:
                learner.learn_many(episode.support)
                found = [learner.predict(row.text, threshold=0).intents for row in episode.queries]
            scores.append(micro_f1(found, [row.intents for row in episode.queries]))
    return mean(scores)


def _f1(chosen, episode):
    intents = np.array(episode.intents)
    return micro_f1(
        [intents[row].tolist() for row in chosen], [row.intents for row in episode.queries]
    )
