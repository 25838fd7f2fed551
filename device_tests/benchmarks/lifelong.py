"""What training gains through `Learner`, from runs that are kept in a file of JSON lines."""

import json
from dataclasses import asdict, dataclass
from statistics import mean
from time import perf_counter

from device_tests.benchmarks.streams import SMALL_SETS, STREAMS, TASKS, read_tasks
from edge_cll import Learner

MEMORY, EVERY_ROW = 500, 10_000
# No update stops for lack of time.
_TRAINING = {"method": "scn", "minutes": 60}
# The keywords for `learn_many`
METHODS = {
    "No training": {"method": "dckpn"},
    "Default": {},
    "Adapter": _TRAINING | {"depth": "adapter"},
    "Top layers": _TRAINING | {"depth": "top"},
    "Whole encoder": _TRAINING | {"depth": "full"},
    "Recipe paper, top layers": _TRAINING | {"depth": "top"},
}
# Before the last batch, the accuracy is that of every fifth query.
CURVE_STEP = 5


@dataclass(frozen=True)
class Run:
    stream: str
    method: str
    batches: int = TASKS
    memory: int = MEMORY


def planned_runs():
    sets = [*STREAMS, *SMALL_SETS]
    runs = [Run(name, method, size) for method in METHODS for size in (TASKS, 1) for name in sets]
    return [*runs, Run("carbon-bot", "No training", 1, EVERY_ROW)]


def read_results(path, split):
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    rows = (row for row in map(json.loads, lines) if row["split"] == split)
    return {Run(row["stream"], row["method"], row["batches"], row["memory"]): row for row in rows}


def measure(runs, data, split, encoder, device, path, report):
    """Add each of `runs` that the file lacks."""
    for run in runs:
        if run not in read_results(path, split):
            report(f"{run.stream}: {run.method}, in {run.batches}, memory {run.memory}")
            tasks = read_tasks(run.stream, data, split, run.batches)
            result = through_learner(tasks, run, encoder, device)
            with path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(asdict(run) | {"split": split} | result) + "\n")


def through_learner(tasks, run, encoder, device):
    """`answered` counts a right intent only if it also passes the threshold."""
    how, recipe = METHODS[run.method], "paper" if "paper" in run.method else "default"
    device = "auto" if how.get("depth") == "adapter" else device
    curve, queries, seconds, updates = [], [], 0.0, 0
    with Learner(memory=run.memory, encoder=encoder, recipe=recipe) as learner:
        for task in tasks:
            started = perf_counter()
            updates += learner.learn_many(task.train, device=device, **how).method == "scn"
            seconds += perf_counter() - started
            queries += task.queries
            asked = queries if task is tasks[-1] else queries[::CURVE_STEP]
            answers = learner.predict_many(text for text, _ in asked)
            pairs = [(answer, name) for answer, (_, name) in zip(answers, asked, strict=True)]
            curve.append(round(100.0 * mean(a.ranking[0].intent == name for a, name in pairs), 2))
        outside = [not answer.intents for answer in learner.predict_many(tasks[-1].outside)]
    answered = round(100 * mean(answer.intent == name for answer, name in pairs), 2)
    figures = {"answered": answered, "updates": updates, "seconds": round(seconds, 1)}
    if outside:
        figures["rejected"] = round(100.0 * mean(outside), 2)
    return {"device": device, "curve": curve} | figures


def tables(results):
    """The last accuracy in ten batches and in one, and then each run's other figures."""

    def cell(*run):
        row = results.get(Run(*run))
        return row["curve"][-1] if row else "-"

    sets = [*STREAMS, *SMALL_SETS]
    for batches, title in ((TASKS, "In ten batches"), (1, "All rows at once")):
        body = ([method, *(cell(name, method, batches) for name in sets)] for method in METHODS)
        yield [[title, *sets], *body]
    fields = ("answered", "rejected", "updates", "seconds")
    body = (
        [*asdict(run).values(), row["curve"][-1], *(row.get(field, "-") for field in fields)]
        for run, row in results.items()
    )
    yield [["Set", "Method", "Batches", "Memory", "accuracy", *fields], *body]


def plot(results, path):
    """Draw the accuracy after each batch, as the paper's figure 3 does."""
    from matplotlib.figure import Figure

    figure = Figure((12, 4), layout="constrained")
    charts, lines = figure.subplots(1, len(STREAMS), sharey=True), {}
    for chart, stream in zip(charts, STREAMS, strict=True):
        for colour, name in enumerate(METHODS):
            if row := results.get(Run(stream, name)):
                steps, style = range(1, len(row["curve"]) + 1), "--" if name == "Default" else "-"
                [lines[name]] = chart.plot(steps, row["curve"], style, color=f"C{colour}")
        chart.set(title=stream, xlabel="Batches learned", xticks=range(1, TASKS + 1))
        chart.grid(alpha=0.3)
    charts[0].set_ylabel("Accuracy, %")
    charts[-1].legend(lines.values(), lines, loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(path, dpi=90)
