"""[tool.pdm], with the indexes that PDM keeps in pdm.toml and in the user's settings."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.inputs.document import Document, checked
from wheelhouse.inputs.logins import filled_in
from wheelhouse.inputs.projects import shapes
from wheelhouse.inputs.projects.locations import from_root
from wheelhouse.inputs.projects.project import Project, declared
from wheelhouse.inputs.projects.tool_config import add_index, cutoff, user_folder
from wheelhouse.inputs.projects.workspace import Workspace, toml_at
from wheelhouse.inputs.reader import Reader
from wheelhouse.inputs.requirements.line import name_in
from wheelhouse.inputs.statements import PUBLIC, Statement
from wheelhouse.model.url import Url

Table = dict[str, Any]

_SOURCE_KEYS = {"name", "url", "type", "username", "password", "include_packages", "exclude_packages", "verify_ssl"}
_SOURCE_KEYS |= {"ca_certs", "client_cert", "client_key", "json_api", "ignore_stored_index"}


def add_pdm(project: Project, table: Table, document: Document, workspace: Workspace | None, reader: Reader) -> None:
    for name, texts in table.get("dev-dependencies", {}).items():
        project.groups.setdefault(canonicalize_name(name), []).extend(declared(texts, document, "dev-dependencies"))
    project.is_package &= table.get("distribution", table.get("package-type") != "application")
    if workspace:
        members = workspace.placements
        project.placements += members
        if workspace.is_root(document.folder):  # the root needs them all
            project.beside_metadata = [
                msgspec.structs.replace(m, is_implied=True) for m in members if name_in(m.text) != project.name
            ]
        table, document = workspace.table, workspace.root
    resolution = table.get("resolution", {})
    _add_sources(project, table.get("source", []), resolution.get("respect-source-order", False), document, reader)
    project.excluded += resolution.get("excludes", ())
    for name, wanted in resolution.get("overrides", {}).items():
        text = name + (" @ " if "://" in wanted else "==" if wanted[:1].isdigit() else "") + wanted.lstrip("*")
        project.overrides.append(Statement(from_root(text), document.origin_of(wanted), (document.folder,)))
    if resolution.get("allow-prereleases") or table.get("allow_prereleases"):
        project.set("pre", "true", document, "allow-prereleases")
    for key in filter(resolution.get, ("no-binary", "only-binary")):
        names = resolution[key]
        project.set(key.replace("-", "_"), names if isinstance(names, str) else ",".join(names), document, key)
    if resolution.get("exclude-newer-override"):
        project.ignore("exclude-newer", document)
    elif written := resolution.get("exclude-newer"):
        project.set("exclude_newer", cutoff(str(written)), document, "exclude-newer")


def _add_sources(project: Project, listed: list[Table], in_order: bool, document: Document, reader: Reader) -> None:
    sources = _with_stored(listed, document, reader)
    general, claims = [], Counter(name for source in sources for name in source.get("include_packages", ()))
    for source in sources:
        for key in sorted(source.keys() - _SOURCE_KEYS):
            project.refuse(f"tool.pdm.source.{key}", document)
        if source.get("type", "index") not in ("index", "find_links"):
            project.refuse("tool.pdm.source.type", document)
        url = re.sub(r"^file:\.(?=/|$)", ".", from_root(source["url"]))
        stored = (source.get("username", ""), source.get("password", ""))
        login = filled_in(stored if any(stored) else Url(url).login)
        place = add_index(project, url, document, login, is_flat=source.get("type") == "find_links")
        if source.get("verify_ssl") is False and url.startswith("https:"):
            project.set("trusted_hosts", Url(url).host, document, "verify_ssl")
        for key, option in (("include_packages", "index_for"), ("exclude_packages", "index_not_for")):
            for pattern in source.get(key, ()):
                is_shared = pattern[:1].isalnum() and claims[pattern] > 1
                glob = f"[{pattern[0]}]{pattern[1:]}" if is_shared else pattern  # globs add up, and names do not
                project.set(option, f"{glob}={place}", document, key)
        general.append(place)
    if general in ([PUBLIC], []):
        return
    first = general[:1] if in_order else general
    # The source named pypi stands for the public index, so -i takes its place.
    is_main = sources[len(first) - 1]["name"] == "pypi" and first[-1] != PUBLIC
    for place in first[:-1] if is_main else first:
        project.set("extra_index_urls", place, document)
    project.set("index_url" if is_main else "last_index", first[-1], document)
    for place in general[len(first) :]:
        project.set("supplemental_index_urls", place, document)
    if len(first) > 1:
        project.set("index_strategy", "merge", document, "source")


def _with_stored(listed: list[Table], document: Document, reader: Reader) -> list[Table]:
    """Complete the sources from PDM's settings, which may also add sources."""
    paths = [document.folder / "pdm.toml", document.folder / ".pdm.toml"]
    configs: list[Table] = []
    if not reader.isolated:
        paths.append(Path(os.environ.get("PDM_CONFIG_FILE") or user_folder("pdm") / "config.toml"))
        variables = {key: f"PDM_PYPI_{key.upper()}" for key in ("url", "username", "password")}
        variables["ignore_stored_index"] = "PDM_IGNORE_STORED_INDEX"
        configs.append({key: os.environ[name] for key, name in variables.items() if os.environ.get(name)})
    for file, data in filter(None, (toml_at(path, reader) for path in paths)):
        configs.append(checked(data.get("pypi", {}), Table, file.name))
    stored: dict[str, Table] = {"pypi": {}}
    for config in configs:
        own = {key: value for key, value in config.items() if not isinstance(value, dict)}
        for name, source in [("pypi", own), *((key, config[key]) for key in config if key not in own)]:
            checked(source, shapes.PdmSource, "index in PDM's settings")
            stored[name] = {**source, **stored.get(name, {})}
    stored["pypi"].setdefault("url", PUBLIC)
    sources = {str(source.get("name", source.get("url", ""))): source for source in listed}
    if str(stored["pypi"].get("ignore_stored_index")).lower() not in ("true", "1", "yes"):
        others: dict[str, Table] = {name: {} for name in stored if name not in sources}
        sources = {**({"pypi": {}} if "pypi" in others else {}), **sources, **others}
    merged = ({**stored.get(name, {}), **source, "name": name} for name, source in sources.items())
    return [source for source in merged if source.get("url")]
