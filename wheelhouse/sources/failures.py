"""Why a build failed or was refused, and the option that cures it."""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelhouse.errors import BuildError
from wheelhouse.host.tables import table
from wheelhouse.sources.traits import Traits

_TELLING_LINES = 20
_PROGRESS = re.compile(r"(running|creating|copying|writing|reading|adding|installing|removing|Traceback \(most) ")
_NAME = r"""['"`]?([A-Za-z0-9][\w.-]*\w)['"`]?"""
_SUCCESSORS = (
    rf"\buse {_NAME}\s+rather than {{name}}",
    rf"{{name}}[^\n]*\b(?:deprecated|renamed|retired)\b[^\n]*\b(?:use|install) {_NAME} instead",
    rf"{{name}}[^\n]*\b(?:renamed|moved) to {_NAME}\.?(?:\s|$)",
    rf"{{name}}[^\n]*The package named for \w+ is {_NAME}",
)
_NO_HEADER = re.compile(r"error: '?([\w./+-]+\.h(?:pp)?)'?(?:: No such file| file not found)")
_NO_PROGRAM = (
    r"([\w+-]+)(?: executable|: command|:)? not found",
    r"""No such file or directory: b?'([\w+-]+)'""",
    r"""(?:command|execute|exec|run) ['‘]?([\w+-]+)['’]?(?: failed)?: (?:execvp: |\[Errno 2\] )?No such file""",
)
_NO_MODULE = re.compile(r"""(?:ModuleNotFoundError|ImportError): No module named '?(\w+)'?$""", re.MULTILINE)
_PROJECT_OF_MODULE = {"yaml": "PyYAML", "skbuild": "scikit-build", "git": "GitPython", "sklearn": "scikit-learn"}
# Python once had these. A project of the same name on an index is a stranger's.
_OF_OLD_PYTHONS = re.compile(
    r"imp|distutils|cgi|pipes|commands|exceptions|__builtin__|urllib2|urlparse|ConfigParser|c?StringIO"
)
_NO_NETWORK = re.compile(r"name resolution|Name or service not known|Network is unreachable|[Cc]ould not resolve")
# What a build says that needs an older setuptools, with the first release that it cannot use.
_NEEDS_OLD_SETUPTOOLS = (
    (r"use_2to3 is invalid|build_py_2to3", "58"),
    (r"cannot import name 'Feature'", "46"),
    (r"must be a string or (?:list|iterable) of strings containing valid project/version", "66"),
    (r"Invalid dash-separated (?:key|options)", "78"),
    (r"No module named 'pkg_resources'", "81"),
)


class FailsEverywhereError(BuildError):
    """The cause is not the host, so the server's build would fail too."""


@dataclass(frozen=True, slots=True)
class Failures:
    """The errors of one source."""

    label: str
    name: str
    kind: str  # of its provenance
    traits: Traits
    files: Sequence[Path]

    def explained(self, output: str, sandbox: str, log: Path) -> BuildError:
        """Explain a failed build.

        `sandbox` is the place where it failed, and empty for the host.
        """
        summary, in_log = f"{self.label} failed to build {sandbox}".rstrip(), f"The full output is in {log}"
        if cure := self._replacement(output) or self._steering(output):
            return FailsEverywhereError(summary, _telling_lines(output), f"{cure}\n{in_log}")
        hints = list(missing_files(output, sandbox or "on this machine"))
        if sandbox and _NO_NETWORK.search(output):
            hints.append("The build tried to download something. The sandbox has no network access, like the server.")
        is_particular = (
            self.traits.compiles or self.traits.asks_the_system or re.search("No module|SyntaxError", output)
        )
        if is_particular and not sandbox:
            hints.append(
                "If the problem is specific to this machine, pass --build-in ROOT|IMAGE with a system like the "
                f"server, or --build-on-server {self.name}."
            )
        return BuildError(summary, _telling_lines(output), "\n".join([*hints, in_log]))

    def refusal(self) -> BuildError:
        """Return the error that refuses to run its install command on this machine."""
        hook = self.traits.hook
        assert hook
        summary = f"{self.label} was not built: its setup.py {hook}, which would run on this machine"
        if hook.manager and not hook.runs_at_once:
            summary += "; it does other work too, so a build without it could be wrong"
        hints = ["Include system packages with --apt, and remove the command from setup.py."] if hook.manager else []
        if self.kind == "folder" and not hook.runs_at_once:
            hints.append("To include only its dependencies, pass --deps-only.")
        ways = f"To let it run here, pass --trust-setup {self.name}; in a sandbox, --build-in ROOT|IMAGE"
        if self.kind == "sdist" or not hook.runs_at_once:  # making an sdist would run it
            ways += f"; on the server, --build-on-server {self.name}"
        return BuildError(summary, hint="\n".join([*hints, f"{ways}."]))

    def _replacement(self, output: str) -> str:
        """Return the package that a retired project tells its users to install."""
        spelt = "['\"`]?" + re.escape(self.name).replace(r"\-", "[-_.]")
        for pattern in _SUCCESSORS:
            match = re.search(pattern.replace("{name}", spelt), output[-5000:], re.IGNORECASE)
            if match and (successor := canonicalize_name(match[1])) != self.name:
                return f"To use {successor} instead, wherever it is required, pass --replace {self.name}={successor}."
        return ""

    def _steering(self, output: str) -> str:
        for pattern, version in _NEEDS_OLD_SETUPTOOLS:
            if re.search(pattern, output):
                return (
                    f'It needs an older setuptools: pass --build-requires "{self.name}=setuptools<{version}",'
                    f" or put setuptools<{version} in a file for --build-constraint."
                )
        for module in _NO_MODULE.findall(output)[-1:]:
            is_own = any(module in (file.stem, file.parent.name) for file in self.files if file.suffix == ".py")
            if not (is_own or module in sys.stdlib_module_names or _OF_OLD_PYTHONS.fullmatch(module)):
                return (
                    f"Its build imports {module}, but does not declare it. If the package has the same name, pass "
                    f"--build-requires {self.name}={_PROJECT_OF_MODULE.get(module, module)}."
                )
        return ""


def _telling_lines(output: str) -> list[str]:
    """Return the end of a build's output, without progress, stack frames and setuptools' boxed warnings."""
    output = re.sub(r"(?ms)^[^\n]*Warning: [^\n]*\n!!$.*?^!!\n(?:  [^\n]*\n)?", "", output)
    output = re.sub(r'(?m)^  File "[^\n]*\n(?:    [^\n]*\n)*', "", output)
    lines = [line.rstrip()[:300] for line in output.splitlines() if line.strip() and not _PROGRESS.match(line)]
    cut = max(len(lines) - _TELLING_LINES, 0)
    # A compiler's first error is the cause, however much follows it.
    return [line for line in lines[:cut] if re.search(r"\berror\b[:\[]", line)][:3] + lines[cut:]


def missing_files(output: str, place: str) -> Iterator[str]:
    """Yield each header or program that was not found, with the system package that has it."""
    known = _packages_by_file()
    programs = (found for pattern in _NO_PROGRAM for found in re.findall(pattern, output[-20000:]))
    programs = (re.sub(r"^\w+-linux-\w+-", "", program) for program in programs)
    for file in dict.fromkeys([*_NO_HEADER.findall(output), *(program for program in programs if program in known)]):
        if packages := known.get(file) or known.get(file.partition("/")[0] + "/"):
            yield f"{file} is missing {place}: it is in {packages[0]} (Debian, Ubuntu) or {packages[1]} (RHEL)."
        else:
            yield (
                f"{file} is missing {place}: `apt-file search {file}` or `dnf provides '*/{file}'` shows which "
                "package provides it."
            )


def _packages_by_file() -> dict[str, list[str]]:
    return table(__file__, "build_files")
