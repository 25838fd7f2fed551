"""Keep a slot's value from deciding the intent: "play Lights Out" is music.

A command's *carrier* is its words outside free-text slots. Where the carrier alone clearly names
the intent, the decision hears the carrier alone. As part of the decision, this is recorded for
bundles too, and follows `decision.py`'s rules.
"""

from collections.abc import Callable

import numpy as np

from edge_cll.arrays import FAR, Array, branch, is_best, positions, take, unit
from edge_cll.model.clauses import Heard
from edge_cll.model.commands import SPILL, Segments
from edge_cll.model.readout import Readout
from edge_cll.model.slots.tagger import Tagger
from edge_cll.model.slots.words import Text

# A rival is tried in place of the best intent, if this is reached by the weights of its words that
# the best lacks, together with a share of its score.
RIVAL, RIVAL_SCORE = 0.08, 0.3
# What a span gains here, where the carrier must bear it out.
LENIENCE = 3.0
# A carrier names its intent from this raw score. Its best span's score makes up as much as half.
CLEAR_CARRIER, SPAN_SUPPORT = 0.42, 0.02
# The best intent stands if the carrier's words weigh this much for it, as a share of the rival's.
SHARED_WORDS = 0.1
# A value of the best intent has no stance of its own, if its span has this score.
SURE_SPAN = 4.0
_FAINT = 0.01


def without_values(
    tagger: Tagger,
    readout: Readout,
    text: Callable[[], Text],
    said: Heard,
    segments: Segments,
    is_clear: Array,
) -> Heard:
    """Return the utterance without the values that would mislead the decision.

    `is_clear` says that it is one request for one intent, which leaves little for them to do.
    """
    has_free_text = tagger.has_free_text
    weights = readout.classifier.weights_of(said.ids[1:-1])  # [T, C]
    best = is_best(segments.scores, axis=1)  # [K, C]
    explained = (weights * (segments.spans.T @ best)).sum(axis=1, keepdims=True)
    unexplained = segments.spans @ np.maximum(weights - 2 * np.maximum(explained, 0), 0)
    rivals = (unexplained + RIVAL_SCORE * segments.scores) * (has_free_text & ~best)
    has_rival: Array = rivals.max(axis=1, keepdims=True) >= RIVAL
    tried = (has_rival & is_best(rivals, axis=1)) | (~has_rival & best & has_free_text)

    def judged(sureness: Array) -> Heard:
        values = segments.spans * (sureness > 0)
        # What a value has left in the other words is taken out only if it points to another intent.
        spill = has_rival * np.float32(SPILL)
        carriers, states = segments.spans - values, said.states[1:-1]
        vectors = unit(unit(carriers @ states) - spill * unit(values @ states))
        scores = readout.classifier.scores(readout.features(vectors), said.ids[1:-1], carriers)
        winner = is_best(scores, axis=1) & has_free_text
        support = np.minimum((values * sureness).max(axis=1) * SPAN_SUPPORT, CLEAR_CARRIER / 2)
        is_named = (scores * winner).max(axis=1) + support >= CLEAR_CARRIER
        # "Play the next song" is no song, since the intent for skipping knows the word "play" too.
        own_words, best_words = ((carriers @ weights * each).sum(axis=1) for each in (winner, best))
        may_win = (winner & best).any(axis=1) | (best_words < SHARED_WORDS * own_words)
        # The best intent may also owe its score to a name that typo correction took for a word.
        may_win = may_win | (values * (states[:, 0] == 0)).any(axis=1)
        is_named = is_named & may_win & values.any(axis=1) & carriers.any(axis=1)

        named = segments.spans * is_named[:, None]
        hidden = (named * values).any(axis=0)
        is_sure = (values * ~has_rival).any(axis=0) & (sureness >= SURE_SPAN)
        return Heard(
            ids=np.concatenate([said.ids[:1], said.ids[1:-1] * ~hidden, said.ids[-1:]]),
            states=_as_carriers(said.states, named * carriers, named * values, spill),
            cuts=said.cuts,
            stances=said.stances[_nearest_outside(hidden | is_sure)],
        )

    def tagged() -> Heard:
        sureness = _value_scores(tagger, text(), segments.spans, tried, best & has_rival)
        return branch(sureness.any(), lambda: judged(sureness), lambda: said)

    return branch(has_rival.any() | (tried.any() & ~is_clear), tagged, lambda: said)


def _value_scores(
    tagger: Tagger, text: Text, segments: Array, tried: Array, rivalled: Array
) -> Array:
    """Return [T]: the score of the free-text span that each token is in, or else 0.

    Each of the `segments` [K, T] is tagged for the intent that it has `tried` [K, C]. A value
    cannot have misled an intent that is `rivalled` [K, C] if that one has its slot too.
    """
    words, order = text.words, positions(text.words.firsts)
    is_own: Array = tried[:, tagger.columns.intents]
    columns = (is_own.sum(axis=0) > 0).nonzero()[0]
    places = (segments[:, words.firsts].T * (positions(tried[:, 0]) + 1)) @ is_own[:, columns]
    found = tagger.fill(text, columns, places, np.array(-1), LENIENCE)
    covered = (order >= order[:, None]) & (order <= found.lasts[:, None])
    same_slot = take(tagger.columns.slots, found.columns)[:, None] == tagger.columns.slots
    in_rivalled = segments[:, words.firsts].T @ rivalled[:, tagger.columns.intents] > 0
    counts = take(tagger.is_free_text, found.columns) & ~(same_slot & in_rivalled).any(axis=1)
    scores: Array = (found.scores * counts) @ covered @ words.members
    return scores


def _as_carriers(states: Array, carriers: Array, values: Array, spill: Array) -> Array:
    """Take a `spill` [K, 1] of the `values` [K, T] out of the vectors of their `carriers` [K, T].

    A value's own tokens get a faint copy of the carrier's vector, so that no clause is empty.
    """
    inner = states[1:-1]
    means = carriers @ inner / np.maximum(carriers.sum(axis=1, keepdims=True), 1)
    spills = spill * np.sqrt((means * means).sum(axis=1, keepdims=True)) * unit(values @ inner)
    is_value = values.sum(axis=0)[:, None] > 0
    inner = np.where(is_value, _FAINT * values.T @ (means - spills), inner - carriers.T @ spills)
    marks = ~is_value.any()  # The marks at the ends hold the values too.
    return np.concatenate([states[:1] * marks, inner, states[-1:] * marks])


def _nearest_outside(is_value: Array) -> Array:
    """Return [T]: the place of the last token up to each that is no value, or else its own."""
    places = positions(is_value)
    before = np.where((places <= places[:, None]) & ~is_value, places, -FAR).max(axis=1)
    nearest: Array = np.where(before < 0, places, before).astype(np.int64)
    return nearest
