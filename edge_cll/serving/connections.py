"""The limits that keep one client from harming others, whichever protocol it speaks."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

# It holds the longest utterance, even if JSON spends twelve bytes on each character.
MAX_REQUEST_BYTES = 128 * 1024
MAX_CONNECTIONS = 128  # macOS lets a process open 256 files.
REQUEST_SECONDS = 5.0
# Rasa reuses a connection for 15 seconds, and would lose a message if it were closed meanwhile.
IDLE_SECONDS = 60.0

TOO_LARGE = f"the request is past the limit of {MAX_REQUEST_BYTES:,} bytes; send one utterance"
TOO_SLOW = f"the request took over {REQUEST_SECONDS:g} seconds to arrive; send it in one go"
TOO_MANY = f"the server has its limit of {MAX_CONNECTIONS} connections; try again"

# It turns an HTTP status and a message into the bytes that tell a client so.
Refusal = Callable[[int, str], bytes]


class Connections:
    """A server's open connections. Each is spoken to by a protocol that `speaker` makes."""

    def __init__(self, speaker: Callable[[], asyncio.Protocol], refusal: Refusal) -> None:
        self.refusal = refusal
        self.stopping = False
        self._speaker = speaker
        self._open: dict[Connection, None] = {}  # The one that has waited longest comes first.

    def accept(self) -> "Connection":
        """Return the protocol for a new client."""
        return Connection(self, self._speaker())

    def put_last(self, connection: "Connection") -> None:
        """Count a connection, as the last to lose its place."""
        self.remove(connection)
        self._open[connection] = None

    def remove(self, connection: "Connection") -> None:
        self._open.pop(connection, None)

    def make_room(self) -> None:
        """Past the limit, drop the client that has gone longest without a whole request.

        Refusing the newest would let idle clients lock out all others.
        """
        if len(self._open) > MAX_CONNECTIONS:
            next(each for each in self._open if not each.busy).refuse(503, TOO_MANY)

    def close(self) -> None:
        """Close each connection: now, or once the query that it waits for is answered."""
        self.stopping = True
        for connection in list(self._open):
            if not connection.busy:
                connection.drop()


class Connection(asyncio.Protocol):
    """One client's deadlines, in front of the protocol that reads its requests.

    A request's time runs from its first byte until it is whole. Between requests the idle time
    runs, also for a client that does not read its answers. No time runs while it is `answering`.
    """

    def __init__(self, connections: Connections, speaker: asyncio.Protocol) -> None:
        self.busy = False
        self._connections = connections
        self._speaker = speaker
        self._receiving = False
        self._deadline: asyncio.TimerHandle | None = None

    @staticmethod
    def of(transport: asyncio.BaseTransport | None) -> "Connection":
        """Return the connection that a request came by, unless its client has left."""
        if transport is None or transport.is_closing():
            raise ConnectionResetError
        return cast(Connection, transport.get_protocol())

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Stop the client's clock while the server works. Send the answer right after the block."""
        self.busy = True
        self._clear_deadline()
        try:
            yield
        finally:
            self.busy = False
            if self._connections.stopping:
                asyncio.get_running_loop().call_soon(self.drop)
            elif not self._transport.is_closing():
                self._wait_for_request()

    def refuse(self, status: int, message: str) -> None:
        """Tell the client why, and drop it."""
        if not self._transport.is_closing():
            self._transport.write(self._connections.refusal(status, message))
        self.drop()

    def drop(self) -> None:
        """Close at once, without waiting for a client that may never read."""
        self._clear_deadline()
        self._connections.remove(self)
        self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._speaker.connection_made(transport)
        self._wait_for_request()
        self._connections.make_room()
        if self._connections.stopping:  # It was accepted just before the signal.
            self.drop()

    def data_received(self, data: bytes) -> None:
        if not (self.busy or self._receiving):
            self._receiving = True
            self._set_deadline(REQUEST_SECONDS, lambda: self.refuse(408, TOO_SLOW))
        self._speaker.data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._clear_deadline()
        self._connections.remove(self)
        self._speaker.connection_lost(exc)

    def eof_received(self) -> bool | None:
        return self._speaker.eof_received()

    def pause_writing(self) -> None:
        self._speaker.pause_writing()

    def resume_writing(self) -> None:
        self._speaker.resume_writing()

    def _wait_for_request(self) -> None:
        self._receiving = False
        self._connections.put_last(self)
        self._set_deadline(IDLE_SECONDS, self.drop)

    def _set_deadline(self, seconds: float, action: Callable[[], None]) -> None:
        self._clear_deadline()
        self._deadline = asyncio.get_running_loop().call_later(seconds, action)

    def _clear_deadline(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None
