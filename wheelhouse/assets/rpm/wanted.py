"""What each --rpm asks for."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wheelhouse.assets.rpm.dependencies import Dependency, Rich, parse
from wheelhouse.assets.rpm.header import read_local
from wheelhouse.assets.rpm.modules import Modules
from wheelhouse.assets.rpm.options import rpm_words
from wheelhouse.assets.rpm.package import Rpm
from wheelhouse.assets.rpm.pool import Pool
from wheelhouse.assets.rpm.search import Clause
from wheelhouse.errors import ResolutionError, UsageError

_STREAM = re.compile(r"@?([\w.+-]+):([\w.+-]+)(?:/([\w.+-]+))?")


@dataclass(slots=True)
class RpmRequest:
    words: dict[str, Dependency] = field(default_factory=dict)  # by how each was written
    files: dict[Rpm, Path] = field(default_factory=dict)
    streams: dict[str, tuple[str, str]] = field(default_factory=dict)  # module to its stream and profile

    def __bool__(self) -> bool:
        return bool(self.words or self.files or self.streams)

    @property
    def names(self) -> list[str]:
        """All but the files, as --rpm takes them."""
        streams = (f"@{module}:{stream}/{profile}".rstrip("/") for module, (stream, profile) in self.streams.items())
        return [*self.words, *streams]


def read_wanted(given: Iterable[str]) -> RpmRequest:
    wanted, problems = RpmRequest(), []
    for word in rpm_words(given):
        path = Path(os.path.expanduser(word))
        if word.lower().endswith(".rpm") and path.is_file():
            wanted.files[read_local(path).package] = path
        elif word.lower().endswith(".rpm"):
            problems.append(f"--rpm {word}: there is no such file")
        elif word.startswith("@") and (stream := _STREAM.fullmatch(word)):
            wanted.streams[stream[1]] = stream[2], stream[3] or ""
        elif word.startswith(("@", "-")):
            problems.append(
                f"--rpm {word}: specify a package, or a module stream such as @nodejs:20; groups are not supported"
            )
        else:
            try:
                wanted.words[word] = parse(word)
            except ValueError as error:
                problems.append(f"--rpm: {error}")
    if problems:
        raise UsageError("the rpms to include cannot be read", problems)
    return wanted


def rules_for(wanted: RpmRequest, pool: Pool, modules: Modules, streams: Mapping[str, str]) -> dict[str, Clause]:
    """Return the rules, keyed by the words that are passed to dnf on the server."""
    rules, problems = {}, []
    for package in wanted.files:
        same = [other for other in pool.named(package.name) if (other.evr, other.arch) == (package.evr, package.arch)]
        if same:
            rules[str(package)] = Clause((), tuple(same), f"you asked for {package}")
        else:
            problems.append(f"{wanted.files[package]} is for {package.arch}")
    words = dict(wanted.words)
    for module, (stream, profile) in wanted.streams.items():
        if stream not in (known := modules.streams_of(module)):
            problems.append(f"there is no stream {module}:{stream}" + (f"; it has {', '.join(known)}" if known else ""))
        elif names := modules.profile(module, streams, profile):
            words |= {str(next(iter(pool.named(name)), name)): parse(name) for name in names}
        elif profile or not wanted.words:
            problems.append(f"{module}:{stream} has no {profile or 'default'} profile; list its packages too")
    for word, dependency in words.items():
        if choices := tuple(_choices(word, dependency, pool)):
            rules[word] = Clause((), choices, f"you asked for {word}")
        else:
            problems.append(_absence(word, pool, modules))
    if problems:
        raise ResolutionError("these rpms cannot be found", problems)
    return rules


def _choices(word: str, dependency: Dependency, pool: Pool) -> Iterator[Rpm]:
    """Find the packages that a word can mean.

    As dnf reads a word: a name, perhaps with a version or a CPU, and else what a package provides.
    """
    if isinstance(dependency, Rich):
        return iter(pool.providers(dependency) if dependency.joiner in ("or", "with", "without") else ())
    names = [word, *(word[: match.start()] for match in re.finditer("[-.]", word))]
    named = [package for name in names for package in pool.named(name) if word in package.spellings]
    return iter([*filter(pool.is_native, named)] or named or pool.providers(dependency))


def _absence(word: str, pool: Pool, modules: Modules) -> str:
    import difflib

    if streams := modules.streams_with(word):
        return f"{word} is in a module stream; add --rpm {' or '.join(f'@{stream}' for stream in streams)}"
    if versions := [str(package.evr) for package in pool.named(word.split()[0])][:5]:
        return f"nothing provides {word}; there is {', '.join(versions)}"
    near = difflib.get_close_matches(word, pool.names(), 1, 0.8)
    return f"nothing provides {word}" + (f"; did you mean {near[0]}?" if near else "")
