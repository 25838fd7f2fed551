"""What the hand-set parts of the read-out do for a user. The sentences are model-written.

Each test measures one behaviour with a part and without it, so it also fails if the part stops
mattering. The other files in this folder cover the parts that are not here, except `CONTENDER`,
which saves time.
"""

import random
from statistics import mean
from unittest.mock import patch

import numpy as np
import pytest

from device_tests.benchmarks.ablation import WITHOUT
from device_tests.conftest import ROOT
from device_tests.tiny import VOCABULARY, WORDS
from edge_cll import Learner
from edge_cll.encoder.encoder import Encoder
from edge_cll.examples import Example
from edge_cll.model import withholding
from edge_cll.model.settings import DEFAULT

PARTS = WITHOUT | {"The refusal's edge": (withholding, "REFUSAL_EDGE", 0)}


def with_and_without(part, measure):
    """Return what `measure` gives as the product is, and then with `part` taken out."""
    change, with_part = PARTS[part], measure()
    # The settings change in place, since functions hold them as a default argument.
    with patch.object(*change) if isinstance(change, tuple) else patch.dict(vars(DEFAULT), change):
        return with_part, measure()


def wordings(words, count, fillers, seed):
    rng = random.Random(f"{words} {seed}")
    return [" ".join([words, *rng.sample(WORDS[90:], fillers)]) for _ in range(count)]


def examples(intent, words, count, fillers=3, correction=False):
    return [Example(text, (intent,), correction) for text in wordings(words, count, fillers, 0)]


def answers(learner, words, fillers):
    return learner.predict_many(wordings(words, 60, fillers, 1))


def share(learner, intent, words, fillers):
    """Return the share of new wordings that get just `intent`, or no intent if that is None."""
    wanted = [intent] if intent else []
    return mean(answer.intents == wanted for answer in answers(learner, words, fillers))


@pytest.fixture
def taught(tiny):
    def teach(*groups, memory=None):
        learner = Learner(encoder=tiny, memory=memory)
        learner.learn_many(example for group in groups for example in group)
        return learner

    return teach


def test_the_name_of_a_large_intent_takes_no_sentences_from_another(taught):
    def recognised():
        large = examples("dog dig", "bag ban", 100)
        learner = taught(large, examples("small", "dog dig dax", 25), examples("o", "kig kin", 25))
        return share(learner, "small", "dog dig", fillers=2)

    with_part, without = with_and_without("Not blending for large intents", recognised)
    assert with_part > 0.55 > 0.35 > without


def test_one_wrong_example_costs_little_confidence_in_many_that_left_memory(taught):
    words = "bag ban bax bog bon box"

    def confidence():
        learner = taught(examples("a", words, 100, 2), examples("b", "dog dig", 100, 2), memory=2)
        learner.learn_many([("kig kin", "a"), (words, "b")])
        return mean(dict(answer.ranking)["a"] for answer in answers(learner, words, fillers=1))

    with_part, without = with_and_without("More weight for an average of more examples", confidence)
    assert with_part > 0.88 > 0.84 > without


def test_rewordings_follow_a_correction_among_many_examples_of_another_intent(taught):
    def followed():
        learner = taught(examples("a", "bag ban bax bog", 40, 1), examples("b", "dog dig", 40, 1))
        learner.correct("bag ban bax bog lig", "b")
        return share(learner, "b", "bag ban bax bog lig", fillers=1)

    with_part, without = with_and_without("More weight for a correction", followed)
    assert with_part > 0.8 > 0.5 > without


def test_rewordings_do_not_follow_one_example_with_the_wrong_intent(taught):
    def followed():
        learner = taught(examples("a", "bag ban bax bog", 40, 1), examples("b", "dog dig", 40, 1))
        learner.learn("b", "bag ban bax bog lig")
        return share(learner, "b", "bag ban bax bog lig", fillers=1)

    with_part, without = with_and_without("The ridge penalty, against a tenth of it", followed)
    assert with_part < 0.5 < 0.8 < without


def test_the_opening_words_of_many_examples_fire_nothing_alone(taught, monkeypatch):
    opening = "lag lan lax leg len"
    faint = [VOCABULARY.index(word) for word in opening.split()]
    read = Encoder.read

    # A trained encoder makes little of "could you please", and a random one weighs all words alike.
    def without_opening(encoder, sentences, spared=None):
        for row, states, middle in read(encoder, sentences, spared):
            yield row, states * ~np.isin(sentences[row], faint)[:, None], middle

    monkeypatch.setattr(Encoder, "read", without_opening)

    def rejected():
        learner = taught(examples("a", f"{opening} bag", 20, 1), examples("b", "dog", 20, 1))
        assert share(learner, "a", f"{opening} bag", fillers=2) > 0.8
        return share(learner, None, f"{opening} pig pin", fillers=1)

    with_part, without = with_and_without("More weight for rare tokens", rejected)
    assert with_part > 0.7 > 0.4 > without


def test_an_intent_with_two_examples_is_recognised_beside_a_large_one(taught):
    def recognised():
        learner = taught(examples("large", "bag ban", 60), examples("small", "bag dog", 2))
        return share(learner, "small", "bag dog", fillers=3)

    with_part, without = with_and_without("Scaling scores down for large intents", recognised)
    assert with_part > 0.65 > 0.5 > without


def test_an_intent_with_a_great_many_examples_is_still_recognised(taught):
    def recognised():
        huge, large = examples("huge", "bag ban bax", 1500), examples("large", "bag ban dog", 100)
        return share(taught(huge, large, memory=6), "huge", "bag ban bax", fillers=4)

    with_part, without = with_and_without("The cap on that scaling", recognised)
    assert with_part > 0.7 > 0.65 > without


def test_a_loose_wording_reaches_the_threshold_when_all_intents_are_large(taught):
    def recognised():
        one, other = examples("a", "bag ban bax", 100, 2), examples("b", "dog dig dax", 100, 2)
        return share(taught(one, other, memory=20), "a", "bag ban lig lin lix", fillers=1)

    with_part, without = with_and_without("Raising all scores again after that scaling", recognised)
    assert with_part > 0.8 > 0.4 > without


def test_a_small_intent_is_recognised_beside_many_corrections_to_a_large_one(taught):
    def recognised():
        corrections = examples("large", "bag ban bax", 40, correction=True)
        learner = taught(examples("small", "bag ban bax dog", 3), corrections, memory=80)
        assert share(learner, "large", "bag ban bax", fillers=3) > 0.8
        return share(learner, "small", "bag ban bax dog", fillers=3)

    with_part, without = with_and_without(
        "A bonus for intents beside much-corrected ones", recognised
    )
    assert with_part > 0.85 > 0.7 > without


def test_corrections_to_intents_of_one_size_let_no_unrelated_speech_in(taught):
    def rejected():
        learner = taught(
            examples("a", "bag ban", 10, correction=True),
            examples("b", "dog dig", 10, correction=True),
            examples("c", "kig kin", 10),
            examples("d", "kag kan", 10),
        )
        return share(learner, None, "mag man", fillers=1)

    with_part, without = with_and_without(
        "Counting only much larger intents for that bonus", rejected
    )
    assert with_part > 0.7 > 0.4 > without


def test_the_winner_of_a_weak_clause_ranks_above_the_runner_up_of_a_strong_one(taught):
    def lead():
        learner = taught(
            examples("first", "bag ban bog", 5),
            examples("runner_up", "bax dax", 5),
            examples("second", "dog dig", 5),
        )
        scores = dict(learner.predict("bag ban bog bax dax and dig lig").ranking)
        return scores["second"] - scores["runner_up"]

    with_part, without = with_and_without("Less for a clause that a rival intent wins", lead)
    assert with_part > 0 > without


def test_a_stray_word_after_a_prohibition_does_not_fire_its_intent():
    """This takes the shipped encoder, since the tiny one has no stance head."""
    with Learner() as house:
        house.learn_from(ROOT / "docs" / "home.yml")
        with_part, without = with_and_without(
            "The refusal's edge",
            lambda: house.predict("don't turn on the lights, the lamp").intents,
        )
    assert (with_part, without) == ([], ["lights_on"])
