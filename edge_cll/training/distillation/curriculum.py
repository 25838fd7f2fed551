"""Prepare what each step of distillation shows the student and its teachers, on the CPU."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from edge_cll.arrays import target_matrix
from edge_cll.dckpn.augmentation import name_words
from edge_cll.dckpn.episodes import JOINERS, Domains, Episode, Mix, draw_episodes, intent_counts
from edge_cll.examples import Example
from edge_cll.training.distillation import noise
from edge_cll.training.distillation.opposites import Material, opposite_episode
from edge_cll.training.packing import Packed, Reader, Spans, spans

MIX = Mix(shots=(1, 2, 5), domains=(1,), most_intents=16, queries=32)
# The shares of sentences that are changed for teacher and student alike.
RARE_WORD_RATE = 0.25
FRAGMENT_RATE = 0.1
# The share of sentences that are taken from the step's episodes.
EPISODE_RATE = 0.04
# The shares of sentences that the student alone sees garbled, or joined to a second one.
GARBLED_RATE = 0.15
JOINED_RATE = 0.08
_JOINED_WORDS = 14
# This share of steps has a few long passages, so that late positions are trained too.
_LONG_STEPS = 0.1
# A step has an episode of each kind for so many sentences of plain text, and at least one.
SENTENCES_AN_EPISODE = 1024


class EpisodeBatch(NamedTuple):
    """Episodes in one table, of A anchors, Q queries and C intents. Rows index a step's sentences.

    An anchor is the sum of two rows' vectors: an example or a name twice, or one of each.
    """

    anchors: Tensor  # [A, 2]: rows
    targets: Tensor  # [A, C]: 1 for each intent of an anchor
    queries: Tensor  # [Q]: rows
    answers: Tensor  # [Q, C]: 1 for each intent of a query
    anchor_episodes: Tensor  # [A]: the number of each anchor's episode
    query_episodes: Tensor  # [Q]
    intent_episodes: Tensor  # [C]


class Step(NamedTuple):
    """The input of one training step."""

    student: Packed  # The plain text, and after it the episodes' sentences
    teachers: list[Packed]  # The plain text without noise, for each teacher
    spans: Spans  # The student's tokens that stand for each of the teachers' sentences
    token_pairs: Tensor  # [2, n]: a token of the student, and the same one of the teachers
    episodes: list[EpisodeBatch]  # One batch for each kind of episode


class _Line(NamedTuple):
    """A line of plain text."""

    pieces: list[str]  # What the student reads: a sentence, or two with a joiner between them
    clean: list[str]  # What the teachers read: each sentence alone, without noise


@dataclass(frozen=True)
class Curriculum(torch.utils.data.Dataset[Step]):
    """The steps of a run, each with `size` lines of plain text.

    A step depends on the seed and its number alone, so that a run can resume anywhere.
    """

    sentences: Sequence[str]
    domains: Domains | None
    material: Material | None
    student: Reader
    teachers: Sequence[Reader]
    size: int
    seed: int

    def __getitem__(self, number: int) -> Step:
        rng = random.Random(f"{self.seed} {number}")
        kinds = self._episodes(rng)
        episodes = [episode for kind in kinds for episode in kind]
        queries = [query.text for episode in episodes for query in episode.queries]
        lines = [self._line(queries, rng) for _ in range(self.size)]
        lines += [_Line([text], [text]) for text in passages(self.sentences, rng)]
        episode_rows = number_sentences(episodes, first=len(lines))

        noisy = ["".join(line.pieces) for line in lines]
        student = self.student.pack([*noisy, *episode_rows])
        clean = [text for line in lines for text in line.clean]
        teachers = [teacher.pack(clean) for teacher in self.teachers]
        sentence_spans, token_pairs = self._align(lines, student, teachers[0])
        batches = [batch_episodes(kind, episode_rows) for kind in kinds]
        return Step(student, teachers, sentence_spans, token_pairs, batches)

    @cached_property
    def _words(self) -> list[str]:
        return noise.whole_words(self.student.tokenizer.get_vocab())

    @cached_property
    def _domain_sizes(self) -> list[int]:
        return intent_counts(self.domains or {})

    def _episodes(self, rng: random.Random) -> list[list[Episode]]:
        """Draw a list of episodes for each kind that the run trains on."""
        count = max(1, self.size // SENTENCES_AN_EPISODE)
        kinds = []
        if self.domains:
            drawn = rng.choices(list(self.domains.items()), self._domain_sizes, k=count)
            kinds.append([_labelled_episode(name, rows, rng) for name, rows in drawn])
        if self.material:
            kinds.append([opposite_episode(self.material, rng) for _ in range(count)])
        return [[noise.garble_queries(episode, rng) for episode in kind] for kind in kinds]

    def _line(self, queries: list[str], rng: random.Random) -> _Line:
        """Draw a sentence, and sometimes garble it or join it to a second one."""
        from_episodes = queries and rng.random() < EPISODE_RATE
        text = rng.choice(queries if from_episodes else self.sentences)
        text = vary_text(text, self._words, rng)
        draw = rng.random()
        if draw < GARBLED_RATE:
            return _Line([noise.garble(text, rng)], [text])
        if draw < GARBLED_RATE + JOINED_RATE:
            first, second = map(_as_clause, rng.sample([text, rng.choice(self.sentences)], 2))
            return _Line([first, rng.choice(JOINERS), second], [first, second])
        return _Line([text], [text])

    def _align(self, lines: list[_Line], student: Packed, teacher: Packed) -> tuple[Spans, Tensor]:
        """Return a step's `spans` and `token_pairs`. Only lines without noise have such pairs."""
        student_starts, teacher_starts = student.starts.tolist(), teacher.starts.tolist()
        span_starts: list[int] = []
        span_lengths: list[int] = []
        student_tokens: list[int] = []
        teacher_tokens: list[int] = []
        for row, line in enumerate(lines):
            start, end = student_starts[row : row + 2]
            teacher_row = len(span_starts)
            teacher_start, teacher_end = teacher_starts[teacher_row : teacher_row + 2]
            if line.pieces == line.clean and teacher_end - teacher_start == end - start:
                student_tokens += range(start, end)
                teacher_tokens += range(teacher_start, teacher_end)
            for offset, length in self._spans(line.pieces, end - start):
                span_starts.append(start + offset)
                span_lengths.append(length)
        token_pairs = torch.tensor([student_tokens, teacher_tokens], dtype=torch.int64)
        return spans(span_starts, span_lengths), token_pairs

    def _spans(self, pieces: list[str], length: int) -> list[tuple[int, int]]:
        """Return the first token and the length of a whole sentence, or of two joined ones."""
        if len(pieces) == 1:
            return [(0, length)]
        # A sentence's own tokens are those between [CLS] and [SEP].
        sizes = [len(ids) - 2 for ids in self.student.ids([pieces[0], pieces[2]])]
        first, second = (max(1, min(size, length - 2)) for size in sizes)
        return [(1, first), (length - 1 - second, second)]


def vary_text(text: str, words: list[str], rng: random.Random) -> str:
    """Return `text`, at times cut to a fragment or with rare `words`, for teacher and student."""
    if rng.random() < FRAGMENT_RATE:
        text = noise.fragment(text, rng)
    if words and rng.random() < RARE_WORD_RATE:
        text = noise.with_rare_words(text, words, rng)
    return text


def passages(sentences: Sequence[str], rng: random.Random) -> list[str]:
    """Return passages of three to ten sentences, or for most steps none."""
    if rng.random() >= _LONG_STEPS:
        return []
    return [" ".join(rng.choices(sentences, k=size)) for size in range(3, 11)]


def number_sentences(episodes: Iterable[Episode], first: int = 0) -> dict[str, int]:
    """Give each different example, query and intent name a row number, from `first` on."""
    texts: list[str] = []
    for episode in episodes:
        texts += [example.text for example in (*episode.support, *episode.queries)]
        texts += [name_words(intent) for intent in episode.intents]
    return {text: row for row, text in enumerate(dict.fromkeys(texts), first)}


def batch_episodes(episodes: list[Episode], rows: dict[str, int]) -> EpisodeBatch:
    """Put episodes in one table, given the row number of each of their sentences."""
    anchors, targets, queries, answers = [], [], [], []
    anchor_episodes, query_episodes, intent_episodes = [], [], []
    for number, episode in enumerate(episodes):
        pairs, labels = _anchors(episode, rows)
        anchors += pairs
        targets.append(torch.from_numpy(target_matrix(labels, episode.intents)))
        queries += [rows[query.text] for query in episode.queries]
        expected = [query.intents for query in episode.queries]
        answers.append(torch.from_numpy(target_matrix(expected, episode.intents)))
        anchor_episodes += [number] * len(pairs)
        query_episodes += [number] * len(episode.queries)
        intent_episodes += [number] * len(episode.intents)
    return EpisodeBatch(
        anchors=torch.tensor(anchors),
        targets=torch.block_diag(*targets),
        queries=torch.tensor(queries),
        answers=torch.block_diag(*answers),
        anchor_episodes=torch.tensor(anchor_episodes),
        query_episodes=torch.tensor(query_episodes),
        intent_episodes=torch.tensor(intent_episodes),
    )


def _anchors(
    episode: Episode, rows: dict[str, int]
) -> tuple[list[tuple[int, int]], list[Sequence[str]]]:
    """Return each anchor's two rows, and each anchor's intents.

    As in `model/anchors.py`, the anchors are names, examples, and blends of the two.
    """
    name_rows = {intent: rows[name_words(intent)] for intent in episode.intents}
    pairs = [(row, row) for row in name_rows.values()]
    labels: list[Sequence[str]] = [[intent] for intent in name_rows]
    for example in episode.support:
        row = rows[example.text]
        pairs.append((row, row))
        labels.append(example.intents)
        for intent in example.intents:
            pairs.append((row, name_rows[intent]))
            labels.append([intent])
    return pairs, labels


def _labelled_episode(domain: str, rows: Sequence[Example], rng: random.Random) -> Episode:
    return next(draw_episodes({domain: rows}, MIX, rng.getrandbits(32)))


def _as_clause(sentence: str) -> str:
    """Return a sentence's first words, without its closing punctuation."""
    return " ".join(sentence.split()[:_JOINED_WORDS]).rstrip(".?! ") or sentence
