"""An intent service in the Wyoming protocol, which Home Assistant speaks."""

import asyncio
import io
from collections.abc import Iterable
from functools import partial
from importlib.metadata import version

from wyoming.asr import Transcript
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, write_event
from wyoming.info import Attribution, Describe, Info, IntentModel, IntentProgram
from wyoming.intent import Entity, Intent, IntentsStart, IntentsStop, NotRecognized, Recognize
from wyoming.ping import Ping, Pong

from edge_cll.errors import EdgeCllError, InputError
from edge_cll.results import Prediction
from edge_cll.serving.answerer import Answerer
from edge_cll.serving.connections import MAX_REQUEST_BYTES, TOO_LARGE, Connection, Connections
from edge_cll.serving.home_assistant import intents_to_run

_MALFORMED = "that is no Wyoming event; for HTTP, start the server with --protocol http"
# Home Assistant says these aloud, and has no words of its own for an intent service.
_NOT_UNDERSTOOD = "Sorry, I didn't understand that."
_WITHHELD = "I haven't done anything."


class _BoundedReader(asyncio.StreamReader):
    """The `wyoming` package reads whatever length a header claims, unless its reader refuses."""

    async def readline(self) -> bytes:
        try:
            return await super().readline()
        except ValueError:
            raise InputError(TOO_LARGE) from None

    async def readexactly(self, n: int) -> bytes:
        if n > MAX_REQUEST_BYTES:
            raise InputError(TOO_LARGE)
        return await super().readexactly(n)


def wyoming_connections(answerer: Answerer) -> Connections:
    """Return a server's connections, as yet none, that speak Wyoming."""
    converse = partial(_converse, answerer, _info())
    return Connections(
        lambda: asyncio.StreamReaderProtocol(_BoundedReader(MAX_REQUEST_BYTES), converse),
        lambda status, message: _encoded([Error(message)]),
    )


def replies(answer: Prediction, request: Event) -> list[Eventable]:
    """Return the events that carry an answer, each with the request's context."""
    context = request.data.get("context")
    intents: list[Eventable] = [
        Intent(name, [Entity(*entity) for entity in entities], context=context)
        for name, entities in intents_to_run(answer)
    ]
    if not intents:
        text = _WITHHELD if answer.withheld and not answer.commands else _NOT_UNDERSTOOD
        in_english = str(request.data.get("language") or "en").startswith("en")
        return [NotRecognized(text if in_english else None, context)]
    if len(intents) == 1:  # Older clients know no list of intents.
        return intents
    return [IntentsStart(context), *intents, IntentsStop(context)]


async def _converse(
    answerer: Answerer, info: Info, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """Answer one client's events until it leaves.

    What follows a malformed event is never read. That shuts out a web page, since a browser starts
    with a line of HTTP, whatever event the page puts in the body.
    """
    try:
        while event := await _read_event(reader):
            with Connection.of(writer.transport).answering():
                events = await _reply(answerer, info, event)
            writer.write(_encoded(events))
            await writer.drain()
            await asyncio.sleep(0)  # Events that came together must not keep other clients waiting.
    except InputError as error:
        writer.write(_encoded([Error(str(error))]))
    except (OSError, EOFError):
        pass  # The client has left.
    finally:
        writer.close()


async def _read_event(reader: asyncio.StreamReader) -> Event | None:
    """Return the next event, or None if the client has sent all that it will."""
    try:
        event = await async_read_event(reader)
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise InputError(_MALFORMED) from None
    if event is None and reader.at_eof():
        return None
    if event is None or not isinstance(event.data, dict | None):
        raise InputError(_MALFORMED)
    return Event(event.type, event.data or {})


async def _reply(answerer: Answerer, info: Info, event: Event) -> list[Eventable]:
    if Transcript.is_type(event.type) or Recognize.is_type(event.type):
        try:
            return replies(await answerer.predict(event.data.get("text")), event)
        except EdgeCllError as error:
            return [Error(str(error))]
    if Describe.is_type(event.type):
        return [info]
    if Ping.is_type(event.type):
        return [Pong(event.data.get("text"))]
    return []  # The protocol has a service ignore the events that it does not know.


def _encoded(events: Iterable[Eventable]) -> bytes:
    """Return the events in one piece, so that a client gets all of its commands or none."""
    written = io.BytesIO()
    try:
        for each in events:
            write_event(each.event(), written)
    except (UnicodeError, RecursionError):  # It came from the client, to be handed back.
        raise InputError("the event is not valid Unicode, or is nested too deeply") from None
    return written.getvalue()


def _info() -> Info:
    """Describe the service. It names no language, so Home Assistant offers it for all of them."""
    name, number = "edge-cll", version("edge-cll")
    maker, about = Attribution(name, url=""), "An intent classifier that keeps learning"
    model = IntentModel(name, maker, True, about, number, languages=[])
    return Info(intent=[IntentProgram(name, maker, True, about, number, models=[model])])
