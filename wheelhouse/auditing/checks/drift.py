"""How an environment differs from the lock or bundle that it should match."""

import os
from collections.abc import Iterator
from pathlib import Path

from wheelhouse.auditing.findings import UNCHECKED, Finding
from wheelhouse.auditing.subjects.subject import Component, Selection, Subject
from wheelhouse.errors import BadWheelError
from wheelhouse.host.text import some_of
from wheelhouse.model.specifiers import same_version
from wheelhouse.wheels.reader import open_wheel
from wheelhouse.wheels.record import meets

_SEEDED = ("pip", "setuptools", "wheel", "pkg-resources")  # by venv and virtualenv


def check_drift(environment: Subject, reference: Subject) -> list[Finding]:
    selections = reference.select(environment.markers or {})
    return min((list(_drift(environment, selection, reference)) for selection in selections), key=len, default=[])


def _drift(environment: Subject, selection: Selection, reference: Subject) -> Iterator[Finding]:
    installed, kind = environment.by_name(), reference.kind
    if selection.rejection:
        yield Finding("drift", selection.rejection)
    wanted: dict[str, list[Component]] = {}
    for component in selection.components:
        wanted.setdefault(component.name, []).append(component)
    for name in sorted(wanted.keys() - installed.keys()):
        yield wanted[name][0].finding("drift", f"it is in the {kind}, and is not installed")
    optional = reference.by_name() if reference.has_groups else {}
    for component in environment.packages:
        expected = wanted.get(component.name) or optional.get(component.name, [])
        same = next((pinned for pinned in expected if same_version(pinned.version, component.version)), None)
        if same:
            if changed := _changed_files(Path(component.place).parent, same):
                yield component.finding("drift", f"files differ from the {kind}'s wheel: {some_of(changed)}")
        elif versions := [pinned.version for pinned in expected if pinned.version]:
            yield component.finding("drift", f"the {kind} has {' or '.join(versions)}")
        elif expected:
            yield component.finding(UNCHECKED, f"the {kind} has no exact version to compare it with")
        elif component.name not in _SEEDED:
            yield component.finding("drift", f"it is installed, and is not in the {kind}")


def _changed_files(site: Path, expected: Component) -> list[str]:
    """Whoever changes an installed file can change the RECORD beside it, but not the one in the wheel."""
    results = []
    for wheel in (artifact.path for artifact in expected.artifacts if artifact.path):
        try:
            with open_wheel(wheel, wheel.name) as opened:
                record = opened.record()
        except BadWheelError:
            continue
        results.append([name for name, recorded in record.items() if _differs(site, name, recorded)])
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
