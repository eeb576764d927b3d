"""Which of a wheel's modules run when it is imported, and what they import from outside it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator

from packaging.utils import canonicalize_name

from wheelhouse.wheels.statements import Statement, Statements

_COMMENT, _NAME = re.compile(r"#.*"), re.compile(r"(?:^|[,(])\s*([\w.]+)")
_COMPILED = re.compile(r"(?:^|/)(?:\w+\.(?:cpython-|cp\d|pypy|abi3)[\w-]*|(?!lib)\w+)\.so$|\.pyd$")
_SUFFIXES = re.compile(r"\.[^/]*$")
_NOT_THE_PRODUCT = re.compile(r"_|(tests?|testing|docs?|examples?|benchmarks?|scripts|tools|setup|conftest)$")


def is_compiled(path: str) -> bool:
    """Return whether it is named as an extension module is, on any system."""
    return path.endswith((".so", ".pyd")) and bool(_COMPILED.search(path))


def module_name(path: str) -> str:
    stem = path.removesuffix(".py") if path.endswith(".py") else _SUFFIXES.sub("", path)
    return stem.removesuffix("/__init__").replace("/", ".")


def main_modules(project: str, paths: Collection[str]) -> list[str]:
    """Return what a user of the project imports."""
    paths = [path for path in paths if "." not in path.rpartition("/")[0]]  # no import reaches such a folder
    packages = {module_name(path) for path in paths if path.endswith("/__init__.py")}
    outermost = [name for name in packages if name.rpartition(".")[0] not in packages]
    outermost += [module_name(path) for path in paths if "/" not in path]
    depth = min((name.count(".") for name in outermost), default=0)
    public = [name for name in outermost if name.count(".") == depth and not _NOT_THE_PRODUCT.match(name)]
    return sorted([name for name in outermost if canonicalize_name(name) == project] or public)


class ImportGraph:
    def __init__(self, paths: Iterable[str], statements_of: Callable[[str], Statements]) -> None:
        """Index the modules of a wheel.

        Of two paths for one module, the later is read.
        """
        self._statements_of, self._paths = statements_of, {module_name(path): path for path in paths}
        self._own = {name.partition(".")[0] for name in self._paths} & self._paths.keys()
        # The rest of a namespace package, such as google, is in other wheels.
        self._parts = {name for module in self._paths for name in (module.partition(".")[0], first_two(module))}

    def run_by(self, roots: Iterable[str]) -> Iterator[tuple[str, set[str]]]:
        """Yield each file that importing the roots runs, nearest first, with the modules that it imports from
        elsewhere.
        """
        queue = list(dict.fromkeys(name for root in roots for name in _with_parents(root)))
        seen, followed = set(queue), set[Statement]()
        for name in queue:
            if path := self._paths.get(name):
                # A large package repeats the same statements in thousands of files.
                fresh = [statement for statement in self._statements_of(path) if statement not in followed]
                followed.update(statement for statement in fresh if self._is_internal(statement))
                imported = set(_imported(path, fresh)) - seen
                outside = {module for module in imported if not self._is_own(module)}
                further = {parent for module in imported - outside for parent in _with_parents(module)} - seen
                seen |= further
                queue += sorted(further)
                yield path, outside

    def _is_own(self, module: str) -> bool:
        return module.partition(".")[0] in self._own or first_two(module) in self._parts

    def _is_internal(self, statement: Statement) -> bool:
        """Return whether an import names the wheel's own modules, and means the same in every file."""
        return statement[1].partition(b".")[0].decode() in self._own


def first_two(module: str) -> str:
    return ".".join(module.split(".", 2)[:2])


def _imported(path: str, found: Statements) -> Iterator[str]:
    for plain, base, names in found:
        if plain:
            yield from _NAME.findall(plain.decode())
            continue
        module = base.decode().lstrip(".")
        if level := len(base) - len(module):
            module = ".".join([*path.split("/")[:-level], *filter(None, [module])])
        yield module
        yield from (f"{module}.{name}" for name in _NAME.findall(_COMMENT.sub("", names.decode("latin-1"))))


def _with_parents(name: str) -> Iterator[str]:
    parts = name.split(".", 32)
    return (".".join(parts[:count]) for count in range(1, len(parts) + 1))
