"""Python packages that are installed somewhere, and the reading of an environment's folder. No code of it is run."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import is_normalized_name

from wheelhouse.offline.system.packages import installed_packages, text_of

_SITE_PATTERNS = (
    "lib/python*/site-packages",
    "lib64/python*/site-packages",
    "lib/pypy*/site-packages",
    "Lib/site-packages",
)
_BASE_SITES = (
    "local/lib/{}/dist-packages",
    "lib/python3/dist-packages",
    "local/lib64/{}/site-packages",
    "local/lib/{}/site-packages",
    "lib64/{}/site-packages",
    "lib/{}/site-packages",
)


@dataclass(frozen=True, slots=True)
class InstalledPackage:
    name: str  # normalized
    version: str  # as it is written, which may be no valid version
    requires: tuple[str, ...] | None = None  # its Requires-Dist lines; None where they are not known
    installer: str = ""  # "pip", "uv", "conda", "system" and so on; empty where unknown
    place: str = ""  # its .dist-info or the like; a probe gives only the folder
    url: str = ""  # the folder, file or repository that it came from; a probe says only that there is one
    is_requested: bool = False  # its installer noted that a user named it


def read_installed(folders: Iterable[Path]) -> dict[str, InstalledPackage]:
    """Read the packages in these folders, by name. Where several have one, the first counts."""
    return {
        found["name"]: InstalledPackage(
            found["name"],
            found["version"],
            tuple(found["requires"]),
            found["installer"],
            found["place"],
            found["url"],
            found["requested"],
        )
        for found in installed_packages(map(str, folders))
        if is_normalized_name(found["name"])
    }


def is_environment(path: Path) -> bool:
    """Tell a virtual environment or a conda prefix."""
    marks = ("pyvenv.cfg", "conda-meta", "bin/activate_this.py", "Scripts/activate_this.py")
    return path.is_dir() and any((path / mark).exists() for mark in marks)


def site_folders(environment: Path) -> list[Path]:
    found = (folder.resolve() for pattern in _SITE_PATTERNS for folder in sorted(environment.glob(pattern)))
    return list(dict.fromkeys(found))


def visible_folders(environment: Path) -> list[Path]:
    """List its own folders of packages, and then those that it sees of the Python that it was made from."""
    own, config = site_folders(environment), text_of(str(environment / "pyvenv.cfg"))
    files = (file for site in own for file in sorted(site.glob("*.pth")))
    lines = (line for file in files for line in text_of(str(file)).splitlines())
    further = [Path(line) for line in lines if os.path.isabs(line) and os.path.isdir(line)]
    home = re.search(r"(?m)^home *= *(.+)", config)
    if home and re.search(r"(?mi)^include-system-site-packages *= *true", config):
        base, python = Path(home[1].strip()), f"python{python_version_of(environment)}"
        further += [base / "Lib/site-packages", *(base.parent / place.format(python) for place in _BASE_SITES)]
    return [*own, *further]


def python_version_of(environment: Path) -> str | None:
    """Find its Python's minor version, as "3.11"."""
    texts = [
        *(folder.parent.name for folder in site_folders(environment)),
        text_of(str(environment / "pyvenv.cfg")),
        *(path.name for path in environment.glob("conda-meta/python-[0-9]*.json")),
    ]
    match = re.search(r"(?m)^(?:python-?|pypy|version(?:_info)? *= *)(\d\.\d+)", "\n".join(texts))
    return match[1] if match else None
