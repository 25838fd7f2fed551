"""Text to token ids, in a way that does not depend on how the text was typed or dictated."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from tokenizers import Encoding, Tokenizer

from edge_cll.arrays import Array
from edge_cll.encoder import spelling
from edge_cll.encoder.letters import TokenSpeller
from edge_cll.encoder.weights import SCALE, EncoderWeights

TokenIds = tuple[int, ...]

_UNKNOWN_TOKENS = ("[UNK]", "<unk>", "▁")
_UNKNOWN, _SYMBOL, _WORD = range(3)
_FINAL_MARKS = ".!。…"
# Currency signs, arrows, symbols and emoji. WordPiece gives up on a whole word for one character
# that it lacks, so each of these is made a word of its own.
SPLIT_SYMBOLS = {
    "type": "Split",
    "pattern": {"Regex": "[\u20a0-\u20e3\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]"},
    "behavior": "Isolated",
    "invert": False,
}
PLAIN_LETTERS = {"type": "NFKD"}
_EMOJI = (
    range(0x231A, 0x2400),
    range(0x2600, 0x27C0),
    range(0x2B05, 0x2B56),
    range(0x1F1E6, 0x1F200),
    range(0x1F300, 0x1F700),
    range(0x1F7E0, 0x1F800),
    range(0x1F900, 0x1FB00),
)
_WORDS = "embeddings.word_embeddings.weight"
# The arrays that have a row for each token.
_BY_TOKEN = (_WORDS, _WORDS + SCALE, *(spelling.PREFIX + n for n in ("codes", "sizes", "joins")))


@dataclass(frozen=True)
class Tokens:
    """A sentence as the encoder sees it."""

    ids: TokenIds
    known: bool  # False if the encoder can read no word of it
    truncated: bool
    encoding: Any = field(compare=False)  # The tokeniser's, with the tokens' places in the text


class TextReader:
    """An encoder's tokeniser."""

    def __init__(self, weights: EncoderWeights) -> None:
        architecture = weights.architecture
        self.tokenizer = Tokenizer.from_str(weights.tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(architecture.max_tokens)
        self.tokenizer.encode_special_tokens = True  # A typed "[SEP]" is text like any other.
        self._final_stops = frozenset(architecture.final_stops)
        unknown = (self.tokenizer.token_to_id(token) for token in _UNKNOWN_TOKENS)
        self.unknown = {index for index in unknown if index is not None}
        if architecture.first_emoji is not None:
            self.unknown.update(range(architecture.first_emoji, len(weights.arrays[_WORDS])))
        self.spell = TokenSpeller(self.tokenizer, self.unknown).spell

    def tokenize(self, text: str) -> Tokens:
        """Cut a text into tokens, up to the encoder's length and without a final full stop."""
        encoding: Encoding = self.tokenizer.encode(text)
        ids = encoding.ids
        if ids[-2] in self._final_stops:
            is_stop = np.array([token in self._final_stops for token in ids])
            ids = np.array(ids)[without_final_stops(is_stop, ~is_stop)].tolist()
        known = len(ids) > 2
        if not self.unknown.isdisjoint(ids):
            known = bool(is_readable(np.array([self.kind(token) for token in ids[1:-1]])))
        return Tokens(tuple(ids), known, bool(encoding.overflowing), encoding)

    def kind(self, token: int) -> int:
        """Return whether a token is unknown, a symbol or a word, as `is_readable` takes it."""
        text = self.tokenizer.id_to_token(token)
        if text is None or token in self.unknown:
            return _UNKNOWN
        return _WORD if any(map(str.isalnum, text)) else _SYMBOL


def without_final_stops(is_stop: Array, is_other: Array) -> Array:
    """Return which of a sentence's tokens [T] stay. Padding is neither a stop nor another token.

    Speech-to-text adds full stops and exclamation marks at will, so those at the end are dropped,
    unless the sentence has nothing else. A bundle records this function too.
    """
    others_so_far = is_other.cumsum()
    others = others_so_far[-1]  # The marks at both ends of the sentence are among them.
    is_final = (others_so_far == others - 1) & (others > 2)
    stays: Array = is_other | (is_stop & ~is_final)
    return stays


def is_readable(kinds: Array) -> Array:
    """Tell whether a sentence with tokens of these `kinds` has a word, or only known symbols.

    Beside unknown words, a known comma does not make it readable. A bundle records this function.
    """
    only_symbols = (kinds == _SYMBOL).any() & (kinds != _UNKNOWN).all()
    readable: Array = (kinds == _WORD).any() | only_symbols
    return readable


def with_text_rules(weights: EncoderWeights) -> EncoderWeights:
    """Return the encoder as a new store keeps it, with our rules for text in its tokeniser.

    A store from before format 4 lacks these rules until it is upgraded.
    """
    vocabulary = Tokenizer.from_str(weights.tokenizer).get_vocab()
    stops = sorted(index for token, index in vocabulary.items() if _is_final_mark(token))
    weights = replace(weights, architecture=replace(weights.architecture, final_stops=stops))
    content = json.loads(weights.tokenizer)
    return _with_bert_rules(weights, content) if is_bert(content) else weights


def is_bert(content: dict[str, Any]) -> bool:
    """Tell whether the content of a tokenizer.json is BERT's plain WordPiece."""
    kinds = [(content[part] or {}).get("type") for part in ("normalizer", "pre_tokenizer", "model")]
    return kinds == ["BertNormalizer", "BertPreTokenizer", "WordPiece"]


def strips_accents(normalizer: dict[str, Any]) -> bool:
    """Tell whether BERT's normaliser, as tokenizer.json holds it, takes characters apart."""
    setting = normalizer["strip_accents"]
    return bool(normalizer["lowercase"] if setting is None else setting)


def _is_final_mark(token: str) -> bool:
    marks = token.removeprefix("##").removeprefix("▁")
    return bool(marks) and not marks.strip(_FINAL_MARKS)


def _with_bert_rules(weights: EncoderWeights, content: dict[str, Any]) -> EncoderWeights:
    """Read full-width and styled letters as plain ones, and give each emoji a token.

    An emoji's vector is that of an unknown word. Its id still tells two examples apart.
    """
    if strips_accents(content["normalizer"]):
        steps = [PLAIN_LETTERS, content["normalizer"]]
        content["normalizer"] = {"type": "Sequence", "normalizers": steps}
    steps = [SPLIT_SYMBOLS, content["pre_tokenizer"]]
    content["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}

    vocabulary, first_emoji = content["model"]["vocab"], len(weights.arrays[_WORDS])
    emoji = [chr(code) for block in _EMOJI for code in block if chr(code) not in vocabulary]
    vocabulary.update((token, index) for index, token in enumerate(emoji, first_emoji))
    unknown, arrays = vocabulary[content["model"]["unk_token"]], dict(weights.arrays)
    for name in arrays.keys() & _BY_TOKEN:
        missing = first_emoji + len(emoji) - len(arrays[name])
        arrays[name] = np.concatenate([arrays[name], arrays[name][[unknown] * missing]])
    return EncoderWeights(
        architecture=replace(weights.architecture, first_emoji=first_emoji),
        tokenizer=json.dumps(content, ensure_ascii=False, separators=(",", ":")),
        arrays=arrays,
    )
