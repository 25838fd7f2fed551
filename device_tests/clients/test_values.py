"""The clients give exactly the package's numbers, ordinals and durations."""

import json
import random
import sys
from pathlib import Path

import pytest

from device_tests.clients import EXPORT, run
from device_tests.conftest import need
from device_tests.model.test_slot_types import CASES, spelled, word_salads
from edge_cll.model.slots import quantities

TYPES = ("number", "ordinal", "duration")

IN_NODE = """
import { readFileSync } from "node:fs";
const { typedValue } = await import(process.argv[1]);
const questions = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(questions.map(([type, words]) => typedValue(type, words))));
"""
IN_PYTHON = """
import json, sys
from values import typed_value
print(json.dumps([typed_value(*question) for question in json.load(sys.stdin)]))
"""
# It reads a file of types and words in turn, each ended by U+001E.
IN_JAVA = """
package edgecll;

import java.nio.file.*;
import java.util.*;

class AskValues {
  public static void main(String[] paths) throws Exception {
    String asked = new String(Files.readAllBytes(Paths.get(paths[0])), "UTF-8");
    String[] parts = asked.split("\\036", -1);
    List<Double> values = new ArrayList<>();
    for (int at = 1; at < parts.length; at += 2) values.add(Values.typed(parts[at - 1], parts[at]));
    System.out.println(values);
  }
}
"""


def in_node(questions, _):
    need("node")
    module = (EXPORT / "js/values.js").as_uri()
    return run("node", "--input-type=module", "-e", IN_NODE, module, request=questions)


def in_java(questions, folder):
    need("javac", "java")
    (folder / "AskValues.java").write_text(IN_JAVA, encoding="utf-8")
    (folder / "asked").write_bytes("".join(f"{a}\x1e{b}\x1e" for a, b in questions).encode())
    library = EXPORT / "android/src/main/java/edgecll/Values.java"
    run("javac", "--release", "8", "-d", ".", library, "AskValues.java", cwd=folder)
    # In Turkish, the lower case of "I" is not "i".
    return run("java", "-Duser.language=tr", "-cp", ".", "edgecll.AskValues", "asked", cwd=folder)


def in_bare_python(questions, _):
    # -S leaves out every installed package.
    return run(sys.executable, "-SB", "-c", IN_PYTHON, cwd=EXPORT / "python", request=questions)


@pytest.fixture(scope="module")
def questions():
    rng = random.Random(0)
    tables = (quantities.SMALL, quantities.SCALES, quantities.PARTS, quantities.UNITS)
    known = [word for table in (*tables, quantities.IMPLIED) for word in table]
    known += quantities.IRREGULAR_ORDINALS
    spans = [case["words"] for case in CASES] + word_salads(TYPES, 5000)
    spans += [form.format(word) for word in known for form in ("{}", "two {}", "{}th")]
    spans += [spelled(rng.randrange(10**12), rng) for _ in range(200)]
    spans += [f"{rng.random() * 10 ** rng.randrange(16)} hours" for _ in range(200)]
    spans += ["FIVE", "100000000000000.5", "⑳" * 200, "😀" * 199 + "5", "😀" * 200 + "5"]
    return [(type, words) for words in spans for type in TYPES] + [("date", "5"), ("text", "5")]


@pytest.mark.parametrize("ask", [in_node, in_java, in_bare_python])
def test_a_client_gives_the_values_of_the_package(ask, questions, tmp_path):
    answers = zip(questions, json.loads(ask(questions, tmp_path)), strict=True)
    assert [(asked, got) for asked, got in answers if got != quantities.typed_value(*asked)] == []


def test_the_python_client_has_a_copy_of_the_grammar():
    source, copy = Path(quantities.__file__), EXPORT / "python/values.py"
    assert copy.read_bytes() == source.read_bytes(), f"run: cp {source} {copy}"
