"""A server follows its store, whatever happens to the file, and never writes to it."""

import pytest
from wyoming.asr import Transcript

from device_tests.serving import serving
from device_tests.tiny import rows, sentences
from edge_cll import Learner

FIRST, THIRD = sentences(0, 1)[0], sentences(2, 1)[0]


@pytest.fixture
def server(taught, store, protocol):
    with Learner(store, create=False) as own, serving(own, protocol) as started:
        assert started.intent(FIRST) == "topic0"
        yield started


def test_the_next_query_knows_a_lesson(server, taught):
    taught.learn_many(rows([2], 3))
    assert server.intent(THIRD) == "topic2"
    taught.rename("topic2", "third")
    assert server.intent(THIRD) == "third"


def test_a_fixed_slot_arrives_with_its_command(server, taught):
    taught.learn("fixed", THIRD + ' []{"entity": "domain", "value": ["light", "fan"]}')
    if server.protocol == "http":
        entities = server.request("/model/parse", {"text": THIRD})[1]["entities"]
        assert [each["value"] for each in entities] == ["light", "fan"]
    else:
        [event] = server.events(Transcript(THIRD).event())
        assert event.data["entities"] == [{"name": "domain", "value": ["light", "fan"]}]


def test_a_store_that_is_moved_into_its_place_takes_over(server, store, tiny, tmp_path):
    with Learner(tmp_path / "new.db", encoder=tiny) as new:
        new.learn("newer", FIRST)
    (tmp_path / "new.db").replace(store)
    assert (server.intent(FIRST), server.log) == ("newer", [])


@pytest.mark.parametrize("cause", ["is gone", "is damaged"])
def test_a_lost_store_is_logged_once_and_found_again(server, store, cause):
    whole = store.read_bytes()
    store.unlink()
    if cause == "is damaged":
        store.write_bytes(whole[: len(whole) // 2])
    assert [server.intent(FIRST), server.intent(FIRST)] == ["(error)"] * 2
    if server.protocol == "http":
        status, answer = server.request("/health")
        assert (status, store.name in answer["error"]) == (503, False)
    store.write_bytes(whole)
    assert server.intent(FIRST) == "topic0"
    assert (cause in server.log[0], server.log[1:]) == (True, ["Answering again."])


def test_queries_leave_the_stores_folder_as_it_was(taught, store, protocol):
    def files():
        return {path: path.read_bytes() for path in store.parent.iterdir()}

    before = files()
    with Learner(store, create=False) as own, serving(own, protocol) as server:
        assert server.intent(FIRST) == "topic0"
    assert files() == before


def test_an_unexpected_failure_is_logged_without_the_utterance(server, monkeypatch):
    def fail(self, texts, **options):
        raise KeyError(texts)

    with monkeypatch.context() as broken:
        broken.setattr(Learner, "predict_many", fail)
        assert server.intent(FIRST) == "(error)"
    assert server.intent(FIRST) == "topic0"
    assert ("KeyError" in server.log[0], FIRST in server.log[0]) == (True, False)
