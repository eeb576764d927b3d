"""Poetry's sources, their credentials, and its settings on building."""

import os
from pathlib import Path
from typing import Any

from wheelhouse.inputs.document import Document, checked
from wheelhouse.inputs.logins import from_variables
from wheelhouse.inputs.projects import shapes
from wheelhouse.inputs.projects.project import Project
from wheelhouse.inputs.projects.tool_config import add_index, user_folder
from wheelhouse.inputs.projects.workspace import toml_at
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.statements import PUBLIC
from wheelhouse.model.url import Login

_KEYS = {"name", "url", "priority", "default", "secondary", "links", "indexed"}
# Before Poetry 2, secondary sources were pooled with the others, and a default one came first.
_POOLED = ("default", "primary", "secondary")


def add_sources(project: Project, sources: list[dict[str, Any]], document: Document, reader: Reader) -> dict[str, str]:
    """Return the place of each, by its name in lower case."""
    configs = _configs(document, reader)
    places, by_priority = {}, dict[str, list[str]]()
    for source in sources:
        name = source["name"]
        priority = source.get("priority") or next(filter(source.get, ("default", "secondary")), "primary")
        for key in sorted(source.keys() - _KEYS):
            project.refuse(f"tool.poetry.source.{key}", document)
        if priority not in (*_POOLED, "supplemental", "explicit"):
            project.refuse("tool.poetry.source.priority", document)
        if "url" not in source and name.lower() != "pypi":
            raise BadInputError(f"the source {name} has no url")
        stored = (config.http_basic[name] for config, _ in configs if name in config.http_basic)
        login = login_in_variables(name) or next(((s.username, s.password) for s in stored), None)
        url = source.get("url", PUBLIC)
        places[name.lower()] = add_index(project, url, document, login, is_flat=url.endswith((".htm", ".html")))
        by_priority.setdefault(priority, []).append(places[name.lower()])
    if "pypi" not in places and by_priority.keys().isdisjoint(("default", "primary")):
        by_priority["primary"] = [PUBLIC]
    pooled = [place for priority in _POOLED for place in by_priority.get(priority, ())]
    supplemental = by_priority.get("supplemental", [])
    if not pooled:
        pooled, supplemental = supplemental[:1], supplemental[1:]
    if pooled != [PUBLIC]:
        for place in pooled:
            project.set("extra_index_urls", place, document)
        project.set("last_index", pooled[-1] if pooled else "", document)
    if len(pooled) > 1:
        project.set("index_strategy", "merge", document, "source")
    for place in supplemental:
        project.set("supplemental_index_urls", place, document)
    for config, file in configs:
        for key, names in (("no_binary", config.installer.no_binary), ("only_binary", config.installer.only_binary)):
            if names:
                project.set(
                    key, ":all:" if names is True else names if isinstance(names, str) else ",".join(names), file
                )
        if config.solver.min_release_age:
            project.ignore("solver.min-release-age", file)
    return {"pypi": PUBLIC, **places}


def login_in_variables(source: str) -> Login | None:
    return from_variables("POETRY_HTTP_BASIC_", source)


def _configs(document: Document, reader: Reader) -> list[tuple[shapes.PoetryConfig, Document]]:
    """List Poetry's settings, the highest priority first."""
    paths = [document.folder / "poetry.toml"]
    if not reader.isolated:
        folder = Path(os.environ.get("POETRY_CONFIG_DIR") or user_folder("pypoetry"))
        paths += [folder / "auth.toml", folder / "config.toml"]
    found = filter(None, (toml_at(path, reader) for path in paths))
    return [(checked(data, shapes.PoetryConfig, file.name), file) for file, data in found]
