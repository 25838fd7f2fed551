"""Distil a sentence encoder into an ELECTRA student, within a time budget."""

import hashlib
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from time import monotonic
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import cosine_similarity

from edge_cll.errors import EncoderError, InputError
from edge_cll.training.checkpoints import load_model, save_int8, save_model
from edge_cll.training.device import choose_device, mixed_precision
from edge_cll.training.model import SentenceModel
from edge_cll.training.student import SHAPES, fit_head, student_from_teacher

CHECKPOINT = "checkpoint.pt"
CHECKPOINT_SECONDS = 120
MIN_SENTENCES = 20
LEARNING_RATE = 1e-4
WARM_UP_STEPS = 50
TOKEN_LOSS_WEIGHT = 0.5
RARE_WORD_RATE = 0.3
BATCH_SIZES = {"cpu": 32, "cuda": 256}
BATCHES_A_POOL = 50
FIT_TOKENS = 12_000


@dataclass(frozen=True)
class Recipe:
    """What to distil. `init` names an ELECTRA checkpoint to start from, in place of `shape`."""

    teacher: str
    shape: str = "6x384"
    init: str | None = None
    seed: int = 0


@dataclass(frozen=True)
class Outcome:
    """`cosine` is the mean agreement with the teacher on sentences kept out of training."""

    parameters: int
    steps: int
    sentences: int
    minutes: float
    cosine: float


def distill(
    sentences: list[str],
    output: Path,
    recipe: Recipe,
    minutes: float,
    device: str = "auto",
    report: Callable[[str], None] = lambda message: None,
) -> Outcome:
    """Train until the run in `output` has used `minutes` in all, and write the encoder there."""
    sentences = sorted(set(sentences))
    if len(sentences) < MIN_SENTENCES:
        raise InputError(
            f"distillation needs at least {MIN_SENTENCES} different sentences, and the text has "
            f"{len(sentences)}; add more, one a line"
        )
    random.Random(recipe.seed).shuffle(sentences)
    held = min(512, len(sentences) // 10)
    held_out, training = sentences[:held], sentences[held:]
    where = choose_device(device)
    identity = hashlib.sha256("\n".join([repr(recipe), *sentences]).encode()).hexdigest()
    saved = _read_checkpoint(output, identity)

    torch.manual_seed(recipe.seed)
    teacher = load_model(recipe.teacher)
    report("Loading the checkpoint" if saved else "Fitting the student to the teacher's weights")
    # A checkpoint overwrites every weight, so a token fit is enough to give them their shapes.
    student = _new_student(teacher, recipe, training[:2] if saved else training)
    output.mkdir(parents=True, exist_ok=True)
    run = _Run(student.to(where), teacher.to(where), identity)
    if saved:
        run.restore(saved)
        report(f"Resuming after {run.seconds / 60:.1f} minutes and {run.sentences:,} sentences")

    batches = _batches(training, student.tokenizer, BATCH_SIZES[where.type], recipe.seed)
    try:
        run.train(islice(batches, run.steps, None), minutes * 60, output, report)
    finally:
        run.save(output)
    save_model(student, output)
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

    def __init__(self, student: SentenceModel, teacher: SentenceModel, identity: str) -> None:
        # Both stay in eval mode: dropout only blurs the targets that the student is to match.
        self.student, self.teacher, self.identity = student, teacher, identity
        self.optimiser = torch.optim.AdamW(student.parameters(), weight_decay=0.0, fused=True)
        self.steps, self.sentences, self.seconds = 0, 0, 0.0

    def train(
        self,
        batches: Iterator[list[str]],
        budget: float,
        output: Path,
        report: Callable[[str], None],
    ) -> None:
        saved_at = reported_at = self.seconds
        losses = []
        while self.seconds < budget:
            started = monotonic()
            warmth = min(1.0, (self.steps + 1) / WARM_UP_STEPS)
            losses.append(self._step(next(batches), warmth * (1 - self.seconds / budget)))
            self.seconds += monotonic() - started
            if self.seconds - reported_at >= min(15, budget / 10):
                report(
                    f"{min(1.0, self.seconds / budget):4.0%}  {self.sentences:,} sentences  "
                    f"loss {sum(losses) / len(losses):.4f}  "
                    f"{max(0.0, budget - self.seconds) / 60:.1f} minutes left"
                )
                reported_at, losses = self.seconds, []
            if self.seconds - saved_at >= CHECKPOINT_SECONDS:
                self.save(output)
                saved_at = self.seconds

    def _step(self, texts: list[str], rate: float) -> float:
        with mixed_precision(self.student.body.device):
            loss = self._loss(texts)
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.student.parameters(), 1.0)
        self.optimiser.param_groups[0]["lr"] = LEARNING_RATE * rate
        self.optimiser.step()
        self.steps += 1
        self.sentences += len(texts)
        return loss.item()

    def _loss(self, texts: list[str]) -> Tensor:
        """Cosine distance of the sentence vectors, and of the tokens if both models share them."""
        ours, theirs = self.student.batch(texts), self.teacher.batch(texts)
        with torch.no_grad():
            wanted_tokens, wanted = self.teacher(theirs)
        tokens, pooled = self.student(ours)
        loss = 1 - cosine_similarity(pooled, wanted).mean()
        if self.teacher.pooling == "mean" and torch.equal(ours.ids, theirs.ids):
            alike = cosine_similarity(tokens, wanted_tokens, dim=-1)[ours.mask.bool()]
            loss = loss + TOKEN_LOSS_WEIGHT * (1 - alike.mean())
        return loss

    @torch.no_grad()
    def agreement(self, texts: list[str]) -> float:
        ours, theirs = (model(model.batch(texts))[1] for model in (self.student, self.teacher))
        return cosine_similarity(ours, theirs).mean().item()

    def save(self, output: Path) -> None:
        state = {
            "identity": self.identity,
            "student": self.student.state_dict(),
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
            "resume it, or choose another --output"
        )
    return state


def _new_student(teacher: SentenceModel, recipe: Recipe, sentences: list[str]) -> SentenceModel:
    encodings = teacher.tokenizer.encode_batch(sentences[:100_000])
    sample = _fitting_sample(sentences, [len(encoding.ids) for encoding in encodings])
    if recipe.init is None:
        ids = torch.tensor([token for encoding in encodings for token in encoding.ids])
        counts = torch.bincount(ids, minlength=teacher.body.config.vocab_size).float()
        student = student_from_teacher(teacher, SHAPES[recipe.shape], sample, counts)
    else:
        student = load_model(recipe.init)
        student.pooling = "mean"
        if (kind := student.body.config.model_type) != "electra":
            raise EncoderError(f"--init takes an ELECTRA checkpoint, and {recipe.init} is {kind}")
    fit_head(student, teacher, sample)
    return student


def _fitting_sample(sentences: list[str], lengths: list[int]) -> list[str]:
    """Sentences for one padded batch of `FIT_TOKENS`, without the longest fifth."""
    longest = sorted(lengths)[len(lengths) * 4 // 5]
    fitting = (text for text, length in zip(sentences, lengths) if length <= longest)  # noqa: B905
    return list(islice(fitting, FIT_TOKENS // longest))


def _batches(
    sentences: list[str], tokenizer: Tokenizer, size: int, seed: int
) -> Iterator[list[str]]:
    """Endless batches of sentences of like length, in an order that the seed fixes.

    Some sentences get one word drawn evenly from the vocabulary: factoring the word table harms
    rare words most, and plain text would seldom show them.
    """
    words = sorted(word for word in tokenizer.get_vocab() if word.isalpha() and len(word) > 2)
    for epoch in count():
        rng = random.Random(f"{seed} {epoch}")
        order = rng.sample(sentences, len(sentences))
        for start in range(0, len(order), size * BATCHES_A_POOL):
            pool = []
            for sentence in order[start : start + size * BATCHES_A_POOL]:
                parts = sentence.split()
                if words and rng.random() < RARE_WORD_RATE:
                    parts[rng.randrange(len(parts))] = rng.choice(words)
                pool.append(" ".join(parts))
            pool.sort(key=lambda text: len(tokenizer.encode(text)))
            batches = [pool[first : first + size] for first in range(0, len(pool), size)]
            yield from rng.sample(batches, len(batches))
