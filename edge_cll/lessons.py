"""Take a batch of examples through the method that it calls for, and into the store."""

from collections.abc import Sequence
from dataclasses import replace

from edge_cll.encoder import Progress
from edge_cll.examples import Example
from edge_cll.labelling import merge
from edge_cll.replica import Replica, Snapshot
from edge_cll.routing import Wishes, choose_route, takes_scn
from edge_cll.scn.update import Dropped
from edge_cll.state import Encoded
from edge_cll.teaching import Lesson, encode_examples, teach
from edge_cll.updating import Report, prepare_update


def give_lesson(
    replica: Replica,
    examples: Sequence[Example],
    wishes: Wishes,
    progress: Progress | None = None,
    report: Report | None = None,
) -> Lesson:
    """SCN trains without a lock, and is then applied to the store as it stands by then."""
    # A GPU or a depth that cannot be had is refused before the work.
    route = choose_route(wishes) if wishes.device == "cuda" or wishes.depth != "auto" else None
    start = replica.current()
    encoded = [(start.base, encode_examples(start.encoder, examples, progress))]

    def batch_for(now: Snapshot) -> list[Encoded]:
        """Another writer may have changed the encoder."""
        if not encoded[-1][0].encodes_as(now.base):
            encoded.append((now.base, encode_examples(now.encoder, examples)))
        return encoded[-1][1]

    def closed_form(now: Snapshot, dropped: object = None) -> Lesson:
        lesson = teach(now.encoder, now.base, now.knowledge, batch_for(now))
        why = f"SCN's update was dropped, as {dropped}; the examples are learned without it"
        return replace(lesson, warnings=[*lesson.warnings, why]) if dropped else lesson

    new = merge(start.knowledge, batch_for(start)).new
    if not takes_scn(wishes.method, new):
        return replica.change(start, closed_form)
    if not new:
        return replica.change(start, lambda now: closed_form(now, "it needs new examples"))

    trained, weights = replica.trainable()
    try:
        update = prepare_update(
            *(trained.encoder, trained.base, trained.knowledge, batch_for(trained), weights),
            route or choose_route(wishes),
            wishes.minutes,
            report or (lambda message: None),
        )
    except Dropped as error:
        why = str(error)
        return replica.change(replica.current(), lambda now: closed_form(now, why))

    def updated(now: Snapshot) -> Lesson:
        if not now.base.encodes_as(trained.base):
            return closed_form(now, "another writer changed the encoder meanwhile")
        return update.teach(now.base, now.knowledge, batch_for(now))

    return replica.change(replica.current(), updated)
