"""Slot markup in sentences, and spans given beside them."""

import random
import time
from contextlib import suppress

import pytest

from edge_cll.errors import EdgeCllWarning, InputError
from edge_cll.examples import Example, Origin, Span, check_slot_name, make_example
from edge_cll.markup import marked_up, plain_text


@pytest.mark.parametrize(
    ("markup", "name", "value"),
    [
        ("[hall](room)", "room", None),
        ("[hall](living-room_2)", "living-room_2", None),
        ("[hall](pièce)", "pièce", None),
        ("[hall](room:hallway)", "room", "hallway"),
        ("[hall](room: 7:30 )", "room", "7:30"),
        ("[hall](room:hall)", "room", None),
        ('[hall]{"entity": "a room.name"}', "a room.name", None),
        ('[hall]{"value": 3, "entity": "room"}', "room", "3"),
        ('[hall]{"entity": "room", "value": "{a} [b]"}', "room", "{a} [b]"),
        ('[hall][{"entity": "room"}, {"entity": "place"}]', "room", None),
    ],
)
def test_each_form_of_markup_marks_its_words(markup, name, value):
    example = make_example(f"  the {markup} light ", "on")
    assert (example.text, example.slots) == ("the hall light", (Span(name, 4, 8, value),))


@pytest.mark.parametrize(
    "text",
    [
        "he sayed [sic] (twice)",
        "print a[0] and b[1][2]",
        "open [docs](https://example.com)",
        "open [docs](example.com)",
        "open [docs](example.com",
        "write to [me](mailto:me@example.com)",
        "see [1](2) and [this](or that)",
        'send [a]{"b": 1}',
        r"open C:\[old]\\notes and \[sic]",
        "a ] b [ c",
    ],
)
def test_other_brackets_and_backslashes_stay_as_typed(text):
    assert make_example(text, "a") == Example(text, ("a",))
    assert marked_up(make_example(text, "a")) == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("wait [ten minutes](duration", "closing parenthesis"),
        ("wait [ten minutes](duration please.", "closing parenthesis"),
        ("from [Rome](city to [Paris](city)", "closing parenthesis"),
        ("[the [hall](room) light](device)", "inside another"),
        ('to [Paris]{"entity": "city"', "not valid JSON"),
        ("to [Paris]{'entity': 'city'}", "not valid JSON"),
        ('to [Paris]{"entity": null}', "no name"),
        ("to [ ](city)", "no words"),
    ],
)
def test_a_slip_in_markup_is_refused_with_its_line_and_cause(text, cause):
    with pytest.raises(InputError, match=f"a.csv, line 3: .*broken slot markup: .*{cause}"):
        make_example(text, "a", origin=Origin("a.csv", 3))


def test_a_backslash_keeps_would_be_markup_as_text():
    assert plain_text(r"type \[a](b) or \[a](b") == "type [a](b) or [a](b"
    assert plain_text(r"in C:\\[notes](folder)") == r"in C:\notes"


def test_marked_words_may_hold_brackets():
    example = make_example("play [Help [Live]](song)", "play")
    assert (example.text, example.slots) == ("play Help [Live]", (Span("song", 5, 16),))


def test_a_sentence_of_no_intent_keeps_its_words_and_drops_its_spans():
    assert make_example("a [hall](room)", None) == Example("a hall", ())


def test_a_typed_role_is_dropped_with_a_warning():
    with pytest.warns(EdgeCllWarning, match="each role a slot name"):
        example = make_example('[Rome]{"entity": "city", "role": "to"}', "go")
    assert example.slots == (Span("city", 0, 4),)


def test_given_spans_leave_the_text_literal_and_are_trimmed_sorted_and_shifted():
    assert make_example("[a](b)", "x", slots=()) == Example("[a](b)", ("x",))
    example = make_example("  ab cd ", "x", slots=[("second ", 4, 8, "cd"), Span("first", 0, 4)])
    assert example.slots == (Span("first", 0, 2), Span("second", 3, 5))


@pytest.mark.parametrize(
    ("slots", "cause"),
    [
        ([("a", 0, 6)], "outside"),
        ([("a", -1, 2)], "outside"),
        ([("a", 2, 3)], "without words"),
        ([("a", 4, 1)], "without words"),
        ([("a", 0, -1)], "without words"),
        ([("a", 0, 2.0)], "whole number"),
        ([("a", False, 2)], "whole number"),
        ([("a", 0, 4), ("b", 3, 5)], "overlap"),
        ([("", 0, 2)], "slot's name is empty"),
        ([(None, 0, 2)], "must be a string"),
        ([("a", 0, 2, 7)], "value must be a string"),
        (["abc"], "name, start, end"),
    ],
)
def test_bad_spans_are_refused(slots, cause):
    with pytest.raises(InputError, match=cause):
        make_example("ab cd", "x", slots=slots)


def test_a_slot_name_is_any_one_line():
    assert check_slot_name(" city.name (to) ") == "city.name (to)"
    with pytest.raises(InputError, match="cannot name a slot"):
        check_slot_name("a\nb")


def test_markup_is_written_in_its_shortest_form():
    text = '[hall](room:hallway) to [50](level) in [Rome]{"entity": "a city"}'
    assert marked_up(make_example(text, "a")) == text


def test_any_example_reads_back_from_its_markup():
    rng = random.Random(0)
    pieces = [*"[[]]()\\\\{}:\"' a\né😀", "](a)", "](a", "[a]", '{"entity": "a"}', "://"]

    def noise(most):
        return "".join(rng.choices(pieces, k=rng.randint(1, most)))

    for _ in range(5000):
        text = f"{noise(12)}a{noise(12)}"
        cuts = sorted(rng.choices(range(len(text) + 1), k=2 * rng.randint(0, 3)))
        spans = [
            (rng.choice(["a", f"a{noise(3)}".replace("\n", "")]), start, end, value)
            for start, end in zip(cuts[::2], cuts[1::2], strict=True)
            for value in [rng.choice([None, noise(3)])]
            if text[start:end].strip()
        ]
        example = make_example(text, "x", slots=spans)
        assert make_example(marked_up(example), "x") == example


@pytest.mark.parametrize("piece", ["[", "\\", "[a]", "[a](b ", "[a](b:", "[a]{", "\\[a](b)", "a-"])
def test_the_longest_sentence_is_parsed_quickly(piece):
    start = time.process_time()
    for head in ("[", "[a]("):
        with suppress(InputError):
            make_example(head + piece * (9990 // len(piece)), "a")
    with pytest.raises(InputError, match="10,000"):
        make_example(piece * 10**6, "a")
    assert time.process_time() - start < 0.5
