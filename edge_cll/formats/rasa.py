"""Rasa's NLU data in YAML. Every scalar stays a string, so `no` and `007` can be names."""

import re
from collections.abc import Iterator
from pathlib import Path

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from edge_cll.errors import InputError
from edge_cll.examples import Origin
from edge_cll.formats.options import normalize
from edge_cll.formats.rasa_markup import read_sentence
from edge_cll.formats.rows import MAX_ROWS, BadRow, Ignored, Item, Notice, RasaList, check_row_count
from edge_cll.formats.yaml_files import compose
from edge_cll.wording import quoted

_YAML_ADVICE = "indent with spaces, and start each list of sentences with `examples: |`"
_LIST_KINDS = ("synonym", "regex", "lookup")
_ENDPOINT_KEYS = ("url", "token", "token_name", "type", "params", "headers", "basic_auth", "cafile")
_LIST_EXPECTED = "a list is expected here; start each entry with a dash"
_DASH_LINE = re.compile(r"(?m)^ *-(?: *(intent|synonym|regex|lookup):)?")
# Inside quotes, YAML joins two lines unless a blank one or an escape stands between them.
_JOINED_LINES = re.compile(r"[^\s\\](?<!\\n) *\n *- ")

# A text under `examples`, after its origin
_Line = tuple[Origin, str] | BadRow


def read_rasa(path: Path, text: str) -> Iterator[Item]:
    """Yield the examples under `nlu`, and what else stands there. Other sections are left out."""
    _check_line_counts(path, text)
    documents = compose(path, text, _YAML_ADVICE)
    reader = _Reader(path, text)
    for document in documents:
        if isinstance(document, MappingNode):
            for name, section in document.value:
                yield from reader.read_section(normalize(name.value), section)


def _check_line_counts(path: Path, text: str) -> None:
    """Refuse too many examples, or too many lines of lists, before anything is parsed."""
    examples, listed, kind = 0, 0, "intent"
    for dash in _DASH_LINE.finditer(text):
        kind = dash[1] or kind
        if kind != "intent":
            listed += 1
        elif not dash[1]:
            examples += 1
    check_row_count(path, examples)
    if listed > MAX_ROWS:
        raise InputError(f"{path} is past the limit of {MAX_ROWS:,} listed values; split it")


class _BadNode(Exception):
    """A part of the document has the wrong shape. The entry that it is in becomes a bad row."""

    def __init__(self, node: Node, problem: str) -> None:
        self.node, self.problem = node, problem


class _Reader:
    """Reads the nodes of one file."""

    def __init__(self, path: Path, text: str) -> None:
        self._file, self._lines = str(path), text.split("\n")

    def read_section(self, name: str, section: Node) -> Iterator[Item]:
        if name == "responses" and isinstance(section, MappingNode):
            yield from (
                Ignored(self._origin(response), "response") for response, _ in section.value
            )
        if name != "nlu" or not section.value or _is_endpoint(section):
            return
        if not isinstance(section, SequenceNode):
            yield BadRow(self._origin(section), _LIST_EXPECTED)
            return
        for entry in section.value:
            try:
                yield from self._read_entry(entry)
            except _BadNode as error:
                yield BadRow(self._origin(error.node), error.problem)

    def _read_entry(self, entry: Node) -> list[Item]:
        fields = _fields(entry)
        if "intent" not in fields:
            for kind in _LIST_KINDS:
                if kind in fields:
                    return self._read_list(entry, kind, fields)
            raise _BadNode(entry, "the entry names no intent; start it with `- intent: NAME`")
        name = _string(fields["intent"])
        items: list[Item] = [
            line if isinstance(line, BadRow) else read_sentence(*line, name)
            for line in self._read_examples(entry, name, fields.get("examples"))
        ]
        return items or [Ignored(self._origin(entry), "intent without examples")]

    def _read_list(self, entry: Node, kind: str, fields: dict[str, Node]) -> list[Item]:
        """Return a synonym, a lookup or a regex. A slip in it does not stop the import."""
        try:
            name = _string(fields[kind])
            lines = self._read_examples(entry, name, fields.get("examples"))
        except _BadNode as error:
            return [Notice(self._origin(error.node), f"skipped a {kind}: {error.problem}")]
        entries = [line for line in lines if not isinstance(line, BadRow)]
        notices = [
            Notice(line.origin, f"skipped a line of a {kind}; write `- ` and its text")
            for line in lines
            if isinstance(line, BadRow)
        ]
        return [RasaList(self._origin(entry), kind, name, entries), *notices]

    def _read_examples(self, entry: Node, name: str, examples: Node | None) -> list[_Line]:
        """Return the texts under an entry's `examples`."""
        if examples is None:
            raise _BadNode(entry, f"{quoted(name)} has no `examples:`; check the indentation")
        if isinstance(examples, ScalarNode):
            return list(self._read_block(examples))
        if isinstance(examples, SequenceNode):
            return [self._read_listed(example) for example in examples.value]
        raise _BadNode(examples, _LIST_EXPECTED)

    def _read_block(self, block: ScalarNode) -> Iterator[_Line]:
        """Yield the texts of one string, which has a dash and a text on each line."""
        if block.value.strip() and not self._keeps_lines(block):
            raise _BadNode(block, "write `examples: |`, and below it `- ` and a sentence a line")
        first = self._origin(block)
        for number, line in enumerate(block.value.split("\n"), 1):
            # Only a `|` block has the lines of the file.
            origin = Origin(self._file, first.line + number) if block.style == "|" else first
            line = line.strip()
            if line.startswith("-"):
                yield origin, line[1:].strip()
            elif line and not line.startswith("#"):
                yield BadRow(origin, f"{quoted(line)} does not start with a dash; add `- `")

    def _keeps_lines(self, block: ScalarNode) -> bool:
        """Return whether YAML has kept the block's examples apart."""
        if block.style not in ("'", '"'):
            return block.style == "|"
        source = "\n".join(self._lines[block.start_mark.line : block.end_mark.line + 1])
        return not (_JOINED_LINES.search(source) and " - " in block.value.strip())

    def _read_listed(self, example: Node) -> _Line:
        """Return a sentence from a list, where it may stand under `text:` beside its metadata."""
        try:
            text = _fields(example).get("text") if isinstance(example, MappingNode) else example
            if text is None:
                raise _BadNode(example, "the example has no `text:`; write `examples: |`")
            return self._origin(text), _string(text)
        except _BadNode as error:
            return BadRow(self._origin(error.node), error.problem)

    def _origin(self, node: Node) -> Origin:
        return Origin(self._file, node.start_mark.line + 1)


def _is_endpoint(section: Node) -> bool:
    """Return whether `nlu` holds a server's settings, as it does in `endpoints.yml`."""
    if not isinstance(section, MappingNode):
        return False
    return any(normalize(name.value) in _ENDPOINT_KEYS for name, _ in section.value)


def _fields(node: Node) -> dict[str, Node]:
    if not isinstance(node, MappingNode):
        raise _BadNode(node, "an entry is expected here, such as `- intent: NAME`")
    fields: dict[str, Node] = {}
    for key, value in node.value:
        name = normalize(_string(key))
        if name in fields:
            raise _BadNode(key, f"{quoted(key.value)} is given twice; a dash is missing")
        fields[name] = value
    return fields


def _string(node: Node) -> str:
    if not isinstance(node, ScalarNode):
        raise _BadNode(node, "text is expected here; put it in quotes")
    return str(node.value)
