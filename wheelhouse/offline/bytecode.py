"""Compiles files on every core while pip is still unpacking others."""

import os
import threading

from .failure import Failure
from .filenames import to_bytes
from .interpreter import script_command, start, stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    import subprocess

_BATCH = 16
_MOST_WORKERS = 16


class Compilers(object):
    def __init__(self, python, scratch):
        # type: (str, str) -> None
        self._command, self._scratch = script_command(python, "errands/compiler.py"), scratch
        self._batches = []  # type: list[bytes]
        self._ready = threading.Condition()
        self._closed = self._disk_full = False
        self._workers = []  # type: list[tuple[subprocess.Popen[bytes], threading.Thread]]
        self._most = min(_cores(), _MOST_WORKERS)

    def add(self, files):
        # type: (list[tuple[str, str]]) -> None
        """Each file, with the name that it will have once installed."""
        pairs = [to_bytes(path) + b"\0" + to_bytes(name) for path, name in files if "\n" not in path]
        with self._ready:
            self._batches += [b"\0".join(pairs[at : at + _BATCH]) + b"\n" for at in range(0, len(pairs), _BATCH)]
            self._ready.notify_all()
        while self._batches and len(self._workers) < min(self._most, len(self._workers) + len(self._batches)):
            process = start(self._command, "compile bytecode", self._scratch)
            thread = threading.Thread(target=self._feed, args=(process,))
            thread.daemon = True
            self._workers.append((process, thread))
            thread.start()

    def finish(self):
        # type: () -> None
        self._close()
        for _, thread in self._workers:
            while thread.is_alive():
                thread.join(3600)  # with no timeout, Python 2 is deaf to Ctrl-C
        if self._disk_full:
            raise Failure("cannot write bytecode: No space left on device", hint="Free some space, and run this again.")

    def stop(self):
        # type: () -> None
        self._close()
        for process, thread in self._workers:
            stop(process)
            thread.join()

    def _close(self):
        # type: () -> None
        with self._ready:
            self._closed = True
            self._ready.notify_all()

    def _feed(self, process):
        # type: (subprocess.Popen[bytes]) -> None
        """Bytecode only saves time, so a worker that dies is no failure."""
        assert process.stdin
        assert process.stdout
        while True:
            with self._ready:
                while not (self._batches or self._closed):
                    self._ready.wait()
                if not self._batches:
                    return
                batch = self._batches.pop()
            try:
                while batch:  # unbuffered, so that nothing is left to flush into a dead worker
                    batch = batch[os.write(process.stdin.fileno(), batch) :]
            except EnvironmentError:
                return
            for line in iter(process.stdout.readline, b""):  # a site's start-up hooks may print too
                self._disk_full |= line.strip().endswith(b"full")
                if line.strip().endswith((b"ok", b"full")):
                    break


def _cores():
    # type: () -> int
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    import multiprocessing

    return multiprocessing.cpu_count()
