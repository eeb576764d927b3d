"""How an environment differs from the lock or bundle that it should match."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelhouse.assets.kind import AssetComponent
from wheelhouse.assets.kinds import components_of
from wheelhouse.auditing.advisories.queries import is_inner
from wheelhouse.auditing.findings import UNCHECKED, Finding, Omission
from wheelhouse.auditing.subjects.environments import installed_record
from wheelhouse.auditing.subjects.subject import Component, Selection, Subject, request_for
from wheelhouse.errors import BadWheelError
from wheelhouse.host.text import some_of
from wheelhouse.model.specifiers import same_version
from wheelhouse.wheels.reader import open_wheel
from wheelhouse.wheels.record import meets

_SEEDED = ("pip", "setuptools", "wheel", "pkg-resources")  # by venv and virtualenv
_BY_INSTALLERS = re.compile(r"^(\.\.|/|bin/|[A-Za-z]:)|\.dist-info/|\.py[co]$|^wheelhouse-")


def check_drift(environment: Subject, reference: Subject, markers: Mapping[str, str]) -> list[Finding]:
    """Also adds to the environment's omissions those packages whose build cannot be compared."""
    selections = reference.select(markers) or [Selection(reference.packages, request_for((), ""))]
    findings = min((list(_drift(environment, selection, reference)) for selection in selections), key=len)
    if unknown := tuple(
        finding.release for finding in findings if finding.rule == UNCHECKED and finding.severity == "note"
    ):
        reason = "only the version was compared, and not the build; pass the wheels with -f or --base"
        environment.omissions.append(Omission(reason, unknown))
    by_target = [[*components_of(reference.cargo.for_target(target.name))] for target in reference.targets]
    choices = [[*assets, *reference.others] for assets in by_target or [[]]]
    closest = min((list(_asset_drift(environment, assets, reference.kind)) for assets in choices), key=len)
    findings += closest
    if system := sorted({one.name for assets in choices for one in assets if _type_of(one) in ("deb", "rpm")}):
        reason = "system packages are not in the environment, so they were not compared"
        environment.omissions.append(Omission(reason, tuple(system)))
    return [finding for finding in findings if finding.severity != "note"]


def _asset_drift(environment: Subject, assets: list[AssetComponent], kind: str) -> Iterator[Finding]:
    """Compare conda packages and a bundled Python. Models and data may have been installed elsewhere."""
    installed = {(one.kind, one.name): one for one in environment.others}
    wanted: dict[tuple[str, str], list[AssetComponent]] = {}
    for asset in (one for one in assets if _type_of(one) == "conda" or one.role == "platform"):
        wanted.setdefault((asset.kind, asset.name), []).append(asset)
    has_conda = any(_type_of(one) == "conda" for one in assets)
    for key in sorted(wanted.keys() | installed.keys()):
        own, expected = installed.get(key), wanted.get(key, [])
        component = Component.of(own or expected[0], str(environment.path))
        same = [one for one in expected if own and one.version == own.version]
        if own is None:
            if component.purl.type == "conda":
                yield component.finding("drift", f"it is in the {kind}, and is not installed")
        elif not expected:
            if has_conda and component.purl.type == "conda":
                yield component.finding("drift", f"it is installed, and is not in the {kind}")
        elif not same:
            yield component.finding("drift", f"the {kind} has {' or '.join(one.version for one in expected)}")
        elif own.sha256 and all(one.sha256 not in ("", own.sha256) for one in same):
            yield component.finding("drift", f"it is another build: the {kind} does not have its hash, {own.sha256}")


def _type_of(asset: AssetComponent) -> str:
    return asset.purl.type if asset.purl else ""


def _drift(environment: Subject, selection: Selection, reference: Subject) -> Iterator[Finding]:
    installed, kind = environment.by_name(), reference.kind
    if selection.rejection and environment.markers:  # only its own Python can say what machine it is for
        yield Finding("drift", selection.rejection)
    wanted: dict[str, list[Component]] = {}
    for component in selection.components:
        wanted.setdefault(component.name, []).append(component)
    for name in sorted(wanted.keys() - installed.keys()):
        yield wanted[name][0].finding("drift", f"it is in the {kind}, and is not installed")
    optional = reference.by_name() if reference.has_groups else {}
    provided = [one for one in reference.inventory() if one.asset and one.purl.type == "pypi" and not is_inner(one)]
    builds_on_server = any(relied.version for closure in reference.closures for relied in closure.relies_on)
    # A bundle that builds on installed packages does not say that they should be gone.
    built_on = {name for closure in reference.closures for name in closure.base_packages}
    for component in environment.packages:
        expected = wanted.get(component.name) or optional.get(component.name, [])
        same = next((pinned for pinned in expected if same_version(pinned.version, component.version)), None)
        if same:
            yield from _other_build(component, same, kind)
        elif versions := [pinned.version for pinned in expected if pinned.version]:
            yield component.finding("drift", f"the {kind} has {' or '.join(versions)}")
        elif expected:
            yield component.finding(UNCHECKED, f"the {kind} has no exact version to compare it with")
        elif builds_on_server and Path(component.place).parent not in environment.folders[:1]:
            continue  # it is one of the server's own, which the bundle was made to see
        elif component.name not in (*_SEEDED, *built_on) and not _is_provided(component, provided):
            yield component.finding("drift", f"it is installed, and is not in the {kind}")


def _is_provided(installed: Component, provided: list[Component]) -> bool:
    """Tell whether the bundle has it inside a conda package, or relies on the server's own copy."""
    namesakes = (one for one in provided if canonicalize_name(one.name) == installed.name)
    return any(one.whole is None or same_version(one.version, installed.version) for one in namesakes)


def _other_build(installed: Component, expected: Component, kind: str) -> Iterator[Finding]:
    """Compare the files if the wheel is here, and the hash if the installer kept it."""
    is_readable = any(artifact.path for artifact in expected.artifacts)
    hashes = {digest for digest in expected.hashes if digest.startswith("sha256:")}
    # An older receipt does not say which sdist its wheel was built from.
    may_be_built = not installed.source_hashes and any(not one.filename.endswith(".whl") for one in expected.artifacts)
    if changed := _changed_files(installed, expected):
        yield installed.finding("drift", f"files differ from the {kind}'s wheel: {some_of(changed)}")
    elif hashes & (installed.installed_from | installed.source_hashes):
        return
    elif hashes and installed.installed_from and not may_be_built:
        own = min(installed.installed_from)
        yield installed.finding("drift", f"it is another build: the {kind} does not have its hash, {own}")
    elif expected.hashes and not is_readable:
        yield installed.finding(UNCHECKED, "its build is not known", severity="note")


def _changed_files(installed: Component, expected: Component) -> list[str]:
    """Whoever changes an installed file can change the RECORD beside it, but not the one in the wheel."""
    site = Path(installed.place).parent
    results = []
    for wheel in (artifact.path for artifact in expected.artifacts if artifact.path):
        try:
            with open_wheel(wheel, wheel.name) as opened:
                record = opened.record()
        except BadWheelError:
            continue
        placed = {re.sub(r"^[^/]+\.data/(purelib|platlib)/", "", name) for name in record}
        added = [name for name in installed_record(installed) if name not in placed and not _BY_INSTALLERS.search(name)]
        results.append([*(name for name, recorded in record.items() if _differs(site, name, recorded)), *added])
    return min(results, key=len, default=[])


def _differs(site: Path, name: str, recorded: str) -> bool:
    top, _, rest = name.partition("/")
    if top.endswith(".data"):
        scheme, _, name = rest.partition("/")
        if scheme not in ("purelib", "platlib"):  # installers move these, and rewrite scripts
            return False
    if top.endswith(".dist-info") or name.endswith((".pyc", "/")) or not recorded:
        return False
    if not os.path.isfile(site / name):
        return True
    with (site / name).open("rb") as content:
        return meets(content, recorded) is False
