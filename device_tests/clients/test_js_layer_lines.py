"""The JavaScript client reads and writes a layer's lines, with their markup, as Python does."""

import json
import random
import re

import pytest

from device_tests.clients import run
from edge_cll.dckpn.augmentation import name_words
from edge_cll.errors import InputError
from edge_cll.examples import Origin, make_example
from edge_cll.formats.writing import examples_text
from edge_cll.markup import marked_up

PIECES = [
    *"[[]]()\\\\{}:\"' a\né😀-_.@/7٣²\u0301\x1c\x85\xa0\ufeff\u2028",
    *("](a)", "](a", "[a]", "[b c]", "[b](c:d)", "[ 😀 ](é-1)", "://", "mailto:", "(no intent)"),
    *('{"entity": "a"}', '[b]{"entity": "c d", "value": 3}', '[b][{"entity": 5}, 1]'),
    *('[b]{"entity":', '"value": "]}"}', "]{'entity': 'a'}", '[]{"words": "]", "entity": "a"}'),
]
CAUSES = ["inside another", "parenthesis", "no words", "valid JSON", "no name", "cannot name"]
LINE = '{"text":"call [Anna](contact)","intents":["call"]}\n'


@pytest.fixture
def read(js):
    return lambda **request: json.loads(
        run("node", "read_lines.js", cwd=js.folder, request=request)
    )


def noise(rng, most):
    return "".join(rng.choices(PIECES, k=rng.randint(1, most)))


def as_lists(example):
    return [example.text, [list(slot) for slot in example.slots]]


def test_awkward_markup_is_read_refused_and_written_as_python_does(read, scale):
    rng = random.Random(0)
    texts = [noise(rng, 12) for _ in range(scale(10_000, 300_000))]
    texts += ['[a]{"entity": null}', r'[a]{"entity": "a\tb"}']
    texts += ["😀" * 10_000, "😀" * 10_001, "cut \ud83d", "[" * 9_999]
    files = [json.dumps({"text": text, "intent": "x"}) for text in texts]
    seen = set()
    for text, found in zip(texts, read(files=files), strict=True):
        if "no words" in found.get("error", "") and re.search(r'(?s)\[\].*(:|"value")', text):
            continue  # Python may read a fixed slot there, which a layer cannot teach.
        try:
            example = make_example(text, "x", origin=Origin("a", 1))
        except InputError as error:
            causes = [cause for cause in CAUSES if cause in str(error)]
            assert "error" in found, text
            assert [cause for cause in CAUSES if cause in found["error"]] == causes, text
            seen.update(causes)
        else:
            assert found.get("examples") == [as_lists(example)], text
            assert json.loads(found["written"])["text"] == marked_up(example)
    assert seen == set(CAUSES)


def test_any_slots_beside_a_text_are_written_as_pythons_markup(read, scale):
    rng, examples, files = random.Random(0), [], []
    for _ in range(scale(2_000, 50_000)):
        text = f"{noise(rng, 6)}a{noise(rng, 6)}"
        cuts = sorted(rng.choices(range(len(text) + 1), k=2 * rng.randint(0, 3)))
        spans = [
            (rng.choice(["a", "a b", "a)"]), start, end)
            for start, end in zip(cuts[::2], cuts[1::2], strict=True)
            if text[start:end].strip()
        ]
        slots = [dict(zip(("name", "start", "end"), span, strict=True)) for span in spans]
        files.append(json.dumps({"text": text, "intent": "x", "slots": slots}))
        examples.append(make_example(text, "x", slots=spans))
    for example, found in zip(examples, read(files=files), strict=True):
        assert found["examples"] == [as_lists(example)]
        assert json.loads(found["written"])["text"] == marked_up(example)


def test_a_sentence_that_its_markup_would_make_too_long_is_written_as_python_writes_it(read):
    example = make_example("😀 hall " + "a" * 9_990, "x", slots=[("room", 2, 6, "hallway")])
    line = examples_text([example], "jsonl")
    [found] = read(files=[line])
    assert found["examples"] == [as_lists(example)]
    assert json.loads(found["written"]) == json.loads(line)


def test_lines_are_read_as_people_and_programs_write_them(read):
    call = {"text": "call [Anna](contact)", "intents": ["call"]}
    slots = [{"name": "contact", "start": 5, "end": 9}]
    forms = {
        f"\ufeff\r\n  {LINE}\r\n": LINE,
        LINE.strip() + "\r" + LINE + "\ufeff" + LINE: 3 * LINE,
        json.dumps({"Text": " call [Anna](contact) ", "Intent": " call "}): LINE,
        json.dumps({"text": "call Anna", "intent": "call", "slots": slots}): LINE,
        json.dumps(call | {"intent": "call", "correction": None, "shipped": ["other"]}): LINE,
        json.dumps({"text": "call [Anna](contact)", "intent": None, "correction": True}): (
            '{"text":"call Anna","intents":[],"correction":true}\n'
        ),
        json.dumps({"text": "a\u2028b", "intents": [7, "e\u0301", "é"]}, ensure_ascii=False): (
            '{"text":"a\u2028b","intents":["7","é"]}\n'
        ),
    }
    assert [found.get("written") for found in read(files=list(forms))] == list(forms.values())


def test_a_bad_line_is_refused_with_its_number_and_its_cause(read):
    def with_slots(*spans):
        slots = [{"name": "a", "start": start, "end": end} for start, end in spans]
        return json.dumps({"text": "😀 b", "intent": "a", "slots": slots})

    causes = {
        "call Anna": "not a JSON object",
        LINE[:20]: "not valid JSON",
        2 * LINE.strip(): "more follows",
        '{"intent": "a"}': '"text" is missing',
        '{"text": "a"}': '"intent" is missing',
        '{"text": 5, "intent": "a"}': "must be a string",
        '{"text": " ", "intent": "a"}': "is empty",
        '{"text": "a", "intent": "a", "intent": "b"}': "given twice",
        '{"text": "a", "intent": "a", "intents": ["b"]}': "disagree",
        '{"text": "a", "intent": "a", "correction": "false"}': "true or false",
        '{"text": "a", "intent": "a\\tb"}': "cannot name an intent",
        json.dumps({"text": "a", "intent": "a" * 201}): "cannot name an intent",
        json.dumps({"text": "a", "intent": "\u0958" * 101}): "cannot name an intent",
        json.dumps({"text": "a", "intents": list(range(17))}): "limit of 16",
        with_slots((2, 4)): "outside the text",
        with_slots((1, 2)): "without words",
        with_slots((0, 3), (2, 3)): "overlap",
        with_slots((0, 1.5)): "whole numbers",
    }
    files = [f"{LINE}\r\n{line}\n" for line in causes]
    for cause, found in zip(causes.values(), read(files=files), strict=True):
        assert found["error"].startswith("line 3: ")
        assert cause in found["error"]


def test_names_are_spelled_as_python_spells_them(read):
    rng = random.Random(0)
    names = ["lights_on", "SendSMSNow", "play2Songs", "c++", "İstanbul", "ΟΔΟΣ_m²", "बत्ती/जलाओ"]
    names += ["".join(rng.choices("aAéÉßΣ7٣²_ .'#😀\u0301中", k=6)) for _ in range(2_000)]
    assert read(names=names) == [name_words(name) for name in names]
