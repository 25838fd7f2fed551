import os
import shutil
import signal
from pathlib import Path

import pytest
from click.testing import CliRunner

from device_tests.clients import JavaScript
from device_tests.tiny import write_encoder
from edge_cll import Learner
from edge_cll.cli import main
from edge_cll.store.records import open_records
from edge_cll.teaching.options import has_torch

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "docs" / "examples.jsonl"
NEEDS_TORCH = pytest.mark.skipif(not has_torch(), reason="needs the train extra")
if has_torch():
    from edge_cll.training.device import cuda_problem
NEEDS_GPU = pytest.mark.skipif(not has_torch() or bool(cuda_problem()), reason="needs a CUDA GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=NEEDS_GPU)]

# A shell's background job ignores Ctrl-C, and so would the commands that tests stop with it.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="Run the seeded tests at full size.")


@pytest.fixture
def scale(request):
    """Of two sizes, the one for this run."""
    return lambda short, long: long if request.config.getoption("--long") else short


def need(*programs):
    """.ci/run installs them all, so there a missing one is a failure."""
    for program in programs:
        if not (shutil.which(program) or os.path.isfile(program)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {program}")


def saved(path):
    """The base and the knowledge in a store's file."""
    with open_records(path) as store:
        return store.read_setup(), store.read_knowledge()


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    """The path that commands use, so that no test touches the user's own store."""
    path = tmp_path / "store.db"
    monkeypatch.setenv("EDGE_CLL_STORE", str(path))
    return path


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a small encoder with random weights."""
    return str(write_encoder(tmp_path_factory.mktemp("tiny")))


@pytest.fixture
def learner(store, tiny):
    with Learner(store, encoder=tiny) as opened:
        yield opened


@pytest.fixture(scope="session")
def home():
    """The shipped encoder, taught the example file. Tests only ask it."""
    with Learner() as taught:
        taught.learn_from(EXAMPLES)
        yield taught


@pytest.fixture(scope="session")
def bundle(home, tmp_path_factory):
    """The folder of `home`'s export. Tests only read it."""
    folder = tmp_path_factory.mktemp("bundle")
    home.export(folder)
    return folder


@pytest.fixture(scope="session")
def js(tmp_path_factory):
    need("npm", "chromium")
    return JavaScript(tmp_path_factory.mktemp("app"))


@pytest.fixture
def cli():
    def run(*arguments, stdin=None):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(main, words, stdin, catch_exceptions=False, prog_name="edge-cll")

    return run
