import shutil

import pytest

from device_tests.clients.java_layers import Player
from device_tests.clients.java_learning import export


@pytest.fixture(scope="session")
def first(tmp_path_factory):
    """A bundle of topic0 to topic2, whose encoder tells capitals apart."""
    return export(tmp_path_factory.mktemp("first"), [0, 1, 2], lowercase=False)


@pytest.fixture(scope="module")
def player(java):
    with Player(java) as started:
        yield started


@pytest.fixture(scope="module")
def layer(tmp_path_factory):
    return tmp_path_factory.mktemp("layers") / "own" / "anna.jsonl"


@pytest.fixture
def call(player, first, layer):
    """Takes a step on `first`, with an empty layer. Opening is slow, so it is only done at need."""
    shutil.rmtree(layer.parent, ignore_errors=True)
    if player.opened != (first, layer):
        player.call("open", first, layer)
    return player.call
