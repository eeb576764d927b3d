"""Reads the components that a distribution lists in its own SBOMs (PEP 770), in CycloneDX or SPDX JSON."""

import re
from collections.abc import Iterator
from typing import IO

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.assets.kind import AssetComponent, Purl
from wheelhouse.auditing.subjects.subject import INSIDE_A_WHEEL
from wheelhouse.host.text import decode

SBOM_MEMBER = re.compile(r"[^/]+\.dist-info/sboms/.*[^/]")
_MAX_BYTES = 32 * 2**20


class _NamedLicence(msgspec.Struct):
    id: str | None = None
    name: str | None = None


class _Licence(msgspec.Struct):
    expression: str | None = None
    license: _NamedLicence | None = None

    def __str__(self) -> str:
        return self.expression or (self.license and (self.license.id or self.license.name)) or ""


class _Reference(msgspec.Struct, rename="camel"):
    reference_type: str = ""
    reference_locator: str = ""


class _Entry(msgspec.Struct, rename="camel"):
    """A component of CycloneDX, or a package of SPDX."""

    name: str = ""
    version: str | None = None
    purl: str | None = None
    scope: str | None = None
    licenses: list[_Licence] | None = None
    components: "list[_Entry] | None" = None
    version_info: str | None = None
    external_refs: list[_Reference] | None = None


class _Document(msgspec.Struct, rename="camel"):
    bom_format: str = ""
    spdx_version: str = ""
    components: list[_Entry] | None = None
    packages: list[_Entry] | None = None


def read_inner_sbom(content: IO[bytes], filename: str, owner: str) -> list[AssetComponent]:
    """Return its components. An SBOM that cannot be read is one component itself, so that the report shows it."""
    try:
        document = msgspec.json.decode(decode(content.read(_MAX_BYTES)), type=_Document)
        if document.bom_format or document.spdx_version:
            return list(_components(document.components or document.packages or [], owner))
    except (msgspec.MsgspecError, RecursionError):
        pass
    return [AssetComponent(INSIDE_A_WHEEL, f"the unreadable SBOM {filename.rpartition('/')[2]}", filename)]


def _components(entries: list[_Entry], owner: str) -> Iterator[AssetComponent]:
    for entry in entries:
        yield from _components(entry.components or [], owner)
        urls = [ref.reference_locator for ref in entry.external_refs or () if ref.reference_type == "purl"]
        purl = Purl.parse(entry.purl or next(iter(urls), ""))
        version = entry.version or entry.version_info or ""
        is_the_wheel = purl is not None and purl.type == "pypi" and canonicalize_name(purl.name) == owner
        if is_the_wheel or not entry.name or entry.scope == "excluded":  # the last is used only by the build
            continue
        if purl:
            purl = purl._replace(version=purl.version or version)
        # Cargo once wrote a choice of licences as MIT/Apache-2.0.
        stated = [text.replace("/", " OR ") for text in map(str, entry.licenses or ()) if text]
        licence = " AND ".join(f"({text})" for text in stated) if stated[1:] else next(iter(stated), None)
        reference = str(purl) if purl else f"{entry.name}@{version}"
        yield AssetComponent(INSIDE_A_WHEEL, entry.name, reference, version=version, purl=purl, licence=licence)
