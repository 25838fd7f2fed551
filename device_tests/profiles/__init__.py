"""Profiles: personal layers in a store."""

import json

from device_tests.tiny import sentences


def said(topic, number=0):
    """Return one of a topic's sentences that the base was not taught."""
    return sentences(topic, number + 1, seed=5)[number]


def texts(learner):
    return [example.text for example in learner.examples()]


def write_lines(path, *lines):
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines), encoding="utf-8")
    return path
