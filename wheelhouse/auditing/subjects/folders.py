"""A plain folder of wheels, a mirror or its inventory as a subject."""

import hashlib
from pathlib import Path

from wheelhouse.auditing.findings import UNCHECKED, Finding
from wheelhouse.auditing.subjects.loose_files import add_loose_files, named_file
from wheelhouse.auditing.subjects.sdists import add_sdist
from wheelhouse.auditing.subjects.subject import Artifact, Component, Selection, Subject, request_for, roots_of
from wheelhouse.auditing.subjects.wheels import add_wheels, link_by_metadata
from wheelhouse.contents.forms import FolderContents, InventoryContents, MirrorContents
from wheelhouse.host.hashing import sha256_of
from wheelhouse.model.records import name_and_version, sdist_release


def folder_subject(contents: FolderContents, *, deep: bool) -> Subject:
    folder = contents.path
    subject = Subject("folder", folder, folders=[folder])
    wheels: dict[Path, tuple[Component, str | None]] = {}
    sums = []
    for path in contents.files:
        release = name_and_version(path.name) or sdist_release(path.name)
        if release is None and path.suffix not in (".whl", ".egg"):  # some other archive
            continue
        if release is None or not path.is_file():
            subject.findings.append(Finding(UNCHECKED, f"{path.name} cannot be read as a wheel", place=str(path)))
            continue
        component, sha256 = subject.component(*release, str(path)), sha256_of(path)
        component.hashes.add(f"sha256:{sha256}")
        sums.append(f"{sha256}  {path.relative_to(folder).as_posix()}\n")
        if path.suffix == ".whl":
            wheels[path] = component, sha256
        else:
            subject.findings += add_sdist(path, component, sha256)
    listing = "".join(sums).encode("utf-8", "replace")
    subject.digest = hashlib.sha256(listing).hexdigest() if folder.is_dir() else listing[:64].decode() or None
    add_wheels(subject, wheels, deep=deep)
    link_by_metadata(subject, subject.packages)
    is_mirror = isinstance(contents, MirrorContents)
    add_loose_files(subject, is_mirror=is_mirror)
    for package in contents.loose if is_mirror else ():
        if package.source and (built := subject.components.get(f"{package.name} {package.version}")):
            built.source_hashes.add(f"sha256:{package.source.sha256}")
    roots = dict.fromkeys(subject.components[key].name for key in roots_of(subject.packages))
    subject.selectors.append(lambda markers: Selection(subject.packages, request_for(roots, "the folder")))
    return subject


def inventory_subject(contents: InventoryContents) -> Subject:
    """Names, versions and hashes are enough to look a mirror up in the advisories from outside."""
    subject = Subject(contents.kind, contents.path, sha256_of(contents.path))
    for package in contents.loose:
        component = subject.component(package.name, package.version, str(contents.path))
        component.hashes.add(f"sha256:{package.file.sha256}")
        component.add(Artifact(package.file.filename, package.file.sha256))
    subject.others += (named_file(place) for place in contents.members if place.startswith("files/"))
    return subject
