"""Start the `edge-cll` command, so that Ctrl-C prints no traceback however early it comes."""

import gc
import os
import signal
from importlib import import_module


def run() -> None:
    """Import the program, and run the command in `sys.argv`."""
    usual = signal.getsignal(signal.SIGINT)
    # While it loads, a library such as numpy can turn a KeyboardInterrupt into an ImportError.
    if usual is not signal.SIG_IGN:  # A shell has its background jobs ignore Ctrl-C.
        signal.signal(signal.SIGINT, _abort)
    # Imports make many objects and no garbage, so no collection needs to look at them.
    gc.disable()
    import_module("edge_cll.learner")
    from edge_cll.cli import main

    gc.freeze()
    gc.enable()

    try:
        signal.signal(signal.SIGINT, usual)
        main(prog_name="edge-cll")
    except KeyboardInterrupt:
        _abort()
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Only the exit is left.


def _abort(*signal_and_frame: object) -> None:
    """End as click does on Ctrl-C, while there is nothing to clean up."""
    try:
        os.write(2, b"\nAborted!\n")
    finally:
        os._exit(1)


if __name__ == "__main__":
    run()
