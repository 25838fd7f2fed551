"""Home Assistant's sentence templates, as examples and lists."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from edge_cll.errors import InputError
from edge_cll.formats.rows import Item
from edge_cll.wording import quoted


def read_templates(files: list[tuple[Path, str]]) -> Iterable[Item]:
    """Return the examples and lists of files, each given with its text. They share their rules."""
    _require("hassil")
    from edge_cll.formats.home_assistant.importing import import_files

    return import_files(files, _packaged_files())


def packaged_file(language: str) -> Path:
    """Return the file of Home Assistant's built-in templates for a language, such as "en"."""
    files = _packaged_files()
    code = language.strip().lower().replace("_", "-")
    if found := files.get(code) or files.get(code.partition("-")[0]):
        return found
    raise InputError(
        f"Home Assistant has no templates for the language {quoted(language)}; "
        "give its code, as in home-assistant:en"
    )


def _packaged_files() -> dict[str, Path]:
    folder = _require("home_assistant_intents") / "data"
    return {path.stem.lower(): path for path in folder.glob("*.json")}


def _require(package: str) -> Path:
    """Return the folder of a package that the extra `serve` installs."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise InputError(
            f"reading Home Assistant's templates needs the package {package}; "
            'in the edge-cll folder, run pip install ".[serve]"'
        )
    return Path(spec.origin).parent
