import shutil

import pytest

from device_tests.tiny import rows
from edge_cll import Learner


@pytest.fixture(scope="session")
def base_file(tiny, tmp_path_factory):
    path = tmp_path_factory.mktemp("base") / "base.db"
    with Learner(path, encoder=tiny) as learner:
        learner.learn_many(rows(range(3), 5))
    return path


@pytest.fixture
def base(base_file, store):
    """The store, which knows topic0, topic1 and topic2, opened without a profile."""
    shutil.copy(base_file, store)
    with Learner(store) as learner:
        yield learner


@pytest.fixture
def anna(base, store):
    with Learner(store, profile="anna") as learner:
        yield learner


@pytest.fixture
def bob(base, store):
    with Learner(store, profile="bob") as learner:
        yield learner
