"""The licence texts of everything in a subject, as one text. The same subject gives the same bytes."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from wheelhouse.auditing.advisories.queries import is_inner
from wheelhouse.auditing.reports.licence_files import (
    DAMAGE,
    MAX_TEXT_BYTES,
    Text,
    is_archive,
    is_licence_file,
    licence_files_in,
)
from wheelhouse.auditing.subjects.environments import installed_record
from wheelhouse.auditing.subjects.subject import Component, Subject
from wheelhouse.errors import BundleError, InputError
from wheelhouse.host.text import decode, some_of
from wheelhouse.observer import Observer
from wheelhouse.wheels.metadata import MAX_METADATA_BYTES, parse_headers

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_RULE = "=" * 79


def may_hold_licences(member: str) -> bool:
    return is_archive(member) or is_licence_file(member)


def render_notices(subject: Subject, observer: Observer) -> str:
    sections, lacking, inventory = [], [], subject.inventory()
    parts: dict[str, list[Component]] = {}
    for component in inventory:
        if component.whole:
            parts.setdefault(component.whole.key, []).append(component)
    for component in (component for component in inventory if component.whole is None):
        own = parts.get(component.key, [])
        try:
            texts = list({content: (name, content) for name, content in _texts(subject, component, own)}.values())
        except (*DAMAGE, InputError) as error:
            if not component.is_data:
                raise BundleError(f"the licence files of {component.release} cannot be read: {error}") from None
            texts = []
        if texts or not component.is_data:
            sections.append(_section(component, own, texts))
        if not texts and not component.is_data:
            lacking.append(component.release)
    head = [f"Licence texts for {subject.path.resolve().name}"]
    if lacking:
        observer.warn(f"no licence text was found for {some_of(lacking)}")
        head += ["", "No licence text was found for:", *(f"  {name}" for name in lacking)]
    return _CONTROLS.sub("", "\n\n".join(["\n".join(head), *sections])) + "\n"


def _section(component: Component, parts: list[Component], texts: list[Text]) -> str:
    lines = [_RULE, f"{component.release} ({component.kind})", str(component.purl)]
    if component.licence.source != "not at hand":
        lines.append(f"Licence: {component.licence.text}")
    for part in parts:
        if not part.is_data and (not is_inner(part) or part.licence.source != "not at hand"):
            lines.append(f"Contains {part.release}: {part.licence.text}")
    lines.append(_RULE)
    for name, content in texts:
        lines += ["", f"--- {name} ---", "", decode(content).expandtabs().rstrip()]
    return "\n".join(lines)


def _texts(subject: Subject, component: Component, parts: list[Component]) -> Iterator[Text]:
    for asset in (one.asset for one in (component, *parts) if one.asset and one.asset.member):
        path = subject.files.get(asset.member) or subject.path / asset.member
        if not path.is_file():
            continue
        if asset.role == "file" and is_licence_file(asset.name):
            yield asset.name, _start_of(path)
        elif asset.role != "file":
            yield from licence_files_in(path)
    for artifact in component.artifacts:
        if file := artifact.path or artifact.sdist:
            yield from list(licence_files_in(file)) or _text_in_metadata(file)
    if subject.kind == "environment" and not component.asset:
        site = Path(component.place).parent
        for name in filter(is_licence_file, installed_record(component)):
            if (site / name).is_file() and (site / name).resolve().is_relative_to(site):
                yield name, _start_of(site / name)


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_TEXT_BYTES)


def _text_in_metadata(path: Path) -> Iterator[Text]:
    """Some wheels have their whole licence in the License field, and no file."""
    if path.suffix != ".whl":
        return
    with zipfile.ZipFile(path) as wheel:
        for name in filter(re.compile(r"[^/]+\.dist-info/METADATA").fullmatch, wheel.namelist()):
            with wheel.open(name) as content:
                stated = parse_headers(content.read(MAX_METADATA_BYTES)).first("license").strip()
            if "\n" in stated:
                yield name, stated.encode(errors="replace")
