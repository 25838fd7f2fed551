"""Run the stance head and the command head on an encoded utterance."""

from collections.abc import Mapping

from edge_cll.arrays import FAR, Array
from edge_cll.model.recorded import Recorded
from edge_cll.model.stance import StanceReader
from edge_cll.model.windows import WindowNetwork


class Heads:
    """The two heads of an encoder. Each is None if the encoder lacks it.

    No lesson changes their weights, so one recording of them serves a store for good.
    """

    def __init__(self, stance: Mapping[str, Array], commands: Mapping[str, Array]) -> None:
        self.stance = StanceReader(stance) if stance else None
        self.commands = WindowNetwork(commands) if commands else None
        self.read = Recorded(self._read) if stance or commands else self._read

    def _read(self, ids: Array, states: Array, middle: Array) -> tuple[Array, Array]:
        """Return the command head's logits [T, 1] and `Heard.stances`, for a `Reading`."""
        logits = self.commands.read(ids, middle) if self.commands else middle[:, :1] - FAR
        return logits, self.stance.read(ids, states) if self.stance else states[1:-1, :1]
