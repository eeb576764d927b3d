"""Reads OpenVEX and CycloneDX VEX. A statement that a component is not affected waives that finding."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheelhouse.assets.kind import Purl
from wheelhouse.auditing.advisories.osv import moment
from wheelhouse.auditing.findings import AuditError, Finding
from wheelhouse.host.text import decode
from wheelhouse.job.policy_options import Waiver
from wheelhouse.model.specifiers import parse_version, same_version

_MAX_BYTES = 64 * 2**20
_OPENVEX_STATES = {"not_affected": True, "fixed": True, "affected": False, "under_investigation": False}
_CYCLONEDX_WAIVES = ("not_affected", "false_positive", "resolved", "resolved_with_pedigree")
_PACKAGE_TYPES = ("pypi", "conda", "deb", "rpm", "cargo", "npm", "golang", "maven", "gem", "nuget")
_OF_THE_BUILD = ("arch", "epoch", "build", "subdir")
_NO_DATE = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class VexStatement:
    """What one document says of one vulnerability in one component."""

    names: tuple[str, ...]  # of the vulnerability
    component: str  # its package URL
    waives: bool
    reason: str
    author: str
    made: datetime
    product: str = ""  # it holds only where the component is a part of this
    versions: tuple[str, ...] | None = None  # it holds only for these, each a version or a "vers:" range

    def is_about(self, finding: Finding, present: Collection[Purl]) -> bool:
        if not any(_is_same(self.component, Purl.parse(text)) for text in (finding.purl, finding.part_of)):
            return False
        if self.versions is not None and not any(_has(entry, finding.version or "") for entry in self.versions):
            return False
        # An image or a repository is the user's name for the whole subject. A package must really be in it.
        product = Purl.parse(self.product)
        is_package = product is not None and product.type in _PACKAGE_TYPES
        return not is_package or any(_is_same(self.product, purl) for purl in present)


class Vex:
    def __init__(self, paths: Iterable[Path]) -> None:
        self._by_name: dict[str, list[tuple[int, VexStatement]]] = {}
        for number, statement in enumerate(statement for path in paths for statement in read_vex(path)):
            for name in statement.names:
                self._by_name.setdefault(name.lower(), []).append((number, statement))

    def waivers_for(self, finding: Finding, present: Collection[Purl]) -> Iterator[Waiver]:
        """The newest statement decides, so one that says "affected" takes an earlier waiver back."""
        if not finding.is_advisory:
            return
        names = (finding.id, *finding.aliases)
        for group in [(name,) for name in names] if finding.causes[1:] else [names]:
            about = [
                (statement.made, number, name, statement)
                for name in group
                for number, statement in self._by_name.get(name.lower(), ())
                if statement.is_about(finding, present)
            ]
            if about:
                *_, name, newest = max(about, key=lambda entry: entry[:2])
                if newest.waives:
                    yield Waiver(name, date.max, newest.reason, approved_by=newest.author or None)


def read_vex(path: Path) -> list[VexStatement]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"it is over the limit of {_MAX_BYTES >> 20} MiB")
        document = msgspec.json.decode(decode(path.read_bytes()), type=dict[str, Any])
        if document.get("bomFormat") == "CycloneDX":
            return list(_from_cyclonedx(msgspec.convert(document, _Bom), path.name))
        if "statements" in document:
            return list(_from_openvex(msgspec.convert(document, _OpenVex), path.name))
        raise ValueError("it is neither OpenVEX nor CycloneDX")
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise AuditError(f"--vex {path} cannot be read: {cause}", hint="Pass OpenVEX or CycloneDX, as JSON.") from None


class _Vulnerability(msgspec.Struct):
    name: str
    aliases: list[str] = []


class _Product(msgspec.Struct):
    id: str = msgspec.field(name="@id", default="")
    identifiers: dict[str, str] = {}
    subcomponents: "list[_Product | str]" = []


class _OpenStatement(msgspec.Struct):
    vulnerability: _Vulnerability | str  # version 0.0.1 has plain texts here and in `products`
    status: str
    products: list[_Product | str] = []
    subcomponents: list[_Product | str] = []
    justification: str = ""
    impact_statement: str = ""
    timestamp: str | None = None
    last_updated: str | None = None


class _OpenVex(msgspec.Struct):
    statements: list[_OpenStatement]
    author: str = ""
    timestamp: str | None = None


def _from_openvex(document: _OpenVex, filename: str) -> Iterator[VexStatement]:
    for entry in document.statements:
        if entry.status not in _OPENVEX_STATES:
            raise ValueError(f"the status {entry.status[:40]!r} is not one of {', '.join(_OPENVEX_STATES)}")
        flaw = entry.vulnerability
        names = (flaw,) if isinstance(flaw, str) else (flaw.name, *flaw.aliases)
        reason = _reason(filename, entry.status, entry.justification, entry.impact_statement)
        made = moment(entry.last_updated or entry.timestamp or document.timestamp) or _NO_DATE
        facts = _OPENVEX_STATES[entry.status], reason, document.author, made
        for product in entry.products:
            parts = entry.subcomponents if isinstance(product, str) else product.subcomponents
            yield from (VexStatement(names, _identifier(part), *facts, _identifier(product)) for part in parts)
            if not parts:
                yield VexStatement(names, _identifier(product), *facts)


def _identifier(product: _Product | str) -> str:
    return product if isinstance(product, str) else product.identifiers.get("purl", product.id)


class _BomComponent(msgspec.Struct):
    reference: str = msgspec.field(name="bom-ref", default="")
    purl: str = ""
    components: "list[_BomComponent]" = []


class _Named(msgspec.Struct):
    name: str = ""


class _Metadata(msgspec.Struct):
    timestamp: str | None = None
    authors: list[_Named] = []
    component: _BomComponent | None = None


class _Analysis(msgspec.Struct, rename="camel"):
    state: str = ""
    justification: str = ""
    detail: str = ""
    last_updated: str | None = None


class _Versions(msgspec.Struct):
    version: str = ""
    range: str = ""
    status: str = ""


class _Affected(msgspec.Struct):
    ref: str
    versions: list[_Versions] = []


class _Alias(msgspec.Struct):
    id: str = ""


class _BomVulnerability(msgspec.Struct):
    id: str = ""
    references: list[_Alias] = []
    analysis: _Analysis | None = None
    affects: list[_Affected] = []


class _Bom(msgspec.Struct):
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)
    components: list[_BomComponent] = []
    vulnerabilities: list[_BomVulnerability] = []


def _from_cyclonedx(bom: _Bom, filename: str) -> Iterator[VexStatement]:
    components = [*bom.components, *filter(None, [bom.metadata.component])]
    for component in components:  # which grows
        components += component.components
    purls = {component.reference: component.purl for component in components if component.purl}
    author = ", ".join(person.name for person in bom.metadata.authors if person.name)
    for entry in bom.vulnerabilities:
        if not (analysis := entry.analysis):
            continue
        names = (entry.id, *(alias.id for alias in entry.references))
        reason = _reason(filename, analysis.state, analysis.justification, analysis.detail)
        made = moment(analysis.last_updated or bom.metadata.timestamp) or _NO_DATE
        waives = analysis.state in _CYCLONEDX_WAIVES
        for affected in entry.affects:
            reference = unquote(affected.ref.partition("#")[2]) if affected.ref.startswith("urn:cdx:") else affected.ref
            if "#pkg:" in reference and reference not in purls:  # our own name for a part of a wheel
                reference = "pkg:" + reference.partition("#pkg:")[2]
            versions = None
            if affected.versions:
                meant = (one for one in affected.versions if not waives or one.status not in ("affected", "unknown"))
                versions = tuple(one.version or one.range for one in meant)
            yield VexStatement(names, purls.get(reference, reference), waives, reason, author, made, versions=versions)


def _reason(filename: str, state: str, *details: str) -> str:
    return ": ".join(filter(None, [f"{filename} says {state}", *details]))[:1000]


def _is_same(written: str, purl: Purl | None) -> bool:
    """What the statement leaves out of a package URL, such as the version, may be anything."""
    stated = Purl.parse(written)
    if stated is None or purl is None or (stated.type, stated.namespace) != (purl.type, purl.namespace):
        return False
    if any(purl.qualifier(key) not in ("", value) for key, value in stated.qualifiers if key in _OF_THE_BUILD):
        return False
    # Tools write debian-12, debian-12.5 or bookworm. A code name is not compared.
    releases = {number[0] for one in (stated, purl) if (number := re.search(r"\d+", one.qualifier("distro")))}
    if len(releases) > 1:
        return False
    if purl.type == "pypi":
        is_same_version = not stated.version or same_version(stated.version, purl.version)
        return is_same_version and canonicalize_name(stated.name) == canonicalize_name(purl.name)
    return stated.name == purl.name and stated.version in ("", purl.version)


def _has(entry: str, version: str) -> bool:
    """Tell whether a version, or a range such as vers:pypi/>=1|<2, has this version."""
    if not entry.startswith("vers:"):
        return same_version(entry, version)
    limits, own = entry.partition("/")[2].replace(" ", ""), parse_version(version)
    if limits == "*":
        return True
    bounds: list[tuple[Version, bool, str]] = []
    for operator, text in re.findall(r"([<>!=]*)([^|]+)", limits):
        if own is None or (point := parse_version(text)) is None:
            return False
        if point == own:
            return operator in ("", "=", "<=", ">=")
        if operator.startswith(("<", ">")):
            bounds.append((point, point < own, operator[0]))
    if below := [bound for bound in bounds if bound[1]]:
        return max(below)[2] == ">"
    return bool(bounds) and min(bounds)[2] == "<"
