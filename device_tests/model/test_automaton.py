"""Users' regular expressions, compiled to a table of states."""

import random
import re
import time
from contextlib import suppress

import numpy as np
import pytest

from edge_cll.errors import InputError
from edge_cll.model.slots.automaton import (
    check_pattern,
    compile_patterns,
)
from edge_cll.model.slots.symbols import MAYBE_SPACE, OTHER, SYMBOLS


def matcher(*patterns):
    """In a text, "~" stands for a place that may have had a space."""
    table, accepting = compile_patterns(patterns)

    def matches(text):
        state = 1
        for character in text:
            state = table[state, MAYBE_SPACE if character == "~" else min(ord(character), OTHER)]
        return accepting[state]

    return matches


def random_pattern(rng, depth=2):
    atoms = ["a", "B", "1", " ", r"\.", ".", r"\d", r"\w", r"\W", r"\s", "[^A]", "[]a-b]", r"\x41"]
    repeats = ["", "", "", "", "*", "+", "?", "*?", "??", "{2}", "{1,2}?", "{,2}", "{2,}", "{0}"]
    parts = []
    for _ in range(rng.randint(0, 3)):
        atom = rng.choice(atoms)
        if depth and rng.random() < 0.2:
            branches = [random_pattern(rng, depth - 1) for _ in range(rng.randint(1, 2))]
            atom = f"({rng.choice(['', '?:', '?i:', '?s:'])}{'|'.join(branches)})"
        parts.append(atom + rng.choice(repeats))
    return "".join(parts)


def test_random_patterns_match_what_re_matches():
    rng = random.Random(0)
    texts = ["".join(rng.choices("aab1 .", k=rng.randint(0, 5))) for _ in range(150)]
    compared = 0
    for _ in range(300):
        patterns = [random_pattern(rng) or "a" for _ in range(rng.randint(1, 2))]
        with suppress(InputError):  # A few need too many states.
            matches, expected = matcher(*patterns), re.compile("|".join(patterns), re.IGNORECASE)
            assert [t for t in texts if matches(t) != bool(expected.fullmatch(t))] == [], patterns
            compared += 1
    assert compared > 290


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^\b\d{5}\b$", "12345", "1234"),
        (r"\A(?P<code>[A-Z]{2})\d+\Z", "ab12", "a12"),
        ("(?x) a  b+ [ ] \\# # no (?=lookahead\n c", "abb #c", "a b #c"),
        ("(?x: a (?-x: b)) c", "a b c", "abc"),
        ("a(?#note)+", "aa", "anote"),
        ("a{x}{}", "a{x}{}", "a"),
        (r"\101\N{DIGIT ONE}[\]\-]", "a1]", "a1a"),
        ("Café", "cafe", "cafж"),
        ("cafe\u0301", "cafe", "caf"),
        (r"m[äÖ]\u00fc", "mou", "mжu"),
        ("[^e]", "ж", "e"),
        (r"\w+", "жук", "-"),
        (r"(?a)\w+", "a", "ж"),
        ("[a-z]", "k", "ж"),
        (r"€\d", "€5", "e5"),
        (r"\d+ - \d+", "1~-~2", "1-2"),
        (r"\d+-\d+", "1~-~2", "1 -~2"),
        ("ab", "\0a\0b\0", "a\0"),
    ],
)
def test_a_pattern_matches_what_the_tokeniser_leaves_of_a_text(pattern, good, bad):
    matches = matcher(pattern)
    assert matches(good) and not matches(bad)


@pytest.mark.parametrize("patterns", [[], ["a*", "b"]])
def test_the_first_state_is_dead_and_padding_changes_no_state(patterns):
    table, accepting = compile_patterns(patterns)
    assert (table.dtype, table.shape) == (np.int16, (len(accepting), SYMBOLS))
    assert not table[0].any() and not accepting[0]
    assert table[:, 0].tolist() == list(range(len(table)))


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("a(?=b)", r"'a\(\?=b\)' cannot be used .*lookaround"),
        ("(?<!a)b", "lookaround"),
        (r"(a)\1", "backreference"),
        ("(?P<x>a)(?P=x)", "backreference"),
        ("(a)?(?(1)b)", "backreference"),
        ("a++", "possessive|not valid"),
        ("[a", "not valid"),
        ("a{99999999999}", "not valid"),
        ("", "from 1 to 1,000 characters"),
        ("a" * 1001, "from 1 to 1,000 characters"),
        ("((){1000}){1000}", "5,000 parts"),
        ("(a|b)*a(a|b){30}", "1,000 states"),
        ("(a?){900}", "too many ways"),
        (r"[a-\uffff]" * 17, "16 ranges"),
        (None, "must be a string"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_pattern_that_cannot_be_a_table_is_refused_with_its_cause(pattern, cause):
    with pytest.raises(InputError, match=cause):
        check_pattern(pattern)


def test_patterns_that_fit_alone_may_be_too_many_together():
    with pytest.raises(InputError, match="2 regular expressions are too much"):
        compile_patterns(["a{600}", "b{600}"])


@pytest.mark.parametrize(
    "pattern",
    [
        "(a+)+$",
        "(a|b)*a(a|b){30}",
        "(.?){1600}",
        "(.*){1200}",
        ".{4900}",
        "a{4000000000}",
        "(" * 300 + "a" + ")+" * 300,
        "(" * 499 + ")" * 499,
        "((" + "|" * 990 + ")a){3000}",
    ],
    ids=lambda pattern: pattern[:20],
)
def test_a_hostile_pattern_ends_quickly(pattern):
    start = time.process_time()
    with suppress(InputError):
        matcher(pattern)("a" * 10_000 + "!")
    assert time.process_time() - start < 1
