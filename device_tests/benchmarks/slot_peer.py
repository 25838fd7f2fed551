"""A CRF with the features that Rasa's extractor has by default. It needs sklearn-crfsuite."""

import re
from collections import defaultdict

_WORD = re.compile(r"\w+|[^\w\s]")


def crf_spans(train, queries, shared):
    """Return each query's spans, from one CRF an intent or one `shared` CRF that is told it."""
    from sklearn_crfsuite import CRF

    groups, own_slots = defaultdict(list), defaultdict(set)
    for row in train:
        groups[shared or row.intents].append(row)
        own_slots[row.intents].update(span.name for span in row.slots)
    models = {
        key: CRF(c1=0.1, c2=0.1, max_iterations=50, all_possible_transitions=True).fit(
            [_features(row) for row in rows], [_tags(row) for row in rows]
        )
        for key, rows in groups.items()
    }
    found = [
        _spans(row, models[shared or row.intents].predict_single(_features(row))) for row in queries
    ]
    pairs = zip(found, queries, strict=True)
    return [{span for span in spans if span[0] in own_slots[row.intents]} for spans, row in pairs]


def _features(row):
    words, described = _WORD.findall(row.text), []
    for at, word in enumerate(words):
        own = {"bias": 1.0, "intent": row.intents[0], "digit": word.isdigit()}
        own |= {f"prefix{n}": word[:n] for n in (2, 5)} | {
            f"suffix{n}": word[-n:] for n in (2, 3, 5)
        }
        for step in (-1, 0, 1):
            near = words[at + step] if 0 <= at + step < len(words) else ""
            own |= {
                f"{step}low": near.lower(),
                f"{step}title": near.istitle(),
                f"{step}upper": near.isupper(),
            }
        described.append(own)
    return described


def _tags(row):
    words = list(_WORD.finditer(row.text))
    tags = ["O"] * len(words)
    for name, start, end, _ in row.slots:
        own = [at for at, word in enumerate(words) if word.start() < end and word.end() > start]
        for at in own:
            tags[at] = f"{'B' if at == own[0] else 'I'}-{name}"
    return tags


def _spans(row, tags):
    spans, previous = [], "O"
    for word, tag in zip(_WORD.finditer(row.text), tags, strict=True):
        if tag.startswith("I") and tag[2:] == previous[2:]:
            spans[-1] = (*spans[-1][:2], word.end())
        elif tag != "O":
            spans.append((tag[2:], *word.span()))
        previous = tag
    return spans
