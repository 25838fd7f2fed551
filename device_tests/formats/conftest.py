import warnings
from types import SimpleNamespace

import pytest

from edge_cll.examples import Example, Listing
from edge_cll.formats.options import FileOptions
from edge_cll.formats.reading import read_rows
from edge_cll.markup import marked_up


@pytest.fixture
def file(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def write(content, name="examples.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read():
    """Read paths, and return their marked-up examples, their slots' listings and the warnings."""

    def read(*paths, **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            rows = read_rows(paths, None, FileOptions(**options))
        return SimpleNamespace(
            examples=[(marked_up(row), *row.intents) for row in rows if isinstance(row, Example)],
            lists={row.slot: row for row in rows if isinstance(row, Listing)},
            warnings=[str(warning.message) for warning in caught],
        )

    return read
