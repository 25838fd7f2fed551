"""Runs `edge-cll` in a process of its own, under the limits of a small or failing device."""

import os
import subprocess
import sys

import pytest

from device_tests.conftest import need

LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and tools")
_SCRIPT = """
import resource, sys
for name, limit in (pair.split("=") for pair in sys.argv[1].split()):
    resource.setrlimit(getattr(resource, name), (int(limit), int(limit)))
from edge_cll.cli import main
main(sys.argv[2:], prog_name="edge-cll")
"""


def confined(*words, megabytes=1000, seconds=60, file_bytes=2**40):
    """`seconds` are the CPU's. Root loses its right to ignore permissions."""
    limits = f"RLIMIT_DATA={megabytes * 10**6} RLIMIT_CPU={seconds} RLIMIT_FSIZE={file_bytes}"
    command = [sys.executable, "-B", "-c", _SCRIPT, limits, *map(str, words)]
    if os.geteuid() == 0:
        need("setpriv")
        command = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", *command]
    env = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(command, env=env, capture_output=True, text=True, input="")


def failure(done):
    """The one line of a command that failed."""
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    [line] = done.stderr.splitlines()
    return line
