"""Reads what the packages in a folder say of themselves. None of their code is run.

The probe, the installer and the host all use this. It imports nothing of its package, as it is part of the probe.
"""

import glob
import io
import json
import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable

METADATA_FILES = {".dist-info": "METADATA", ".egg-info": "PKG-INFO", ".egg": "EGG-INFO/PKG-INFO", ".egg-link": ""}
_SYSTEM_FOLDER = re.compile(r"/usr/lib(64)?/python[\d.]+/(dist|site)-packages$")


def normalized(name):
    # type: (str) -> str
    return re.sub(r"[-_.]+", "-", name).lower()


def text_of(path):
    # type: (str) -> str
    """Read a text file. One that cannot be read is empty."""
    try:
        with io.open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except EnvironmentError:
        return ""


def metadata_places(folder):
    # type: (str) -> list[str]
    """List each .dist-info, .egg-info, .egg and .egg-link in the folder."""
    if not (os.path.isdir(folder) and os.access(folder, os.R_OK)):
        return []
    # "~" marks what a killed pip left.
    names = [name for name in os.listdir(folder) if os.path.splitext(name)[1] in METADATA_FILES and name[0].isalnum()]
    return [os.path.join(folder, name) for name in sorted(names)]


def named_by_path(info):
    # type: (str) -> tuple[str, str]
    """Give the name and the version in a metadata place's own name. The version may be empty."""
    stem, kind = os.path.splitext(os.path.basename(info))
    # The name ends where the version starts: old tools left dashes in it.
    parts = re.split(r"-(?=v?\d[^-]*(?:-py\d.*)?$)", stem, maxsplit=1)
    if len(parts) == 1 and kind == ".dist-info":
        parts = stem.split("-", 1)
    return normalized(parts[0]), "".join(parts[1:]).split("-py")[0]


def headers_of(info):
    # type: (str) -> dict[str, list[str]]
    head = re.split(r"\n\n", text_of(_metadata_file(info)), maxsplit=1)[0]
    found = {}  # type: dict[str, list[str]]
    for key, value in re.findall(r"(?m)^([\w-]+):(.*)", head):
        found.setdefault(key, []).append(value.strip())
    return found


def requirements_of(info, headers):
    # type: (str, dict[str, list[str]]) -> list[str]
    """List its requirements as a wheel would write them, with those of its extras."""
    if "Requires-Dist" in headers or not os.path.isdir(info):
        return headers.get("Requires-Dist", [])
    found, marker = [], ""
    for line in text_of(os.path.join(os.path.dirname(_metadata_file(info)), "requires.txt")).splitlines():
        if line.startswith("["):
            extra, _, condition = line.strip("[] ").partition(":")
            tests = ["(%s)" % condition] if condition else []
            tests += ['extra == "%s"' % extra] if extra else []
            marker = " ; " + " and ".join(tests) if tests else ""
        elif line.strip():
            found.append(line.strip() + marker)
    return found


def installed_packages(folders):
    # type: (Iterable[str]) -> list[dict[str, Any]]
    """Describe each package, once: the copy that Python finds first, if the folders are in the order of its path."""
    found = {}  # type: dict[str, dict[str, Any]]
    for folder in folders:
        places = metadata_places(folder)
        of_conda = _conda_listing(folder) if places else set()
        for info in sorted(places, key=lambda place: not place.endswith(".dist-info")):
            package = _read_package(info)
            if package:
                if os.path.basename(info) in of_conda:  # these often name pip, and the folder that they were built in
                    package.update(installer="conda", url="")
                elif not package["installer"] and _SYSTEM_FOLDER.match(folder):
                    package["installer"] = "system"
                found.setdefault(package["name"], package)
    return [found[name] for name in sorted(found)]


def _read_package(info):
    # type: (str) -> dict[str, Any] | None
    place, url = info, _direct_url(info)
    if info.endswith(".egg-link"):  # `setup.py develop` leaves the metadata among the sources
        lines = text_of(info).splitlines() + [".", "."]
        sources = os.path.join(os.path.dirname(info), lines[0])
        name = named_by_path(info)[0]
        info = next((other for other in metadata_places(sources) if named_by_path(other)[0] == name), info)
        url = os.path.normpath(os.path.join(sources, lines[1]))
    headers = headers_of(info)
    name, version = named_by_path(info)
    version = headers.get("Version", [version])[0]
    if not version or not (headers or info.endswith(".egg")):  # an upgrade may leave an empty folder behind
        return None
    installer = text_of(os.path.join(info, "INSTALLER")).strip()
    return {
        "name": normalized(headers.get("Name", [name])[0]),
        "version": version,
        "requires": [re.sub(r"\s*@\s*\S+", "", line) for line in requirements_of(info, headers)],  # a URL may be secret
        "installer": installer,
        "place": place,
        "url": "" if installer == "conda" else url,
        "requested": os.path.exists(os.path.join(info, "REQUESTED")),
    }


def _metadata_file(info):
    # type: (str) -> str
    if not os.path.isdir(info):
        return info if info.endswith(".egg-info") else os.devnull
    return os.path.join(info, METADATA_FILES[os.path.splitext(info)[1]])


def _direct_url(info):
    # type: (str) -> str
    """Give the place that it was installed from, as pip would take it. Empty if that was an index."""
    try:
        record = json.loads(text_of(os.path.join(info, "direct_url.json")))
        url = record["url"] + ""
        if "vcs_info" in record:
            url = "%s+%s@%s" % (record["vcs_info"]["vcs"], url, record["vcs_info"]["commit_id"])
        if record.get("subdirectory"):
            url += "#subdirectory=" + record["subdirectory"]
    except (ValueError, KeyError, TypeError, RuntimeError):
        return ""
    return url  # type: ignore[no-any-return]


def _conda_listing(folder):
    # type: (str) -> set[str]
    """Name the metadata places in this site-packages that conda has installed."""
    names = set()  # type: set[str]
    for way_up in ("../..", "../../.."):
        records = os.path.join(folder, way_up, "conda-meta")
        for path in glob.glob(os.path.join(re.sub(r"([*?[])", r"[\1]", records), "*.json")):
            names.update(re.findall(r'site-packages/([^/"]+\.(?:dist|egg)-info)', text_of(path)))
    return names
