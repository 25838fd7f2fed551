"""Tell a file's format from its name and its text."""

import json
import re
from enum import Enum
from pathlib import Path
from typing import Any

from edge_cll.formats.lines import FASTTEXT_LABEL

YAML = (".yml", ".yaml")
TABLES = (".csv", ".tsv")
JSON = (".json", ".jsonl")
# Most formats are told from this many of a file's first characters.
HEAD = 4096
DIALOGFLOW_PART = re.compile(
    r"(?i)(?P<name>.+)_(?P<role>usersays|entries)_(?P<language>[a-z]{2,3})(?:-\w+)*\.json"
)


class Format(Enum):
    """The formats, other than tables and plain lines, as a message names them."""

    JSON = "JSON"
    YAML = "YAML"
    FASTTEXT = "fastText"
    HOME_ASSISTANT = "a file of Home Assistant's sentence templates"
    ALEXA = "an Alexa interaction model"
    DIALOGFLOW = "part of a Dialogflow ES export"
    SNIPS = "a Snips data set"
    DIALOGFLOW_CX = "part of a Dialogflow CX export"
    RHASSPY = "Rhasspy's sentences.ini"
    RASA_MARKDOWN = "Rasa 1's Markdown"


# The formats that are known but not read, with what to do instead
REFUSED = {
    Format.RASA_MARKDOWN: "convert it to YAML with Rasa 2's "
    "`rasa data convert nlu -f yaml --data FOLDER --out FOLDER`",
    Format.RHASSPY: "move its sentences to Home Assistant's templates, where (a|b) and [optional] "
    "mean the same, or write some out in a table with the columns text and intent",
    Format.DIALOGFLOW_CX: "put its training phrases in a table with the columns text and intent",
}
# A sign of each assistant's JSON. Text with none is not parsed here, and broken text goes by them.
_JSON_SIGNS = {
    Format.ALEXA: r'"(?:languageModel|invocationName|samples)"\s*:|"AMAZON\.',
    Format.DIALOGFLOW: r'"(?:userSays|isTemplate|fallbackIntent|isEnum|mlMinConfidence)"\s*:',
    Format.DIALOGFLOW_CX: r'"(?:trainingPhrases|startFlow)"\s*:',
    Format.HOME_ASSISTANT: r'"(?:sentences|expansion_rules|skip_words)"\s*:',
    Format.SNIPS: r'"data"\s*:\s*\[\s*\{\s*"(?:text|entity|slot_name)"',
}
_ANY_JSON_SIGN = re.compile("|".join([*_JSON_SIGNS.values(), r'"(?:language|utterances)"\s*:']))
_ALEXA_LOCALE = re.compile(r"(?:.*[\W_])?(?P<language>[a-z]{2})[-_][A-Z]{2}\.json")
_YAML_COMMENT = re.compile(r"(?m)(?:^|[ \t])#.*")
_YAML_SECTION = re.compile(r"""(?m)^["']?(\w+)["']? *:""")
_RASA_MARKDOWN = re.compile(
    r"(?m)^ *##\s*(?:intent|synonym|regex|lookup) *:.*\n\s*(?:[-*+]\s|<!--)"
)
_INI_COMMENT = re.compile(r"(?m)^[ \t]*[#;].*")
_INI_SECTION = re.compile(r"\s*\[[\w.:-]+\][ \t]*\n")
# A line that is no section, no setting and no rule, and does not continue one
_INI_SENTENCE = re.compile(r"(?m)^(?!\[[^\]\n]*\][ \t]*$)[^\s=][^=\n]*$")


def detect_format(path: Path, text: str) -> Format | None:
    """Return the file's format, or None for a table or plain lines."""
    head = text.lstrip()[:HEAD]
    named_json = suffix(path) in JSON and head.startswith(("{", "["))
    if named_json or re.match(r'\{\s*"|\[\s*[\[{]\s*"', head):
        return _detect_json(path, text)
    if suffix(path) == ".json" and (format := _detect_broken_json(text)):
        return format
    if suffix(path) in YAML or re.search(r"(?m)^nlu:\s*$", head):
        return _detect_yaml(text)
    if suffix(path) in TABLES:
        return None
    if FASTTEXT_LABEL.search(head):
        return Format.FASTTEXT
    if _RASA_MARKDOWN.search(head):
        return Format.RASA_MARKDOWN
    return Format.RHASSPY if _is_rhasspy(path, _INI_COMMENT.sub("", head)) else None


def describe_refusal(path: Path, format: Format) -> str:
    return f"{path} is {format.value}, which is not read; {REFUSED[format]}"


def suffix(path: Path) -> str:
    """Return the ending of a file's name, in lower case and without `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def language_of(path: Path) -> str | None:
    """Return the language in a name such as Alexa's `de-DE.json` or `X_usersays_de.json`."""
    found = DIALOGFLOW_PART.fullmatch(path.name) or _ALEXA_LOCALE.fullmatch(path.name)
    return found["language"].lower() if found else None


def _detect_json(path: Path, text: str) -> Format:
    part = DIALOGFLOW_PART.fullmatch(path.name)
    if part and (part["role"].lower() == "usersays" or '"synonyms"' in text):
        return Format.DIALOGFLOW
    if not _ANY_JSON_SIGN.search(text):
        return Format.JSON
    try:
        top, _ = json.JSONDecoder().raw_decode(text.lstrip())
    except (ValueError, RecursionError):
        return _detect_broken_json(text) or Format.JSON
    if isinstance(top, list):
        return Format.DIALOGFLOW if _any_has(top[:1], "isTemplate") else Format.JSON
    return Format.JSON if isinstance(top.get("text"), str) else _detect_object(top)


def _detect_broken_json(text: str) -> Format | None:
    """Return the assistant whose file this seems to be, so that its reader explains the mistake."""
    if '"intent"' in text:  # Rows of examples, whatever other keys they have
        return None
    return next((format for format, sign in _JSON_SIGNS.items() if re.search(sign, text)), None)


def _detect_object(top: dict[str, Any]) -> Format:
    intents = top.get("intents")
    by_name = list(intents.values()) if isinstance(intents, dict) else []
    if _has(top, "interactionModel", "languageModel", "invocationName") or (
        _any_has(intents, "samples", "slots") and not _any_has(intents, "examples", "text")
    ):
        return Format.ALEXA
    if _has(top, "userSays", "fallbackIntent", "isEnum", "mlMinConfidence"):
        return Format.DIALOGFLOW
    if _has(top, "trainingPhrases", "startFlow"):
        return Format.DIALOGFLOW_CX
    if _any_has(by_name, "utterances") or (top and all(map(_is_benchmark, top.values()))):
        return Format.SNIPS
    if _any_has(by_name, "data") or (
        isinstance(top.get("language"), str)
        and (
            any(isinstance(top.get(key), dict) for key in ("lists", "expansion_rules"))
            or "skip_words" in top
            or _has(top.get("responses"), "intents", "errors")
        )
    ):
        return Format.HOME_ASSISTANT
    return Format.JSON


def _is_benchmark(rows: Any) -> bool:
    """Return whether a value is a list of utterances in chunks, as Snips' benchmark has them."""
    first = rows[0] if isinstance(rows, list) and rows else None
    return isinstance(first, dict) and "text" not in first and _any_has(first.get("data"), "text")


def _has(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and any(key in value for key in keys)


def _any_has(values: Any, *keys: str) -> bool:
    return isinstance(values, list) and any(_has(value, *keys) for value in values)


def _detect_yaml(text: str) -> Format:
    """Tell YAML by its outermost keys, unparsed, so that its own reader explains any mistake."""
    _, *parts = _YAML_SECTION.split(_YAML_COMMENT.sub("", text))
    sections = dict(zip(map(str.lower, parts[::2]), map(str.strip, parts[1::2]), strict=True))
    if "nlu" in sections:
        return Format.YAML
    if re.match(r"(?i)\W*(intent|entity)\b", sections.get("type", "")) or (
        sections.keys() >= {"name", "utterances"}
    ):
        return Format.SNIPS
    # Rasa's domain has `intents` as a list, and `responses` under names of the user's.
    intents, responses = sections.get("intents", ""), sections.get("responses", "")
    if (
        (not intents.startswith(("-", "[")) and re.search(r"""\bdata["']? *:""", intents))
        or sections.keys() & {"lists", "expansion_rules", "skip_words"}
        or ("language" in sections and re.match(r"""\W*(intents|errors)["']? *:""", responses))
    ):
        return Format.HOME_ASSISTANT
    return Format.YAML


def _is_rhasspy(path: Path, head: str) -> bool:
    """Return whether sections hold sentences. Under another name, they must have a template."""
    if not (_INI_SECTION.match(head) and _INI_SENTENCE.search(head)):
        return False
    return suffix(path) == ".ini" or bool(re.search(r"\([^()\n]*\|", head))
