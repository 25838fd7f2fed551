"""What serving adds to a query, and how a server stands many clients while its store is taught."""

import json
import random
import re
import socket
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from statistics import median, quantiles

from wyoming.asr import Transcript
from wyoming.event import read_event, write_event

from device_tests.benchmarks.datasets import clinc150, few_shot
from device_tests.serving import JSON, PATIENCE, running
from edge_cll import Learner

QUERIES, BLOCK = 900, 10
CLIENTS, SECONDS = 16, 300
QUERY_PAUSE, LESSON_PAUSE = 0.5, 3.0  # Seconds between one client's queries, and between lessons
IN_PROCESS = "predict in the process"
ROUTES = {"wyoming": [None], "http": ["/predict", "/model/parse"]}


@contextmanager
def client(server, path):
    """Yield a function that asks over one connection, and raises OSError unless it is answered."""
    if server.protocol == "wyoming":
        with server.connect() as connection, connection.makefile("rwb") as stream:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

            def ask(text):
                write_event(Transcript(text).event(), stream)
                event = read_event(stream)
                if event and event.type == "intents-start":
                    while event and event.type != "intents-stop":
                        event = read_event(stream)
                if event is None or event.type == "error":
                    raise OSError(event)

            yield ask
    else:
        with closing(HTTPConnection(server.host, server.port, timeout=PATIENCE)) as connection:

            def ask(text):
                connection.request("POST", path, json.dumps({"text": text}).encode(), JSON)
                response = connection.getresponse()
                if json.loads(response.read()).get("text") != text:
                    raise OSError(response.status)

            yield ask


def reconnecting(server, path):
    """Return a function that asks over a new connection each time, as Home Assistant does."""

    def ask(text):
        with client(server, path) as own:
            own(text)

    return ask


@contextmanager
def served_store(dataset, encoder):
    """Yield a learner of five examples an intent, and a server of its store for each protocol."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        path = Path(scratch, "store.db")
        learner = stack.enter_context(Learner(path, encoder=encoder))
        learner.learn_many(few_shot(dataset.train, 5, 0), method="dckpn")
        yield learner, [stack.enter_context(running(name, "--store", path)) for name in ROUTES]


def served_query(data, split, encoder):
    """A client's whole round trip on loopback, with the reading of the answer.

    The CPU time is the client's and the server's together. Other programs disturb it less.
    """
    yield "Asked by", "Median (ms)", "Times predict", "Mean CPU (ms)", "Times predict"
    dataset = clinc150(data, split)
    texts = [text for text, _ in random.Random(0).sample(dataset.queries, QUERIES)]
    with served_store(dataset, encoder) as (learner, servers), ExitStack() as stack:
        ways = {IN_PROCESS: learner.predict}
        for server in servers:
            for path in ROUTES[server.protocol]:
                ways[f"{path or 'Wyoming'}, one connection"] = stack.enter_context(
                    client(server, path)
                )
                ways[f"{path or 'Wyoming'}, a connection each"] = reconnecting(server, path)
        times, cpu = {name: [] for name in ways}, dict.fromkeys(ways, 0.0)
        # Alternating blocks share any drift in the machine's speed, and shuffled ones any cache.
        order, rng = list(ways), random.Random(0)
        for start in range(0, QUERIES, BLOCK):
            rng.shuffle(order)
            for name in order:
                cpu[name] -= _cpu_ms(servers)
                for text in texts[start : start + BLOCK]:
                    started = time.perf_counter()
                    ways[name](text)
                    times[name].append(1000 * (time.perf_counter() - started))
                cpu[name] += _cpu_ms(servers)
    alone, alone_cpu = median(times[IN_PROCESS]), cpu[IN_PROCESS]
    for name, own in times.items():
        yield name, median(own), median(own) / alone, cpu[name] / QUERIES, cpu[name] / alone_cpu


def served_load(data, split, encoder):
    """Each server has its 16 clients, of which half connect anew for each query."""
    yield (
        *("Protocol", "Requests", "Failed", "Lessons", "Median (ms)", "99% within (ms)"),
        *("MB at the start", "after each minute", "Growth (%)"),
    )
    dataset, done = clinc150(data, split), threading.Event()
    texts = [text for text, _ in dataset.queries]
    with (
        served_store(dataset, encoder) as (learner, servers),
        ThreadPoolExecutor(CLIENTS * len(servers) + 1) as threads,
    ):
        for server in servers:  # The runtime sizes its buffers by the longest sentence so far.
            reconnecting(server, "/predict")(max(texts, key=len))
        memory = [[_resident_mb(server) for server in servers]]
        lessons = threads.submit(_teach, learner, dataset.train, done)
        clients = [
            [threads.submit(_keep_asking, server, n, texts, done) for n in range(CLIENTS)]
            for server in servers
        ]
        try:
            for _ in range(5):
                time.sleep(SECONDS / 5)
                memory.append([_resident_mb(server) for server in servers])
        finally:
            done.set()
        for server, own, sizes in zip(servers, clients, zip(*memory, strict=True), strict=True):
            times = [each for future in own for each in future.result()]
            good = [each for each in times if each is not None]
            yield (
                *(server.protocol, len(times), len(times) - len(good), lessons.result()),
                *(median(good), quantiles(good, n=100)[-1]),
                *(f"{sizes[0]:.0f}", " / ".join(f"{size:.0f}" for size in sizes[1:])),
                100 * (sizes[-1] / sizes[0] - 1),
            )


def _teach(learner, rows, done):
    """Teach three more rows at a time, and return the number of lessons."""
    rng, lessons = random.Random(1), 0
    while not done.wait(LESSON_PAUSE):
        learner.learn_many(rng.sample(rows, 3), method="dckpn")
        lessons += 1
    return lessons


def _keep_asking(server, number, texts, done):
    """Return each query's milliseconds, or None where it failed."""
    rng, times, paths = random.Random(number), [], ROUTES[server.protocol]
    path = paths[number // 2 % len(paths)]
    with ExitStack() as stack:
        ask = (
            reconnecting(server, path) if number % 2 else stack.enter_context(client(server, path))
        )
        while not done.wait(rng.uniform(0, 2 * QUERY_PAUSE)):
            started = time.perf_counter()
            try:
                ask(rng.choice(texts))
                times.append(1000 * (time.perf_counter() - started))
            except (OSError, ValueError, HTTPException):
                times.append(None)
    return times


def _cpu_ms(servers):
    """Return the CPU time so far of this process, and of all the servers' threads."""
    files = [f for s in servers for f in Path(f"/proc/{s.process.pid}/task").glob("*/schedstat")]
    return 1000 * time.process_time() + sum(int(f.read_bytes().split()[0]) for f in files) / 1e6


def _resident_mb(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text(encoding="ascii")
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024
