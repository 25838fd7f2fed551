"""The start of the decision: run the heads and the read-out on an utterance.

Nothing is chosen here. It is recorded for bundles too, and follows `decision.py`'s rules.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from edge_cll.arrays import Array, branch, has_any, length, positions
from edge_cll.model.clauses import Heard, Parts, Splitter
from edge_cll.model.commands import CUT, Segments, find_cuts, find_segments
from edge_cll.model.exclusions import Exclusions
from edge_cll.model.heads import Heads
from edge_cll.model.readout import Readout
from edge_cll.model.slots.carriers import without_values
from edge_cll.model.slots.fixed import Chooser
from edge_cll.model.slots.tagger import Tagger
from edge_cll.model.slots.words import Text
from edge_cll.model.windows import window
from edge_cll.model.withholding import Judge

# The raw score from which an utterance plainly names an intent.
NAMED = 0.3
# The sureness of a cut that the command head did not propose.
_DOUBTFUL = np.float32(0.01)


class Model(NamedTuple):
    """The learned arrays that the decision takes."""

    splitter: Splitter
    readout: Readout
    counter: Mapping[str, Array]  # The weights of the count predictor
    judge: Judge | None  # None if the encoder has no stance head
    thresholds: Array  # [C]: each intent's own, or -1 if it has none
    heads: Heads
    exclusions: Exclusions
    tagger: Tagger | None  # None if no slot is marked
    chooser: Chooser | None = None  # None if no example has a fixed slot


class Reading(NamedTuple):
    """An utterance of T tokens, with its end marks, as the encoder has read it."""

    ids: Array  # [T]
    states: Array  # [T, d]: the tokens' vectors
    middle: Array  # [T, d]: those of the middle layer
    spelling: tuple[Array, ...] = ()  # What `TokenSpeller.spell` gives, if there is a tagger


class Evidence(NamedTuple):
    """The read-out's scores for an utterance, before anything is chosen."""

    parts: Parts
    part_scores: Array  # [P, C], unbounded
    scores: Array  # [C]: those of the whole and of the best clause together


class Weighed(NamedTuple):
    """All that intents are chosen by."""

    heard: Heard
    evidence: Evidence
    segments: Segments


def weigh(model: Model, ids: Array, states: Array) -> Evidence:
    """Score the whole utterance and each of its clauses, and mix the two."""
    readout = model.readout
    parts = model.splitter.split(ids, states)
    features = readout.features(parts.vectors)
    part_scores = readout.classifier.scores(features, ids[1:-1], parts.spans)
    whole, clauses = part_scores[0], part_scores[1:]

    def with_best_clause() -> Array:
        behind_winner = clauses.max(axis=1, keepdims=True) - clauses
        best = (clauses - readout.rival_weight * behind_winner).max(axis=0)
        mixed: Array = whole + readout.clause_weight * (best - whole)
        return mixed

    has_clauses = length(parts.spans) > 1
    return Evidence(parts, part_scores, branch(has_clauses, with_best_clause, lambda: whole))


def hear(model: Model, reading: Reading) -> Heard:
    """Find where further commands may start, and each token's stance."""
    ids, states = reading.ids, reading.states
    logits, stances = model.heads.read(ids, states, reading.middle)
    may_cut = logits[1:-1, 0] > CUT

    def cuts() -> Array:
        """Start no command in "rather than the", or just after it."""
        ends = model.exclusions.phrase_ends(ids)
        kept: Array = find_cuts(logits[:, 0]) * (window(ends[:, None] * 1).sum(axis=1) == 0)
        return kept

    no_cuts = partial(may_cut.astype, np.float32)
    return Heard(ids, states, branch(has_any(may_cut), cuts, no_cuts), stances)


def weigh_segments(model: Model, heard: Heard) -> Weighed:
    """Weigh the utterance, and find its segments. One that is not cut is its own only segment."""
    evidence = weigh(model, heard.ids, heard.states)
    whole = Segments(evidence.parts.spans[:1], evidence.scores[None])
    cuts, clauses = heard.cuts, evidence.parts.spans[1:]

    def at_clauses() -> Array:
        """Try each clause as a segment. The head misses "and the porch light off"."""
        starts = positions(cuts)[:, None] == clauses.argmax(axis=1)[1:]
        with_doubtful: Array = cuts + _DOUBTFUL * starts.any(axis=1)
        return with_doubtful

    def if_two_are_named() -> Array:
        names_two = ((evidence.scores >= NAMED).sum() > 1) & ~cuts.any()
        return branch(names_two, at_clauses, lambda: cuts)

    tried = cuts
    if model.heads.commands:
        tried = branch(length(clauses) > 0, if_two_are_named, lambda: cuts)

    def found() -> Segments:
        segments = find_segments(model.readout, heard._replace(cuts=tried))
        return branch(length(segments.spans) > 1, lambda: segments, lambda: whole)

    return Weighed(heard, evidence, branch(has_any(tried), found, lambda: whole))


def by_carriers(
    model: Model, text: Callable[[], Text], as_said: Weighed, repeated: Array
) -> Weighed:
    """Score the utterance again without slots' values, if they would suggest a wrong intent."""
    tagger, (said, evidence, segments) = model.tagger, as_said
    if not tagger or model.splitter.pooling != "mean":
        return as_said

    def as_carriers() -> Weighed:
        named = (evidence.scores >= NAMED).nonzero()[0]
        is_clear = (length(named) == 1) & ~said.cuts.any()
        if model.judge:
            is_clear = is_clear & ~model.judge.has_doubts(named, said.stances)
        heard = without_values(tagger, model.readout, text, said, segments, is_clear)
        again = (heard.ids != said.ids).any()
        return branch(
            again, lambda: weigh_segments(model, heard), lambda: Weighed(heard, evidence, segments)
        )

    return branch(tagger.has_free_text.any() & (repeated < 0), as_carriers, lambda: as_said)
