"""The pages of the simple repository API, as HTML and as JSON. Every link is relative, so a mirror can move."""

import html
import json
from collections.abc import Iterable, Mapping
from urllib.parse import quote, urlsplit

from packaging.version import Version

from wheelhouse.contents.mirrors import MirrorEntry

_META = {"api-version": "1.1"}


def project_json(name: str, entries: Iterable[MirrorEntry]) -> str:
    ordered = _in_order(entries)
    files = [
        {
            "filename": entry.filename,
            "url": f"../../{quote(entry.place)}",
            "hashes": {"sha256": entry.sha256},
            "size": entry.size,
            **({"requires-python": entry.requires_python} if entry.requires_python else {}),
            # Not under its older name too: pip 22.3 to 23.1 crash on that in JSON.
            "core-metadata": {"sha256": entry.metadata_sha256} if entry.metadata_sha256 else False,
            "_version": entry.version,
            **({"_built-from": entry.built_from} if entry.built_from else {}),
            **({"_requires": entry.requires} if entry.requires is not None else {}),
        }
        for entry in ordered
    ]
    versions = list(dict.fromkeys(entry.version for entry in ordered))
    return json.dumps({"meta": _META, "name": name, "versions": versions, "files": files}, indent=1) + "\n"


def project_html(name: str, entries: Iterable[MirrorEntry]) -> str:
    links = []
    for entry in _in_order(entries):
        attributes = {"href": f"../../{quote(entry.place)}#sha256={entry.sha256}"}
        if entry.requires_python:
            attributes["data-requires-python"] = entry.requires_python
        if entry.metadata_sha256:
            attributes["data-core-metadata"] = attributes["data-dist-info-metadata"] = f"sha256={entry.metadata_sha256}"
        links.append(_link(entry.filename, attributes))
    return _document(f"Links for {name}", links)


def projects_json(names: Iterable[str]) -> str:
    return json.dumps({"meta": _META, "projects": [{"name": name} for name in names]}, indent=1) + "\n"


def projects_html(names: Iterable[str]) -> str:
    return _document("Projects", [_link(name, {"href": f"{quote(name)}/"}) for name in names])


def files_html(places: Iterable[str]) -> str:
    """Render the page of files that are not Python packages. Each place is `<sha256>/<name>`."""
    links = (_link(f"{place[65:]} (sha256:{place[:12]})", {"href": quote(place)}) for place in places)
    return _document("Files", links)


def pip_conf(index_url: str) -> str:
    parts = urlsplit(index_url)
    plain = parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1", "::1")
    return f"[global]\nindex-url = {index_url}\n" + (f"trusted-host = {parts.hostname}\n" if plain else "")


def front_page(index_url: str, *, has_files: bool, note: str = "") -> str:
    body = [
        f"<p>Paste this into pip.conf (pip.ini on Windows).{html.escape(note)}</p>",
        f"<pre>{html.escape(pip_conf(index_url))}</pre>",
        "<p>For uv:</p>",
        f"<pre>export UV_DEFAULT_INDEX={html.escape(index_url)}</pre>",
        _link("All projects", {"href": "simple/"}),
        *([_link("Other files", {"href": "files/"})] if has_files else []),
    ]
    return _document("Python packages", body)


def _in_order(entries: Iterable[MirrorEntry]) -> list[MirrorEntry]:
    return sorted(entries, key=lambda entry: (Version(entry.version), entry.filename))


def _link(text: str, attributes: Mapping[str, str]) -> str:
    written = "".join(f' {key}="{html.escape(value)}"' for key, value in attributes.items())
    return f"<a{written}>{html.escape(text)}</a><br>"


def _document(title: str, lines: Iterable[str]) -> str:
    head = f'<meta charset="utf-8"><meta name="pypi:repository-version" content="{_META["api-version"]}">'
    opening = f"<!DOCTYPE html>\n<html lang=en><head>{head}<title>{html.escape(title)}</title></head><body>"
    return "\n".join([opening, f"<h1>{html.escape(title)}</h1>", *lines, "</body></html>\n"])
