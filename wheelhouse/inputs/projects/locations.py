"""The paths and URLs that the tools' tables give, as a requirement spells them."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from packaging.requirements import Requirement


def git_url(repository: str, revision: str | None, subdirectory: str | None = None) -> str:
    url = re.sub(r"^([\w.-]+@[\w.-]+):", r"ssh://\1/", repository.removeprefix("git+"))
    return with_subdirectory(f"git+{url}" + (f"@{revision}" if revision else ""), subdirectory)


def with_subdirectory(url: str, subdirectory: str | None) -> str:
    return f"{url}#subdirectory={subdirectory}" if subdirectory else url


def location_of(source: Mapping[str, Any]) -> str | None:
    """Read a location in uv's or Poetry's syntax."""
    subdirectory = source.get("subdirectory")
    if "git" in source:
        return git_url(source["git"], source.get("rev") or source.get("tag") or source.get("branch"), subdirectory)
    if "url" in source:
        return with_subdirectory(source["url"], subdirectory)
    path = source.get("path") or source.get("file")
    return None if path is None else with_subdirectory(os.path.join(".", path), subdirectory)


def spelt(name: str, extras: Iterable[str], wanted: str, marker: str) -> str:
    """Write a requirement. `wanted` is a specifier, or @ and a location."""
    return name + (f"[{','.join(sorted(extras))}]" if extras else "") + wanted + (f" ; {marker}" if marker else "")


def parsed(text: str) -> Requirement | None:
    """Parse a requirement, or return None. Its error is reported or repaired when it is read later."""
    try:
        return Requirement(text)
    except (ValueError, RecursionError):
        return None


def from_root(text: str) -> str:
    """Expand PDM's and Hatch's placeholders for folders and variables."""
    root = r"(?:file:/{0,3})?(?:\$\{PROJECT_ROOT\}|\{root((?::parent)*)(?::uri|:real)?\})"
    text = re.sub(root, lambda match: "file:." + "/.." * (match[1] or "").count(":"), text)
    return re.sub(r"\{env:(\w+)\}", r"${\1}", text.replace("{home:uri}", "~"))
