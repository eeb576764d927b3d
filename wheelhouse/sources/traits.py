"""What a build will do, as far as that can be told before running it."""

import ast
import contextlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wheelhouse.host.text import decode
from wheelhouse.sources.commands import Hook, read_hook
from wheelhouse.sources.literals import Literals, UnknownValueError, last_name, parse_script

_SCRIPTS = ("setup.py", "build.py", "hatch_build.py", "pdm_build.py")
_COMPILES = re.compile(
    r"ext_modules|ext-modules|Extension\(|cythonize|new_compiler|build_ext|build_clib|rust_extensions|maturin|mesonpy"
    r"""|scikit.build|skbuild|["'](?:cc|gcc|g\+\+|c\+\+|clang|make|cmake|CC)["' ]"""
)
_GENERATES_C = re.compile(r"cffi_modules|mypycify|hatch-mypyc")
_READS_GIT = re.compile(
    r"""setuptools.scm|scm_version|hatch.vcs|versioneer|versioningit|dynamic.versioning|pbr|["'](?:scm|git)["' ]"""
)
_COMPILED_SUFFIXES = {".c", ".cc", ".cpp", ".cxx", ".pyx", ".rs", ".f", ".f90"}
_ASKS_THE_PYTHON = re.compile(r"sys\.(?:version|hexversion)|\bversion_info\b|platform\.python_version")
_ASKS_THE_SYSTEM = re.compile(r"sys\.platform|os\.name|platform\.(?:system|machine|uname)\(|get_platform\(")
_ASKS_THE_CPU = re.compile(r"platform\.(?:machine|uname)\(|get_platform\(")
_ASKS_THE_MINOR = re.compile(r"version_info(?:\[1\]|\.minor)|hexversion|python_version|sys\.version\b")
_MINOR = re.compile(r"\(3, ([1-9]\d?)\b")
_ABOUT_REQUIREMENTS = re.compile(r"requi|reqs|depend|deps|extras|classifiers|description|readme", re.IGNORECASE)
_FOR_PYTHON_2 = re.compile(r"(?m)^\s*universal\s*=\s*(?:1|[Tt]rue)|Programming Language :: Python :: 2")
_PYTHON_DOWNLOADS = re.compile(r"\b(?:urlretrieve|urlopen|requests\.get|httpx\.get)\(|\b(?:wheel|nvidia)[_-]stub\b")
_PROGRAM_DOWNLOADS = re.compile(
    r"""["'](curl|wget|git["', ]+clone|npm["', ]+(?:install|ci)|go["', ]+(?:get|build))["' ]"""
)
_CMAKE_DOWNLOADS = re.compile(r"(?im)^[ \t]*(GIT_REPOSITORY|CPMAddPackage|file\(DOWNLOAD|URL(?=\s+\"?http))")


@dataclass(frozen=True, slots=True)
class Traits:
    name: str  # as setup.py gives it; empty where that cannot be told
    hook: Hook | None
    compiles: bool
    has_plain_extension: bool  # one that hangs on no condition
    compiles_sometimes: bool  # it has extensions, and none is plain
    reads_git: bool
    uses_cargo: bool
    has_setup_requires: bool
    python_downloads: bool  # which a build on the host can confirm, or rule out
    downloads_with: str  # another program that would, if any
    asks_the_machine: bool  # so its list of dependencies may be another on the target
    asks_the_system: bool  # so it may refuse this host, and not the target
    varies_by_system: bool  # in what it puts in the wheel
    varies_by_python: bool
    suits_python_2: bool
    varies_by_cpu: bool
    deciding_minors: Collection[int]  # the minor versions of Python 3 at which what it puts in the wheel may change

    def chooses_otherwise(self, one: tuple[int, int], other: tuple[int, int]) -> bool:
        """Return whether the setup.py would choose different content for these two Pythons."""
        low, high = sorted((one, other))
        is_between = any(low[1] <= minor <= high[1] for minor in self.deciding_minors)
        return self.varies_by_python and low != high and (low[0] != high[0] or is_between)


def read_traits(project: Path, files: Sequence[Path], pyproject: Mapping[str, Any]) -> Traits:
    script = parse_script(text := text_of(project / "setup.py"))
    scripts = [project / script for script in _SCRIPTS] + _backend_files(project, files, pyproject)
    code = re.sub(r"(?m)^\s*#.*", "", "\n".join(map(text_of, scripts)))
    everything = "\n".join([code, text_of(project / "setup.cfg"), text_of(project / "pyproject.toml")])
    has_compiled_files = any(file.suffix.lower() in _COMPILED_SUFFIXES for file in files)
    cmake = "\n".join(text_of(file) for file in files if file == project / "CMakeLists.txt")
    downloader = _PROGRAM_DOWNLOADS.search(code)
    choices = "\n".join(_choices_of_content(script))
    asks = _ASKS_THE_PYTHON.search(text) or _ASKS_THE_SYSTEM.search(text)
    plain = _extensions(script) - _conditional_extensions(script)
    return Traits(
        name=_name_given(script),
        hook=read_hook(script),
        compiles=bool(_GENERATES_C.search(everything) or (has_compiled_files and _COMPILES.search(everything))),
        has_plain_extension=bool(plain),
        compiles_sometimes=bool(_extensions(script)) and not plain,
        reads_git=bool(_READS_GIT.search(everything)),
        uses_cargo=any(project.glob("Cargo.toml")) or any(project.glob("*/Cargo.toml")) or "setuptools_rust" in text,
        has_setup_requires="setup_requires" in everything,
        python_downloads=bool(_PYTHON_DOWNLOADS.search(everything)),
        downloads_with=re.split(r"\W", downloader[1])[0]
        if downloader
        else "CMake"
        if _CMAKE_DOWNLOADS.search(cmake)
        else "",
        asks_the_machine=bool(asks and re.search("install_req|extras_req", text)),
        asks_the_system=bool(_ASKS_THE_SYSTEM.search(text)),
        varies_by_system=bool(_ASKS_THE_SYSTEM.search(choices)),
        varies_by_python=bool(_ASKS_THE_PYTHON.search(choices)),
        suits_python_2=bool(_FOR_PYTHON_2.search(everything + text_of(project / "PKG-INFO")))
        and "2to3" not in everything,
        varies_by_cpu=bool(_ASKS_THE_CPU.search(choices)),
        deciding_minors=range(100) if _ASKS_THE_MINOR.search(choices) else {*map(int, _MINOR.findall(choices))},
    )


def text_of(path: Path) -> str:
    return decode(path.read_bytes()) if path.is_file() else ""


def _backend_files(project: Path, files: Sequence[Path], pyproject: Mapping[str, Any]) -> list[Path]:
    """Return those of a backend that lies in the project."""
    table = pyproject.get("build-system")
    if not isinstance(table, dict) or "backend-path" not in table:
        return []
    module = re.split(r"[.:]", str(table.get("build-backend")))[0]
    return [file for file in files if file.suffix == ".py" and module in (file.stem, file.parent.name)]


def _setup_keywords(script: ast.Module) -> list[ast.keyword]:
    calls = (node for node in ast.walk(script) if isinstance(node, ast.Call) and last_name(node.func) == "setup")
    return [keyword for call in calls for keyword in call.keywords]


def _name_given(script: ast.Module) -> str:
    for keyword in _setup_keywords(script):
        with contextlib.suppress(UnknownValueError):
            if keyword.arg == "name" and (names := Literals(script).values(keyword.value)):
                return str(names[0])
    return ""


def _extensions(tree: ast.AST) -> set[ast.AST]:
    return {node for node in ast.walk(tree) if isinstance(node, ast.Call) and last_name(node.func) == "Extension"}


def _conditional_extensions(script: ast.Module) -> set[ast.AST]:
    branches = (node for node in ast.walk(script) if isinstance(node, ast.If) and not node.orelse)
    return {call for branch in branches if "__main__" not in ast.unparse(branch.test) for call in _extensions(branch)}


def _choices_of_content(script: ast.Module) -> Iterator[str]:
    """Yield the expressions that may decide what goes into the wheel, as against what it requires or
    whether it builds.
    """
    flags = {
        last_name(node.targets[0]): ast.unparse(node.value)
        for node in script.body
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Compare | ast.Call | ast.BoolOp | ast.Attribute)
    }

    def spelt_out(node: ast.AST) -> str:
        return " ".join([ast.unparse(node), *(flags.get(last_name(part), "") for part in ast.walk(node))])

    def sets_content(node: ast.AST) -> bool:
        changes = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        changes = (
            changes and re.match(r"(?!sys\.)[^(]+\.(append|extend|remove|update)\(", ast.unparse(node)) is not None
        )
        is_setting = changes or isinstance(node, ast.Assign | ast.AugAssign)
        return is_setting and not _ABOUT_REQUIREMENTS.search(ast.unparse(node)[:60])

    for node in ast.walk(script):
        if isinstance(node, ast.If):
            leaves = any(isinstance(part, ast.Raise) or last_name(part) == "exit" for part in ast.walk(node))
            if not leaves and any(map(sets_content, ast.walk(node))):
                yield spelt_out(node.test)
        elif isinstance(node, ast.Assign) and last_name(node.targets[0]) not in flags and sets_content(node):
            yield spelt_out(node.value)
    keywords = (keyword for keyword in _setup_keywords(script) if not _ABOUT_REQUIREMENTS.search(keyword.arg or ""))
    yield from (spelt_out(keyword.value) for keyword in keywords)
