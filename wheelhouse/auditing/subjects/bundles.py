"""A bundle in any form as a subject."""

import contextlib
import dataclasses
import functools
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from wheelhouse.assets.kinds import with_details
from wheelhouse.auditing.findings import Finding, Omission, Weight
from wheelhouse.auditing.subjects.reliance import not_included
from wheelhouse.auditing.subjects.sdists import add_sdist
from wheelhouse.auditing.subjects.subject import Artifact, Component, Selection, Subject, request_for
from wheelhouse.auditing.subjects.wheels import add_wheels
from wheelhouse.contents.forms import BundleContents, Contents
from wheelhouse.contents.history import copy_earlier
from wheelhouse.contents.layout import ADVISORIES
from wheelhouse.contents.linking import Links
from wheelhouse.host.hashing import sha256_of
from wheelhouse.host.text import counted, some_of
from wheelhouse.model.records import Closure
from wheelhouse.offline.bundle.signature import SIGNATURE
from wheelhouse.offline.bundle.sums import SUMS, Findings
from wheelhouse.offline.system.failure import Failure

_MACHINE = ("implementation_name", "python_version", "platform_system", "platform_machine")


@contextlib.contextmanager
def bundle_subject(
    contents: BundleContents,
    bases: Sequence[Contents],
    signers: str | None,
    *,
    deep: bool,
    also: Callable[[str], bool] | None = None,
) -> Iterator[Subject]:
    """Read a bundle for an audit.

    Every file is checked against SHA256SUMS and, with `deep`, every wheel against its RECORD.

    What a delta leaves out is read from `bases`. `also` chooses further members to have in `Subject.files`.
    """
    lists = {system.index for system in contents.assets.systems}

    def is_read(name: str) -> bool:
        return _is_read(name) or name in lists or bool(also and also(name))

    path, bundle = contents.path, contents.bundle
    found = bundle.check()
    intact = bundle.sums.keys() - {*found.missing, *found.changed}
    wanted = [name for name in bundle.members.names if name in intact and is_read(name)]
    omitted = {name: sha256 for name, sha256 in (bundle.delta.omitted if bundle.delta else {}).items() if is_read(name)}
    with bundle.unpacked(wanted) as place, _borrowed(omitted, bases) as borrowed:
        files = {name: Path(place, name) for name in bundle.whole if Path(place, name).is_file()} | borrowed
        subject, owners = _read(contents, bundle.digest, files, deep=deep)
        subject.folders = [*dict.fromkeys(file.parent for name, file in files.items() if name.startswith("wheels/"))]
        subject.advisories = files[ADVISORIES] if ADVISORIES in {*intact, *borrowed} else None
        subject.files = {name: file for name, file in files.items() if name in intact or name in borrowed}
        subject.cargo = with_details(subject.cargo, subject.files)
        subject.is_signed = SIGNATURE in bundle.members.sizes
        try:
            subject.signer = bundle.authenticate(signers=signers)
        except Failure as failure:
            text = "; ".join([failure.summary, *failure.problems])
            subject.findings.append(Finding("signature", text, place=str(path)))
        subject.findings += _file_faults(path, found, owners)
        listed = {item.path for item in subject.cargo.items} | set(subject.cargo.lists)
        subject.findings += _unaudited(path, bundle.sums.keys() - listed, owners)
        subject.checks.insert(0, f"{counted(found.files, 'file')} against {SUMS}")
        if unread := sum(name.endswith(".whl") for name in omitted.keys() - borrowed.keys()):
            text = f"this delta leaves out {counted(unread, 'wheel')}, whose contents and licences were not read"
            text += "; pass its base bundle to --base"
            subject.findings.append(Finding("missing-file", text, place=str(path), severity="note"))
            names = tuple(
                name.rpartition("/")[2] for name in sorted(omitted.keys() - borrowed.keys()) if name.endswith(".whl")
            )
            subject.omissions.append(Omission("what is inside the wheels of the base bundle", names, Weight.LISTED))
        yield subject


@contextlib.contextmanager
def manifest_subject(contents: Contents, bases: Sequence[Contents]) -> Iterator[Subject]:
    """Read a manifest for an audit.

    None of its files is there to be read, unless `bases` have them.
    """
    members = {name: sha256 for name, sha256 in contents.members.items() if sha256 and _is_read(name)}
    with _borrowed(members, bases) as files:
        yield _read(contents, sha256_of(contents.path), files, deep=False)[0]


@contextlib.contextmanager
def _borrowed(members: Mapping[str, str], bases: Sequence[Contents]) -> Iterator[dict[str, Path]]:
    if not (members and bases):
        yield {}
        return
    with tempfile.TemporaryDirectory(prefix="wheelhouse-") as scratch:
        found = copy_earlier(bases, {Path(scratch, name): sha256 for name, sha256 in members.items()})
        yield {name: Path(scratch, name) for name in members if Path(scratch, name) in found}


def _is_read(member: str) -> bool:
    return member == ADVISORIES or member.endswith(".whl") or member.startswith("sources/")


def _read(
    contents: Contents, digest: str, files: Mapping[str, Path], *, deep: bool
) -> tuple[Subject, dict[str, Component]]:
    """Read the packages of a bundle.

    `files` has the members that can be read. Returns with the subject the owner of each file, by its name.
    """
    named = contents.path
    subject = Subject(contents.kind, named, digest, cargo=contents.assets)
    wheels: dict[Path, tuple[Component, str | None]] = {}
    owners: dict[str, Component] = {}
    for bundled in contents.targets:
        subject.closures.append(bundled.closure)
        subject.jobs += filter(None, [bundled.job])
        subject.selectors.append(functools.partial(_selection, subject, bundled.closure))
        links = Links(bundled.closure.packages)
        # What a server needs only in order to build an sdist counts among the tools.
        installed = {id(package) for package in bundled.closure.packages}
        for member, package in sorted(bundled.files(), key=lambda file: id(file[1]) not in installed):
            file, is_tool = package.file, id(package) not in installed
            path = files.get(member)
            component = subject.component(package.name, package.version, str(named / member), tool=is_tool)
            owners[file.filename] = component
            component.requested |= bool(package.requested) and not is_tool
            component.direct |= file.index is None
            component.from_index |= package.source.kind == "sdist" if package.source else file.index is not None
            component.targets.append(bundled.closure.target.name)
            component.hashes.add(f"sha256:{file.sha256}")
            if package.source and package.source.kind == "sdist" and package.source.sha256:
                component.source_hashes.add(f"sha256:{package.source.sha256}")
            component.is_built_there |= package.build is not None
            if not is_tool:
                component.requires |= {f"{one.name} {one.version}" for one in links.dependencies(package)} - {
                    component.key
                }
            if file.yanked is not None and not is_tool:
                subject.findings.append(component.yank(file.yanked))
            if path and path.suffix == ".whl":
                wheels[path] = component, file.sha256
            elif path:
                subject.findings += add_sdist(path, component, file.sha256)
            else:
                component.add(Artifact(file.filename, file.sha256, file.size))
    add_wheels(subject, wheels, deep=deep)
    places = {str(path): str(named / member) for member, path in files.items()}
    subject.findings = [
        dataclasses.replace(finding, place=places.get(finding.place, finding.place)) for finding in subject.findings
    ]
    return subject, owners


def _selection(subject: Subject, closure: Closure, markers: Mapping[str, str]) -> Selection:
    own, packages = closure.target.markers(), closure.packages
    fits = all(own[key] == markers[key] for key in _MACHINE)
    roots = [f"{package.name}[{','.join(package.extras)}]" for package in packages]
    return Selection(
        [subject.component(package.name, package.version, "") for package in packages],
        request_for(
            roots,
            "the bundle",
            closure.overrides,
            not_included(closure),
            no_deps=closure.no_deps,
            replacements=closure.replacements,
        ),
        "" if fits else f"the bundle is for {', '.join(target.name for target in subject.targets)}",
    )


def _file_faults(path: Path, found: Findings, owners: dict[str, Component]) -> Iterator[Finding]:
    # A bundle of sdists alone, or a delta, has an empty wheels/.
    strays = [name for name in found.stray if not (path / name).is_dir() or any((path / name).iterdir())]
    kinds = [
        ("missing-file", found.missing, "is missing"),
        ("changed-file", found.changed, "has changed since the bundle was made"),
        ("stray-file", strays, f"is not in {SUMS}"),
    ]
    for rule, members, words in kinds:
        for member in members:
            owner, place = owners.get(member.rpartition("/")[2]), str(path / member)
            text = f"{member} {words}"
            yield owner.finding(rule, text, place=place) if owner else Finding(rule, text, place=place)


def _unaudited(path: Path, members: Iterable[str], owners: dict[str, Component]) -> Iterator[Finding]:
    """Yield what SHA256SUMS lists and no target's packages account for."""
    others = []
    for member in sorted(members):
        folder, _, name = member.rpartition("/")
        if name in owners:
            continue
        if folder in ("wheels", "tools", "build") and name.endswith(".whl"):
            yield Finding(
                "stray-file", f"{member} is not listed for any target in the manifest", place=str(path / member)
            )
        elif folder and folder.partition("/")[0] != "tools":
            others.append(member)
    if others:
        text = f"checked only against {SUMS}: {some_of(others)}"
        yield Finding("other-files", text, place=str(path))
