"""Label natural sentences by their opening words, and take phrases from them for the templates.

The patterns only make training data. Where one cannot tell stances apart, it allows several.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

MAX_WORDS = 16

_LOOK_UP = (
    "tell|show|check|find|look|list|read|display|search|know|see|view|hear|explain|describe|"
    "recommend|suggest|locate|verify|track|calculate"
)
_DO = (
    "add|adjust|answer|apply|book|bring|build|buy|call|change|close|confirm|connect|contact|"
    "convert|copy|create|decrease|dial|download|edit|email|enable|extend|file|forward|generate|"
    "get|give|go|increase|install|leave|listen|lock|lower|make|mark|modify|move|navigate|notify|"
    "open|order|pay|place|play|print|purchase|put|raise|recover|rent|repeat|replace|reply|report|"
    "request|reschedule|reserve|reset|restart|resume|run|save|schedule|select|send|set|share|"
    "shuffle|sign|skip|snooze|speak|start|submit|switch|take|talk|text|toggle|transfer|turn|"
    "unlock|update|upgrade|use|wake|watch|write|activate|flip|keep"
)
_UNDO = "cancel|stop|delete|remove|clear|erase|discard|disable|deactivate|mute|silence|pause|end"
UNDOING = re.compile(
    rf"(?:{_UNDO}|halt|abort|suspend|kill|shut down|(?:turn|switch|shut) .*\boff)\b"
)

_OPENER = re.compile(r"^(?:(?:ok|okay|yes|yeah|no|hi|hello|hey|great|thanks|and|also|so)\b[, ]*)+")
_REQUEST = re.compile(
    r"(?:please |(?:can|could|would|will) (?:you|u) |help me (?:to )?|let's |"
    r"i(?: want| need| would like|'d like| wish) (?:you )?to |i wanna )*"
    rf"(?P<phrase>(?P<verb>{_LOOK_UP}|{_DO}|{_UNDO}) .+)"
)
_OWN_WISH = re.compile(r"i(?: want| need| would like|'d like| wish) to |i wanna |help me ")
_WISH = re.compile(r"i(?: want| need| would like|'d like|(?:'m| am) looking for) (?!to |you )(.+)")
_HOW_TO = re.compile(r"(?:how|where) (?:do|can|could|should) i |how to ")
_MAY_I = re.compile(r"(?:can|could|may) (?:i|we) |is it possible|is there a way")
_ASKS = r"what|which|who|where|when|why|how"
_AUXILIARY = r"is|are|was|were|will|has|have|does|do|did|should|am"
_QUESTION = re.compile(rf"(?:{_ASKS})(?:'?s)? (?!about|don't)|(?:{_AUXILIARY}) (?!you|not|a )")
_INDIRECT = re.compile(rf"\b(?:if|whether|{_ASKS})\b")
_NEGATION = re.compile(r"n't\b|\b(?:not|no|never|cannot|dont|cant|nothing|nobody|without)\b")
_SUBJECT = re.compile(r"(?:i|my|the|it|he|she|we|they|this|that|there|someone|our|his|her)\b")
_WANTING = re.compile(r"\b(?:want|need|like|wish|please|prefer|should|must|looking|help|you)")
_VERB_TO_DENY = re.compile(r"\b(is|am|are|was|were|can)\b")
_STATED = "statement+past+trouble+fine"
_DENIED = "denied+lacking+fine"


@dataclass
class Source:
    """What one file gives the templates."""

    labelled: list[str] = field(default_factory=list)  # each starts with its `@stance`
    phrases: list[str] = field(default_factory=list)  # "book a table"
    things: list[str] = field(default_factory=list)  # "a table for two"
    questions: list[str] = field(default_factory=list)  # "where my order is"


def read_source(texts: Iterable[str], requests: bool) -> Source:
    """Sort `texts` into a `Source`. `requests` says that people said them to an assistant."""
    source = Source()
    for text in texts:
        for sentence in re.findall(r"[^.?!]+[.?!]?", text.lower().replace("’", "'")):
            sentence = _OPENER.sub("", sentence.strip())
            if 2 <= len(sentence.split()) <= MAX_WORDS and not re.search(r"[@{}()]", sentence):
                _add(source, sentence, requests)
    return source


def _add(source: Source, sentence: str, requests: bool) -> None:
    bare = sentence.rstrip(".?! ")
    if _NEGATION.search(bare):
        if _SUBJECT.match(bare) and not _WANTING.search(bare):
            source.labelled.append(f"@{_DENIED}+trouble {sentence}")
        return
    if request := _REQUEST.fullmatch(bare):
        stance = _request_stance(request["verb"], request["phrase"])
        if _OWN_WISH.match(bare):
            stance = stance.replace("asked", "wish")
        source.phrases.append(request["phrase"])
    elif wish := _WISH.fullmatch(bare):
        stance = "wish+enquiry"
        source.things.append(wish[1])
    elif _HOW_TO.match(bare):
        stance = "howto"
    elif _MAY_I.match(bare):
        stance = "howto+wish+enquiry"
    elif _QUESTION.match(bare):
        stance = "question+recall" if re.search(r"\b(?:did|who|was)\b", bare) else "question"
        source.questions.append(_embedded(bare))
    elif bare.startswith("remind me to"):
        stance = "later"
    elif _SUBJECT.match(bare) and not _WANTING.search(bare) and not sentence.endswith("?"):
        stance = "statement+past+trouble+asked+social" if requests else f"{_STATED}+later"
        if _VERB_TO_DENY.search(bare):
            denial = _VERB_TO_DENY.sub(r"\1 not", sentence, count=1)
            source.labelled.append(f"@{_DENIED} {denial}")
    elif requests:
        stance = "asked+wish+stop+enquiry+social+trouble"
        if _INDIRECT.search(bare) or sentence.endswith("?") or "you" in bare:
            stance += "+question+howto"
    else:
        stance = f"{_STATED}+asked+wish+stop+enquiry+social+question+howto+later"
    source.labelled.append(f"@{stance} {sentence}")


def _request_stance(verb: str, phrase: str) -> str:
    if re.fullmatch(_LOOK_UP, verb):
        return "question+howto" if _INDIRECT.search(phrase) else "enquiry"
    if verb in ("get", "give"):
        return "asked+enquiry"
    return "stop" if UNDOING.match(phrase) else "asked"


def _embedded(question: str) -> str:
    """Return a question roughly as it stands after "I wonder"."""
    if found := re.fullmatch(rf"({_ASKS})(?: is|'s) ((?:my|the) \w+(?: \w+)?)", question):
        return f"{found[1]} {found[2]} is"
    if found := re.fullmatch(rf"({_AUXILIARY}) ((?:my |the )?\w+) (.+)", question):
        question = f"if {found[2]} {found[1]} {found[3]}"
    return re.sub(r"\b(?:do|does) ", "", question, count=1)
