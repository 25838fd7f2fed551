"""The manual's examples run, and it covers the whole interface."""

import re
import shlex
import shutil

import pytest

import edge_cll
from device_tests.conftest import ROOT
from edge_cll.cli import main

PAGES = [ROOT / folder / "README.md" for folder in (".", "models", "export")]
PAGES += sorted((ROOT / "docs").glob("*.md"))
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def with_blocks(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def words(text):
    """Scores are read as numbers, since their last digit differs between CPUs."""
    return [float(word) if re.fullmatch(r"\d\.\d\d", word) else word for word in text.split()]


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)


@with_blocks("console")
def test_commands_print_what_the_page_shows(cli, page):
    for session in "".join(blocks(page, "console")).split("$ edge-cll ")[1:]:
        command, shown = session.split("\n", 1)
        assert words(cli(*shlex.split(command)).output) == pytest.approx(words(shown), abs=0.025)


def test_the_assistants_evaluation_runs_as_written(cli, tmp_path):
    [command] = blocks(ROOT / "docs/assistant.md", "sh")
    cli("learn", "--from", "docs/home.yml")
    assert "Out of scope (10)" in cli(*shlex.split(command)[1:]).stdout
    assert (tmp_path / "report.html").is_file()


def test_commands_that_download_or_train_are_at_least_well_formed():
    scripts = "".join(block for page in PAGES for block in blocks(page, "sh"))
    found = re.findall(r"(?m)(?:^|&& )edge-cll ((?:[^&\\\n]|\\\n)+)", scripts)
    commands = [shlex.split(command.replace("\\\n", "")) for command in found]
    assert {"distill", "meta-train", "learn", "check"} <= {name for name, *_ in commands}
    for name, *arguments in commands:
        main.commands[name].make_context(name, arguments)


@with_blocks("python")
def test_python_examples_run(page):
    for block in blocks(page, "python"):
        assert "assert " in block
        exec(block, {})


def test_every_command_option_and_public_name_is_documented():
    options = {
        flag for each in main.commands.values() for option in each.params for flag in option.opts
    }
    methods = {name for name in vars(edge_cll.Learner) if not name.startswith("_")}
    names = {
        *main.commands,
        *edge_cll.__all__,
        *methods,
        *(flag for flag in options if "--" in flag),
    }
    assert {name for name in names if not re.search(f"`{name}\\b", MANUAL)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
    for target, heading in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", prose):
        linked = page.parent / (target or page.name)
        assert linked.is_file()
        text = linked.read_text(encoding="utf-8") if heading else ""
        headings = [
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall("(?m)^#+ (.*)", text)
        ]
        assert heading in ["", *headings]
