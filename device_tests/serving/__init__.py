"""Starts servers for the tests, and asks them as their clients do."""

import asyncio
import json
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from urllib.parse import urlsplit

from wyoming.asr import Transcript
from wyoming.event import read_event, write_event

from edge_cll.serving.answerer import Answerer
from edge_cll.serving.server import serve

PATIENCE = 60  # Seconds, so that a server that never answers fails a test, and does not hang it
JSON = {"Content-Type": "application/json"}


@dataclass
class Server:
    """A running server. `log` holds its lines, if it runs in this process."""

    protocol: str
    host: str
    port: int
    log: list = field(default_factory=list)

    def connect(self):
        return socket.create_connection((self.host, self.port), PATIENCE)

    def exchange(self, sent):
        """Send bytes, and return all that comes back before the server hangs up."""
        with self.connect() as connection:
            with suppress(ConnectionError):  # It may be refused before its end.
                connection.sendall(sent)
            return read_all(connection)

    def request(self, path, body=None, headers=JSON):
        """Return the status and the JSON of an answer. A body other than bytes is sent as JSON."""
        sent = body if body is None or isinstance(body, bytes) else json.dumps(body)
        with closing(HTTPConnection(self.host, self.port, timeout=PATIENCE)) as connection:
            connection.request("GET" if body is None else "POST", path, sent, headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read())

    def events(self, *sent):
        """Send Wyoming events on one connection, and return all that come back."""
        with self.connect() as connection, connection.makefile("rwb") as stream:
            for event in sent:
                write_event(event, stream)
            connection.shutdown(socket.SHUT_WR)
            return list(iter(lambda: read_event(stream), None))

    def intent(self, text):
        """Return a sentence's intent in either protocol: a name, None, or "(error)"."""
        if self.protocol == "http":
            status, answer = self.request("/predict", {"text": text})
            return answer["intent"] if status == 200 else "(error)"
        [event] = self.events(Transcript(text).event())
        return "(error)" if event.type == "error" else event.data.get("name")

    def query(self, text):
        """Return the bytes of a query."""
        if self.protocol == "wyoming":
            return json.dumps({"type": "transcript", "data": {"text": text}}).encode() + b"\n"
        body = json.dumps({"text": text})
        head = "POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


def read_all(connection):
    """Return what a socket gets until it is closed."""
    received = b""
    with suppress(ConnectionResetError):
        while piece := connection.recv(65536):
            received += piece
    return received


@contextmanager
def serving(learner, protocol, token=None):
    """Serve from a thread of this process. The server's `stop` does what a signal would."""
    listener = socket.create_server(("127.0.0.1", 0))
    loop, stop = asyncio.new_event_loop(), asyncio.Event()
    server = Server(protocol, *listener.getsockname())
    server.stop = lambda: loop.call_soon_threadsafe(stop.set)
    answerer = Answerer(learner, None, server.log.append, log_utterances=False)
    work = serve(listener, protocol, answerer, token, server.log.append, stop)
    thread = threading.Thread(target=loop.run_until_complete, args=[work], daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join(PATIENCE)
        assert not thread.is_alive()
        answerer.close()
        loop.close()


@contextmanager
def running(protocol, *words, **options):
    """Run `edge-cll serve` on a free port, as a user does. The server has its `process`."""
    command = [sys.executable, "-m", "edge_cll", "serve", "--protocol", protocol, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, *map(str, words)], **pipes, **options) as process:
        try:
            url = urlsplit(process.stdout.readline().strip())
            assert url.port, process.stderr.read()
            host = {"0.0.0.0": "127.0.0.1"}.get(url.hostname, url.hostname)
            server = Server(protocol, host, url.port)
            server.process = process
            yield server
        finally:
            process.kill()
