"""The package as a user gets it: built, installed without torch and run outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import venv

import pytest

from device_tests.conftest import EXAMPLES, ROOT


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    # By way of the source distribution, so that it is known to hold the models too.
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def run(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    venv.create(folder, with_pip=True)
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")

    def command(program, *arguments):
        env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        words = [shutil.which(program, path=scripts), *arguments]
        return subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True)

    installed = command("python", "-m", "pip", "install", wheel)
    assert installed.returncode == 0, installed.stderr
    return command


def test_the_wheel_is_small(wheel):
    assert wheel.stat().st_size <= 25_000_000


def test_the_main_job_runs_without_torch(run):
    assert run("python", "-c", "import torch").returncode == 1
    assert run("edge-cll", "learn", "--from", EXAMPLES).returncode == 0
    result = run("edge-cll", "predict", "--json", "switch the lamps on", "my uncle keeps bees")
    assert [json.loads(line)["intent"] for line in result.stdout.splitlines()] == [
        "lights_on",
        None,
    ]
    assert result.stderr == ""


def test_export_needs_no_extra(run):
    run("edge-cll", "learn", "--from", EXAMPLES)
    assert run("edge-cll", "export", "bundle").stderr == ""
    result = run("python", ROOT / "export/python/predict.py", "bundle", "switch the lamps on")
    assert (result.stdout.startswith("{'lights_on': 0."), result.stderr) == (True, "")


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ("train", ["distill", EXAMPLES, "--output", "student"]),
        ("optimum", ["export", "--format", "optimum", "encoder"]),
    ],
)
def test_a_missing_extra_says_how_to_install_it(run, extra, words):
    run("edge-cll", "learn", "--from", EXAMPLES)
    result = run("edge-cll", *words)
    [line] = result.stderr.splitlines()
    assert (result.returncode, f'pip install ".[{extra}]"' in line) == (1, True)


def test_inference_imports_no_training_library_and_turns_telemetry_off_first():
    script = """
import os, sys
seen = []
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        seen.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
import edge_cll.cli
learner = edge_cll.Learner()
learner.learn("a", "some text")
learner.predict("more text")
print(seen[0], *{"torch", "transformers", "onnx", "huggingface_hub"} & set(sys.modules))
"""
    env = {key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", script], env=env).split() == [b"1"]
