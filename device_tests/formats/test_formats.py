import csv
import gzip

import pytest

from edge_cll import EdgeCllWarning, InputError
from edge_cll.examples import Example
from edge_cll.formats import lines
from edge_cll.formats.options import FileOptions
from edge_cll.formats.reading import read_examples
from edge_cll.formats.writing import write_examples

CLEAN = '{"text": "café\u2028open", "intent": "a"}\n{"text": "both", "intents": ["a", "b"]}\n'
WANTED = [Example("café\u2028open", ("a",)), Example("both", ("a", "b"))]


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
    assert read_examples(path, None, FileOptions("utf-16")) == WANTED
    with pytest.raises(InputError, match="--encoding"):
        read_examples(path)
    with pytest.raises(InputError, match="--encoding"):
        read_examples(file("lights on".encode("utf-16-le")), "a")
    with pytest.raises(InputError, match="klingon is not an encoding"):
        read_examples(path, None, FileOptions("klingon"))


def test_plain_lines_take_the_given_intent(file):
    content = "\ufefflights on\r\n\r\n lamp on \r\n"
    wanted = [Example("lights on", ("on",)), Example("lamp on", ("on",))]
    assert read_examples(file(content, "on.txt"), "on") == wanted
    assert read_examples(file(gzip.compress(content.encode()), "on.txt.gz"), "on") == wanted


TWO = [Example("hi, you", ("greet",)), Example("bye", ("007",))]
RASA = """version: "3.1"
nlu:
- intent: greet
  examples: |
    - hi, you
- intent: 007
  examples: |
    # a comment
    - bye
"""
LABELLED = {
    "plain.csv": 'text,intent\n"hi, you",greet\nbye,007',
    "excel.csv": "\ufeffBot;;\r\n;;\r\n Label ;UTTERANCE;\r\ngreet;hi, you ;\r\n007;bye;\r\n",
    "spaces.csv": 'sep=,\nid, Query , category\n1, "hi, you" , greet\n2, bye, "007" \n',
    "joined.csv": 'text,intent\n"hi, you",greet\n\ufefftext,intent\nbye,007',
    "both.csv": 'category,intent,text\nx,greet,"hi, you"\nx,007,bye',
    "pandas.csv": ",sentence,labels\n0,\"hi, you\",['greet']\n1,bye,007",
    "notes.csv": 'sentence,label,\n"hi, you",greet,\nbye,007,was greet',
    "tabs.txt": "sentence\tlabel\nhi, you\tgreet\nbye\t007\n",
    "list.json": '[{"Utterance": "hi, you", "label": "greet"},\n{"text": "bye", "intent": "007"}]',
    "pairs.json": '[["hi, you", "greet"], ["bye", "007"]]',
    "by-intent.json": '{"greet": ["hi, you"], "007": ["bye"]}',
    "wrapped.json": '{"v": 1, "data": [["hi, you", "greet"], ["bye", "007"]]}',
    "lines.txt": '{"query": "hi, you", "category": "greet"}\n{"text": "bye", "intent": "007"}',
    "fast.txt": "__label__greet hi, you\nbye __label__007\n",
    "nlu.yml": RASA,
    "notepad.YAML": "\ufeff" + RASA.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("name", LABELLED)
def test_every_format_gives_the_same_examples_and_is_not_taken_for_plain_lines(file, name):
    path = file(LABELLED[name], name)
    assert read_examples(path) == TWO
    with pytest.raises(InputError, match="leave out --intent"):
        read_examples(path, "a")


@pytest.mark.parametrize(
    ("content", "options", "wanted"),
    [
        ("Frage;Ziel\nhi;a", FileOptions(text_column="frage", intent_column="ZIEL"), [("hi", "a")]),
        ("a\thi\nb\tho", FileOptions(text_column=2, intent_column=1), [("hi", "a"), ("ho", "b")]),
        ("x,text\na,hi", FileOptions(text_column="2", intent_column="1"), [("hi", "a")]),
        ('{"q": "hi", "a": 7}', FileOptions(text_column="q", intent_column="a"), [("hi", "7")]),
        ("text,label\nhi,OOS\nho,a", FileOptions(none_label="oos"), [("hi",), ("ho", "a")]),
        ("text,label\nhi,\nho", FileOptions(none_label=""), [("hi",), ("ho",)]),
        ("text,intents\nhi,a + b", FileOptions(separator="+"), [("hi", "a", "b")]),
        (
            "a, b;x\nc, d;y",
            FileOptions(text_column=1, intent_column=2),
            [("a, b", "x"), ("c, d", "y")],
        ),
        (
            "hi,a\ntext,sms",
            FileOptions(text_column=1, intent_column=2),
            [("hi", "a"), ("text", "sms")],
        ),
        ('[["intent", "text"], ["a", "hi"]]', FileOptions(), [("hi", "a")]),
        ("text,labels\nhi,['a' 'b']", FileOptions(), [("hi", "a", "b")]),
        ("text,intent,intent_2\nhi,a,b", FileOptions("utf-8", 1, 2), [("hi", "a", "b")]),
        ("text,label\nhi,c++", FileOptions(), [("hi", "c++")]),
        ("__label__a __label__b hi", FileOptions(), [("hi", "a", "b")]),
        ('text\tlabel\n"hi\ta\nho"\tb', FileOptions(), [('"hi', "a"), ('ho"', "b")]),
        ('text\tlabel\n"a ""b"""\ta', FileOptions(), [('a "b"', "a")]),
    ],
)
def test_options_name_columns_and_labels(file, content, options, wanted):
    read = read_examples(file(content, "rows.txt"), None, options)
    assert [(row.text, *row.intents) for row in read] == wanted


@pytest.mark.parametrize(
    "content",
    ['sep=,\nText\n"hi, you"\nbye', "text\nhi, you\nbye", "hi, you\nbye", '"hi, you"\nbye'],
)
def test_a_spreadsheet_of_sentences_takes_the_given_intent(file, content):
    assert [row.text for row in read_examples(file(content, "a.csv"), "a")] == ["hi, you", "bye"]


def test_a_sentence_that_is_a_columns_name_hides_none_above_it(file):
    assert len(read_examples(file("write to mum\ntext\ntext my sister", "a.csv"), "sms")) == 3


@pytest.mark.parametrize("columns", [(0, 1), ("-1", 2), (2, "2"), ("Text", "text")])
def test_columns_that_cannot_be_are_refused(columns):
    with pytest.raises(InputError, match="column"):
        FileOptions("utf-8", *columns)


def test_a_rasa_folder_loses_its_markup_and_counts_what_is_skipped(file, tmp_path):
    file("intents: [yes]\nresponses:\n  utter_hi:\n  - text: Hi\n", "domain.yml")
    file(
        """nlu:
- intent: yes
  examples: |
    - to [New York]{"entity": "city"} by [bus](mode:coach) [sic]
    - [one][{"entity": "a"}, {"entity": "b"}] please
- intent: null
  metadata: &shared {sentiment: flat}
  examples:
  - text: |
      [no](word)
    metadata: *shared
  - off
- synonym: NYC
  examples: |
    - New York
- regex: zip
  examples: |
    - \\d{5}
- lookup: city
  examples: |
    - Oslo
""",
        "data/nlu.yml",
    )
    with pytest.warns(EdgeCllWarning, match="skipped 4 items.*synonym 1, regex 1, lookup 1, resp"):
        read = read_examples(tmp_path)
    assert [(row.text, *row.intents, row.origin.line) for row in read] == [
        ("to New York by bus [sic]", "yes", 4),
        ("one please", "yes", 5),
        ("no", "null", 9),
        ("off", "null", 12),
    ]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.csv", 'Title\ntext,intent\n"two\nlines",a\nhi, you,a', "line 5: 'a' stands beyond"),
        ("a.csv", "text,intent,,\nho,a\nhi, you,a,", "line 3: 'you' may be a part of the sentence"),
        ("a.csv", "text,intent\nhi,a\nho,", "line 3: the intent is empty"),
        ("a.csv", "text,intent\n,a", "line 2: an example is empty"),
        ("a.csv", 'intent,text\na,"hi\nb,ho', "line 2: .*quote"),
        ("a.csv", "query,sentence,label\na,b,c", "line 1: both sentence and query"),
        ("a.csv", "text,text,label\na,b,c", "line 1: two columns"),
        ("a.csv", "text,intents\nhi,a|b", "line 2: .*--separator"),
        ("a.csv", "text,intent,correction\nhi,a,maybe", "line 2: correction must"),
        ("a.csv", "text,intent\nhi,a\nlabel,query\nb,ho", "line 3: this is a second header"),
        ("a.json", '{"text": ["hi"], "label": ["a"]}', "a table by columns"),
        ("a.json", '{"columns": ["label", "text"], "data": [["a", "hi"]]}', "a table by columns"),
        ("a.jsonl", "// mine\n" + CLEAN, "line 1: not a JSON object"),
        ("a.csv", "hi,a\nho,b", "no header.*--text-column"),
        ("a.json", '[\n["hi", "a"],\n\n{"text": "ho"}]', 'line 4: "intent" is missing'),
        ("a.json", '{"a": [\n"hi",\n5]}', "line 3: a sentence must be a string"),
        ("a.json", '[\n["hi", "a"],\n]', "line [23]: not valid JSON"),
        ("a.json", '{"train": [["hi", "a"]], "test": [["ho", "a"]]}', "'train' is not an intent"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.txt", "__label__a hi\nho", "line 2: the line has no label"),
        ("a.yml", RASA + "    ho\n", "line 10: 'ho' does not start with a dash"),
        ("a.yml", RASA + "  intent: b\n", "line 10: 'intent' is given twice"),
        ("a.yml", RASA + "- intent: b\n", "line 10: 'b' has no `examples:`"),
        ("a.yml", RASA + "\t- x: [", "line 1[01]: not valid YAML"),
        ("a.yml", RASA.replace("|", ">"), "line 4: write `examples: |`"),
        ("a.yml", "nlu: " + "[" * 60 + "]" * 60, "nested more than 50 deep"),
        ("a.yml", "stories: []", "no examples; Rasa keeps"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_that_cannot_be_read_for_sure_names_its_line_and_cause(file, name, content, problem):
    with pytest.raises(InputError, match=f"{name}.*{problem}"):
        read_examples(file(content, name))


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.tsv"])
def test_written_examples_read_back_and_no_cell_is_a_formula(tmp_path, name):
    texts = ['say "no",\tthen\nstop', "=1+1", "'=2", "+44;=3", "-5", "@you", "'tis", "text"]
    examples = [
        *WANTED,
        *(Example(text, ("=sum", "(no intent)", "intent")) for text in texts),
        Example("nothing", (), correction=True),
    ]
    write_examples(examples, tmp_path / name)
    assert read_examples(tmp_path / name) == examples
    with (tmp_path / name).open(encoding="utf-8", newline="") as written:
        rows = csv.reader(written, delimiter="\t" if name == "out.tsv" else ",")
        assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("turn on the lights", "add --intent"),
        ('{"text": "a", ', "not valid JSON"),
        ('{"text": ' + "[" * 100_000, "not valid JSON"),
        ('{"intent": "a"}', '"text" is missing'),
        ('{"text": "a", "kind": "b"}', '"intent" is missing'),
        ('{"text": "", "intent": "a"}', "example is empty"),
        ('{"text": 5, "intent": "a"}', "must be a string"),
        ('{"text": "a", "intent": 7.5}', "must be a string"),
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
