"""A learner's settings, encoder and knowledge, to and from a store's tables."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np

from edge_cll.arrays import Array
from edge_cll.encoder.encoder import EncodedExample, Encoder
from edge_cll.encoder.tokens import TokenIds
from edge_cll.encoder.tuning import Trainable, Tuning
from edge_cll.encoder.weights import Architecture, EncoderWeights
from edge_cll.errors import EdgeCllError, EncoderError, InputError
from edge_cll.examples import Example, intent_names
from edge_cll.forks import delaying_forks
from edge_cll.model import traces
from edge_cll.model.readout import REPEATED, example_arrays
from edge_cll.model.settings import RECIPES
from edge_cll.model.state import Centroid, Knowledge, Setup, Snapshot
from edge_cll.store.database import Database
from edge_cll.store.failures import decoding, explaining_sqlite, short_cause
from edge_cll.store.history import History
from edge_cll.store.slot_records import read_definitions, with_marks, write_definitions, write_marks
from edge_cll.store.tables import Tables

# The fields of `Setup` that are stored under their own names. To store another, list it here.
# Where an older store lacks it, a JSON value takes the field's default, and arrays are {}.
# JSON values that any change may set
_SETTINGS = ("memory", "threshold", "thresholds", "fixed_scale", "erasure", "recipe")
_ENCODER_SETTINGS = ("identity", "tuning", "updates")  # JSON values that go with the encoder
# Arrays by name that go with the encoder
_HEADS = ("counter", "stance", "command_head", "slot_head")


class Records:
    """Use it in a transaction of its `database`, and begin a write with `mark_written`."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.tables = Tables(database)
        self.history = History(self.tables)

    def format(self) -> int:
        """Return the store's format, or 0 while there is no store."""
        return self.tables.format()

    def size(self) -> int:
        """Return the store's size in bytes."""
        return self.database.pragma("page_count") * self.database.pragma("page_size")

    def revision(self) -> str | None:
        """Return a mark that every write changes, or None while there is no store."""
        with decoding(self.database.path):
            return str(self.tables.read_setting("revision")) if self.format() else None

    def read_snapshot(self, known: Snapshot | None = None) -> Snapshot:
        """Return the whole learner, checked. It shares the encoder of `known` if that is alike."""
        with decoding(self.database.path):
            setup = self.read_setup()
            if known and known.setup.encodes_as(setup):
                encoder = known.encoder
            else:
                encoder = self._start_encoder()
            snapshot = Snapshot(self.revision(), setup, self.read_knowledge(), encoder)
            _check_consistent(snapshot)
        return snapshot

    def read_setup(self) -> Setup:
        fields = self.tables.read_settings(_SETTINGS + _ENCODER_SETTINGS)
        if fields.get("tuning"):
            fields.setdefault("updates", 1)  # Format 2 does not count them.
        fields.setdefault("fixed_scale", fields.get("threshold") is not None)  # Before format 4
        for name in _HEADS:
            fields[name] = self.tables.read_arrays(name)
        return Setup(
            encoder=self.tables.read_setting("architecture")["name"],
            background=self._read_sentences("background"),
            separators=dict(self.tables.read_setting("separators")),
            slots=read_definitions(self.tables),
            **fields,
        )

    def read_weights(self) -> EncoderWeights:
        """Return the encoder as it is run: the base, less what SCN has replaced."""
        arrays = self.tables.read_arrays("encoder") | self.tables.read_arrays("tuned")
        return self._weights_with(arrays)

    def read_trainable(self) -> Trainable:
        """Return the base encoder, and SCN's difference from it."""
        base = self._weights_with(self.tables.read_arrays("encoder"))
        return Trainable(base, self.tables.read_arrays("difference"))

    def read_taught(self) -> dict[str, int]:
        """Return how many examples each intent was taught."""
        return dict(self.tables.read("intents"))

    def read_knowledge(self) -> Knowledge:
        readout = self.tables.read_arrays("readout")
        stored = self._read_sentences("example", readout.get("example_stances", ()))
        taught = self.read_taught()
        if stored and readout.keys().isdisjoint(REPEATED):  # They are there before format 7.
            readout |= example_arrays(stored, taught)
        return Knowledge(
            taught=taught,
            stored=with_marks(self.tables, stored),
            centroids=self._read_centroids(),
            names=self._read_sentences("name"),
            readout=readout,
            imports=dict(self.tables.read("imports")),
        )

    def read_actions(self) -> list[str]:
        """Return what `undo` would take back, latest first."""
        return self.history.actions()

    def read_past(self) -> set[str | TokenIds]:
        """Return the intents' names and the examples' token ids that the history holds."""
        return self.history.contents()

    def mark_written(self) -> None:
        """Bring the store to the present format, and give it a new revision."""
        self.tables.migrate()
        self.tables.write_setting("revision", os.urandom(16).hex())

    def write_settings(self, setup: Setup, before: Setup | None = None) -> None:
        """Write the settings, and those heads and lists that are not as they were `before`."""
        for name in _SETTINGS:
            self.tables.write_setting(name, getattr(setup, name))
        for name in _HEADS:
            if not before or getattr(setup, name) is not getattr(before, name):
                self.tables.write_arrays(name, getattr(setup, name))
        if not before or setup.slots is not before.slots:
            write_definitions(self.tables, setup.slots)

    def write_encoder(self, setup: Setup, tuning: Tuning, weights: EncoderWeights | None) -> None:
        """Write all of `setup` and the encoder. Without `weights`, the base weights stay."""
        tables = self.tables
        if weights:
            tables.write_setting("architecture", asdict(weights.architecture))
            tables.write_setting("tokenizer", weights.tokenizer)
            tables.write_arrays("encoder", weights.arrays)
        self.write_settings(setup)
        for name in _ENCODER_SETTINGS:
            tables.write_setting(name, getattr(setup, name))
        tables.write_setting("separators", list(setup.separators.items()))
        tables.write_arrays("difference", tuning.difference)
        tables.write_arrays("tuned", tuning.rounded)
        self._write_sentences("background", setup.background)

    def write_knowledge(self, knowledge: Knowledge, before: Knowledge | None = None) -> None:
        """Write it all, but for rows that stand as they did in what the tables held `before`."""
        if not before or knowledge.centroids is not before.centroids:
            self._write_centroids(knowledge.centroids)
        self.tables.write("intents", knowledge.taught.items())
        self.tables.write("imports", knowledge.imports.items())
        self._write_sentences("example", knowledge.stored, before.stored if before else ())
        write_marks(self.tables, knowledge.stored)
        self._write_sentences("name", knowledge.names, before.names if before else ())
        solved = {name: own for name, own in knowledge.readout.items() if name not in REPEATED}
        self.tables.write_arrays("readout", solved)

    def scrub(self, setup: Setup) -> None:
        """Empty the history and the sentences; `write_knowledge` must follow.

        Deleting only some of a table's rows can leave copies of them in its pages' unused space.
        """
        self.history.clear()
        self.tables.delete("sentences")
        self._write_sentences("background", setup.background)

    def _start_encoder(self) -> Encoder:
        try:
            with decoding(self.database.path), explaining_sqlite(self.database.path):
                return Encoder(self.read_weights)
        except (EdgeCllError, MemoryError):
            raise
        except Exception as error:  # `tokenizers` and ONNX Runtime raise plain `Exception`.
            raise EncoderError(
                f"cannot start the encoder of {self.database.path} ({type(error).__name__}: "
                f"{short_cause(error)}); check the free memory, and that onnxruntime and "
                "tokenizers work on this device; if they do, restore a backup"
            ) from error

    def _weights_with(self, arrays: dict[str, Array]) -> EncoderWeights:
        architecture = Architecture(**self.tables.read_setting("architecture"))
        return EncoderWeights(architecture, self.tables.read_setting("tokenizer"), arrays)

    def _read_centroids(self) -> tuple[Centroid, ...]:
        rows = list(self.tables.read("centroids"))
        packed = self.tables.read_arrays("traces")
        unpacked = traces.unpacked(packed["bits"]) if packed else [traces.ANY] * len(rows)
        return tuple(
            Centroid(_vector(vector), weight, json.loads(counts), trace)
            for (weight, counts, vector), trace in zip(rows, unpacked, strict=True)
        )

    def _write_centroids(self, centroids: tuple[Centroid, ...]) -> None:
        rows = ((row.weight, json.dumps(row.counts), _blob(row.vector)) for row in centroids)
        self.tables.write("centroids", rows)
        packed = traces.packed([row.trace for row in centroids])
        self.tables.write_arrays("traces", {"bits": packed})

    def _read_sentences(
        self, kind: str, stances: Iterable[Array] = ()
    ) -> tuple[EncodedExample, ...]:
        rows = list(self.tables.read("sentences", kind))
        # One call parses all the rows' lists in a fraction of the time.
        pairs = ",".join(f"[{intents},{ids}]" for _, intents, _, ids, _ in rows)
        sentences, shares = [], iter(stances)
        for row, (intents, ids) in zip(rows, json.loads(f"[{pairs}]"), strict=True):
            text, _, correction, _, vector = row
            example = Example(text, tuple(intents), bool(correction))
            sentences.append(
                EncodedExample(example, tuple(ids), _vector(vector), next(shares, None))
            )
        return tuple(sentences)

    def _write_sentences(
        self, kind: str, sentences: Sequence[EncodedExample], before: Sequence[EncodedExample] = ()
    ) -> None:
        """Add to those from `before` if all of them stand, and otherwise replace them."""
        kept = len(before) if sentences[: len(before)] == before else 0
        as_json = cache(json.dumps)  # Many rows have the same intents.
        rows = (
            (
                row.example.text,
                as_json(row.example.intents),
                int(row.example.correction),
                str(list(row.ids)),
                _blob(row.vector),
            )
            for row in sentences[kept:]
        )
        (self.tables.append if kept else self.tables.write)("sentences", rows, kind)


@contextmanager
def open_records(path: Path) -> Iterator[Records]:
    """Yield a file's records, on a connection of their own. No one can write to it meanwhile."""
    with delaying_forks(), closing(Database(path)) as database, database.transaction():
        records = Records(database)
        records.revision()  # The first read takes the lock.
        yield records


def _check_consistent(snapshot: Snapshot) -> None:
    """Raise `ValueError` for values that no release writes, which a checksum alone lets pass."""
    setup, knowledge = snapshot.setup, snapshot.knowledge
    try:
        intent_names(list(knowledge.taught))
    except InputError as error:
        raise ValueError("an intent's name is not valid") from error
    thresholds = [setup.threshold or 0, *dict(setup.thresholds).values()]
    in_range = setup.memory >= 1 and all(0 <= threshold <= 1 for threshold in thresholds)
    if not (in_range and setup.recipe in RECIPES):
        raise ValueError("a setting is out of range")
    if knowledge.stored:
        readout = snapshot.readout
        shapes = {readout.example_intents.shape, (len(readout.order_marks), len(readout.means))}
        if shapes != {(len(knowledge.stored), len(knowledge.taught))}:
            raise ValueError("the classifier does not match the examples")
        columns = readout.columns
        if (columns.slots.max() + 1 if columns else 0) != len(knowledge.slots):
            raise ValueError("the slot tagger does not match the examples")


def _blob(vector: Array) -> bytes:
    return vector.astype("<f4", copy=False).tobytes()


def _vector(blob: bytes) -> Array:
    return np.frombuffer(blob, "<f4")
