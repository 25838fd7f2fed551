"""The symbols and the fixed states of a table that `automaton.py` compiles.

The table reads what the tokeniser leaves of a text: ASCII codes in lower case, without accents, and
the symbols below. The symbol 0 is padding, which leaves the state as it is.
"""

SPACE = 32
OTHER = 128  # Any character outside ASCII
MAYBE_SPACE = 129  # Beside punctuation, the tokeniser cannot tell whether there was a space.
SYMBOLS = 130
DEAD, START = 0, 1
