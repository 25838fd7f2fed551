"""What the tests of the JavaScript client's layers share."""

import json

import pytest

from device_tests.tiny import rows
from edge_cll import Learner


def export_topics(folder, encoder, topics):
    with Learner(encoder=str(encoder)) as learner:
        learner.learn_many(rows(topics, 3))
        learner.export(folder)
    return folder


@pytest.fixture(scope="session")
def small_bundle(tiny, tmp_path_factory):
    """A bundle of the tiny encoder, with the intents topic0, topic1 and topic2."""
    return export_topics(tmp_path_factory.mktemp("small"), tiny, range(3))


def outcomes(played):
    """Return each step's result, or else its error's message."""
    return [step.get("result", step.get("error")) for step in played]


def parsed(lines):
    return [json.loads(line) for line in lines.splitlines()]


def texts(lines):
    return [line["text"] for line in parsed(lines)]


def lesson(added=0, changed=0, unchanged=0, dropped=()):
    return {"added": added, "changed": changed, "unchanged": unchanged, "dropped": list(dropped)}
