"""Answer clients on a socket until a signal comes."""

import asyncio
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from edge_cll.results import Report
from edge_cll.serving.answerer import Answerer, cause_of
from edge_cll.serving.http import http_connections
from edge_cll.serving.wyoming import wyoming_connections


async def serve(
    listener: socket.socket,
    protocol: str,
    answerer: Answerer,
    token: str | None,
    log: Report,
    stop: asyncio.Event,
) -> None:
    """Serve until `stop` is set, and then answer the queries that have arrived."""

    def log_failure(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if error := context.get("exception"):  # asyncio's own report could quote a request.
            log(f"Error: {cause_of(error)}")

    loop = asyncio.get_running_loop()
    loop.set_exception_handler(log_failure)
    if protocol == "http":
        connections = await http_connections(answerer, token, log)
    else:
        connections = wyoming_connections(answerer)
    server = await loop.create_server(connections.accept, sock=listener)
    try:
        await stop.wait()
    finally:
        server.close()
        connections.close()
        # Each client has a task, which ends with its connection.
        if clients := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(clients)
        await asyncio.sleep(0)  # Sockets are closed in the loop's next turn.


def serve_until_signal(
    listener: socket.socket,
    protocol: str,
    answerer: Answerer,
    token: str | None,
    log: Report,
    announce: Callable[[], None],
) -> None:
    """Serve until SIGTERM or Ctrl-C. `announce` is called once either would stop it cleanly."""

    async def run() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            if signal.getsignal(number) is not signal.SIG_IGN:  # As in a shell's background job
                with suppress(NotImplementedError):  # On Windows, Ctrl-C raises an exception.
                    asyncio.get_running_loop().add_signal_handler(number, stop.set)
        announce()
        await serve(listener, protocol, answerer, token, log, stop)

    with suppress(KeyboardInterrupt):
        asyncio.run(run())
