"""Build a slot's definition from its values and patterns, for one encoder's tokens."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from edge_cll.arrays import Array
from edge_cll.encoder.encoder import Encoder
from edge_cll.encoder.letters import UNKNOWN_CODE
from edge_cll.encoder.tokens import TextReader
from edge_cll.examples import UNSAID
from edge_cll.model.slots.automaton import compile_patterns
from edge_cll.model.slots.definition import EMPTY_INDEX, Definition
from edge_cll.model.slots.keys import LONGEST, spelling_keys
from edge_cll.wording import counted, quoted

# Bounds the memory that a long list takes while it is spelled.
_BATCH = 5_000
# Typo correction leaves so many of a list's words alone. Sparing more would spare real typos too.
MOST_SPARED = 2_000


def build_definition(
    encoder: Encoder,
    type: str,
    closed: bool,
    patterns: Sequence[str],
    values: Mapping[str, Sequence[str]],
) -> tuple[Definition, list[str]]:
    """Return the definition, and warnings about spellings that will not find their value."""
    # Values come before all synonyms, so that a value always stands for itself.
    numbered = list(enumerate(values.items()))
    pairs = [(value, at) for at, (value, words) in numbered if UNSAID + value not in words]
    pairs += [(w, at) for at, (value, words) in numbered for w in words if w != UNSAID + value]
    spellings, numbers = [word for word, _ in pairs], np.array([at for _, at in pairs], np.int32)
    keys = np.full(len(spellings), -1)
    for start in range(0, len(spellings), _BATCH):
        keys[start : start + _BATCH] = _keys(encoder.reader, spellings[start : start + _BATCH])
    distinct, firsts, places = np.unique(keys, return_index=True, return_inverse=True)

    warnings = []
    if len(lost := np.flatnonzero(keys < 0)):
        warnings.append(
            f"{counted(len(lost), 'spelling')} in the list can never be found, such as "
            f"{quoted(spellings[lost[0]])}: it has over {LONGEST} letters, or none, or a word that "
            "the encoder cannot read"
        )
    winners = numbers[firsts][places]
    if len(shadowed := np.flatnonzero((winners != numbers) & (keys >= 0))):
        first, other = spellings[shadowed[0]], spellings[winners[shadowed[0]]]
        warnings.append(
            f"{counted(len(shadowed), 'spelling')} in the list will give another value, such as "
            f"{quoted(first)}, which gives {quoted(other)}; case, accents, spaces and hyphens "
            "do not tell values apart"
        )
    index = {
        **EMPTY_INDEX,
        "keys": distinct[distinct >= 0],
        "numbers": numbers[firsts][distinct >= 0],
    }
    first_spellings = (encoder.tokenize(text).ids for text in spellings[:MOST_SPARED])
    index["spared"] = encoder.endangered_marks(first_spellings, MOST_SPARED)
    if patterns:
        index["table"], index["accepting"] = compile_patterns(patterns)
    lines = "".join(f"{json.dumps([value, *synonyms])}\n" for value, synonyms in values.items())
    return Definition(type, closed, tuple(patterns), lines.encode(), index), warnings


def _keys(reader: TextReader, spellings: Sequence[str]) -> Array:
    """Return each spelling's key, or -1 if no utterance can have it."""
    # One at a time, since a batch would start the tokeniser's threads.
    tokens = [reader.tokenizer.encode(text).ids for text in spellings]
    lengths = np.array([len(ids) for ids in tokens])
    distinct, places = np.unique(np.concatenate(tokens), return_inverse=True)
    letters, ends = reader.spell(distinct.tolist())[1][places], lengths.cumsum()
    letters[ends - lengths] = letters[ends - 1] = 0  # The marks at the ends
    keys, sizes = spelling_keys(letters, lengths)
    is_unknown = np.logical_or.reduceat(letters[:, 0] == UNKNOWN_CODE, ends - lengths)
    return np.where(is_unknown | (sizes == 0) | (sizes > LONGEST), -1, keys)
