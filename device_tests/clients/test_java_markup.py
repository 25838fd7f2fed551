"""The Java client reads and writes markup, lines and names as Python does."""

import json
import random
import re
import unicodedata

from device_tests.clients import run
from device_tests.clients.java_layers import command
from edge_cll.dckpn.augmentation import name_words
from edge_cll.errors import InputError
from edge_cll.examples import Origin, make_example
from edge_cll.markup import marked_up

PIECES = [
    *"[[[]]]())){}\\\\:-./@,\"' _7",
    *("a", "hall", "é", "e\u0301", "²", "٣", "Ⅷ", "𠮷", "🦭", "I", "\n", "\t", "\x1c", "\x85"),
    *("\xa0", "\u200b", "\u2028", "\ufeff", "\0", "](", "](room)", "](room:", "](a-b", "[x]"),
    *("[hall](room)", "[hall](room:hall way)", "](mailto:", "](a-://", "\\[", "\\\\["),
    *(']{"entity": "a b"}', '][ {"entity":"x"}, 2]', '{"entity"', "]{'entity':", ', "value": '),
    *(']{"entity": "r", "words": "]["}', ']{"entity": 7, "value": true, "role": "to"}'),
]
VALUES = ["3", "-0", "1.50", "1e3", "1E16", "-2.5e-7", "0.0001", "-0.0", "1e999", "NaN", "01", "1."]
VALUES += ["null", "[1]", '"\\u00e9\\/\\n"', '"\\x"', '"\\u12"', '"\t"', "'a'", "1,", "9" * 30]
LONG = ["[" * 10_000, "[a]" * 3_000, "[" + "[a]" * 3_000 + "](b)", "\\" * 9_000 + "[a](b)"]
LONG += [
    "[a](" + "b-" * 4_000,
    '[a]{"entity": "b", "c": ' + "[" * 9_000,
    "🦭" * 10_000,
    "a" * 10_001,
]
CAUSE = re.compile(r"broken slot markup: [^;]*|empty|cannot name|longer than|overlap|without words")
NO_WORDS = "broken slot markup: a slot has no words"
MAY_BE_FIXED = re.compile(r'\[\](\([^()]*:|[{\[].*"value")', re.DOTALL)


def texts(seed, count):
    rng = random.Random(seed)
    return ["".join(rng.choices(PIECES, k=rng.randint(1, 12))) for _ in range(count)]


def rewrite(java, rows=(), names=()):
    *start, name = command(java, "Rewrite")
    request = {"lines": [json.dumps(row) for row in rows], "names": names}
    return json.loads(run(*start, f"edgecll.{name}", request=request))


def in_python(row):
    """Return the text, its marks and its markup; or else the cause of the error."""
    spans = [tuple(span.values()) for span in row["slots"]] if "slots" in row else None
    try:
        example = make_example(row["text"], row["intents"], False, Origin("file", 1), spans)
    except InputError as error:
        return CAUSE.search(str(error))[0]
    return [example.text, [list(span) for span in example.slots], marked_up(example)]


def differences(java, rows):
    found, _ = rewrite(java, rows)
    found = [
        CAUSE.search(each)[0] if isinstance(each, str) else [*each[:2], json.loads(each[2])["text"]]
        for each in found
    ]
    pairs = zip(rows, found, map(in_python, rows), strict=True)
    return [
        (row, seen, wanted)
        for row, seen, wanted in pairs
        # Python reads a mark with a value and no words as a fixed slot, which a layer cannot teach.
        if seen != wanted and not (seen == NO_WORDS and MAY_BE_FIXED.search(row["text"]))
    ]


def test_markup_is_read_refused_and_written_as_in_python(java, scale):
    with_values = [f'[a]{{"entity": "b", "value": {value}}}' for value in VALUES]
    awkward = [*with_values, *LONG, *texts(0, scale(8_000, 300_000))]
    rows = [{"text": text, "intents": ["a"]} for text in awkward]
    rows += [{"text": text, "intents": []} for text in texts(1, 1_000)]
    assert differences(java, rows) == []
    outcomes = [in_python(row) for row in rows[:5_000]]
    assert sum(isinstance(each, list) and bool(each[1]) for each in outcomes) > 500
    assert len({each for each in outcomes if isinstance(each, str)}) >= 6


def test_any_text_with_spans_is_written_as_in_python(java, scale):
    rng, rows = random.Random(2), []
    for text in texts(3, scale(4_000, 100_000)):
        edges = sorted(rng.choices(range(len(text) + 1), k=2 * rng.randint(0, 2)))
        spans = [
            {"name": rng.choice(["room", "a room", "7", "mailto", "e\u0301"]), "start": a, "end": b}
            for a, b in zip(edges[::2], edges[1::2], strict=True)
        ]
        rows.append({"text": text, "intents": ["a"], "slots": spans[::-1]})
    assert differences(java, rows) == []


def test_names_are_spelt_as_in_python(java):
    names = ["lights_on", "SendSMSNow", "I", "İÇ", "ΟΔΟΣ_A", "c++#'s", "route66a", "𐐀𐐨𐐀", "_"]
    # Python and a JDK know different versions of Unicode, and both know this one.
    known = [
        chr(code) for code in range(0x2800) if unicodedata.ucd_3_2_0.category(chr(code)) != "Cn"
    ]
    names += [f"a{letter}b A{letter}B 1{letter}" for letter in known]
    _, spelt = rewrite(java, names=names)
    pairs = zip(names, spelt, strict=True)
    assert [name for name, words in pairs if words != name_words(name)] == []


def test_a_text_that_markup_would_make_too_long_is_saved_with_spans(java):
    text = "🦭 [hall](room) " + "a" * 9_980
    row = {"text": text, "intents": ["a"], "slots": [{"name": "long room", "start": 3, "end": 7}]}
    [[_, _, line]], _ = rewrite(java, [row])
    assert json.loads(line) == row
