"""The number by which a listed value is known. It is part of the store's format.

Case, accents, spaces, hyphens, apostrophes and full stops do not count, so "St. Mary's" and
"st marys" have one key.
"""

import numpy as np

from edge_cll.arrays import Array, take
from edge_cll.encoder.letters import LAST_CODE, letter_codes

# The most letters that a value may have.
LONGEST = 100
# Keys lie below this prime. Among 100,000 values, a chance match takes about a billion tries.
KEYS = 2**47 - 115
# A hash is the sum of each letter's code times the factor of its place.
FACTORS = np.array([pow(781_304_582_117, 1 + place, 2**42 - 11) for place in range(LONGEST + 2)])
_COUNTS = ~np.isin(np.arange(LAST_CODE + 1), [0, *letter_codes("-‐–—'’.")])


def counted_letters(letters: Array) -> Array:
    """Tell which of the `letters` [T, L] of some tokens count. The stop of "2.5" does."""
    firsts = letters[:, :1]
    is_digit = (firsts >= ord("0")) & (firsts <= ord("9"))
    precedes_digit = np.concatenate([is_digit[1:], is_digit[:1] & False])
    counts: Array = take(_COUNTS, letters) | ((letters == ord(".")) & precedes_digit)
    return counts


def spelling_keys(letters: Array, lengths: Array) -> tuple[Array, Array]:
    """Return the keys of some spellings, and how many letters count in each.

    `letters` [T, L] has all their tokens, `lengths` of them for each. Each ends in an empty one.
    """
    counts = counted_letters(letters)
    owners = np.repeat(np.repeat(np.arange(len(lengths)), lengths), counts.sum(axis=1))
    sizes = np.bincount(owners, minlength=len(lengths))
    ends = sizes.cumsum()
    offsets = np.minimum(np.arange(len(owners)) - (ends - sizes)[owners], LONGEST)
    # The running sum may wrap around, which leaves its differences right.
    sums = np.r_[0, (letters[counts] * FACTORS[offsets]).cumsum()]
    return (sums[ends] - sums[ends - sizes]) % KEYS, sizes
