import gzip

import pytest

from edge_cll import InputError
from edge_cll.examples import Example
from edge_cll.formats import lines
from edge_cll.formats.json_lines import to_json_line
from edge_cll.formats.reading import read_examples

CLEAN = '{"text": "café\u2028open", "intent": "a"}\n{"text": "both", "intents": ["a", "b"]}\n'
WANTED = [Example("café\u2028open", ("a",)), Example("both", ("a", "b"))]


@pytest.fixture
def file(tmp_path):
    def write(content, name="examples.jsonl"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("\n", "  \n \n"),
        CLEAN.strip(),
        CLEAN.replace("}", ', "meta": {"ID": 1, "id": 2}}'),
        CLEAN.replace('"text"', '"Text"').replace('"a"', '" a "'),
    ],
)
def test_a_file_as_editors_save_it_reads_as_a_clean_one(file, content):
    assert read_examples(file(content)) == WANTED


def test_other_encodings_are_named_not_guessed(file):
    path = file(CLEAN.encode("utf-16"))
    assert read_examples(path, encoding="utf-16") == WANTED
    with pytest.raises(InputError, match="--encoding"):
        read_examples(path)
    with pytest.raises(InputError, match="--encoding"):
        read_examples(file("lights on".encode("utf-16-le")), "a")
    with pytest.raises(InputError, match="klingon is not an encoding"):
        read_examples(path, encoding="klingon")


def test_plain_lines_take_the_given_intent(file):
    content = "\ufefflights on\r\n\r\n lamp on \r\n"
    wanted = [Example("lights on", ("on",)), Example("lamp on", ("on",))]
    assert read_examples(file(content, "on.txt"), "on") == wanted
    assert read_examples(file(gzip.compress(content.encode()), "on.txt.gz"), "on") == wanted


def test_json_lines_are_not_taken_for_plain_sentences(file):
    with pytest.raises(InputError, match="leave out --intent"):
        read_examples(file(CLEAN), "a")


def test_written_examples_read_back(file):
    examples = [*WANTED, Example('say "no"\nnow', (), correction=True)]
    assert read_examples(file("\n".join(map(to_json_line, examples)))) == examples


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("turn on the lights", "add --intent"),
        ('{"text": "a", ', "not valid JSON"),
        ('{"text": ' + "[" * 100_000, "not valid JSON"),
        ('{"intent": "a"}', '"text" is missing'),
        ('{"text": "a", "label": "b"}', '"intent" is missing'),
        ('{"text": "", "intent": "a"}', "example is empty"),
        ('{"text": 5, "intent": "a"}', "must be a string"),
        ('{"text": "a", "intent": 7}', "must be a string"),
        ('{"text": "a", "intent": {}}', "must be a string"),
        ('{"text": "a", "intent": ""}', "name is empty"),
        ('{"text": "a", "intent": "x", "intent": "y"}', "given twice"),
        ('{"text": "a", "intent": "x", "intents": ["y"]}', "disagree"),
        ('{"text": "a", "intent": "x", "correction": "false"}', "true or false"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_row_is_reported_with_file_line_and_cause(file, line, cause):
    with pytest.raises(InputError, match=f"examples.jsonl, line 4: .*{cause}"):
        read_examples(file(f"{CLEAN}\n{line}\n"))


def test_an_empty_or_oversized_file_is_refused(file, monkeypatch):
    with pytest.raises(InputError, match="holds no examples"):
        read_examples(file("\n\n"))
    monkeypatch.setattr(lines, "MAX_FILE_CHARACTERS", 20)
    with pytest.raises(InputError, match="past the limit"):
        read_examples(file(CLEAN))
