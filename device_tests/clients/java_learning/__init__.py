"""What the tests of the Java client's layers share."""

import json

from device_tests.tiny import rows, sentences, write_encoder
from edge_cll import Learner

A, B, C, D = (sentences(topic, 1)[0] for topic in range(10, 14))
UNREADABLE = "ᚠᚢᚦ"


def export(folder, topics, **encoder):
    with Learner(encoder=str(write_encoder(folder / "encoder", **encoder))) as learner:
        learner.learn_many(rows(topics, 3))
        learner.export(folder / "bundle")
    return folder / "bundle"


def lines(*saved):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in saved)


def row(text, *intents, **more):
    return {"text": text, "intents": list(intents), **more}


def lesson(added=0, changed=0, unchanged=0, dropped=()):
    return {"added": added, "changed": changed, "unchanged": unchanged, "dropped": list(dropped)}
