"""Serve a fixed set of files from memory, to this machine alone, until a signal comes."""

import re
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import PurePosixPath
from socketserver import ThreadingTCPServer

from edge_cll.demo.site import PAGE
from edge_cll.errors import InputError
from edge_cll.serving.address import refuse_busy_port

HOST = "127.0.0.1"
# The port is part of the origin, and a browser keeps each origin's databases apart.
DEFAULT_PORT = 8337
_TEXT = "text/plain; charset=utf-8"
_TYPES = {
    "": "text/html; charset=utf-8",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".mjs": "text/javascript",
    ".wasm": "application/wasm",
}
_HEADERS = {
    "Cache-Control": "no-store",  # A bundle reveals roughly what was taught.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class DemoServer(ThreadingTCPServer):
    """A server that holds its port from the start, so that a busy one is found before any work."""

    daemon_threads = True
    request_queue_size = 32  # A browser asks for all the page's modules at once.
    # On Windows, this option would let two servers have one port.
    allow_reuse_address = sys.platform != "win32"

    def __init__(self, port: int) -> None:
        self.site: Mapping[str, bytes] = {}
        try:
            super().__init__((HOST, port), _Handler)
        except OSError as error:
            refuse_busy_port(error, port)
            raise InputError(
                f"cannot listen on port {port}: {error.strerror}; choose another with --port"
            ) from error

    @property
    def url(self) -> str:
        """The page's address."""
        return f"http://{HOST}:{self.server_address[1]}{PAGE}"


@contextmanager
def interrupted_by_signals() -> Iterator[None]:
    """Make SIGTERM and a closed terminal act as Ctrl-C does, so that the block can clean up."""
    names = ("SIGINT", "SIGTERM", "SIGHUP")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    usual = {number: signal.getsignal(number) for number in numbers}

    def interrupt(*signal_and_frame: object) -> None:
        for number in numbers:  # A second signal would cut the cleaning short.
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    try:
        for number in numbers:
            if usual[number] is not signal.SIG_IGN:  # As under nohup
                signal.signal(number, interrupt)
        yield
    finally:
        for number in numbers:
            signal.signal(number, usual[number])


class _Handler(BaseHTTPRequestHandler):
    server: DemoServer

    def handle(self) -> None:
        with suppress(ConnectionError):  # A reload drops the downloads that are under way.
            super().handle()

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        # Another site can point its own name at this address, and would then be able to read the
        # bundle. Any port will do, since a tunnel may change it.
        if not re.fullmatch(rf"{re.escape(HOST)}(:\d+)?", self.headers.get("Host", "")):
            self._send(HTTPStatus.FORBIDDEN, f"Open {self.server.url} instead.\n".encode())
        elif path in ("/", PAGE.rstrip("/")):
            self._send(HTTPStatus.FOUND, b"", Location=PAGE)
        elif path in self.server.site:
            suffix = PurePosixPath(path).suffix
            content_type = _TYPES.get(suffix, "application/octet-stream")
            self._send(HTTPStatus.OK, self.server.site[path], content_type)
        else:
            self._send(HTTPStatus.NOT_FOUND, b"The demo has no such file.\n")

    def log_message(self, format: str, *args: object) -> None:
        """Keep requests off the terminal."""

    def _send(self, status: int, body: bytes, content_type: str = _TEXT, **more: str) -> None:
        self.send_response(status)
        own = {"Content-Type": content_type, "Content-Length": str(len(body))}
        for name, value in (_HEADERS | own | more).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
