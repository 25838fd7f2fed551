"""Gather all that the demo serves: the page, the JavaScript client, its runtime and a bundle."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from edge_cll.demo.runtime import RUNTIME_FILES, cached_runtime, given_runtime
from edge_cll.learner import Learner
from edge_cll.paths import as_path

PAGE = "/demo/"


def gather_site(
    store: str, profile: str | None, runtime: str | None, say: Callable[[str], None]
) -> dict[str, bytes]:
    """Return the content of each address that the page asks for. `say` is told of slow steps."""
    client = client_folder()
    with Learner(store, profile=profile, create=False) as learner:
        if runtime is None:
            runtime_folder = cached_runtime(pinned_version(), say)
        else:
            runtime_folder = given_runtime(as_path(runtime))
        say("Exporting the store.")
        bundle = _exported(learner)
    site = {f"/demo/bundle/{name}": content for name, content in bundle.items()}
    for pattern in ("*.js", "demo/*.js", "demo/*.css"):
        for path in client.glob(pattern):
            site[f"/{path.relative_to(client).as_posix()}"] = path.read_bytes()
    for name in RUNTIME_FILES:
        site[f"/node_modules/onnxruntime-web/dist/{name}"] = (runtime_folder / name).read_bytes()
    site[PAGE] = (client / "demo" / "index.html").read_bytes()
    site["/demo/settings.json"] = json.dumps(_settings(as_path(store), profile)).encode()
    return site


def client_folder() -> Path:
    """Return the JavaScript client's folder: here in a wheel, and in export/ in a checkout."""
    here = Path(__file__).resolve().parent
    return here / "js" if (here / "js").is_dir() else here.parents[1] / "export" / "js"


def pinned_version() -> str:
    """Return the version of `onnxruntime-web` that the page is tested with."""
    package = json.loads((client_folder() / "package.json").read_bytes())
    return str(package["devDependencies"]["onnxruntime-web"])


def _exported(learner: Learner) -> dict[str, bytes]:
    """Return a bundle's files. They are kept in memory, so that even a kill leaves none behind."""
    with tempfile.TemporaryDirectory(prefix="edge-cll-demo-") as scratch:
        folder = Path(scratch) / "bundle"
        learner.export(folder)
        return {path.name: path.read_bytes() for path in folder.iterdir()}


def _settings(store: Path, profile: str | None) -> dict[str, str]:
    """Return what the page calls the bundle, and the name of the database for its layer.

    All stores are served at one address, so the name is what keeps their layers apart.
    """
    owner = json.dumps([os.path.realpath(store), profile])
    return {
        "name": store.name if profile is None else f"{store.name}, {profile}",
        "layer": f"edge-cll store {hashlib.sha256(owner.encode()).hexdigest()[:16]}",
    }
