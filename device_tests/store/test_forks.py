"""A forked child can use its parent's learners, whatever other threads were doing with them."""

import os
import subprocess
import sys

import pytest

from device_tests.tiny import rows

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

# The teacher stands still inside its transaction until the main thread has begun to fork.
SCRIPT = """
import os, signal, sys, threading
from edge_cll import Learner
from edge_cll.store.records import Records

learner = Learner(sys.argv[1] or None, encoder=sys.argv[2])
learner.learn("first", "some words")
writing, forking = threading.Event(), threading.Event()
write = Records.write_knowledge

def write_slowly(*arguments):
    write(*arguments)
    writing.set()
    forking.wait()

Records.write_knowledge = write_slowly
os.register_at_fork(before=forking.set)
threading.Thread(target=learner.learn, args=("parents", "more text")).start()
writing.wait()
if os.fork() == 0:
    signal.alarm(30)  # A child that hangs must not outlive the test.
    learner.learn("childs", "yet another")
    print(learner.predict("more text").intent, len(learner.intents()))
    sys.exit()
print(os.wait()[1], len(learner.intents()))
"""


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_child_forked_while_a_thread_teaches_answers_teaches_and_exits(store, tiny, in_memory):
    command = [sys.executable, "-W", "ignore", "-c", SCRIPT, "" if in_memory else store, tiny]
    threads = os.environ | {"OMP_NUM_THREADS": "3"}
    printed = subprocess.check_output(command, env=threads, text=True).splitlines()
    assert printed == ["parents 3", "0 2" if in_memory else "0 3"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_no_connection_to_a_store_crosses_a_fork(learner, store):
    learner.learn_many(rows([0], 2))
    child = os.fork()
    if child == 0:
        opened = [os.path.realpath(f"/proc/self/fd/{fd}") for fd in os.listdir("/proc/self/fd")]
        os._exit(opened.count(str(store)))
    assert os.waitpid(child, 0)[1] == 0
    assert learner.learn_many(rows([1], 2)).added == 2
