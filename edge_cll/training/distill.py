"""Distil sentence encoders into a student, within a budget of time or steps."""

import hashlib
import os
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from time import monotonic
from typing import Any

import torch
from torch.nn.functional import cosine_similarity

from edge_cll.dckpn.episodes import usable_domains
from edge_cll.errors import InputError
from edge_cll.examples import Example
from edge_cll.network.folder import RUNNABLE
from edge_cll.network.sources import SPELLING_FILE
from edge_cll.training.checkpoints import load_model, save_int8, save_model
from edge_cll.training.curriculum import Curriculum, Step
from edge_cll.training.device import choose_device
from edge_cll.training.model import SentenceModel
from edge_cll.training.objective import step_loss
from edge_cll.training.opposites import gather_material
from edge_cll.training.packing import Reader, moved, pack_for, run_packed
from edge_cll.training.pruning import narrow
from edge_cll.training.student import SHAPES, averaged, fit_head, student_from_teacher
from edge_cll.training.teachers import Panel
from edge_cll.training.wordlist import spelling_words

CHECKPOINT = "checkpoint.pt"
CHECKPOINT_SECONDS = 120
MIN_SENTENCES = 20
WARM_UP_STEPS = 30
BATCH_SIZES = {"cpu": 96, "cuda": 2048}
# By device: how many steps' sentences show the teachers' main directions.
SURVEYED_STEPS = {"cpu": 20, "cuda": 16}
MOST_WORKERS = 12
FIT_TOKENS = 12_000
ROWS_A_LABEL = 200
# A student's vectors are no longer than this, unless it is itself wider.
VECTOR_SIZE = 384
Report = Callable[[str], None]


@dataclass(frozen=True)
class Recipe:
    """What to distil. `inits` names checkpoints whose mean is the start, in place of `shape`."""

    teachers: tuple[str, ...]
    shape: str = "6x384"
    inits: tuple[str, ...] = ()
    seed: int = 0
    rate: float = 1e-4
    episode_weight: float = 0.1
    opposites: bool = False
    spelling: bool = field(default=False, repr=False)  # It may change when a run resumes.
    # The neurons to leave in each layer. Unset, it is no part of a run's identity.
    feed_forward: int | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Budget:
    """A run ends when it has had either in all."""

    minutes: float = float("inf")
    steps: float = float("inf")

    def used(self, seconds: float, steps: int) -> float:
        shares = ((seconds, self.minutes * 60), (steps, self.steps))
        return max(min(1.0, done / most) if most else 1.0 for done, most in shares)


@dataclass(frozen=True)
class Outcome:
    """`cosine` is the mean agreement with the teachers on sentences kept out of training."""

    parameters: int
    steps: int
    sentences: int
    minutes: float
    cosine: float


def distill(
    sentences: list[str],
    labelled: Sequence[tuple[Example, str]],
    output: Path,
    recipe: Recipe,
    budget: Budget,
    device: str = "auto",
    report: Report = lambda message: None,
) -> Outcome:
    """Train until the run in `output` has used `budget`, and write the encoder there.

    `labelled` pairs examples with their domains, and may be empty.
    """
    sentences = sorted(set(sentences))
    if len(sentences) < MIN_SENTENCES:
        raise InputError(
            f"distillation needs at least {MIN_SENTENCES} different sentences, and the text has "
            f"{len(sentences)}; add more, one a line"
        )
    random.Random(recipe.seed).shuffle(sentences)
    held = min(512, len(sentences) // 10)
    held_out, training = sentences[:held], sentences[held:]
    domains = usable_domains(labelled, recipe.seed, ROWS_A_LABEL) if labelled else None
    where = choose_device(device)
    labels = (repr((row.text, row.intents, domain)) for row, domain in labelled)
    settings = f"{recipe!r}{recipe.feed_forward or ''}"
    identity = hashlib.sha256("\n".join([settings, *sentences, *labels]).encode()).hexdigest()
    saved = _read_checkpoint(output, identity)

    torch.manual_seed(recipe.seed)
    torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for each shape, at every step.
    teachers = [load_model(name) for name in recipe.teachers]
    report("Loading the checkpoint" if saved else "Fitting the student to the teacher's weights")
    # A checkpoint overwrites every weight, so a token fit is enough to give them their shapes.
    student, sample = _new_student(teachers[0], recipe, training[:2] if saved else training)
    if recipe.feed_forward:
        narrow(student, recipe.feed_forward, training[:2] if saved else training)
    readers = [Reader(model.to(where)) for model in (student, *teachers)]
    material = gather_material(training) if recipe.opposites else None
    size = BATCH_SIZES[where.type]
    course = Curriculum(training, domains, material, readers[0], readers[1:], size, recipe.seed)
    panel = Panel(teachers, student, held_out)
    if saved:
        panel.geometry = {name: part.to(where) for name, part in saved["geometry"].items()}
    else:
        surveyed = islice(_steps(course, 0, where), SURVEYED_STEPS[where.type])
        widest = max(VECTOR_SIZE, student.body.config.hidden_size)
        panel.survey((step.teachers for step in surveyed), widest)
    fit_head(student, panel, sample)

    output.mkdir(parents=True, exist_ok=True)
    run = _Run(student, panel, identity, recipe)
    if saved:
        run.restore(saved)
        report(f"Resuming after {run.seconds / 60:.1f} minutes and {run.sentences:,} sentences")
    try:
        run.train(_steps(course, run.steps, where), budget, output, report)
    finally:
        run.save(output)
    save_model(student, output)
    if recipe.spelling:
        words = spelling_words(sentences, student.tokenizer.get_vocab())
        (output / SPELLING_FILE).write_text("\n".join(words) + "\n", encoding="utf-8")
    if student.body.config.model_type in RUNNABLE:
        save_int8(str(output), output / "int8")
    return Outcome(
        parameters=sum(weight.numel() for weight in student.parameters()),
        steps=run.steps,
        sentences=run.sentences,
        minutes=run.seconds / 60,
        cosine=run.agreement(held_out),
    )


class _Run:
    """A student, its optimiser and how far they have come."""

    def __init__(self, student: SentenceModel, panel: Panel, identity: str, recipe: Recipe) -> None:
        # All stay in eval mode: dropout only blurs the targets that the student is to match.
        self.student, self.panel, self.identity, self.recipe = student, panel, identity, recipe
        self.optimiser = torch.optim.AdamW(student.parameters(), weight_decay=0.0, fused=True)
        self.steps, self.sentences, self.seconds = 0, 0, 0.0

    def train(self, steps: Iterator[Step], budget: Budget, output: Path, report: Report) -> None:
        saved_at = reported_at = self.seconds
        losses: list[torch.Tensor] = []
        shown = budget.used(self.seconds, self.steps)
        while (used := budget.used(self.seconds, self.steps)) < 1:
            if losses and (self.seconds - reported_at >= 15 or int(used * 10) > int(shown * 10)):
                report(
                    f"{used:4.0%}  {self.sentences:,} sentences  "
                    f"loss {torch.stack(losses).mean():.4f}  "
                    f"{self.seconds * (1 - used) / max(used, 1e-9) / 60:.1f} minutes left"
                )
                reported_at, losses, shown = self.seconds, [], used
            started = monotonic()
            warmth = min(1.0, (self.steps + 1) / WARM_UP_STEPS)
            losses.append(self._step(next(steps), self.recipe.rate * warmth * (1 - used)))
            self.seconds += monotonic() - started
            if self.seconds - saved_at >= CHECKPOINT_SECONDS:
                self.save(output)
                saved_at = self.seconds

    def _step(self, step: Step, rate: float) -> torch.Tensor:
        loss = step_loss(self.student, self.panel, step, self.recipe.episode_weight)
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.student.parameters(), 1.0)
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()
        self.steps += 1
        self.sentences += len(step.spans.offsets)
        return loss.detach()

    @torch.no_grad()
    def agreement(self, texts: list[str]) -> float:
        wanted = self.panel.targets([pack_for(each, texts) for each in self.panel.teachers])[1]
        ours = run_packed(self.student, pack_for(self.student, texts))[1]
        return cosine_similarity(ours, wanted).mean().item()

    def save(self, output: Path) -> None:
        state = {
            "identity": self.identity,
            "student": self.student.state_dict(),
            "geometry": self.panel.geometry,
            "optimiser": self.optimiser.state_dict(),
            "progress": (self.steps, self.sentences, self.seconds),
        }
        partial = output / f"{CHECKPOINT}.partial"
        torch.save(state, partial)
        partial.replace(output / CHECKPOINT)

    def restore(self, state: dict[str, Any]) -> None:
        self.student.load_state_dict(state["student"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.steps, self.sentences, self.seconds = state["progress"]


def _read_checkpoint(output: Path, identity: str) -> dict[str, Any] | None:
    if not (output / CHECKPOINT).exists():
        if output.is_file() or any(p.suffix != ".partial" for p in output.glob("*")):
            raise InputError(f"{output} exists and holds no checkpoint; choose another --output")
        return None
    try:
        state: dict[str, Any] = torch.load(output / CHECKPOINT, "cpu", weights_only=True)
        same = state["identity"] == identity
    except Exception as error:  # What torch raises depends on where the file goes wrong.
        raise InputError(
            f"{output / CHECKPOINT} is not a checkpoint of `distill`; choose another --output"
        ) from error
    if not same:
        raise InputError(
            f"{output} holds a run with other text or settings; repeat that run's command to "
            "resume it, with the version of edge-cll that began it, or choose another --output"
        )
    return state


def _new_student(
    teacher: SentenceModel, recipe: Recipe, sentences: list[str]
) -> tuple[SentenceModel, list[str]]:
    """A student that still needs its head, and the sentences to fit that on."""
    encodings = teacher.tokenizer.encode_batch(sentences[:100_000])
    sample = _fitting_sample(sentences, [len(encoding.ids) for encoding in encodings])
    if recipe.inits:
        return averaged([load_model(name) for name in recipe.inits]), sample
    ids = torch.tensor([token for encoding in encodings for token in encoding.ids])
    counts = torch.bincount(ids, minlength=teacher.body.config.vocab_size).float()
    return student_from_teacher(teacher, SHAPES[recipe.shape], sample, counts), sample


def _fitting_sample(sentences: list[str], lengths: list[int]) -> list[str]:
    """Sentences for one padded batch of `FIT_TOKENS`, without the longest fifth."""
    longest = sorted(lengths)[len(lengths) * 4 // 5]
    fitting = (text for text, length in zip(sentences, lengths) if length <= longest)  # noqa: B905
    return list(islice(fitting, FIT_TOKENS // longest))


def _steps(course: Curriculum, first: int, device: torch.device) -> Iterator[Step]:
    """One core cannot prepare text as fast as a GPU reads it."""
    workers = min(MOST_WORKERS, (os.cpu_count() or 1) - 1) if device.type == "cuda" else 0
    if workers:  # Each worker has a core, and a forked tokeniser would warn.
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    loader = torch.utils.data.DataLoader(
        course, None, sampler=count(first), num_workers=workers, pin_memory=workers > 0
    )
    for step in loader:
        yield moved(step, device)
