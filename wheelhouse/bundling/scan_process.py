"""A second process that scans wheels. In this one, scans would hold the interpreter's lock and slow the downloads.

It only saves time. Where it cannot start, dies or meets an error, the caller scans the wheel itself.
"""

import contextlib
import gc
import itertools
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import IO

import msgspec

from wheelhouse.bundling.wheel_report import read_report
from wheelhouse.host.memory import return_freed_memory
from wheelhouse.wheels.scan import Scanned, scan_early

_START = "import sys; sys.path[:] = sys.argv[1:]; from wheelhouse.bundling.scan_process import serve; serve()"
_POLL = 0.03  # seconds between looks at a file that is still growing


class _Request(msgspec.Struct):
    """With a wheel, asks for its report. Without one, starts or stops the early scan of a draft."""

    number: int
    draft: bytes
    wheel: bytes
    filename: str
    follow: bool


class ScanProcess:
    def __init__(self) -> None:
        """Start the process. Raises OSError if it cannot start."""
        paths = [*map(str, sys.path), str(Path(__file__).parents[2])]
        # -P keeps the user's own folder off the path. -S keeps start-up hooks from printing into the pipe.
        command = [sys.executable, "-P", "-S", "-c", _START, *paths]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self._numbers = itertools.count()
        self._answers: dict[int, Future[bytes]] = {}
        self._lock = threading.Lock()
        self._has_ended = False
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def follow(self, draft: Path) -> None:
        """Start to scan a file that is still being written."""
        self._ask(draft, follow=True)

    def unfollow(self, draft: Path) -> None:
        """Forget that scan. Afterwards the process does not have the file open."""
        self._ask(draft).result()

    def report(self, wheel: Path, filename: str, draft: Path | None) -> bytes:
        """Return the encoded report, or nothing if it failed. `draft` must be a whole copy of the wheel."""
        return self._ask(draft, wheel, filename).result()

    def close(self) -> None:
        self._process.kill()
        self._listener.join()
        with contextlib.suppress(OSError), self._process:  # which closes the pipes, and waits
            pass

    def _ask(
        self, draft: Path | None, wheel: Path | None = None, filename: str = "", *, follow: bool = False
    ) -> Future[bytes]:
        assert self._process.stdin
        answer: Future[bytes] = Future()
        request = _Request(next(self._numbers), os.fsencode(draft or ""), os.fsencode(wheel or ""), filename, follow)
        with self._lock:
            if self._has_ended:
                answer.set_result(b"")
            else:
                self._answers[request.number] = answer
                with contextlib.suppress(OSError):  # it has died, so the listener answers
                    _send(self._process.stdin, request)
        return answer

    def _listen(self) -> None:
        assert self._process.stdout
        with contextlib.suppress(OSError, msgspec.DecodeError):
            for message in _messages(self._process.stdout):
                number, content = msgspec.msgpack.decode(message, type=tuple[int, bytes])
                self._answers.pop(number).set_result(content)
        self._process.kill()
        with self._lock:
            self._has_ended = True
        for answer in self._answers.values():
            answer.set_result(b"")


def _send(pipe: IO[bytes], message: object) -> None:
    content = msgspec.msgpack.encode(message)
    pipe.write(len(content).to_bytes(4) + content)
    pipe.flush()


def _messages(pipe: IO[bytes]) -> Iterator[bytes]:
    while size := int.from_bytes(pipe.read(4)):
        yield pipe.read(size)


def serve() -> None:
    """Answer requests until the parent goes. This is the second process."""
    gc.set_threshold(500_000, 50, 100)
    return_freed_memory()
    followers: dict[bytes, _Follower] = {}
    sending = threading.Lock()

    def answer(request: _Request, follower: _Follower | None) -> None:
        content = b""
        try:
            early = follower.finish(is_wanted=bool(request.wheel)) if follower else {}
            if request.wheel:
                content = msgspec.msgpack.encode(read_report(Path(os.fsdecode(request.wheel)), request.filename, early))
        finally:
            with sending:
                _send(sys.stdout.buffer, (request.number, content))

    for message in _messages(sys.stdin.buffer):
        request = msgspec.msgpack.decode(message, type=_Request)
        threading.Thread(target=answer, args=(request, followers.pop(request.draft, None)), daemon=True).start()
        if request.follow:
            followers[request.draft] = _Follower(request.draft)
    os._exit(0)


class _Follower:
    """Scans a file as it grows. To the scan it is a file whose reads wait for their bytes."""

    def __init__(self, path: bytes) -> None:
        self._scanned: Scanned = {}
        self._is_wanted = True
        self._is_whole = threading.Event()
        self._thread = threading.Thread(target=self._scan, args=(path,), daemon=True)
        self._thread.start()

    def finish(self, *, is_wanted: bool) -> Scanned:
        self._is_wanted = is_wanted
        self._is_whole.set()
        self._thread.join()
        return self._scanned

    def seek(self, offset: int, /) -> None:
        self._file.seek(offset)

    def read(self, size: int, /) -> bytes:
        content = self._file.read(size)
        while len(content) < size and not self._is_whole.wait(_POLL):
            content += self._file.read(size - len(content))
        if not self._is_wanted:
            raise EOFError
        return content + self._file.read(size - len(content))

    def _scan(self, path: bytes) -> None:
        with open(path, "rb", 2**16) as self._file:
            self._scanned = scan_early(self)
