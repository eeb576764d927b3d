"""From what a failed program printed, and what the watch noted, to its causes and their cures."""

import re
import shlex
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from packaging.utils import canonicalize_name

from wheelhouse.contents.layout import BundledTarget
from wheelhouse.model.graph import discoverers, path_to
from wheelhouse.rehearsal.installed import Installed
from wheelhouse.rehearsal.providers import extra_for, listed_provider, project_of, providers
from wheelhouse.rehearsal.report import Cause, FailedStep
from wheelhouse.targets.target import Target
from wheelhouse.wheels.modules import REMOVED_IN, packaged_apart
from wheelhouse.wheels.native.sonames import is_known, package_option, pattern_for, soname_for, system_package

_TRACEBACK = "Traceback (most recent call last):"
_FRAME = re.compile(r'(?m)^ *File "([^"\n]+)", line \d+|^(\S+\.py):\d+: ')  # the second is pytest's form
_MODULE = re.compile(r"(?m)^(?:E +)?(?:ModuleNotFound|Import)Error: No module named '?([\w.]+)")
_METADATA = re.compile(r"(?:PackageNotFoundError: (?:No package metadata was found for )?|NotFound: The ')([\w.-]+)")
_LIBRARY = re.compile(
    r"([\w.+-]{1,99}): cannot open shared object file|Error loading shared library ([\w.+-]+): No such"
)
_SYMBOL = re.compile(r"version [`']([A-Z][\w.]+)' not found")
_PROGRAM = re.compile(r"(?m)^\S*sh: (?:(?:line )?\d+: )?(?:exec: )?([\w.+-]+): (?:command )?not found")
_HOST = re.compile(
    r"(?:Could not resolve host: |Failed to resolve '|ConnectionPool\(host=')(?!localhost|127\.)([\w.-]+)"
)
_NO_NETWORK = re.compile(r"failure in name resolution|Name or service not known|Network is unreachable")
_CARRY_IT = "include what it downloads with --file or --model"


@dataclass(frozen=True, slots=True)
class Attempt:
    status: int | None  # None: it was stopped at the time limit
    output: str
    notes: str = ""


@dataclass(frozen=True)
class Explainer:
    bundled: BundledTarget
    system: Target  # the test system, whose distribution names the system packages
    installed: Installed
    unloadable: Sequence[str] = ()  # the libraries that the installer looked for in vain

    def explain(
        self, step: Literal["install", "import", "command"], subject: str, package: str | None, attempt: Attempt
    ) -> FailedStep:
        """Explain a failure.

        `package` is to blame where the traceback shows no other.
        """
        blocks = attempt.output.split(_TRACEBACK)
        tracebacks = blocks[1:] or blocks
        involved = self.installed.owners(map("".join, _FRAME.findall("".join(tracebacks))))
        culprit = involved[-1] if involved else package
        who = self._label(culprit) if culprit else "it"
        # An earlier traceback is what led to the last one, and counts where that says nothing.
        causes = next(filter(None, (self._stated(block, culprit, who) for block in reversed(tracebacks))), [])
        if culprit is None and any(f"{subject}.".startswith(f"{cause.name}.") for cause in causes):
            causes = [Cause("module", subject, f"no package in the bundle has {subject}")]
        causes = causes or self._noted(attempt.notes, involved, who)
        if any(cause.kind == "library" for cause in causes):  # the loader names only the first that it lacks
            listed = (library for library in self.bundled.libraries if culprit in library.needed_by)
            causes += [self._library(library.soname, who) for library in listed if library.soname in self.unloadable]
        if not any(cause.kind in ("library", "module", "symbol") for cause in causes):
            causes += self._hosts(attempt, who)
        error = attempt.output.strip() if step == "install" else _last_words(attempt, tracebacks[-1])
        return FailedStep(
            step, subject, error, attempt.output, culprit, self._chain(culprit), tuple(dict.fromkeys(causes))
        )

    def is_left_to_an_extra(self, failure: FailedStep) -> bool:
        return any(self._extra(failure.package, cause.name) for cause in failure.causes if cause.kind == "module")

    def is_for_its_program(self, failure: FailedStep) -> bool:
        """Return whether the module exists only inside the package's own program.

        uwsgi's modules import `uwsgi`, which exists only inside the program of that name.
        """
        own = self.installed.distributions.get(failure.package or "")
        missing = [cause.name for cause in failure.causes if cause.kind == "module"]
        return own is not None and missing == [own.name] and own.name in own.programs

    def _stated(self, text: str, culprit: str | None, who: str) -> list[Cause]:
        causes = self._libraries(map("".join, _LIBRARY.findall(text)), who)
        causes += [self._module(module, culprit, who) for module in _MODULE.findall(text)]
        causes += [  # the name is not offered to paste, as a stranger may own it
            Cause("module", name, f"{who} needs {name}, but does not declare it; add the package of that name")
            for name in _METADATA.findall(text)
            if canonicalize_name(name) not in self.installed.distributions
        ]
        causes += [
            Cause("symbol", version, f"{who} needs {version}, which the system is too old for; choose an older version")
            for version in _SYMBOL.findall(text)
        ]
        return causes + [self._program(program, who) for program in _PROGRAM.findall(text)]

    def _noted(self, notes: str, involved: Sequence[str], who: str) -> list[Cause]:
        """Explain the failure from the libraries and programs that the code looked for.

        Packages look for much that they can do without, so only the failing code's searches count.
        """
        found: dict[str, list[str]] = {"library": [], "loader": [], "program": []}
        for kind, name, files in read_notes(notes):
            askers = self.installed.owners(files)
            if kind in found and (not askers or askers[0] in involved):
                found[kind].append(name)
        sonames = [name if ".so" in name else soname_for(name) or pattern_for(name) for name in found["library"]]
        sonames += map("".join, _LIBRARY.findall("\n".join(found["loader"])))
        return self._libraries(sonames, who) or [self._program(program, who) for program in found["program"][-3:]]

    def _libraries(self, sonames: Iterable[str], who: str) -> list[Cause]:
        """Explain the missing libraries.

        Code that opens a library tries its name on each system.
        """
        names = [soname for soname in sonames if ".so" in soname]
        versioned = [name for name in names if ".so." in name]
        return [self._library(soname, who) for soname in [*filter(is_known, names)] or (versioned or names)[:1]]

    def _library(self, soname: str, who: str) -> Cause:
        add = self._option(system_package(soname, self.system))
        cure = (
            f"add {add}"
            if add
            else f"add {package_option(self.system) or 'a system package'} with the package that provides it"
        )
        return Cause("library", soname, f"{who} needs the library {soname}, which is not installed; {cure}", add)

    def _program(self, program: str, who: str) -> Cause:
        add = self._option(self._system_package(providers()["programs"].get(program, {})))
        cure = f"; add {add}" if add else ""
        return Cause("program", program, f"{who} needs the program {program}, which is not on PATH{cure}", add)

    def _module(self, module: str, culprit: str | None, who: str) -> Cause:
        top, project, add = module.partition(".")[0], project_of(module), ""
        if holder := self.installed.holder_of(top):
            text = f"which {self._label(holder)} does not have; pin a release of {holder} that does"
        elif project in self.bundled.closure.excluded:
            text = f"and --exclude leaves {project} out"
        elif extra := self._extra(culprit, module):
            add = shlex.quote(f"{culprit}[{extra}]")
            text = f"which is only installed with an extra; add {add}"
        elif add := self._option(packaged_apart(top.lstrip("_"), self.system)):
            text = f"which is a separate system package on this system; add {add}"
        elif known := listed_provider(module):
            add = shlex.quote(known)
            text = f"but no package declares it as a dependency; add {add}"
        elif top in sys.stdlib_module_names or top in REMOVED_IN:
            text = f"which this Python {self.system.minor_version} does not have"
        else:  # the name is not offered to paste, as a stranger may own it
            text = (
                f"but no package declares it as a dependency; add the package that has it, which may be named {project}"
            )
        return Cause("module", module, f"{who} imports {module}, {text}", add)

    def _hosts(self, attempt: Attempt, who: str) -> list[Cause]:
        hosts = hosts_in(attempt.notes) or _HOST.findall(attempt.output)
        hosts = hosts or (["the network"] if _NO_NETWORK.search(attempt.output) else [])
        return [Cause("host", host, f"{who} tried to reach {host}; {_CARRY_IT}") for host in hosts[:5]]

    def _extra(self, package: str | None, module: str) -> str | None:
        distribution = self.installed.distributions.get(package or "")
        return extra_for(module, distribution.requires if distribution else ())

    def _system_package(self, entry: dict[str, str]) -> str | None:
        return entry.get((package_option(self.system) or "").lstrip("-"))

    def _option(self, package: str | None) -> str:
        option = package_option(self.system)
        return f"{option} {package}" if option and package else ""

    def _label(self, name: str) -> str:
        versions = {package.name: package.version for package in self.bundled.closure.packages}
        return f"{name} {versions.get(name, '')}".strip()

    def _chain(self, name: str | None) -> tuple[str, ...]:
        packages = self.bundled.closure.packages
        graph = {package.name: package.requires for package in packages}
        before = discoverers(graph, (package.name for package in packages if package.requested))
        return tuple(map(self._label, path_to(name, before))) if name else ()


def read_notes(notes: str) -> Iterator[tuple[str, str, list[str]]]:
    rows = (line.split("\t") for line in notes.splitlines())
    return ((row[0], row[1], row[2:]) for row in rows if len(row) > 1)


def hosts_in(notes: str) -> list[str]:
    return list(dict.fromkeys(name for kind, name, _ in read_notes(notes) if kind == "host"))


def _last_words(attempt: Attempt, traceback: str) -> str:
    if attempt.status is None:
        return "it timed out"
    if attempt.status < 0:
        return f"it was killed ({signal.strsignal(-attempt.status)})"
    if _TRACEBACK not in attempt.output:
        return "\n".join([f"exit status {attempt.status}", *attempt.output.strip().splitlines()[-5:]])
    lines = traceback.splitlines()
    start = next((n for n, line in enumerate(lines) if line[:1].strip()), len(lines) - 1)
    return "\n".join(line[:300] for line in [*filter(str.strip, lines[start:])][:6])
