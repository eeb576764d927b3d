"""What all input formats share while they are read: the faults so far, warnings, and ${NAME}."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from wheelhouse.errors import InputError
from wheelhouse.host.text import SAVE_AS_UTF8, UNREADABLE, hide_values
from wheelhouse.model.url import PLACEHOLDER, Login, redact
from wheelhouse.observer import Observer

MAX_FAULTS = 1000
_MAX_WARNINGS_OF_A_KIND = 5


class BadInputError(Exception):
    """A cause, which whoever knows the file and line turns into a fault."""


class Reader:
    """`fetch` gets a file that is named by URL, given the variables so far; without it, such a file is refused."""

    def __init__(
        self,
        observer: Observer,
        fetch: Callable[[str, Mapping[str, str]], bytes] | None = None,
        *,
        isolated: bool = False,
        skips_bad_requirements: bool = False,
    ) -> None:
        self.observer, self.fetch = observer, fetch
        self.variables: dict[str, str] = {}
        self.isolated = isolated  # from the user's own settings for uv, Poetry and PDM
        self.logins: dict[str, Login] = {}  # by the bare URL of an index
        self.seen: dict[tuple[Path, str], Any] = {}  # what a format has read already, by its path and the format
        self.suggested_arguments: list[str] = []  # arguments that would take the place of lines that were refused
        self.skipped: list[str] = []  # the faults of the requirements that were left out
        self._skips = skips_bad_requirements
        self._faults: dict[str, str] = {}  # each with its origin
        self._repairs: dict[str, int] = {}

    def quiet(self) -> "Reader":
        """Return a reader that drops errors and warnings, for a file that the user did not name."""
        reader = Reader(Observer(), isolated=self.isolated)
        reader.seen = self.seen
        return reader

    def fault(self, origin: str, cause: str) -> None:
        self._faults[self._message(origin, cause)] = origin
        if len(self._faults) == MAX_FAULTS:
            hint = f"Stopped reading after {MAX_FAULTS} errors. Is this the right file?"
            raise InputError("the input cannot be read", [*self._faults][:20], hint)

    def warn(self, origin: str, text: str) -> None:
        self.observer.warn(self._message(origin, text))

    def repaired(self, origin: str, kind: str, text: str) -> None:
        """Warn of a repair. One that a file needs on every line is told a few times, and then counted."""
        self._repairs[kind] = self._repairs.get(kind, 0) + 1
        if self._repairs[kind] <= _MAX_WARNINGS_OF_A_KIND:
            self.warn(origin, f"{kind}; {text}")
        else:
            self.observer.detail(self._message(origin, f"{kind}; {text}"))

    @contextlib.contextmanager
    def at(self, origin: str) -> Iterator[None]:
        """Note a BadInputError as a fault of this place, and go on."""
        try:
            yield
        except BadInputError as error:
            self.fault(origin, str(error))

    @contextlib.contextmanager
    def requirements(self) -> Iterator[None]:
        """Where bad requirements may be left out, the faults of this block go to `skipped`, and stop nothing."""
        before = set(self._faults)
        yield
        if self._skips:
            for fault in [fault for fault in self._faults if fault not in before]:
                self.skipped.append(fault)
                del self._faults[fault]

    def finish(self, summary: str) -> None:
        """Raise every fault at once."""
        for kind, count in self._repairs.items():
            if count > _MAX_WARNINGS_OF_A_KIND:
                self.observer.warn(f"{kind}: {count - _MAX_WARNINGS_OF_A_KIND} more lines like this (-v shows them)")
        self._repairs.clear()
        if faults := sorted(self._faults, key=lambda fault: _file_and_line(self._faults[fault])):
            words = " ".join(dict.fromkeys(self.suggested_arguments))
            hint = f"If the index has these same packages, add this to the command: {words}" if words else ""
            raise InputError(summary, faults, hint)

    def expand(self, text: str) -> str:
        """Expand the variables. Every value that is used passes through here."""
        if UNREADABLE in text:
            raise BadInputError(f"{quoted(text)} has an unsupported text encoding; {SAVE_AS_UTF8}")
        if unset := [name for name in PLACEHOLDER.findall(text) if name not in os.environ]:
            raise BadInputError(f"the environment variable {' and '.join(dict.fromkeys(unset))} is not set")
        self.variables.update((name, os.environ[name]) for name in PLACEHOLDER.findall(text) if os.environ[name])
        return PLACEHOLDER.sub(lambda match: os.environ[match[1]], text)

    def _message(self, origin: str, text: str) -> str:
        # Messages quote what was written. This catches a value that a library's own words bring back.
        return f"{redact(origin)}: {redact(hide_values(text, self.variables))}"


def _file_and_line(origin: str) -> tuple[str, int]:
    match = re.match(r"(.*?):(\d+)(: |$)", origin)
    return (match[1], int(match[2])) if match else (origin, 0)


def quoted(text: str) -> str:
    """Return the user's text as a message may show it."""
    text = redact(text[:8000])
    return f"'{text if len(text) <= 120 else text[:117] + '...'}'"
