"""A subject as a CycloneDX bill of materials. The same subject gives the same bytes."""

import json
import uuid
import warnings
from typing import Any

from cyclonedx.model import HashAlgorithm, HashType, Property
from cyclonedx.model import component as cdx
from cyclonedx.model.bom import Bom
from cyclonedx.model.dependency import Dependency
from cyclonedx.model.license import DisjunctiveLicense, LicenseAcknowledgement, LicenseExpression
from cyclonedx.output.json import JsonV1Dot6
from cyclonedx.spdx import is_supported_id
from packageurl import PackageURL  # comes with cyclonedx, whose components take no other kind

from wheelhouse.assets.kind import AssetComponent
from wheelhouse.assets.kinds import components_of
from wheelhouse.auditing.licences import Licence, stated_licence
from wheelhouse.auditing.subjects.subject import Component, Subject, roots_of
from wheelhouse.version import __version__
from wheelhouse.wheels.native.carried import CarriedLibrary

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
    parts = {key: _component(component) for key, component in subject.components.items()}
    others = {str(other.bom_ref): other for other in map(_asset, components_of(subject.cargo))}
    parts |= others
    edges = [(root, [*roots_of(subject.packages), *others])]
    edges += [(parts[key], sorted(component.requires)) for key, component in subject.components.items()]
    bom = Bom(
        components=parts.values(),
        serial_number=uuid.uuid5(uuid.NAMESPACE_OID, f"wheelhouse {subject.digest}"),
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
    purl = PackageURL("pypi", name=component.name, version=component.version)
    description = component.description
    facts = [("file", artifact.filename) for artifact in component.artifacts] + [
        ("target", name) for name in component.targets
    ]
    facts.append(("licence-source", component.licence.source))
    if component.tool:
        facts.append(("role", "carried tool"))
    facts += [("third-party-licence", name) for name in (description.third_party_licences if description else ())]
    reference = purl.to_string() + ("#tool" if component.tool else "")
    return cdx.Component(
        name=component.name,
        version=component.version,
        type=cdx.ComponentType.LIBRARY,
        bom_ref=reference,
        components=[_native(library, reference) for library in component.libraries],
        purl=purl,
        description=(description and description.summary) or None,
        # A carried tool crosses with the bundle, and is no part of what is installed.
        scope=cdx.ComponentScope.EXCLUDED if component.tool else cdx.ComponentScope.REQUIRED,
        hashes=_hashes(component.hashes),
        licenses=_licences(component.licence),
        properties=[Property(name=f"wheelhouse:{name}", value=value) for name, value in facts],
    )


def _native(library: CarriedLibrary, wheel: str) -> cdx.Component:
    return cdx.Component(
        name=library.name,
        version=library.version,
        bom_ref=f"{wheel}#{library.name}@{library.version or ''}",
        purl=PackageURL("generic", name=library.name.lower(), version=library.version) if library.version else None,
        properties=[Property(name="wheelhouse:file", value=member) for member in library.members],
    )


def _asset(component: AssetComponent) -> cdx.Component:
    purl = component.purl
    facts = [("file", component.member), *(("source", url) for url in component.sources)]
    return cdx.Component(
        name=component.name,
        version=component.version or None,
        type=cdx.ComponentType(component.role),
        bom_ref=component.reference,
        purl=PackageURL(purl.type, purl.namespace, purl.name, purl.version, dict(purl.qualifiers)) if purl else None,
        hashes=_hashes({f"sha256:{component.sha256}"}),
        licenses=_licences(stated_licence(component.licence or "")),
        components=[*map(_asset, component.parts)],
        properties=[Property(name=f"wheelhouse:{name}", value=value) for name, value in facts if value],
    )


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
