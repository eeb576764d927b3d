"""What the rehearsed environment holds, and which of its modules to import."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.model.records import Closure
from wheelhouse.wheels.entry_points import entry_points
from wheelhouse.wheels.metadata import names_in

# What projects ship by accident. It needs their tools for development, or runs when it is imported.
_STRAYS = re.compile(
    r"tests?|tests?_\w*|\w*_tests?|testing|docs?|examples?|samples?|demos?|benchmarks?|scripts?|tools|bin|build"
    r"|setup|conftest|noxfile|docs_src"
)


class RehearsedPackage(msgspec.Struct):
    folder: str
    files: list[str]
    entry_points: str
    requires: list[str]
    programs: list[str] = []

    @property
    def name(self) -> str:
        return canonicalize_name(self.folder.removesuffix(".dist-info").rpartition("-")[0])

    def modules(self) -> list[str]:
        """Return the one with the project's name, or else the outermost public ones, looking inside
        namespace packages.
        """
        found = {module for module in map(_module_at, self.files) if module}
        outermost = [module for module in found if not found.intersection(_parents(module))]
        public = [module for module in outermost if not any(map(_is_private, module.split(".")))]
        depth = min((module.count(".") for module in public), default=0)
        named = [module for module in found if canonicalize_name(module) == self.name]
        return sorted(named or (module for module in public if module.count(".") == depth))

    def scripts(self) -> dict[str, str]:
        """Return each command's module, but for those that need an extra."""
        points = (point for point in entry_points(self.entry_points.encode()) if point.group == "console_scripts")
        matches = {point.name: re.fullmatch(r"([\w.]+)\s*:[^\[]*", point.value or "") for point in points}
        return {script: match[1] for script, match in matches.items() if match}


@dataclass(frozen=True, slots=True)
class Import:
    module: str
    package: str | None
    script: str = ""  # the command that starts from it
    is_required: bool = True  # otherwise its failure is only a warning
    others: tuple[str, ...] = ()  # all the modules of its package


class Installed:
    def __init__(self, listing: bytes) -> None:
        self.distributions = {found.name: found for found in msgspec.json.decode(listing, type=list[RehearsedPackage])}

    @functools.cached_property
    def _owners(self) -> Mapping[str, str]:
        return {file: name for name, distribution in self.distributions.items() for file in distribution.files}

    def owners(self, paths: Iterable[str]) -> list[str]:
        """Return the packages that these files belong to, in their order."""
        files = (path.replace("\\", "/").rpartition("site-packages/")[2] for path in paths)
        return [self._owners[file] for file in files if file in self._owners]

    def holder_of(self, module: str) -> str | None:
        stem = module.replace(".", "/")
        return next(iter(self.owners([f"{stem}/__init__.py", f"{stem}.py"])), None)

    def imports_for(self, closure: Closure) -> list[Import]:
        """List the modules to import: those of the requested packages first, then those that may not be used."""
        imports: dict[str, Import] = {}
        for entry in sorted(self._imports(closure), key=lambda entry: not entry.is_required):
            imports.setdefault(entry.module, entry)
        return list(imports.values())

    def _imports(self, closure: Closure) -> Iterator[Import]:
        for package in closure.packages:
            if not (package.requested and (own := self.distributions.get(package.name))):
                continue
            modules = tuple(own.modules())
            yield from (Import(name, package.name, others=modules) for name in modules)
            scripts = own.scripts()  # gunicorn imports, and its command may still not start
            for script in [name for name in scripts if len(scripts) == 1 or canonicalize_name(name) == package.name]:
                yield Import(scripts[script], package.name, script, is_required=False)
            # jupyter only gathers others, and an extra is asked for in order to be used.
            plain = names_in(line for line in own.requires if not re.search(r";.*\bextra\b", line)) if own.files else ()
            further = (self.distributions.get(name) for name in package.requires if name not in plain)
            for part in filter(None, further if package.extras or not own.files else ()):
                yield from (Import(name, part.name, is_required=False) for name in part.modules())


def _module_at(file: str) -> str | None:
    """Return the name of the module at a path.

    A compiled file without an ABI's name in it is more often a plain library than a module, unless it is on top.
    """
    match = re.fullmatch(r"((?:\w+/)*\w+)(?:\.py|\.(?:cpython|abi3|pypy|cp\d)[\w-]*\.(?:so|pyd))", file)
    match = match or re.fullmatch(r"(?!lib)(\w+)\.(?:so|pyd)", file)
    parts = match[1].removesuffix("/__init__").split("/") if match else []
    return ".".join(parts) if parts and all(part.isidentifier() for part in parts) else None


def _parents(module: str) -> Iterator[str]:
    while module := module.rpartition(".")[0]:
        yield module


def _is_private(part: str) -> bool:
    return part.startswith("_") or bool(_STRAYS.fullmatch(part))
