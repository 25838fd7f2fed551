"""The SCN paper's ranking on CLINC: tune on validation data, run seeds on test, and tabulate.

Finished runs are kept in a file of JSON lines, so the study resumes from where it stopped.
"""

import json
from dataclasses import asdict, dataclass
from functools import cache
from statistics import mean, stdev

from device_tests.benchmarks.lifelong_methods import BASELINES, NO_DISTILLATION, learn_stream
from device_tests.benchmarks.lifelong_network import SharedEncoder
from device_tests.benchmarks.streams import read_tasks
from edge_cll.teaching.create import prepare_encoder

MEMORY = 500
SEEDS = (0, 1, 2)
# The learning rates of the encoder and of the head. The paper's encoder has the first.
RATES = ((5e-5, 3e-3), (3e-4, 1e-3), (1e-3, 1e-3))
# Each method tries every pair of rates with two values of one setting of its own.
KNOBS = {
    "FineTune": ("scale", 16, 8),
    "LwF": ("prediction", 1, 10),
    "EWC": ("penalty", 1e4, 1e6),
    "iCaRL": ("prediction", 1, 4),
    "EEIL": ("prediction", 1, 4),
    "EMAR": ("scale", 16, 8),
    "RP-CRE": ("scale", 16, 8),
    "SCN": ("prediction", 0.005, 1),
    "iCaRL + CPBR": ("prediction", 1, 4),
    "EEIL + CPBR": ("prediction", 1, 4),
}
HERDING = {"choose": "herding", "order": "as chosen"}
SCN_MEMORY = {"choose": "k-means", "order": "centre first"}
RANDOM_REMOVAL = {"order": "random"}
# The rest are changes to a method's tuned settings.
CAUSES = (
    ("SCN", "tuned", {}),
    ("SCN", "with EEIL's memory", HERDING),
    ("SCN", "with random removal (- SPSR)", RANDOM_REMOVAL),
    ("SCN", "without distillation (- CKD and PKD)", NO_DISTILLATION),
    ("EEIL", "tuned", {}),
    ("EEIL", "with SCN's memory", SCN_MEMORY),
)
CHECKS = (
    ("SCN", "tuned", {}),
    ("SCN", "margin loss as a mean over pairs", {"margin_weight": 0.04}),
    ("SCN", "temperature 1", {"temperature": 1}),
    ("SCN", "head at a scale of 8", {"scale": 8}),
    ("SCN", "no clipping", {"clip": False}),
    ("SCN", "linear head", {"linear": True}),
    ("EWC", "tuned", {}),
    ("EWC", "no clipping", {"clip": False}),
    ("EWC", "no penalty on the head", {"holds_head": False}),
)
MEMORY_RULES = {
    "K-means, farthest removed (SCN)": SCN_MEMORY,
    "K-means, random removal (- SPSR)": RANDOM_REMOVAL,
    "Random (- SBR)": {"choose": "random", "order": "random"},
    "Nearest the prototype (+ CPBR)": {"choose": "prototype"},
    "Herding (iCaRL, EEIL)": HERDING,
}


@dataclass(frozen=True)
class Run:
    method: str
    changes: dict  # Keywords for `Method.changed`.
    split: str = "test"
    seed: int = 0
    features: str = "mean"  # As `SharedEncoder` takes it.
    memory: int = MEMORY


class Study:
    """The runs in the file at `path`. A run that is asked for and missing is added."""

    def __init__(self, path, data, encoder, report):
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        self._rows = [json.loads(line) for line in lines]
        self._path, self._report = path, report
        self._tasks = cache(lambda split: read_tasks("CLINC", data, split))
        self._encoder = cache(
            lambda features: SharedEncoder(prepare_encoder(encoder or "default"), features)
        )

    def result(self, run):
        """Return the figures of `learn_stream` for `run`."""
        for row in self._rows:
            if asdict(run).items() <= row.items():
                return row
        self._report(str(run))
        method = BASELINES[run.method].changed(**run.changes)
        tasks, encoder = self._tasks(run.split), self._encoder(run.features)
        row = asdict(run) | learn_stream(method, tasks, run.memory, encoder, run.seed)
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
        self._rows.append(row)
        return row

    def seeds(self, method, changes, **where):
        return [self.result(Run(method, changes, seed=seed, **where)) for seed in SEEDS]

    def tuned(self, method):
        """Return the grid's point with the best last accuracy on validation data."""
        return max(grid(method), key=lambda changes: self.validated(method, changes)["curve"][-1])

    def validated(self, method, changes):
        return self.result(Run(method, changes, "validation"))


def grid(method):
    name, *values = KNOBS[method]
    return [
        {"top_rate": encoder, "head_rate": head, name: value}
        for encoder, head in RATES
        for value in values
    ]


def ranking(study):
    """The paper's table 1, with each method at its best point of the grid."""
    yield "Method", "Settings", "Average", "Last", "To last task", "Drift"
    chosen = [(name, study.tuned(name)) for name in KNOBS]
    for name, changes in [*chosen, ("SCN", grid("SCN")[0])]:
        rows = study.seeds(name, changes)
        yield name, _named(changes), *_accuracies(rows), *_means(rows, "to_last", "drift")


def causes(study):
    """SCN and the best baseline with each other's memory, and SCN without its own parts."""
    yield "Method", "Average", "Last", "Means of the memory", "Means of all rows"
    for name, label, changes in CAUSES:
        rows = study.seeds(name, study.tuned(name) | changes)
        yield f"{name}, {label}", *_accuracies(rows), *_means(rows, "by_memory", "by_all_rows")


def memory_rules(study):
    """What each rule's rows are worth to the nearest mean, with no training at all."""
    yield "Memory", "Average", "Last", "Means of all rows"
    for label, rule in MEMORY_RULES.items():
        rows = study.seeds("SCN", {"epochs": 0, "replays": 0, "nearest": True} | rule)
        yield label, *_accuracies(rows), *_means(rows, "by_all_rows")


def checks(study):
    """Other readings of the paper, on validation data, with the length of each loss's gradient."""
    losses = ("cross_entropy", *NO_DISTILLATION)
    yield "Method", "Last", "To last task", "Steps clipped", *losses
    for name, label, changes in CHECKS:
        row = study.validated(name, study.tuned(name) | changes)
        norms = (str(row["norms"].get(loss, "-")) for loss in losses)
        yield f"{name}, {label}", row["curve"][-1], row["to_last"], row["clipped"], *norms


def other_features(study):
    """One seed of the main comparison on [CLS], and on the product's two layers."""
    yield "Features", "Method", "Average", "Last", "Drift"
    # [CLS] is a poor feature until it is trained, so both methods take SCN's higher rate there.
    tuned = study.tuned("SCN")
    rates = {name: tuned[name] for name in ("top_rate", "head_rate")}
    for features, name, label, changes in (
        ("cls", "SCN", "SCN", tuned),
        ("cls", "SCN", "SCN with EEIL's memory", tuned | HERDING),
        ("cls", "EEIL", "EEIL", study.tuned("EEIL") | rates),
        ("top", "SCN", "SCN", tuned),
        ("top", "EEIL", "EEIL", study.tuned("EEIL")),
    ):
        row = study.result(Run(name, changes, features=features))
        yield features, label, mean(row["curve"]), row["curve"][-1], row["drift"]


TABLES = {
    table.__name__.replace("_", "-"): table
    for table in (ranking, causes, memory_rules, checks, other_features)
}


def _named(changes):
    return ", ".join(f"{name} {value:g}" for name, value in changes.items())


def _accuracies(rows):
    """The mean over all tasks, and the last accuracy with its standard deviation over the seeds."""
    last = [row["curve"][-1] for row in rows]
    return mean(mean(row["curve"]) for row in rows), f"{mean(last):.2f} ± {stdev(last):.2f}"


def _means(rows, *fields):
    return [mean(row[field] for row in rows) for field in fields]
