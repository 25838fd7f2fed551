"""The benchmarks' own readers and sums, on made-up episodes."""

import json

import pytest
import torch

from device_tests.benchmarks import lifelong, paper_table
from device_tests.benchmarks.datasets import Dataset
from device_tests.benchmarks.encoder_table import auroc
from device_tests.benchmarks.multi_intent import micro_f1
from device_tests.benchmarks.multi_intent_sets import read_episodes
from device_tests.tiny import rows


def episode(topics):
    def part(labelled):
        return {
            "seq_ins": [text.split() for text, _ in labelled],
            "labels": [[name] for _, name in labelled],
        }

    return {"support": part(rows(topics, 1)), "query": part(rows(topics, 2, seed=9))}


def test_micro_f1_pools_its_counts():
    assert micro_f1([["a", "b"], [], ["c"]], [["a"], ["a", "b"], ["c"]]) == pytest.approx(400 / 7)


def test_episodes_are_read_with_or_without_the_second_list_level(tmp_path):
    listed = [episode([0, 1]), episode([2, 3])]
    (tmp_path / "stanford.json").write_text(json.dumps({"weather": [listed]}))
    (tmp_path / "toursg.json").write_text(json.dumps({"food": listed[:1], "shopping": listed[1:]}))
    found = read_episodes(tmp_path / "toursg.json")
    assert found == read_episodes(tmp_path / "stanford.json")
    assert [(row.text, *row.intents) for row in found[1].support] == rows([2, 3], 1)


def test_the_paper_table_has_every_row_and_resumes(tmp_path, tiny, capsys):
    folder = tmp_path / "made.0.spt_s_1.q_s_6"
    folder.mkdir()
    for start, part in enumerate(("train", "dev", "test")):
        (folder / f"{part}.json").write_text(
            json.dumps({part: [episode(range(3 * start, 3 * start + 3))]})
        )

    def table():
        runs = paper_table.Table(tmp_path, torch.device("cpu"), layers=1, episodes=2, start=tiny)
        return list(paper_table.paper_table(tmp_path, [1], (), runs)), capsys.readouterr().err

    (header, *first), said = table()
    assert header == ("Method", "1-shot test", "1-shot mean")
    assert {*paper_table.STORES, "--recipe paper, meta-trained", *paper_table.METHODS} <= {
        row[0] for row in first
    }
    assert said.count("Running") == 9
    assert table() == ([header, *first], "")


@pytest.fixture
def stream(monkeypatch):
    tasks = [Dataset(rows(pair, 30), rows(pair, 10, seed=9)) for pair in ([0, 1], [2, 3], [4, 5])]
    monkeypatch.setattr(lifelong, "read_tasks", lambda *_: tasks)
    return tasks


def test_the_lifelong_tables_have_every_row_and_resume(stream, tiny, tmp_path):
    runs = [run for run in lifelong.planned_runs() if (run.stream, run.batches) == ("CLINC", 10)]
    path, said = tmp_path / "runs.jsonl", []
    for _ in range(2):
        lifelong.measure(runs, None, "test", tiny, "cpu", path, said.append)
    results = lifelong.read_results(path, "test")
    assert len(said) == len(results) == len(lifelong.METHODS)
    _, *in_batches = next(lifelong.tables(results))
    assert {row[0] for row in in_batches if row[1] > 90} == set(lifelong.METHODS)
    lifelong.plot(results, tmp_path / "curves.png")
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_auroc_counts_a_tie_as_half():
    assert auroc([0.9, 0.5], [0.5, 0.1]) == 0.875
