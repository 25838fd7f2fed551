import pytest

from device_tests.conftest import ROOT
from device_tests.tiny import rows
from edge_cll import Learner


@pytest.fixture(scope="session")
def house_store(tmp_path_factory):
    """A store of the shipped encoder, taught the manual's home assistant. Tests only ask it."""
    path = tmp_path_factory.mktemp("house") / "house.db"
    with Learner(path) as learner:
        learner.learn_from(ROOT / "docs/home.yml")
        learner.define_slot("level", type="number")
    return path


@pytest.fixture(scope="session")
def house(house_store):
    with Learner(house_store) as learner:
        yield learner


@pytest.fixture
def taught(learner):
    """The tiny encoder's learner, with the intents topic0 and topic1."""
    learner.learn_many(rows(range(2), 3))
    return learner


@pytest.fixture(params=["wyoming", "http"])
def protocol(request):
    return request.param
