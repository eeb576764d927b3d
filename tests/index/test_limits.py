"""Servers and proxies that limit connections or requests."""

import threading
import time
from concurrent.futures import wait

import pytest

from tests.index.driving import fetch, noise, repository, served, versions
from tests.support.index import Request
from wheelhouse import bundle
from wheelhouse.errors import FetchError
from wheelhouse.host.workers import Workers
from wheelhouse.network import throttle
from wheelhouse.network.throttle import Throttle

NAMES = [f"p{n}" for n in range(16)]


@pytest.fixture
def projects(index):
    for name in NAMES:
        index.add(name, "1")
    return index


def limit_connections(monkeypatch, most, refuse):
    """An idle connection counts too. Returns the list of those that were refused."""
    room, handle, refused = threading.Semaphore(most), Request.handle, []

    def limited(handler):
        handler.is_admitted = room.acquire(blocking=False)
        if not handler.is_admitted:
            refused.append(handler)
            refuse(handler)
            return
        try:
            handle(handler)
        finally:
            room.release()

    monkeypatch.setattr(Request, "handle", limited)
    return refused


def answering(status):
    def refuse(handler):
        handler.connection.recv(2**16)
        handler.wfile.write(b"HTTP/1.1 %d Busy\r\nContent-Length: 0\r\n\r\n" % status)

    return refuse


@pytest.mark.parametrize("refuse", [answering(503), answering(429), lambda handler: None], ids=["503", "429", "closed"])
def test_a_few_connections_are_enough(projects, monkeypatch, refuse):
    refused = limit_connections(monkeypatch, 3, refuse)
    projects.intercept = lambda request: time.sleep(0.03)
    assert len(versions(*NAMES, retries=1)) == len(NAMES)
    assert 0 < len(refused) < 80


def test_the_servers_behind_a_proxy_share_its_connections(index, monkeypatch):
    """The index stands in for the proxy, and answers for every server itself."""
    limit_connections(monkeypatch, 2, answering(503))
    index.intercept = lambda request: time.sleep(0.02) or request.answer(200, b"x")
    with repository(proxy=index.root, retries=2) as found:
        file = served(index, b"x", hashed=False)
        files = [type(file)("data.bin", f"http://h{n}.example.com/data.bin") for n in range(12)]
        assert [each.result().size for each in [*map(found.fetch, files)]] == [1] * 12


def test_retry_after_holds_back_every_request(projects):
    moments = []

    def once(request):
        moments.append(time.monotonic())
        return len(moments) == 1 and request.answer(429, headers={"Retry-After": "1"})

    projects.intercept = once
    with repository() as found:
        first = found.listing("p0")
        while not found._client.is_limited(projects.url):
            time.sleep(0.01)
        wait([first, *map(found.listing, NAMES)])
    assert len(moments) == len(NAMES) + 1
    assert min(moments[1:]) - moments[0] > 0.95


def test_a_rate_limit_is_learned_and_costs_no_metadata_requests(projects):
    served_at, lock = [0.0], threading.Lock()

    def limit(request):
        with lock:
            if time.monotonic() - served_at[-1] < 0.04:
                return request.answer(503)
            return served_at.append(time.monotonic())

    projects.intercept = limit
    bundle(NAMES, output="out", targets=["rhel9"], retries=2)
    assert len(projects.log) < 2.5 * len(served_at)
    assert len(projects.asked_for(".metadata")) < len(NAMES) / 2


def test_with_no_success_the_retries_run_out(projects):
    projects.intercept = lambda request: request.answer(503)
    with pytest.raises(FetchError, match="answered 503"):
        versions(*NAMES, retries=1)
    assert max(len(projects.asked_for(f"/{name}/")) for name in NAMES) == 2


def test_a_redirect_to_a_refusal_is_no_success(index):
    index.intercept = lambda request: request.answer(503 if "busy" in request.path else 302, b"", {"Location": "/busy"})
    with pytest.raises(FetchError, match="answered 503"):
        fetch(served(index, b"x"), retries=1)
    assert len(index.asked_for("busy")) == 2


def limited_to_one():
    limited = Throttle(threading.Event())
    with limited.turn() as turn:
        limited.failed(turn)
        limited.refused(None)
    return limited


def test_guesses_go_last_and_dropped_ones_not_at_all():
    limited, workers, order = limited_to_one(), Workers(3), []

    def request(name):
        with limited.turn():
            order.append(name)

    with limited.turn():
        tasks = [workers.submit(lambda name=name: request(name)) for name in ("guess", "dropped", "needed")]
        while len(limited._waiting) < 3:
            time.sleep(0.01)
        tasks[1].cancel()
        tasks[2].need()
    wait(tasks)
    workers.close()
    assert order == ["needed", "guess"]


def test_the_limit_grows_again():
    limited, workers = limited_to_one(), Workers(8)

    def request():
        with limited.turn():
            time.sleep(0.005)
            limited.succeeded()

    wait([workers.submit(request) for _ in range(20)])
    workers.close()
    assert 2 <= limited.room <= 6


def test_a_long_guess_is_paused_and_resumed(index, monkeypatch):
    monkeypatch.setattr(throttle, "_LONG_GUESS", 0)
    content, begun, over = noise(2**20), threading.Event(), threading.Event()

    def trickle(request):
        if len(index.log) == 1:
            return request.answer(503)
        if len(index.log) == 2:
            request.answer(200, b"", {"Content-Length": len(content)})
            for start in range(0, len(content), 1024):
                request.wfile.write(content[start : start + 1024])
                begun.set()
                if over.wait(0.01):
                    break
            return True
        return False

    index.add("app", "1")
    file, index.intercept = served(index, content), trickle
    with repository(retries=1) as found:
        found.fetch_ahead("slot", file)
        begun.wait(30)
        found.listing("app").result()
        assert found.fetch(file).result().path.read_bytes() == content
    over.set()
    assert index.log[-1][1]["Range"]
