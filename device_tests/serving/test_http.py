"""Our own JSON, the health check, the token, and what keeps web pages out."""

import gzip
import json

import pytest

from device_tests.serving import JSON, serving

TOKEN = "12345678"
QUERY = {"text": "lights on please"}


@pytest.fixture(scope="module")
def server(house):
    with serving(house, "http") as started:
        yield started
    assert started.log == []


@pytest.fixture(scope="module")
def guarded(house):
    with serving(house, "http", TOKEN) as started:
        yield started
    assert started.log == []


def test_the_answer_is_what_predict_prints_as_json(server, cli, house_store):
    text = "dim the café lights to forty percent but don't lock the door"
    printed = json.loads(cli("predict", "--json", "--store", house_store, text).stdout)
    assert printed["commands"][0]["slots"] and printed["withheld"]
    assert server.request("/predict", {"text": text}) == (200, printed)


def test_a_query_takes_the_options_of_predict(server):
    body = {"text": "lights on please", "threshold": 0, "only": ["heating_up"], "now": None}
    assert server.request("/predict", body)[1]["intent"] == "heating_up"
    status, answer = server.request("/predict", QUERY | {"now": "soon"})
    assert (status, "2027-03-15T09:30" in answer["error"]) == (400, True)


def test_the_longest_utterance_fits_however_json_spells_it(server):
    assert server.request("/predict", {"text": "🙂" * 10_000})[0] == 200


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"lights on", "must be JSON"),
        (b"", "must be JSON"),
        (b'{"text": "caf\xe9"}', "UTF-8"),
        (b'["text"]', "must be JSON"),
        ({"sentence": "lights on"}, '{"text"'),
        ({"text": ["lights on"]}, "must be a string"),
        ({"text": None}, "must be a string"),
        ({"text": "\ud800"}, "not valid Unicode"),
        ({"text": "a" * 10_001}, "10,000 characters"),
        pytest.param(b"[" * 100_000, "must be JSON", id="nested"),
    ],
)
@pytest.mark.parametrize("path", ["/predict", "/model/parse"])
def test_a_bad_body_is_refused_with_its_cause(server, path, body, words):
    status, answer = server.request(path, body)
    assert (status, words in answer["error"]) == (400, True)


@pytest.mark.parametrize("field", ["threshold", "only", "now", "profile"])
@pytest.mark.parametrize(
    "value", [True, -1, "x", {"a": 1}, [[]], 10**400], ids=lambda v: str(v)[:8]
)
def test_a_bad_or_unknown_option_is_the_clients_fault(server, field, value):
    assert server.request("/predict", QUERY | {field: value})[0] == 400


def test_a_wrong_path_or_method_says_what_there_is(server):
    status, answer = server.request("/model/parse/model/parse", QUERY)
    assert (status, "/predict, /model/parse, /health" in answer["error"]) == (404, True)
    assert server.request("/predict") == (405, {"error": "use POST"})


def test_a_length_past_the_limit_is_refused_before_its_bytes_come(server):
    assert server.request("/predict", b"", JSON | {"Content-Length": str(10**12)})[0] == 413


def test_chunks_past_the_limit_are_refused(server):
    head = server.query("").partition(b"Content-Length")[0] + b"Transfer-Encoding: chunked\r\n\r\n"
    chunks = (b"1000\r\n" + b" " * 4096 + b"\r\n") * 40 + b"0\r\n\r\n"
    assert server.exchange(head + chunks).startswith(b"HTTP/1.1 413")


def test_a_compressed_body_is_not_unpacked(server):
    packed = gzip.compress(json.dumps(QUERY).encode())
    assert server.request("/predict", packed, JSON | {"Content-Encoding": "gzip"})[0] == 400


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (JSON | {"Origin": "https://site.example"}, 403),
        (JSON | {"Origin": "http://localhost:3000"}, 403),
        (JSON | {"Origin": "null"}, 403),
        (JSON | {"Sec-Fetch-Site": "cross-site"}, 403),
        (JSON | {"Host": "rebound.example:8338"}, 403),
        (JSON | {"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Content-Type": "text/plain; application/json"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
        ({}, 415),
    ],
)
def test_a_web_page_cannot_ask(server, headers, status):
    assert server.request("/predict", QUERY, headers)[0] == status


@pytest.mark.parametrize("host", ["localhost:9000", "LOCALHOST", "[::1]:8338", "127.0.0.2"])
def test_a_program_may_name_this_machine_in_any_way(server, host):
    headers = {"Host": host, "Content-Type": "application/json; charset=utf-8"}
    assert server.request("/predict", QUERY, headers)[0] == 200


@pytest.mark.parametrize("path", ["/predict", "/model/parse"])
def test_the_token_is_taken_from_the_header_or_the_body(guarded, path):
    bearer = JSON | {"Authorization": f"Bearer {TOKEN}", "Host": "nlu-container:8338"}
    assert guarded.request(path, QUERY, bearer)[0] == 200
    assert guarded.request(path, QUERY | {"token": TOKEN})[0] == 200
    assert guarded.request(path, QUERY | {"token": int(TOKEN)})[0] == 200  # Unquoted in YAML


@pytest.mark.parametrize(
    "token", [None, "", TOKEN[:-1], TOKEN + "9", "é", [TOKEN], True], ids=ascii
)
@pytest.mark.parametrize("path", ["/predict", "/model/parse"])
def test_a_wrong_token_is_refused(guarded, path, token):
    headers = JSON | {"Authorization": f"Bearer {token}"}
    assert guarded.request(path, QUERY | {"token": token}, headers)[0] == 401


def test_a_token_does_not_let_a_web_page_in(guarded):
    headers = JSON | {"Origin": "https://site.example"}
    assert guarded.request("/predict", QUERY | {"token": TOKEN}, headers)[0] == 403


def test_the_health_check_needs_no_token_and_tells_nothing_else(guarded):
    assert guarded.request("/health") == (200, {"status": "ok"})
