"""What a project says of itself in files that can be read without running anything."""

import importlib.metadata
import re
from pathlib import Path
from typing import Any

import msgspec
from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version

from wheelhouse.errors import BuildError
from wheelhouse.host.text import decode, parse_toml
from wheelhouse.inputs.projects.shapes import ProjectTable
from wheelhouse.sources.traits import text_of
from wheelhouse.wheels.metadata import MAX_METADATA_BYTES, parse_headers

_RESOLVED_FROM = {"requires-dist", "requires-python", "provides-extra"}
_PROJECT_KEYS = {"version", "dependencies", "optional-dependencies", "requires-python"}
_SETUPTOOLS = "setuptools>=40.8.0"  # what PEP 517 frontends assume of a project that says nothing


def read_pyproject(project: Path, label: str) -> dict[str, Any]:
    path = project / "pyproject.toml"
    try:
        return parse_toml(decode(path.read_bytes())) if path.is_file() else {}
    except ValueError as error:
        raise BuildError(f"the pyproject.toml of {label} is not valid: {error}") from None


def build_requirements(pyproject: dict[str, Any], label: str) -> list[str]:
    table = pyproject.get("build-system", {"requires": [_SETUPTOOLS]})
    requires = table.get("requires") if isinstance(table, dict) else None
    if not isinstance(requires, list) or not all(isinstance(need, str) for need in requires):
        raise BuildError(f"the pyproject.toml of {label} has no list of strings for `requires` in [build-system]")
    return requires if "build-backend" in table else list(dict.fromkeys([*requires, _SETUPTOOLS]))


def static_metadata(project: Path, pyproject: dict[str, Any], *, is_sdist: bool) -> bytes | None:
    """Return the metadata that every wheel of this source must have (PEP 643, PEP 621), or None."""
    if is_sdist and (recorded := _from_pkg_info(project / "PKG-INFO")):
        return recorded
    return None if _is_left_to_poetry(pyproject) else _from_project_table(pyproject.get("project"))


def _is_left_to_poetry(pyproject: dict[str, Any]) -> bool:
    """Return whether the dependencies are in Poetry's table.

    Poetry reads its own table for what [project] does not list, even where that is not called dynamic.
    """
    project, poetry = pyproject.get("project"), _poetry_table(pyproject)
    if not isinstance(project, dict) or "poetry" not in str(pyproject.get("build-system")):
        return False
    pairs = ("dependencies", "dependencies"), ("extras", "optional-dependencies")
    return any(poetry.get(own) and not project.get(standard) for own, standard in pairs)


def _poetry_table(pyproject: dict[str, Any]) -> dict[str, Any]:
    tools = pyproject.get("tool")
    table = tools.get("poetry") if isinstance(tools, dict) else None
    return table if isinstance(table, dict) else {}


def _from_pkg_info(path: Path) -> bytes | None:
    if not path.is_file() or path.stat().st_size > MAX_METADATA_BYTES:
        return None
    raw = path.read_bytes()
    headers = parse_headers(raw)
    dynamic = {field.strip().lower() for field in headers.get("dynamic", ())}
    try:
        binding = Version(headers.first("metadata-version")) >= Version("2.2")
    except InvalidVersion:
        return None
    # setuptools marks only the fields that are present: a list that was empty where the sdist was made,
    # as "if sys.platform == ..." leaves it, passes for static.
    computed = bool(dynamic) and "requires-dist" not in headers and path.with_name("setup.py").exists()
    return raw if binding and not computed and not dynamic & _RESOLVED_FROM else None


def _from_project_table(table: Any) -> bytes | None:
    try:
        project = msgspec.convert(table, ProjectTable)
        if not project.name or _PROJECT_KEYS & set(project.dynamic):
            return None
        lines = ["Metadata-Version: 2.2", f"Name: {project.name}", f"Version: {Version(str(project.version))}"]
        lines += [f"Requires-Python: {project.requires_python}"] if project.requires_python else []
        lines += [f"Requires-Dist: {Requirement(text)}" for text in project.dependencies]
        for extra, texts in project.optional_dependencies.items():
            lines.append(f"Provides-Extra: {extra}")
            for requirement in map(Requirement, texts):
                own, requirement.marker = requirement.marker, None
                lines.append(f'Requires-Dist: {requirement} ; {f"({own}) and " if own else ""}extra == "{extra}"')
    except (msgspec.ValidationError, InvalidRequirement, InvalidVersion):
        return None  # the backend will say what is wrong, in its own terms
    text = "\n".join([*lines, ""])
    return None if "{" in text else text.encode()  # as in {root:uri}, which the backend fills in


def stated_name(project: Path, pyproject: dict[str, Any]) -> str:
    """Return the project's name, or nothing if only setup.py has it."""
    tables = [pyproject.get("project"), _poetry_table(pyproject)]
    names = [str(table.get("name", "")) for table in tables if isinstance(table, dict)]
    for file, pattern in (("PKG-INFO", r"(?m)^Name: *(\S+)"), ("setup.cfg", r"(?m)^name *[=:] *(\S+)")):
        names += re.findall(pattern, text_of(project / file))[:1]
    return next(filter(None, names), "")


def recorded_metadata(project: Path) -> bytes | None:
    """Return what the sdist's maker saw on their own machine; None where there is no record of it."""
    path = project / "PKG-INFO"
    if not path.is_file() or path.stat().st_size > MAX_METADATA_BYTES:
        return None
    headers = parse_headers(path.read_bytes())
    wanted = {"name", "version", *_RESOLVED_FROM}
    lines = [f"{key.title()}: {value}" for key, values in headers.items() if key in wanted for value in values]
    for info in (
        [*project.glob("*.egg-info"), *project.glob("*/*.egg-info")][:1] if "requires-dist" not in headers else ()
    ):
        lines += (f"Requires-Dist: {text}" for text in importlib.metadata.Distribution.at(info).requires or ())
    return "\n".join([*lines, ""]).encode()
