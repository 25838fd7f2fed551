"""Imports point one way, as the manual's map of the code says."""

import ast
import re

from device_tests.conftest import ROOT

MAP = (ROOT / "docs/method.md").read_text(encoding="utf-8").split("## The code")[1]
LAYERS = {
    name: depth
    for depth, line in enumerate(MAP.splitlines())
    for name in re.findall(r"`(\w+)(?:/|\.py)`", line.partition(" | ")[0])
}


def imports(node):
    """Those that run: one for annotations alone does not."""
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name.split(".") for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def test_imports_point_down_the_map_and_only_training_has_torch():
    for path in (ROOT / "edge_cll").rglob("*.py"):
        part = path.relative_to(ROOT / "edge_cll").parts[0].removesuffix(".py")
        for package, *inner in imports(ast.parse(path.read_bytes())):
            if package == "edge_cll" and not part.startswith("__"):
                assert LAYERS[inner[0]] >= LAYERS[part], f"{path} imports {inner[0]}"
            assert package not in ("torch", "transformers") or part == "training", path
