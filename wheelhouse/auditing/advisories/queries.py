"""Turns a component's package URL into the names under which OSV knows it."""

import re
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from wheelhouse.assets.kind import Purl
from wheelhouse.auditing.advisories import orders
from wheelhouse.auditing.advisories.osv import ECOSYSTEM, key_of
from wheelhouse.auditing.subjects.subject import INSIDE_A_WHEEL, Component

# CPython's own records have only commits. Bitnami's have versions, for Python and for some libraries.
_PROGRAMS = "Bitnami"
_PROGRAM_NAMES = {"libsqlite": "sqlite", "libgdal": "gdal", "libgdal-core": "gdal", "nodejs": "node"}
_SAME_ON_THE_INDEX = ("pip", "setuptools", "wheel", "packaging")  # the conda packages that come with a Python
_WITH_SEMVER = {"cargo": "crates.io", "npm": "npm", "golang": "Go"}
_DISTRIBUTIONS = {
    "debian": "Debian",
    "ubuntu": "Ubuntu",
    "almalinux": "AlmaLinux",
    "rocky": "Rocky Linux",
    "rhel": "Red Hat",
    "redhat": "Red Hat",
    "openeuler": "openEuler",
}
_NAMES_BINARY_RPMS = ("AlmaLinux", "Red Hat")


@dataclass(frozen=True, slots=True)
class Query:
    ecosystem: str
    name: str
    version: str
    order: orders.Order = orders.python_order
    is_guess: bool = False  # the ecosystem has only some programs, so it answers only if it has records of this one

    @property
    def key(self) -> str:
        return key_of(self.ecosystem, self.name)


def queries_for(component: Component) -> list[Query]:
    """Return nothing if no database exists for the component."""
    purl = component.purl
    if component.is_data:
        return []
    if purl.type == "pypi":
        return [Query(ECOSYSTEM, canonicalize_name(purl.name), purl.version)]
    if purl.type in _WITH_SEMVER:
        name = "/".join(filter(None, [purl.namespace, purl.name]))
        return [Query(_WITH_SEMVER[purl.type], name, purl.version, orders.semver_order)]
    if purl.type in ("deb", "rpm"):
        return _system_queries(component)
    if _is_interpreter(component):
        return [Query(_PROGRAMS, "python", purl.version)]
    if holds_python_packages(component):
        return []
    if purl.type == "conda" and purl.name in _SAME_ON_THE_INDEX:
        return [Query(ECOSYSTEM, purl.name, purl.version)]
    if purl.version and (purl.type == "conda" or (purl.type == "generic" and component.whole)):
        return [Query(_PROGRAMS, _PROGRAM_NAMES.get(purl.name, purl.name), purl.version, is_guess=True)]
    return []


def holds_python_packages(component: Component) -> bool:
    """Tell whether it is a conda package that is looked up by the Python packages inside it."""
    parts = component.asset.parts if component.asset and not _is_interpreter(component) else ()
    return any(part.purl and part.purl.type == "pypi" for part in parts)


def is_inner(component: Component) -> bool:
    return component.kind == INSIDE_A_WHEEL


def doubt_about(component: Component) -> str:
    """Say why a system package's queries may miss its advisories. Empty if there is no such reason."""
    purl = component.purl
    if purl.type not in ("deb", "rpm") or not (ecosystem := _ecosystem_of(purl)):
        return ""
    vendor = (component.asset and component.asset.vendor) or purl.namespace
    if vendor and (vendor != purl.namespace or vendor not in _DISTRIBUTIONS):
        return f"it is from {vendor}, and the advisories of {ecosystem} cover only that system's own packages"
    if not purl.qualifier("upstream") and not ecosystem.startswith(_NAMES_BINARY_RPMS):
        return "its source package is not known"
    return ""


def lacks_vendor(component: Component) -> bool:
    """Tell whether it is a deb of which nothing says that it is the distribution's own."""
    is_deb = component.purl.type == "deb" and not is_inner(component)
    return is_deb and not (component.asset and component.asset.vendor)


def lacks_release(component: Component) -> bool:
    """Tell whether it is a system package that does not say which system it is for."""
    return component.purl.type in ("deb", "rpm") and not _release_of(component.purl)


def _is_interpreter(component: Component) -> bool:
    if component.asset is None or is_inner(component) or component.name != "python":
        return False
    return component.asset.role == "platform" or component.whole is not None or component.purl.type == "conda"


def _system_queries(component: Component) -> list[Query]:
    purl = component.purl
    if not (ecosystem := _ecosystem_of(purl)):
        return []
    source, _, source_version = purl.qualifier("upstream").partition("@")
    if purl.type == "deb":
        return [Query(ecosystem, source or purl.name, source_version or purl.version, orders.debian_order)]
    version, order = purl.version, orders.rpm_order
    if epoch := purl.qualifier("epoch"):
        version = f"{epoch}:{version}"
    elif is_inner(component):  # auditwheel leaves the epoch out
        order = orders.rpm_order_without_epoch
    binary = Query(ecosystem, purl.name, version, order)
    if ecosystem.startswith(_NAMES_BINARY_RPMS) or source in ("", purl.name):
        return [binary]
    if source_version in ("", purl.version):
        return [binary, Query(ecosystem, source, version, order)]
    return [binary, Query(ecosystem, source, source_version, orders.rpm_order_without_epoch)]


def _ecosystem_of(purl: Purl) -> str | None:
    """Prefer the vendor to the target: AlmaLinux's rpms can be bundled for a target named rhel9."""
    distribution = purl.qualifier("distro").rpartition("-")[0]
    family = _DISTRIBUTIONS.get(purl.namespace or "") or _DISTRIBUTIONS.get(distribution)
    if not (family and (release := _release_of(purl))):
        return None
    if family == "openEuler":
        pack = re.search(r"\.oe\d{4}sp(\d+)", purl.version)
        return f"{family}:{release}-LTS" + (f"-SP{pack[1]}" if pack else "")
    return f"{family}:{release if family == 'Ubuntu' else release.partition('.')[0]}"


def _release_of(purl: Purl) -> str:
    if "-" in purl.qualifier("distro"):
        return purl.qualifier("distro").rpartition("-")[2]
    tag = re.search(r"[._+]el(\d+)", purl.version) if purl.type == "rpm" else None
    return tag[1] if tag else ""
