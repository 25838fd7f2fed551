"""Every failure that edge-cll reports, and its one kind of warning."""

import inspect
import warnings


class EdgeCllError(Exception):
    """A failure. The message is one line: the cause, and what to do about it."""


class InputError(EdgeCllError):
    """A sentence, a name, a setting or a file of examples cannot be used."""


class StoreError(EdgeCllError):
    """The store cannot be opened or written."""


class StoreNotFoundError(StoreError):
    """There is no store at the path, and none was to be created."""


class EncoderError(EdgeCllError):
    """An encoder cannot be found, read or run."""


class ExportError(EdgeCllError):
    """There is nothing to export, the folder cannot be used, or the result fails its check."""


class EdgeCllWarning(UserWarning):
    """A call succeeded, with an effect that the caller may not expect."""


def warn(*messages: str) -> None:
    """Each is put down to the first caller outside the package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("edge_cll.", "contextlib")):
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, EdgeCllWarning, stacklevel=level)
