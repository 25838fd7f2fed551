"""No client harms another, in either protocol."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from wyoming.ping import Ping

from device_tests.serving import PATIENCE, read_all, serving
from device_tests.tiny import sentences
from edge_cll.serving import connections

FIRST, SECOND = sentences(0, 1)[0], sentences(1, 1)[0]


class Held:
    """A learner whose queries wait until they are released."""

    def __init__(self, learner):
        self.learner, self.asked, self.released = learner, threading.Event(), threading.Event()

    def predict_many(self, texts, **options):
        self.asked.set()
        assert self.released.wait(PATIENCE)
        return self.learner.predict_many(texts, **options)


def test_clients_at_once_each_get_their_own_answer(taught, protocol):
    with serving(taught, protocol) as server, ThreadPoolExecutor(16) as clients:
        assert list(clients.map(server.intent, [FIRST, SECOND] * 32)) == ["topic0", "topic1"] * 32


@pytest.mark.parametrize("sent", [5, -5], ids=["start", "all-but-the-end"])
def test_a_request_that_stops_half_way_is_refused(taught, protocol, monkeypatch, sent):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.05)
    with serving(taught, protocol) as server:
        assert b"seconds to arrive" in server.exchange(server.query(FIRST)[:sent])
    assert server.log == []


def test_a_trickle_of_bytes_does_not_put_off_the_refusal(taught, protocol, monkeypatch):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.2)
    with serving(taught, protocol) as server, server.connect() as slow:
        slow.settimeout(0.02)
        received = b""
        for byte in server.query(FIRST):
            with suppress(ConnectionError):  # The refusal may have come just now.
                slow.send(bytes([byte]))
            with suppress(TimeoutError):
                received = slow.recv(1000)
                break
        assert b"seconds to arrive" in received


def test_an_idle_client_is_dropped_whether_or_not_it_has_asked(taught, protocol, monkeypatch):
    monkeypatch.setattr(connections, "IDLE_SECONDS", 0.5)
    with serving(taught, protocol) as server, server.connect() as silent:
        assert b"topic0" in server.exchange(server.query(FIRST))
        assert read_all(silent) == b""


def test_a_client_that_never_reads_is_dropped(taught, monkeypatch):
    monkeypatch.setattr(connections, "IDLE_SECONDS", 0.3)
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.3)
    ping = b'{"type": "ping", "data": {"text": "%s"}}\n' % (b"a" * 100_000)
    with serving(taught, "wyoming") as server, server.connect() as deaf:
        with pytest.raises(ConnectionError):
            for _ in range(2000):
                deaf.sendall(ping)
        assert server.log == []


def test_idle_clients_at_the_limit_make_room_for_a_new_one(taught, protocol, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 3)
    with serving(taught, protocol) as server, ExitStack() as idle:
        oldest, *_ = [idle.enter_context(server.connect()) for _ in range(3)]
        assert server.intent(FIRST) == "topic0"
        assert b"connections; try again" in read_all(oldest)


def test_a_client_that_waits_for_its_answer_keeps_its_place(taught, protocol, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 1)
    held = Held(taught)
    with serving(held, protocol) as server, ThreadPoolExecutor() as client:
        waiting = client.submit(server.intent, FIRST)
        assert held.asked.wait(PATIENCE)
        assert b"connections; try again" in server.exchange(b"")
        held.released.set()
        assert waiting.result() == "topic0"


def test_a_slow_query_fails_no_one_and_others_are_still_heard(taught, protocol, monkeypatch):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.5)
    held = Held(taught)
    with serving(held, protocol) as server, ThreadPoolExecutor() as clients:
        waiting = clients.map(server.intent, [FIRST, SECOND])
        assert held.asked.wait(PATIENCE)
        # This refusal shows that more than a request's time has passed.
        assert b"seconds to arrive" in server.exchange(server.query(FIRST)[:5])
        if protocol == "wyoming":
            assert [event.type for event in server.events(Ping().event())] == ["pong"]
        held.released.set()
        assert list(waiting) == ["topic0", "topic1"]


def test_a_client_that_leaves_before_its_answer_is_no_failure(taught, protocol):
    held = Held(taught)
    with serving(held, protocol) as server:
        with server.connect() as leaving:
            leaving.sendall(server.query(FIRST))
            assert held.asked.wait(PATIENCE)
        held.released.set()
        assert server.intent(SECOND) == "topic1"
    assert server.log == []


def test_stopping_answers_what_was_asked_and_waits_for_no_idle_client(taught, protocol):
    held = Held(taught)
    with serving(held, protocol) as server, server.connect() as idle, server.connect() as asking:
        asking.sendall(server.query(FIRST))
        assert held.asked.wait(PATIENCE)
        server.stop()
        assert read_all(idle) == b""
        held.released.set()
        assert b"topic0" in read_all(asking)
    assert server.log == []
