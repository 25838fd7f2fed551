"""A slot's list, typed and in files."""

import gzip

import pytest

from edge_cll import EdgeCllWarning, InputError
from edge_cll.examples import MAX_VALUES
from edge_cll.formats.value_lists import parse_value, read_values

ROOMS = {"kitchen": (), "hallway": ("hall", "corridor"), "café": ()}
TEXT = "kitchen\nhallway=hall,corridor\ncafé\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (" hallway = hall , corridor,,hall,hallway", ("hallway", ("hall", "corridor"))),
        ("Earth, Wind & Fire", ("Earth, Wind & Fire", ())),
        (r"Paris, Texas=Paris\, TX", ("Paris, Texas", ("Paris, TX",))),
        (r"E\=MC2=AC\DC", ("E=MC2", (r"AC\DC",))),
        ("hall=", ("hall", ())),
    ],
)
def test_a_line_gives_a_value_and_its_synonyms(line, expected):
    assert parse_value(line) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", TEXT),
        ("a.txt", "\ufeff" + TEXT.replace("\n", " \r\n\r\n")),
        ("a.txt.gz", gzip.compress(TEXT.encode(), mtime=0)),  # Workers must name the test alike.
        ("a.txt", "kitchen\nhallway=hall\ncafé\nhallway=corridor,hall\nhallway"),
        ("a.csv", 'sep=,\n"kitchen",,\n"hallway=hall,corridor",,\n"",,\ncafé,,\n'),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(file, name, content):
    assert read_values(file(content, name)) == ROOMS


def test_files_are_merged_and_read_in_their_encoding(file):
    paths = [file(TEXT.encode("cp1252"), "a.txt"), file('kitchen=galley\n"12"" vinyl"', "b.txt")]
    assert read_values(paths, "cp1252") == {**ROOMS, "kitchen": ("galley",), '12" vinyl': ()}


def test_a_bare_comma_in_a_csv_file_is_a_second_column(file):
    assert list(read_values(file("1,000 Oceans", "a.txt"))) == ["1,000 Oceans"]
    assert len(read_values(file('Earth, Wind\n"1,000 Oceans"\na=b,c', "a.csv"))) == 3
    with pytest.raises(InputError, match=r"line 2: .*more than one column"):
        read_values(file("kitchen,\nhallway,hall", "a.csv"))


def test_a_cell_of_two_lines_is_refused(file):
    with pytest.raises(InputError, match=r"line 1: .*no closing quote"):
        read_values(file('"living\nroom"', "a.csv"))


def test_a_comment_is_skipped_with_its_line(file):
    with pytest.warns(EdgeCllWarning, match=r"1 comment \(.*line 1\)"):
        assert read_values(file(f"# Rooms\n{TEXT}", "a.txt")) == ROOMS


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("a\n=b", "line 2: a value is empty"),
        ("a\nb=c=d", "line 2: .*more than one equals sign"),
        ("a\nb\tc", "line 2: .*more than one column"),
        ('"a","b"', "line 1: .*more than one column"),
        ("a" * 10_001, "line 1: .*10,000 characters"),
        ("\n,,\n", "holds no values"),
        ("\n".join(map(str, range(2 * MAX_VALUES))), "line 100001: .*100,000 values"),
        ("a\n" * 2_000_000, "too many lines"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_list_is_refused_with_its_line(file, content, problem):
    with pytest.raises(InputError, match=problem):
        read_values(file(content, "a.txt"))
