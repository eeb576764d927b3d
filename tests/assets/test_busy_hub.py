"""A hub, or its proxy, that allows few requests at once."""

import threading
import time
from pathlib import Path

import pytest

from tests.support.tools import wheelhouse


@pytest.mark.full
def test_a_model_arrives_through_two_connections(hub):
    hub.push("acme/tiny", {f"part{number}.json": b"%d" % number for number in range(8)})
    room, refused = threading.Semaphore(2), []

    def limited(request):
        if request.command != "GET" or "/resolve/" not in request.path:
            return hub.serve(request)
        if not room.acquire(blocking=False):
            refused.append(request.path)
            return request.answer(503)
        time.sleep(0.2)
        room.release()
        return hub.serve(request)

    hub.intercept = limited
    wheelhouse("bundle", "--model", "acme/tiny", "-o", "out")
    assert refused and len(list(Path("out").rglob("part*.json"))) == 8
