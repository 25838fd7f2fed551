"""Runs a bundle as apps do, with the clients in export/. Tests and the benchmark share it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from edge_cll.encoder.runtime import start_session

HERE = Path(__file__).parent
EXPORT = HERE.parents[1] / "export"
# A JVM cannot set this for itself, and ONNX Runtime reads it as it loads.
QUIET = {"ORT_DISABLE_TELEMETRY": "1"}


def run(*words, cwd=None, request=None):
    """Return what the program prints, or raise a `RuntimeError` with its complaint."""
    return _finish(words, cwd, request).stdout


def _finish(words, cwd, request):
    env = os.environ | QUIET
    done = subprocess.run(
        words, cwd=cwd, env=env, input=json.dumps(request), capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    return done


class Files:
    """A bundle on `onnxruntime` and `tokenizers`."""

    def __init__(self, folder):
        self.manifest = json.loads((folder / "manifest.json").read_bytes())
        self.golden = json.loads((folder / "golden.json").read_bytes())
        self.names = np.array(self.manifest["intents"])
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        more_outputs = bytes(self.manifest.get("more_outputs", []))
        self._session = start_session((folder / "model.onnx").read_bytes() + more_outputs)

    def run(self, texts, threshold=None, only=None, outputs=("scores", "selected")):
        """Return the `outputs` of one padded batch."""
        rows = self.tokenizer.encode_batch(list(texts))
        feed = {
            "input_ids": np.array([row.ids for row in rows]),
            "attention_mask": np.array([row.attention_mask for row in rows]),
        }
        if threshold is not None:
            feed["threshold"] = np.array(threshold, np.float32)
        if only is not None:
            feed["allowed"] = np.array([name in only for name in self.names])
        return self._session.run(list(outputs), feed)

    def withheld(self, texts):
        return self.run(texts, outputs=["withheld"])[0]

    def chosen(self, texts, batch=1):
        batches = (self.run(texts[at : at + batch]) for at in range(0, len(texts), batch))
        return [set(self.names[row]) for _, selected in batches for row in selected]


class JavaScript:
    """An app in `folder` that has installed the package, and the demo page beside it."""

    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(HERE, folder, dirs_exist_ok=True)
        built = shutil.ignore_patterns("node_modules", "bundle")
        shutil.copytree(EXPORT / "js", folder / "js", ignore=built)
        for place in (folder, folder / "js"):
            run("npm", "install", "--ignore-scripts", "--install-links", "--no-audit", cwd=place)

    def node(self, bundle, questions):
        request = {"bundle": str(bundle), "questions": questions}
        return json.loads(run("node", "in_node.js", cwd=self.folder, request=request))

    def runtime_log(self, bundle):
        """Return what ONNX Runtime reports in Node while the client opens `bundle`."""
        request = {"bundle": str(bundle), "questions": [], "log": True}
        return _finish(["node", "in_node.js"], self.folder, request).stderr

    def run_app(self, source, client, request):
        """Run the program `source` with the package in the folder `client`, or else today's."""
        app = Path(tempfile.mkdtemp(dir=self.folder))
        if client:
            shutil.copytree(client, app / "node_modules" / "edge-cll")
        return json.loads(run("node", shutil.copy(source, app), request=request))

    def chromium(self, bundle, questions):
        """Answer in a browser, on the demo page with `bundle` beside it."""
        served = self.folder / "js" / "demo" / "bundle"
        served.unlink(missing_ok=True)
        served.symlink_to(bundle)
        with serving_files(self.folder) as origin:
            request = {
                "page": f"{origin}/js/demo/",
                "executablePath": shutil.which("chromium"),
                "questions": questions,
            }
            return json.loads(run("node", "in_chromium.js", cwd=self.folder, request=request))

    def play(self, where, bundle, steps, *, personal=True):
        """Take `steps`, such as ["learn", intent, texts], in "node" or "chromium". See play.js.

        Return for each step its `result` or its `error`, and the `ms` that it took in the client.
        The layer is a fresh one, or none if `personal` is false. In Node it may be a file's path.
        """
        if personal is True:
            personal = Path(tempfile.mkdtemp(dir=self.folder)) / "layer.jsonl"
        address = {"node": str, "chromium": self.serve}[where]
        request = {
            "bundle": address(bundle),
            "personal": str(personal) if personal else None,
            "steps": [["reopen", address(s[1])] if s[0] == "reopen" else s for s in steps],
        }
        if where == "node":
            return json.loads(run("node", "play_in_node.js", cwd=self.folder, request=request))
        return self.drive_chromium("play_in_chromium.js", request)

    def serve(self, bundle):
        """Return the address at which a page of `drive_chromium` finds a bundle."""
        link = Path(tempfile.mkdtemp(dir=self.folder)) / "bundle"
        link.symlink_to(Path(bundle).resolve())
        return f"/{link.parent.name}/bundle"

    def drive_chromium(self, script, request):
        """Run a script with the browser's `executablePath`, and the `origin` of the app's files."""
        with serving_files(self.folder) as origin:
            request = request | {"origin": origin, "executablePath": shutil.which("chromium")}
            return json.loads(run("node", script, cwd=self.folder, request=request))


class Java:
    """The library, built by Maven in `folder`, on ONNX Runtime's binding for desktops."""

    def __init__(self, folder):
        self.folder = folder
        built = shutil.ignore_patterns("target")
        shutil.copytree(EXPORT / "android", folder, ignore=built, dirs_exist_ok=True)
        goals = ["package", "dependency:build-classpath", "-Dmdep.outputFile=dependencies.txt"]
        run("mvn", "--batch-mode", "--quiet", *goals, cwd=folder)
        self._dependencies = (folder / "dependencies.txt").read_text(encoding="utf-8")
        [self._library] = (folder / "target").glob("*.jar")
        self._check = self._compile(HERE / "Check.java", self._library)

    def ask(self, bundle, questions):
        """Return an answer for each question, in the form that ask.js gives."""
        return json.loads(
            run(*self._check, request={"bundle": str(bundle), "questions": questions})
        )

    def runtime_log(self, bundle):
        """Return what ONNX Runtime reports while the client opens `bundle`."""
        request = {"bundle": str(bundle), "questions": [], "log": True}
        return _finish(self._check, None, request).stderr

    def run_app(self, source, client, request):
        """Run the program `source` with the sources in the folder `client`, or else today's jar."""
        return json.loads(run(*self._compile(source, client or self._library), request=request))

    def _compile(self, source, library):
        """Compile a program, and return the command that starts it."""
        classes = tempfile.mkdtemp(dir=self.folder)
        path = os.pathsep.join([classes, str(library), self._dependencies])
        run("javac", "-cp", path, "-d", classes, source)
        # In Turkish, the lower case of "I" is not "i".
        return ["java", "-Duser.language=tr", "-Dfile.encoding=UTF-8", "-cp", path, source.stem]


def ask_python(bundle, questions):
    """Answer with the bare Python client, which takes no options."""
    request = {"bundle": str(bundle), "texts": [text for text, _ in questions]}
    script = (
        "import json, pathlib, sys, predict; request = json.load(sys.stdin);"
        "bundle = predict.Bundle(pathlib.Path(request['bundle']));"
        "print(json.dumps([bundle.predict(text) for text in request['texts']]))"
    )
    return json.loads(run(sys.executable, "-Bc", script, cwd=EXPORT / "python", request=request))


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving_files(folder):
    """Serve a folder's files, and yield their origin."""
    handler = partial(_QuietHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
