"""What a rehearsal found, as records and in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from wheelhouse.errors import WheelhouseError
from wheelhouse.model.records import Closure

Degree = Literal["proved", "checked", "rehearsed"]


@dataclass(frozen=True, slots=True)
class Cause:
    """Something that the code needed and did not find."""

    kind: Literal["library", "symbol", "module", "program", "host"]
    name: str
    text: str
    add: str = ""  # the option or the requirement that supplies it, where that is known


@dataclass(frozen=True, slots=True)
class FailedStep:
    step: Literal["install", "import", "command"]
    subject: str  # the module, or the command line
    error: str  # its own last words
    output: str
    package: str | None = None  # whose code failed
    chain: tuple[str, ...] = ()  # from a package that was asked for to that one, each with its version
    causes: tuple[Cause, ...] = ()

    def __str__(self) -> str:
        what = {"install": "the install", "import": f"import {self.subject}", "command": self.subject}[self.step]
        lines = [f"{what}: {self.error}", *(cause.text for cause in self.causes)]
        if len(self.chain) > 1:
            lines.append(f"you asked for {', which needs '.join(self.chain)}")
        return "\n".join(lines).replace("\n", "\n  ")


@dataclass(frozen=True, slots=True)
class Rehearsal:
    """Of one target."""

    target: str
    stand_in: str | None  # None: this host
    way: str
    python: str | None  # what ran the installer; None for one that the bundle carries
    imported: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    output: str = ""  # the command's; only the end, if it is long
    failures: tuple[FailedStep, ...] = ()
    limits: tuple[str, ...] = ()  # where it was unlike the server
    warnings: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.failures

    @property
    def missing_libraries(self) -> list[str]:
        return [cause.name for failure in self.failures for cause in failure.causes if cause.kind == "library"]


def degree_reached(closure: Closure, doubts: Sequence[str], rehearsals: Sequence[Rehearsal]) -> Degree:
    """Return how thoroughly a target was checked.

    `doubts` are the warnings of the checks.
    """
    if any(rehearsal.ok and rehearsal.target == closure.target.name for rehearsal in rehearsals):
        return "rehearsed"
    has_source = any(package.build for package in closure.packages)  # the checks read only wheels
    return "proved" if doubts or has_source else "checked"


class RehearsalError(WheelhouseError):
    """The bundle does not work on the test system."""

    def __init__(self, rehearsals: Sequence[Rehearsal], *, is_unwritten: bool = False) -> None:
        self.rehearsals = tuple(rehearsals)
        summary = f"the rehearsal on {rehearsals[0].stand_in or 'this host'} failed"
        outcome = ", so the bundle was not written" if is_unwritten else ""
        super().__init__(summary + outcome, _problems(rehearsals), "\n".join(_hints(rehearsals, is_unwritten)))


def _problems(rehearsals: Sequence[Rehearsal]) -> Iterator[str]:
    for rehearsal in rehearsals:
        label = f"{rehearsal.target}: " if len(rehearsals) > 1 else ""
        yield from (f"{label}{failure}" for failure in rehearsal.failures)


def _hints(rehearsals: Sequence[Rehearsal], is_unwritten: bool) -> Iterator[str]:
    failures = [failure for rehearsal in rehearsals for failure in rehearsal.failures]
    causes = [cause for failure in failures for cause in failure.causes]
    if additions := dict.fromkeys(cause.add for cause in causes if cause.add):
        options = {cause.add.partition(" ")[0] for cause in causes if cause.add and cause.kind == "library"}
        auto = "".join(f"  ({option} auto finds the libraries by itself)" for option in sorted(options))
        yield f"Bundle again with: {' '.join(additions)}{auto}"
    elif is_unwritten and any(failure.step == "import" for failure in failures):
        yield "List the modules that you use with --check-import, or skip the rehearsal with --no-rehearsal."
