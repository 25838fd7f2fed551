"""Text files of one utterance a line."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from edge_cll.errors import InputError
from edge_cll.examples import Example, Intents, intent_names, make_example

MAX_FILE_CHARACTERS = 100_000_000


def numbered_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[str, str]]:
    """The lines that are not blank, each after its origin. A `.gz` file is unpacked."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding=encoding) as file:
            text = file.read(MAX_FILE_CHARACTERS + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {cause}; check the path and the file") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding} text; save it as UTF-8, or name its --encoding"
        ) from error
    except LookupError as error:
        raise InputError(f"{encoding} is not an encoding; try utf-16 or cp1252") from error
    if len(text) > MAX_FILE_CHARACTERS:
        raise InputError(
            f"{path} is past the limit of {MAX_FILE_CHARACTERS:,} characters; split the file"
        )
    if "\0" in text:
        raise InputError(f"{path} holds NUL bytes; save it as UTF-8 text, or name its --encoding")
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.lstrip("\ufeff").strip():
            yield f"{path}, line {number}", line


def read_lines(path: Path, intents: Intents, encoding: str = "utf-8") -> list[Example]:
    """Each line as an example of `intents`."""
    names = intent_names(intents)
    examples = []
    for origin, line in numbered_lines(path, encoding):
        if line.startswith("{") and '"text"' in line:
            raise InputError(
                f"{origin}: this is a JSON line, which names its own intent; "
                "leave out --intent and --none"
            )
        examples.append(make_example(line, names, origin=origin))
    return examples
