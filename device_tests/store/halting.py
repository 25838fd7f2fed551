"""Stop a process at a known point of its writing, where a test can kill it."""

import subprocess
import sys

# Before a commit, a cache of one page has forced the changes into the store's file. An export
# halts once it has written its files, and before it puts them in place.
HALT_IN_A_WRITE = """
import os, sqlite3, sys

def halt(*arguments):
    print("halted", flush=True)
    sys.stdin.read()
    os._exit(1)

class Halting(sqlite3.Connection):
    def execute(self, statement, *values):
        if statement == "BEGIN IMMEDIATE":
            super().execute("PRAGMA cache_size = 1")
        return super().execute(statement, *values)

    def commit(self):
        if self.total_changes:
            halt()
        super().commit()

    def backup(self, target, progress):
        def halt_near_the_end(status, remaining, total):
            if remaining == 1:
                halt()

        target.execute("PRAGMA cache_size = 1")
        super().backup(target, pages=1, progress=halt_near_the_end)

connect = sqlite3.connect
sqlite3.connect = lambda *arguments, **keywords: connect(*arguments, factory=Halting, **keywords)
os.fsync = halt
"""


def kill_in_a_write(*words):
    """Run a command, and kill it with its write half done."""
    script = HALT_IN_A_WRITE + "from edge_cll.cli import main\nmain()"
    command = [sys.executable, "-c", script, *map(str, words)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"halted"
        process.kill()
