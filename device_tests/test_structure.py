"""Imports point one way, and what a device runs stands apart from what builds encoders."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

from device_tests.conftest import ROOT

PACKAGE = ROOT / "edge_cll"
# A folder may import from those below it. The other files at the top of the package come last.
LAYERS = [
    "cli",
    "demo",
    "serving",
    "learner",
    "diagnostics",
    "training.meta",
    "training.distillation",
    "evaluation",
    "teaching",
    "training",
    "bundle",
    "store",
    "formats",
    "model",
    "scn",
    "dckpn",
    "encoder",
]
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path
    for path in PACKAGE.rglob("*.py")
    if not (path.parent == PACKAGE and path.name.startswith("__"))
}


def imports(module):
    """All of them: those inside functions, and those for annotations alone, count too."""
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def own_imports(module):
    for name in imports(module):
        inner = name.removeprefix("edge_cll.")
        if inner != name:
            yield inner if inner in MODULES else inner.rpartition(".")[0]


def depth(module):
    if layers := [layer for layer in LAYERS if f"{module}.".startswith(f"{layer}.")]:
        return LAYERS.index(layers[0])
    assert "." not in module, f"{module} is in a folder that has no place in LAYERS"
    return len(LAYERS)


def test_imports_point_down_the_layers():
    pairs = [(module, other) for module in MODULES for other in own_imports(module)]
    assert [(module, other) for module, other in pairs if depth(other) < depth(module)] == []


def test_no_modules_import_each_other_in_a_circle():
    order = TopologicalSorter({module: set(own_imports(module)) for module in MODULES})
    assert set(order.static_order()) >= set(MODULES)  # A circle raises an error that names it.


def test_only_training_imports_torch():
    heavy = {
        m for m in MODULES for name in imports(m) if name.startswith(("torch", "transformers"))
    }
    assert {module.partition(".")[0] for module in heavy} == {"training"}


def test_an_answer_loads_nothing_that_teaches_or_trains(learner, store):
    learner.learn("one", "bag ban")
    script = (
        "import sys; from edge_cll import Learner; Learner(sys.argv[1]).predict('bag');"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, store], text=True).split()
    unwanted = ("torch", "edge_cll.training", "edge_cll.scn", "edge_cll.model.solver")
    assert [name for name in loaded if name.startswith(unwanted)] == []
