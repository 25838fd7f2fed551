"""The HTTP service: Rasa's `/model/parse`, our own `/predict`, and `/health`."""

import hmac
import json
import logging
import re
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

from edge_cll.errors import InputError
from edge_cll.examples import check_text
from edge_cll.results import answer_fields
from edge_cll.serving.answerer import Answerer, UnavailableError, cause_of
from edge_cll.serving.connections import MAX_REQUEST_BYTES, TOO_LARGE, Connection, Connections
from edge_cll.serving.rasa import parse_button, parse_result
from edge_cll.wording import quoted

Body = dict[str, Any]

_OPTIONS = ("threshold", "only", "now")
# No one can point these at this machine for a page of their own, as they can a domain name.
_OWN_HOST = re.compile(r"(localhost|\d+(\.\d+){3}|\[[\da-f:.]+\])(:\d+)?", re.IGNORECASE)


class _Refused(Exception):
    def __init__(
        self, status: HTTPStatus, message: str, headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers


async def http_connections(
    answerer: Answerer, token: str | None, log: Callable[[str], None]
) -> Connections:
    """Return a server's connections, as yet none, that speak HTTP."""
    app = web.Application(client_max_size=MAX_REQUEST_BYTES)
    app.router.add_route("*", "/{path:.*}", partial(_respond, answerer, token, log))
    # aiohttp's own logs would quote a malformed request, and with it an utterance or the token.
    silent = logging.Logger("aiohttp", logging.CRITICAL + 1)
    runner = web.AppRunner(
        app, access_log=None, logger=silent, auto_decompress=False, lingering_time=1
    )
    await runner.setup()
    assert runner.server
    return Connections(runner.server, _refusal)


async def _respond(
    answerer: Answerer, token: str | None, log: Callable[[str], None], request: web.Request
) -> web.Response:
    try:
        _refuse_web_pages(request, token)
        method, endpoint = _route(request)
        body = await _read_body(request, token) if method == "POST" else {}
        with Connection.of(request.transport).answering():
            # The results' dataclasses are flat enough for `vars`, which is quicker than `asdict`.
            text = json.dumps(await endpoint(answerer, body), default=vars)
        return web.json_response(text=text)
    except _Refused as error:
        return _error(error.status, error, error.headers)
    except InputError as error:
        return _error(HTTPStatus.BAD_REQUEST, error)
    except UnavailableError as error:
        return _error(HTTPStatus.SERVICE_UNAVAILABLE, error)
    except ConnectionError:
        raise  # The client has left.
    except Exception as error:
        log(f"Error: {cause_of(error)}")
        return _error(HTTPStatus.INTERNAL_SERVER_ERROR, UnavailableError())


async def _predict(answerer: Answerer, body: Body) -> Body:
    for key in body:
        if key not in ("text", "token", *_OPTIONS):
            raise InputError(f"there is no field {quoted(key)}; give text, {', '.join(_OPTIONS)}")
    options = {key: body[key] for key in _OPTIONS if body.get(key) is not None}
    return answer_fields(await answerer.predict(body["text"], **options))


async def _parse(answerer: Answerer, body: Body) -> Body:
    text = check_text(body["text"])
    return parse_button(text) or parse_result(await answerer.predict(text))


async def _health(answerer: Answerer, body: Body) -> Body:
    await answerer.check()
    return {"status": "ok"}


_Route = tuple[str, Callable[[Answerer, Body], Awaitable[Body]]]
_ROUTES: dict[str, _Route] = {
    "/predict": ("POST", _predict),
    "/model/parse": ("POST", _parse),
    "/health": ("GET", _health),
}


def _route(request: web.Request) -> _Route:
    if request.path not in _ROUTES:
        raise _Refused(HTTPStatus.NOT_FOUND, f"there is no such path; use {', '.join(_ROUTES)}")
    route = _ROUTES[request.path]
    if request.method.replace("HEAD", "GET") != route[0]:
        raise _Refused(HTTPStatus.METHOD_NOT_ALLOWED, f"use {route[0]}", {"Allow": route[0]})
    return route


def _refuse_web_pages(request: web.Request, token: str | None) -> None:
    """Refuse what a browser sends for a page. This server has no pages, so each is a stranger's."""
    if "Origin" in request.headers or request.headers.get("Sec-Fetch-Site", "none") != "none":
        raise _Refused(HTTPStatus.FORBIDDEN, "a web page may not ask; ask from the page's server")
    if not token and not _OWN_HOST.fullmatch(request.headers.get("Host", "localhost")):
        raise _Refused(
            HTTPStatus.FORBIDDEN,
            "without a token, the server answers only to localhost or an IP address; "
            "use one of those in the URL, or start it with a token",
        )


async def _read_body(request: web.Request, token: str | None) -> Body:
    """Return a query's JSON object, which has a `text` and came with the right token."""
    # A browser sends this type to another site only if that site agrees, and this one never does.
    if request.content_type != "application/json":
        raise _Refused(
            HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send the header Content-Type: application/json"
        )
    if (request.content_length or 0) > MAX_REQUEST_BYTES:
        raise _Refused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, TOO_LARGE)
    try:
        body = json.loads(await request.read())
    except web.HTTPRequestEntityTooLarge:
        raise _Refused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, TOO_LARGE) from None
    except (ValueError, RecursionError, web.RequestPayloadError, HttpProcessingError):
        body = None
    if token and not _has_token(request, body, token):
        raise _Refused(
            HTTPStatus.UNAUTHORIZED,
            'the token is wrong or missing; send "Authorization: Bearer TOKEN", '
            "or give Rasa the token in endpoints.yml",
            {"WWW-Authenticate": "Bearer"},
        )
    if not isinstance(body, dict) or "text" not in body:
        raise InputError('the body must be JSON in UTF-8, such as {"text": "turn on the lights"}')
    return body


def _has_token(request: web.Request, body: object, token: str) -> bool:
    """Look in the header, and in the body, where Rasa puts it (as a number, if YAML read one)."""
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    given = [bearer.strip()] if scheme.lower() == "bearer" else []
    if isinstance(body, dict) and isinstance(body.get("token"), str | int):
        given.append(str(body["token"]))
    return any(each.isascii() and hmac.compare_digest(each, token) for each in given)


def _error(
    status: HTTPStatus, error: Exception, headers: dict[str, str] | None = None
) -> web.Response:
    """Return a refusal that also ends the connection, where the rest of a body may still come."""
    response = web.json_response({"error": str(error)}, status=status, headers=headers)
    response.force_close()
    return response


def _refusal(status: int, message: str) -> bytes:
    """Return a whole response, for a client whose request aiohttp has not got yet."""
    body = json.dumps({"error": message})
    return (
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n{body}"
    ).encode()
