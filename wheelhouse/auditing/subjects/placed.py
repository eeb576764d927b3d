"""What a bundle has put into an environment besides Python packages: its Python, models and data."""

import re
from collections.abc import Iterator
from pathlib import Path

from wheelhouse.assets.kind import AssetComponent, Purl
from wheelhouse.auditing.findings import AuditError, Omission
from wheelhouse.auditing.subjects.subject import Subject
from wheelhouse.host.text import decode
from wheelhouse.offline.bundle.placed import PLACED, parse_placed
from wheelhouse.offline.system.failure import Failure

_MARK_OF_PYTHON = ".wheelhouse/home"
_SNAPSHOT = re.compile(r"models--(?:([^/]+?)--)?([^/]+)/snapshots/([0-9a-f]+)/")


def add_placed(subject: Subject, environment: Path) -> None:
    _add_bundled_python(subject, environment)
    subject.others += {component.reference: component for component in _models_and_data(environment)}.values()


def _add_bundled_python(subject: Subject, environment: Path) -> None:
    """The server's own Python is left to the server's own updates."""
    path = environment / "pyvenv.cfg"
    settings = dict(re.findall(r"(?m)^(\w+) *= *(.*?)\s*$", decode(path.read_bytes()))) if path.is_file() else {}
    home = Path(settings.get("home", environment))
    if any((folder / _MARK_OF_PYTHON).is_file() for folder in (home, home.parent)) and "version" in settings:
        subject.others.append(AssetComponent("python", "python", "python", "platform", settings["version"]))
        licences = (path for folder in (home, home.parent) for path in folder.glob("licenses/*") if path.is_dir())
        if parts := sorted({path.name for path in licences} - {"python"}):
            reason = "the versions of these parts of its Python are recorded only in the bundle; audit that too"
            subject.omissions.append(Omission(reason, tuple(parts)))


def _models_and_data(environment: Path) -> Iterator[AssetComponent]:
    path = environment / ".wheelhouse" / PLACED
    if not path.is_file():
        return
    try:
        placed = parse_placed(path.read_bytes(), str(path))
    except Failure as failure:
        raise AuditError(failure.summary, hint="Use a newer wheelhouse.") from None
    if placed is None:
        raise AuditError(f"{path} is damaged")
    for name, row in placed["files"].items():
        if snapshot := _SNAPSHOT.search(name):
            owner, repository, commit = snapshot.groups()
            purl, model = Purl("huggingface", owner, repository, commit), "/".join(filter(None, [owner, repository]))
            yield AssetComponent("model", model, str(purl), "machine-learning-model", commit, purl)
        elif name.startswith("share/wheelhouse/") and "/models--" not in name:
            yield AssetComponent(row["kind"], row["name"], name, "file", sha256=row["sha256"], member=name)
