"""A small check in German and Spanish, on the model-written sentences in languages.jsonl."""

from collections import defaultdict
from pathlib import Path

from device_tests.benchmarks.single_intent import taught
from edge_cll.formats.json_files import read_with_domains


def languages(encoder):
    parts = defaultdict(list)
    for example, domain in read_with_domains(Path(__file__).with_suffix(".jsonl")):
        parts[domain].append(example)
    yield "Language", "Paraphrases recognised", "Unrelated sentences rejected"
    for language in ("German", "Spanish"):
        marks = {True: [], False: []}
        with taught(parts[f"{language} taught"], encoder) as learner:
            for row in parts[f"{language} asked"]:
                marks[bool(row.intents)].append(
                    tuple(learner.predict(row.text).intents) == row.intents
                )
        yield language, *(f"{sum(each)} of {len(each)}" for each in marks.values())
