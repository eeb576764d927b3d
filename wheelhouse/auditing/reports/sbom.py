"""A subject as a CycloneDX bill of materials. The same subject gives the same bytes."""

import json
import uuid
import warnings
from collections.abc import Iterator
from typing import Any

from cyclonedx.model import HashAlgorithm, HashType, Property
from cyclonedx.model import component as cdx
from cyclonedx.model.bom import Bom
from cyclonedx.model.dependency import Dependency
from cyclonedx.model.license import DisjunctiveLicense, LicenseAcknowledgement, LicenseExpression
from cyclonedx.output.json import JsonV1Dot6
from cyclonedx.spdx import is_supported_id
from packageurl import PackageURL  # comes with cyclonedx, whose components take no other kind

from wheelhouse.auditing.licences import Licence
from wheelhouse.auditing.subjects.subject import Component, Subject, roots_of
from wheelhouse.version import __version__

_ALGORITHMS = {
    ("md5", 32): HashAlgorithm.MD5,
    ("sha1", 40): HashAlgorithm.SHA_1,
    ("sha256", 64): HashAlgorithm.SHA_256,
    ("sha384", 96): HashAlgorithm.SHA_384,
    ("sha512", 128): HashAlgorithm.SHA_512,
}


def render_sbom(subject: Subject) -> dict[str, Any]:
    root = cdx.Component(
        name=subject.path.resolve().name,
        type=cdx.ComponentType.APPLICATION,
        bom_ref="root",
        hashes=_hashes({f"sha256:{subject.digest}"}),
        properties=[Property(name="wheelhouse:target", value=target.name) for target in subject.targets],
    )
    parts, inventory = dict[str, cdx.Component](), subject.inventory()
    for component in inventory:
        parts[component.key] = _component(component)
    for component in reversed(inventory):  # a sorted set must not see its members change
        if component.whole:
            parts[component.whole.key].components.add(parts[component.key])
    wholes = [component for component in inventory if component.whole is None]
    edges = [(root, [*roots_of(subject.packages), *(component.key for component in wholes if component.asset)])]
    edges += [(parts[key], sorted(component.requires)) for key, component in subject.components.items()]
    bom = Bom(
        components=[parts[component.key] for component in wholes],
        serial_number=uuid.uuid5(uuid.NAMESPACE_OID, f"wheelhouse {subject.digest or ' '.join(sorted(parts))}"),
        dependencies=[
            Dependency(part.bom_ref, [Dependency(parts[key].bom_ref) for key in keys]) for part, keys in edges
        ],
    )
    bom.metadata.component = root
    bom.metadata.tools.components.add(cdx.Component(name="wheelhouse", version=__version__, type=root.type))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        document: dict[str, Any] = json.loads(JsonV1Dot6(bom).output_as_string())
    del document["metadata"]["timestamp"]
    return document


def _component(component: Component) -> cdx.Component:
    asset, description = component.asset, component.description
    described = cdx.Component(
        name=component.name,
        version=component.version,
        type=cdx.ComponentType(asset.role if asset else "library"),
        bom_ref=component.reference,
        purl=PackageURL.from_string(str(component.purl)),
        description=(description and description.summary) or None,
        hashes=_hashes(component.hashes | component.installed_from),
        licenses=_licences(component.licence),
        properties=[Property(name=f"wheelhouse:{name}", value=value) for name, value in _facts(component) if value],
    )
    if not asset:  # a tool is in the bundle, and is no part of what is installed
        described.scope = cdx.ComponentScope.EXCLUDED if component.tool else cdx.ComponentScope.REQUIRED
    return described


def _facts(component: Component) -> Iterator[tuple[str, str]]:
    """Yield the facts that CycloneDX has no field for."""
    if component.asset:
        yield "kind", component.kind
        yield "file", component.asset.member
        yield from (("source", url) for url in component.asset.sources)
        for library in component.whole.libraries if component.whole else ():
            if (library.name, library.version) == (component.name, component.version):
                yield from (("file", member) for member in library.members)
        return
    yield from (("file", artifact.filename) for artifact in component.artifacts)
    yield from (("target", name) for name in component.targets)
    yield "licence-source", component.licence.source
    if component.tool:
        yield "role", "carried tool"
    if component.description:
        yield from (("third-party-licence", name) for name in component.description.third_party_licences)


def _hashes(hashes: set[str]) -> list[HashType]:
    """Only those that the schema has a form for."""
    pairs = (digest.split(":", 1) for digest in hashes)
    return [
        HashType(alg=alg, content=digest) for name, digest in pairs if (alg := _ALGORITHMS.get((name, len(digest))))
    ]


def _licences(licence: Licence) -> list[DisjunctiveLicense | LicenseExpression]:
    declared, spdx = LicenseAcknowledgement.DECLARED, licence.spdx
    if licence.source in ("none", "not at hand"):
        return []
    if spdx and is_supported_id(spdx):
        return [DisjunctiveLicense(id=spdx, acknowledgement=declared)]
    # Several classifiers do not say whether they are a choice, so they are not passed off as an expression.
    if spdx and licence.source != "classifiers":
        return [LicenseExpression(spdx, acknowledgement=declared)]
    names = licence.text.split("; ") if licence.source == "classifiers" else [licence.text]
    return [DisjunctiveLicense(name=name, acknowledgement=declared) for name in names]
