"""Poetry's own way to write versions and dependencies, in standard terms."""

import re
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from wheelhouse.inputs.markers import both, either


def alternatives(constraint: str) -> tuple[str, ...]:
    """Return one specifier for each side of ||. An empty one allows every version."""
    if len(constraint) > 4096:
        raise ValueError("a constraint is longer than the limit of 4096 characters")
    clause = r"([<>=!~^]*)\s*(\d+![\w.+-]+|[\w.*+-]+)"
    return tuple(
        ",".join(filter(None, (_clause(*parts) for parts in re.findall(clause, part))))
        for part in re.split(r"\|\|?", constraint)
    )


def _clause(operator: str, version: str) -> str:
    if re.fullmatch(r"v?[*xX](\.[*xX])*", version):
        return ""
    if operator in ("^", "~"):
        version = version.removesuffix(".*")
        release = Version(version).release
        first_nonzero = next((n for n, part in enumerate(release[:3]) if part), min(len(release), 3) - 1)
        last = first_nonzero if operator == "^" else min(len(release) - 1, 1)
        return f">={version},<{'.'.join(map(str, (*release[:last], release[last] + 1)))}"
    if operator in ("", "=", "==", "!="):
        return ("!=" if operator == "!=" else "==") + re.sub(r"(\.[*xX])+$", ".*", version)
    return operator + version.removesuffix(".*")


def python_marker(specifiers: tuple[str, ...]) -> str:
    """Return the marker that holds where the version of Python meets any of the specifiers."""

    def term(operator: str, version: str) -> str:
        # To Poetry 3.9 alone is any 3.9, but >3.9 admits 3.9.1 and <=3.9 does not.
        is_minor = re.fullmatch(r"\d+\.\d+", version) and operator in ("==", ">=", "<")
        return f'{"python_version" if is_minor else "python_full_version"} {operator} "{version}"'

    terms = [sorted(term(clause.operator, clause.version) for clause in SpecifierSet(text)) for text in specifiers]
    return " or ".join(" and ".join(term) for term in terms) if all(terms) else ""


def variants(declaration: Any) -> list[dict[str, Any]]:
    """List the variants of a dependency.

    A dependency is a constraint, a table, or a list of tables.
    """
    listed = declaration if isinstance(declaration, list) else [declaration]
    return [{"version": one} if isinstance(one, str) else one for one in listed]


def marker_of(variant: dict[str, Any]) -> str:
    python = python_marker(alternatives(variant.get("python") or "*"))
    return both(variant.get("markers"), python, _platform_marker(variant.get("platform") or "*"))


def _platform_marker(constraint: str) -> str | None:
    """Build a marker from "linux", "!=win32, !=cygwin" or "linux || darwin"."""

    def term(clause: str) -> str:
        operator = "!=" if clause.startswith("!=") else "=="
        return "" if clause == "*" else f'sys_platform {operator} "{clause.lstrip("!= ")}"'

    return either(both(*(term(c.strip()) for c in side.split(","))) for side in re.split(r"\|\|?", constraint))
