"""The manual's examples run, and it covers the whole interface.

Its JavaScript and Java examples run in `clients/test_manual.py`.
"""

import ast
import re
import shlex
import shutil
import sys

import pytest

import edge_cll
from device_tests.clients import run
from device_tests.conftest import ROOT
from edge_cll.cli import main

FOLDERS = (".", "models", "export", "export/js", "export/android")
PAGES = [ROOT / folder / "README.md" for folder in FOLDERS] + sorted((ROOT / "docs").glob("*.md"))
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
# The pages whose `sh` blocks are run too. Others' would train, or need the reader's files.
GUIDES = [
    ROOT / "export/README.md",
    *(ROOT / f"docs/{name}.md" for name in ("assistant", "demo", "languages", "layers")),
]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def with_blocks(language):
    return for_each([page for page in PAGES if blocks(page, language)])


def shell_commands(script):
    """Return the words of each `edge-cll` or `python` that starts a line or follows `&&`."""
    found = re.findall(r"(?m)(?:^|&& )((?:edge-cll|python) (?:[^&\\\n]|\\\n)+)", script)
    return [shlex.split(command.replace("\\\n", "")) for command in found]


def steps(page):
    """Yield a page's commands in order, each with the output that the page shows, or with None."""
    text = page.read_text(encoding="utf-8")
    for language, block in re.findall("```(console|sh)\n(.*?)```", text, re.DOTALL):
        if language == "console":
            for session in block.split("$ edge-cll ")[1:]:
                command, shown = session.split("\n", 1)
                yield ["edge-cll", *shlex.split(command)], shown
        elif page in GUIDES:
            yield from ((command, None) for command in shell_commands(block))


def words(text):
    """Scores are read as numbers, since their last digit differs between CPUs."""
    return [float(word) if re.fullmatch(r"\d\.\d\d", word) else word for word in text.split()]


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    for folder in ("docs", "export/python"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)


@for_each([page for page in PAGES if page in GUIDES or blocks(page, "console")])
def test_commands_run_and_print_what_the_page_shows(cli, tiny, page):
    for (program, *arguments), shown in steps(page):
        if arguments[0] == "learn" and not blocks(page, "console"):
            arguments += ["--encoder", tiny]  # The page shows no answer, and may name a download.
        if program == "python":
            run(sys.executable, *arguments)
        elif shown is not None:
            assert words(cli(*arguments).output) == pytest.approx(words(shown), abs=0.025)
        elif arguments[0] != "demo":  # It serves until Ctrl-C, and has tests of its own.
            result = cli(*arguments)
            assert result.exit_code == 0, result.output


def test_commands_that_download_or_train_are_at_least_well_formed():
    scripts = "".join(block for page in PAGES for block in blocks(page, "sh"))
    commands = [rest for program, *rest in shell_commands(scripts) if program == "edge-cll"]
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


def definitions(node, prefix=""):
    """Yield the dotted names of a module's constants, functions, classes and methods."""
    for child in node.body:
        if isinstance(child, ast.Assign):
            yield prefix + ast.unparse(child.targets[0])
        if isinstance(child, ast.FunctionDef | ast.ClassDef):
            yield prefix + child.name
        if isinstance(child, ast.ClassDef):
            yield from definitions(child, f"{prefix}{child.name}.")


def test_the_files_and_functions_in_the_method_page_exist():
    text = (ROOT / "docs/method.md").read_text(encoding="utf-8")
    named = re.findall(r"`(?!edge_cll/)([\w/]+(?:\.py|/))(?::([\w.]+))?`", text)
    assert ("scn/losses.py", "margin_loss") in named
    for file, name in named:
        path = ROOT / "edge_cll" / file
        assert path.exists()
        assert not name or name in set(definitions(ast.parse(path.read_bytes()))), file


@for_each(PAGES)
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
