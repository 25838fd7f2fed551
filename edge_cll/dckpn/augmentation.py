"""Label-semantic augmentation (DCKPN section 3.2): an intent's name as evidence of its meaning."""

import unicodedata

from edge_cll.arrays import Array, unit


def name_words(name: str) -> str:
    """`lights_on`, `LightsOn` and `lights-on` as "lights on"; `SendSMSNow` as "send sms now"."""
    spaced = []
    for before, letter, after in zip(" " + name, name, name[1:] + " ", strict=False):
        starts_word = letter.isupper() and (
            before.islower() or (before.isupper() and after.islower())
        )
        if starts_word or letter.isdigit() != before.isdigit():
            spaced.append(" ")
        spaced.append(
            letter if unicodedata.category(letter)[0] in "LMN" or letter in "'+#" else " "
        )
    return " ".join("".join(spaced).lower().split())


def blend(examples: Array, names: Array, weight: float) -> Array:
    """Move each example [n, d] towards the name of one of its intents [n, d].

    The paper encodes the sentence again with the name appended. This needs no second encoding.
    """
    return unit(examples + weight * names)
