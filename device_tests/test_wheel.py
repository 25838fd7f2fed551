"""The package as a user gets it: built, installed without torch and run outside the checkout."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest

from device_tests.conftest import EXAMPLES, ROOT, need
from device_tests.demo import running_demo, visit_page

README = (ROOT / "README.md").read_text(encoding="utf-8")
FIRST_COMMAND = re.findall("```sh\n(.*?)```", README, re.DOTALL)[0]


def without_variable(name):
    """Return the process's environment, less the variable `name`."""
    return {key: value for key, value in os.environ.items() if key != name}


def run_first_command(source, folder):
    """Run the README's first command in `folder`, with `source` in place of the clone.

    Return the last line that it prints.
    """
    need("bash", "python3")
    command, count = re.subn(r"(?<=pip install )\.(?= )", shlex.quote(source), FIRST_COMMAND)
    assert count == 1
    shutil.copytree(ROOT / "docs", folder / "docs")
    env = without_variable("PYTHONPATH")
    printed = subprocess.check_output(["bash", "-c", command], cwd=folder, env=env, text=True)
    return printed.splitlines()[-1]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    # By way of the source distribution, so that it is known to hold the models too.
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The folder in which the README's first command installed the wheel, and its answer."""
    folder = tmp_path_factory.mktemp("clean")
    return folder, run_first_command(str(wheel), folder)


@pytest.fixture
def run(installed):
    folder, _ = installed

    def command(program, *arguments):
        words = [folder / ".venv" / "bin" / program, *arguments]
        env = without_variable("PYTHONPATH")
        return subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True)

    return command


def test_the_readmes_first_command_runs_from_a_wheel(installed):
    _, answer = installed
    assert answer.split()[0] == "lights_on"


def test_the_readmes_first_command_runs_from_a_git_url(wheel, tmp_path):
    need("git", "tar")
    # The source distribution has the files of this checkout, whether or not they are committed.
    [sources] = wheel.parent.glob("*.tar.gz")
    repository = tmp_path / "repository"
    repository.mkdir()
    subprocess.run(["tar", "-xf", sources, "-C", repository, "--strip-components=1"], check=True)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Add sources"]):
        subprocess.run([*git, *words], cwd=repository, check=True)
    answer = run_first_command(f"git+{repository.as_uri()}", tmp_path)
    assert answer.split()[0] == "lights_on"


def test_the_wheel_is_small(wheel):
    assert wheel.stat().st_size <= 25_000_000


def test_the_wheel_takes_the_page_and_not_what_lies_beside_it(tmp_path):
    source = tmp_path / "source"
    built = shutil.ignore_patterns("node_modules", "bundle")
    shutil.copytree(ROOT / "export/js", source / "export/js", ignore=built)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    strays = ["node_modules/a/stray.js", "demo/bundle/stray.json", "my-bundle/stray.onnx"]
    for name in ["models/README.md", *(f"export/js/{stray}" for stray in strays)]:
        (source / name).parent.mkdir(parents=True)
        (source / name).touch()
    subprocess.run([sys.executable, "-m", "build", "--wheel", source], check=True)
    names = zipfile.ZipFile(next(source.glob("dist/*.whl"))).namelist()
    assert "edge_cll/demo/js/demo/index.html" in names
    assert [name for name in names if "stray" in name] == []


def test_the_demo_installs_its_runtime_and_learns_in_a_browser(installed, run, js, tmp_path):
    folder, _ = installed
    run("edge-cll", "learn", "--from", EXAMPLES)
    env = without_variable("PYTHONPATH") | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    words = (folder / ".venv" / "bin" / "edge-cll", "demo", "--port", "0", "--no-browser")
    steps = [["tap", "#sample"], ["tap", "#teach"], ["tap", "#lesson-message button"]]
    with running_demo(*words, cwd=folder, env=env) as (process, url):
        *_, view = visit_page(js, url, steps)
        process.terminate()
        assert process.stderr.readline().startswith("Installing onnxruntime-web@")
        assert process.wait() == 0
    assert (view["status"], view["answer"]) == (
        "6 intents in the bundle “store.db”.",
        "make_coffee",
    )
    assert view["slots"] == [["drink", "mocha"]]
    assert [name.startswith("edge-cll store ") for name in view["databases"]] == [True]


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
        ("serve", ["serve", "--protocol", "http"]),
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
    env = without_variable("ORT_DISABLE_TELEMETRY")
    assert subprocess.check_output([sys.executable, "-c", script], env=env).split() == [b"1"]
