"""Compiles modules straight from their wheels, while pip unpacks those."""

import collections
import os
import re
import threading
import time

from ..bundle.names import is_plain
from ..system.failure import Failure
from ..system.filenames import folded, from_bytes, rebased, to_bytes
from ..system.interpreter import script_command, start, stop
from ..system.listings import listing_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    import subprocess

    from ..environment.destination import Destination

_BATCH = 16
_MOST_WORKERS = 16
_DATA = re.compile(r"[^/]+\.data/([^/]*)/(.*)", re.DOTALL)


class Compilers(object):
    def __init__(self, python, scratch):
        # type: (str, str) -> None
        self.stamp = int(time.time())  # the bytecode holds only for modules that are given this time
        self._command, self._scratch = script_command(python, "scripts/compiler.py", str(self.stamp)), scratch
        self._batches = collections.deque()  # type: collections.deque[bytes]
        self._count = 0
        self._disk_full = False
        self._workers = []  # type: list[tuple[subprocess.Popen[bytes], threading.Thread]]
        self._most = min(cores(), _MOST_WORKERS)

    def begin(self, wheels, destination, pips):
        # type: (list[tuple[str, str]], Destination, int) -> None
        """Start compiling bytecode.

        Each wheel comes with the tree that it is unpacked to, which mirrors the destination's anchor.
        """
        listed = [_modules(wheel, destination.sites) for wheel, _ in wheels]
        # Of a file that two wheels have, it is not known yet whose copy stays.
        owners = collections.Counter(folded(path) for in_wheel in listed for _, path in in_wheel)
        for position, (wheel, tree) in enumerate(wheels):
            modules = [
                b"\0".join(map(to_bytes, (str(number), rebased(path, destination.anchor, tree), path)))
                for number, path in listed[position]
                if owners[folded(path)] == 1 and "\n" not in wheel + tree + path
            ]
            for at in range(0, len(modules), _BATCH):
                self._batches.append(b"\0".join([to_bytes(wheel)] + modules[at : at + _BATCH]) + b"\n")
        self._count = len(self._batches)
        self._start_workers(max(self._most - pips, 1))  # each pip keeps a core to itself

    def percent_done(self):
        # type: () -> int
        return 100 * (self._count - len(self._batches)) // max(self._count, 1)

    def use_every_core(self):
        # type: () -> None
        self._start_workers(self._most)

    def finish(self):
        # type: () -> None
        for _, thread in self._workers:
            while thread.is_alive():
                thread.join(3600)  # with no timeout, Python 2 ignores Ctrl-C
        if self._disk_full:
            raise Failure("cannot write bytecode: No space left on device", hint="Free some space, and run this again.")

    def stop(self):
        # type: () -> None
        for process, thread in self._workers:
            stop(process)
            thread.join()

    def _start_workers(self, most):
        # type: (int) -> None
        for _ in range(min(most - len(self._workers), len(self._batches))):
            process = start(self._command, "compile bytecode", self._scratch)
            thread = threading.Thread(target=self._feed, args=(process,))
            thread.daemon = True
            self._workers.append((process, thread))
            thread.start()

    def _feed(self, process):
        # type: (subprocess.Popen[bytes]) -> None
        """Send modules to a worker.

        Bytecode only saves time, so a worker that dies is no failure.
        """
        assert process.stdin
        assert process.stdout
        while True:
            try:
                batch = self._batches.popleft()
                while batch:  # unbuffered, so that nothing is left to flush into a dead worker
                    batch = batch[os.write(process.stdin.fileno(), batch) :]
            except (IndexError, EnvironmentError):
                return
            for line in iter(process.stdout.readline, b""):  # a site's start-up hooks may print too
                self._disk_full |= line.strip().endswith(b"\0full")
                if line.strip().endswith((b"\0ok", b"\0full")):
                    break


def _modules(wheel, sites):
    # type: (str, list[str]) -> list[tuple[int, str]]
    """Return each module that goes to site-packages: its number in the wheel, and its path there."""
    listing = listing_of(wheel)
    places, found = {"purelib": sites[0], "platlib": sites[-1]}, []
    for number, (name, _) in enumerate(listing.members):
        if name.endswith(".py") and is_plain(name):
            name = from_bytes(name if isinstance(name, bytes) else name.encode("utf-8"))
            data = _DATA.match(name)
            key, name = data.groups() if data else ("purelib" if listing.is_pure else "platlib", name)
            if key in places:
                found.append((number, os.path.join(places[key], *name.split("/"))))
    return found


def cores():
    # type: () -> int
    try:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0)) or 1
        import multiprocessing

        return multiprocessing.cpu_count()
    except (EnvironmentError, ImportError, NotImplementedError):  # a sandbox, or a root with no /proc
        return 1
