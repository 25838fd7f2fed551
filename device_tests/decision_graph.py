"""A learner's whole decision as one ONNX graph, to hold the numpy code to what ONNX can express."""

import numpy as np

from edge_cll.dckpn.anchors import ORDER_MARKS
from edge_cll.dckpn.classifier import FAINT
from edge_cll.dckpn.clauses import CONJUNCTION, MAX_CLAUSES
from edge_cll.dckpn.count import MAX_COUNT, NEIGHBOUR_SHARPNESS
from edge_cll.dckpn.decision import REPEAT_COSINE, SHARED_GAIN
from edge_cll.network.graph import Network
from edge_cll.network.onnx_writer import BOOL, FLOAT, INT64

FAR = 1e4


class Value:
    """A float tensor in a graph, with numpy's operators. Comparisons give 0 or 1."""

    def __init__(self, graph, name):
        self.graph, self.name = graph, name

    def op(self, kind, *others, **attributes):
        return Value(
            self.graph, self.graph.op(kind, self.name, *map(_operand, others), **attributes)
        )

    def __add__(self, other):
        return self.op("Add", other)

    def __sub__(self, other):
        return self.op("Sub", other)

    def __mul__(self, other):
        return self.op("Mul", other)

    def __truediv__(self, other):
        return self.op("Div", other)

    def __matmul__(self, other):
        return self.op("MatMul", other)

    def __ge__(self, other):
        return self.op("GreaterOrEqual", other).float()

    def equals(self, other):
        return self.op("Equal", other).float()

    def float(self):
        return self.op("Cast", to=FLOAT)

    def sum(self, axis):
        return self.op("ReduceSum", np.array([axis]))

    def max(self, axis):
        return self.op("ReduceMax", axes=[axis])

    def cumsum(self, axis):
        return self.op("CumSum", np.array(axis))

    def flip(self):
        return self.op("Transpose", perm=[0, 2, 1])

    def part(self, axis, start, end=2**30):
        return self.op("Slice", np.array([start]), np.array([end]), np.array([axis]))

    def unit(self):
        return self / (self * self).sum(-1).op("Sqrt").op("Max", 1e-12)

    def where(self, chosen, otherwise):
        return self * chosen + (self * -1.0 + 1.0) * otherwise

    def look_up(self, table):
        return Value(self.graph, self.graph.op("Gather", _operand(table), self.name))

    def first_best(self, axis, size):
        """One-hot along `axis`, which is 1 or 2."""
        places = np.arange(size).reshape((size, 1) if axis == 1 else size)
        return self.op("ArgMax", axis=axis).equals(places)


def _operand(value):
    if isinstance(value, Value):
        return value.name
    return value if getattr(value, "dtype", None) == np.int64 else np.asarray(value, np.float32)


def decision_model(weights, base, readout):
    """Token ids and mask to `scores` and `selected`. Tensors are [batch, rows, columns]."""
    network = Network(weights, readout.spared)
    graph, size = network.graph, len(weights.arrays["embeddings.word_embeddings.weight"])
    ids, states = Value(graph, network.ids), Value(graph, network.states)
    mask = Value(graph, network.mask).float().op("Unsqueeze", np.array([1]))
    spans, conjunctions = _spans(ids, mask, base.separators, size)
    lengths = spans.sum(2)
    vectors = (mask.op("Concat", spans.part(1, 1), axis=1) @ states).unit()
    parts = _scores(readout, vectors, spans, ids, size)

    split = lengths.part(1, 2, 3) >= 1.0
    first = np.eye(1 + MAX_CLAUSES)[:, :1]
    absent = (split.where((lengths >= 1.0) * (1 - first), first) - 1.0) * FAR
    whole = parts.part(1, 0, 1)
    best = (parts - (parts.max(2) - parts) * readout.rival_weight + absent).max(1)
    combined = whole + split * (best - whole) * readout.clause_weight
    cosines = vectors.part(1, 0, 1) @ readout.examples.T

    intents = len(readout.means)
    top, left = [], combined
    for _ in range(min(MAX_COUNT, intents)):
        top.append(left.first_best(2, intents))
        left = left - top[-1] * FAR
    top = top[0].op("Concat", *top[1:], axis=1)
    ranks = min(MAX_COUNT, intents)
    features = _features(
        readout, top, ranks, combined, parts, absent, lengths, conjunctions, cosines
    )
    for layer in range(0, len(base.counter), 2):
        features = features.op("Relu") if layer else features
        features = features @ base.counter[f"{layer}.weight"].T + base.counter[f"{layer}.bias"]
    logits = (features.flip() * (np.arange(ranks) > 0)).cumsum(2)
    taken = logits.first_best(2, ranks) @ np.tri(ranks)

    products = ids.op("Unsqueeze", np.array([1])) * (mask.cumsum(2) * mask).op("Cast", to=INT64)
    cosines *= products.sum(2).op("Mod", np.array(ORDER_MARKS)).equals(readout.example_marks)
    repeat = cosines.max(2) >= REPEAT_COSINE
    taught = cosines.first_best(2, len(readout.examples)) @ readout.example_intents
    gain = (taken.sum(2) >= 2.0).where(SHARED_GAIN, 1.0)
    scores = repeat.where(taught, (combined * gain).op("Clip", 0.0, 1.0))
    selected = repeat.where(taught, taken @ top) * (scores >= readout.threshold)
    graph.output("scores", scores.op("Flatten").name, FLOAT, ["batch", intents])
    graph.output(
        "selected", selected.op("Flatten").op("Cast", to=BOOL).name, BOOL, ["batch", intents]
    )
    return graph.to_bytes()


def _spans(ids, mask, separators, size):
    """The tokens of the utterance and of each clause, and their counts of conjunctions."""
    kinds = np.zeros(size)
    kinds[list(separators)] = list(separators.values())
    position = mask.cumsum(2)
    inner = (position >= 2.0) * (mask.sum(2) - position >= 1.0)
    kind = ids.look_up(kinds).op("Unsqueeze", np.array([1])) * inner
    word = inner * kind.equals(0.0)
    follows = word.op("Pad", np.array([0, 0, 1, 0, 0, 0])).part(2, 0, -1)
    starts = word - word * follows
    clauses = np.arange(1.0, MAX_CLAUSES + 1)[:, None]
    spans = starts.cumsum(2).op("Min", float(MAX_CLAUSES)).equals(clauses) * word
    joins = kind.equals(float(CONJUNCTION))
    before = (starts.cumsum(2).equals(clauses) * starts * joins.cumsum(2)).sum(2)
    return inner.op("Concat", spans, axis=1), joins.sum(2).op("Concat", before, axis=1)


def _scores(readout, vectors, spans, ids, size):
    classifier = readout.classifier
    cosines = (vectors - readout.centre).unit() @ classifier.points.T
    near = ((cosines - classifier.offsets - 0.5) * classifier.sharpness).op("Exp")
    rows = np.zeros(size, np.int64)
    rows[classifier.tokens] = 1 + np.arange(len(classifier.tokens))
    weights = ids.look_up(rows).look_up(np.pad(classifier.token_weights, ((1, 0), (0, 0))))
    same = ids.op("Unsqueeze", np.array([1])).equals(ids.op("Unsqueeze", np.array([2])))
    bags = spans / (spans @ same).op("Max", 1.0)
    scores = near @ classifier.coefficients + bags @ weights / bags.sum(2).op("Max", 1.0).op("Sqrt")
    if classifier.lifts is None:
        return scores
    best, lifted = (each.max(2).op("Max", FAINT) for each in (scores, scores * classifier.lifts))
    return scores * (lifted / best)


def _features(readout, top, ranks, combined, parts, absent, lengths, conjunctions, cosines):
    """[batch, ranks, F], in the order of `rank_features`. The first rank's row is not used."""

    def first(values):
        return values.part(2, 0, 1)

    earlier = np.tri(ranks, k=-1).T
    ranked, scores = combined @ top.flip(), parts @ top.flip()
    whole = scores.part(1, 0, 1)
    rivals = [first(scores), *(scores.part(2, 0, rank).max(2) for rank in range(1, ranks))]
    leads = scores - rivals[0].op("Concat", *rivals[1:], axis=2)
    own = (leads + absent).first_best(1, 1 + MAX_CLAUSES)
    lead = (first(scores) + absent).first_best(1, 1 + MAX_CLAUSES)
    logs = (lengths + 1.0).op("Log")

    members, means = top @ readout.example_intents.T, top @ readout.means
    sizes = members.sum(2).op("Max", 1.0)
    extra = np.maximum(readout.example_counts - 1, 0)[:, None]
    extra_by_intent = (members @ extra / sizes).flip()
    nearness = ((cosines - 1.0) * NEIGHBOUR_SHARPNESS).op("Exp")
    columns = [
        np.arange(ranks, dtype=float),
        *(ranked, first(ranked), ranked @ np.eye(ranks, k=1), ranked @ np.eye(ranks, k=-1)),
        *(whole, first(whole), (leads + absent).max(1), (absent - leads).max(1)),
        *((pick * values).sum(1) for pick, values in ((own, scores), (lead, first(scores)))),
        *((pick * values).sum(1) for pick, values in ((own, first(scores)), (lead, scores))),
        *((pick * logs).sum(1) for pick in (own, lead)),
        ((own - lead) * conjunctions).sum(1).op("Abs") >= 1.0,
        conjunctions.part(1, 0, 1) >= 1.0,
        (absent >= 0.0).sum(1).op("Log"),
        logs.part(1, 0, 1),
        (means @ means.flip() * earlier).max(1),
        (members @ members.flip() / sizes * earlier).max(1),
        *(extra_by_intent, first(extra_by_intent), extra.mean()),
        nearness @ extra / nearness.sum(2),
        sizes.flip().op("Reciprocal"),
        np.log(len(readout.means)),
    ]
    stacked = [ranked * 0.0 + column for column in columns]
    return stacked[0].op("Concat", *stacked[1:], axis=1).flip()
