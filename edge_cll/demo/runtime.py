"""Find ONNX Runtime's web build, which the page needs and this package does not ship."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from edge_cll.errors import InputError
from edge_cll.paths import flush, workshop

RUNTIME_FILES = ("ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm")
_INSTALLED = Path("node_modules", "onnxruntime-web", "dist")


def given_runtime(folder: Path) -> Path:
    """Return the folder with the runtime's files: `folder`, or the usual place below it."""
    for place in (folder, folder / "dist", folder / _INSTALLED):
        if not _lacking(place):
            return place
    raise InputError(
        f"{folder} has no {_lacking(folder)[0]}; give --runtime the folder of npm's package "
        "onnxruntime-web, or leave it out"
    )


def cached_runtime(version: str, say: Callable[[str], None]) -> Path:
    """Return the runtime's folder in the user's cache, after installing it if it is not there."""
    folder = _cache_folder() / f"onnxruntime-web-{version}"
    if not _lacking(folder):
        return folder
    package = f"onnxruntime-web@{version}"
    npm = shutil.which("npm")
    if npm is None:
        raise InputError(
            f"the page needs {package}, and there is no npm to install it; install Node.js, or "
            "copy that package from another machine and name its folder with --runtime"
        )
    say(f"Installing {package} with npm into {folder}. This is needed only once.")
    with workshop(folder) as scratch:
        _install(npm, package, scratch)
        # The rest of the package is ten times their size. Each file arrives whole or not at all.
        for name in RUNTIME_FILES:
            flush(scratch / _INSTALLED / name)
            (scratch / _INSTALLED / name).replace(folder / name)
    return folder


def _install(npm: str, package: str, folder: Path) -> None:
    # Without --prefix, npm would install into any project that it finds above the folder.
    options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", str(folder)]
    done = subprocess.run(
        [npm, "install", *options, "--loglevel", "error", package],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode or _lacking(folder / _INSTALLED):
        complaint = done.stderr.strip().partition("\n")[0] or "its files did not arrive"
        raise InputError(
            f"npm could not install {package} ({complaint}); check the network, or name a copy of "
            "that package with --runtime"
        )


def _lacking(folder: Path) -> list[str]:
    return [name for name in RUNTIME_FILES if not (folder / name).is_file()]


def _cache_folder() -> Path:
    usual = {
        "darwin": "~/Library/Caches",
        "win32": os.environ.get("LOCALAPPDATA") or "~/AppData/Local",
    }
    root = os.environ.get("XDG_CACHE_HOME") or usual.get(sys.platform, "~/.cache")
    return Path(os.path.expanduser(root), "edge-cll").absolute()
