"""Names in one wheel that Windows or macOS cannot keep.

Their usual file systems ignore case, so Layers.py and layers.py become one file. Before Windows 11, aux.py is a device.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from wheelhouse.host.text import some_of
from wheelhouse.targets.target import Target

# With no suffix, every Windows reserves them, and the proof refuses the wheel.
_DEVICE = re.compile(r"(?i)(?:^|/)(?:con|prn|aux|nul|(?:com|lpt)[1-9¹²³]) *\.")
_ALLOWS_DEVICES = re.compile(r"(?i)win(?:dows)?-?(?:server-?)?(?:11|2025)\b")


def file_name_warnings(target: Target, files: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    """Warn of file names that cause problems on the target.

    `files` is keyed by project.
    """
    if target.is_linux:
        return
    for project, checksums in sorted(files.items()):
        if twins := _twins(checksums):
            yield (
                f"{target.name}: {project} has files whose names differ only in case, so one overwrites the other:"
                f" {some_of(twins)}. Use another version of {project}"
            )
        reserves = target.system == "windows" and not _ALLOWS_DEVICES.match(target.name)
        if reserves and (devices := [*filter(_DEVICE.search, checksums)]):
            yield (
                f"{target.name}: {project} has {some_of(devices)}. Windows before 11 and Server 2025 reserves such a"
                f" name for a device, and cannot install it. Use another version of {project}"
            )


def _twins(checksums: Mapping[str, int]) -> list[str]:
    first: dict[str, str] = {}
    found = []
    for path in sorted(checksums):
        other = first.setdefault(path.casefold(), path)
        # Python compares a module's name with its case, so even an equal copy is missed.
        if other != path and (checksums[other] != checksums[path] or path.endswith(".py")):
            found.append(f"{other} and {path}")
    # Two folders become one, under the first name. That loses no data file, but no import finds the second name.
    code = _folders(path for path in checksums if path.endswith(".py"))
    for folder in sorted(_folders(checksums)):
        other = first.setdefault(folder.casefold(), folder)
        if other != folder and (other in checksums or other in code or folder in code):
            found.append(f"{other} and {folder}/")
    return found


def _folders(paths: Iterable[str]) -> set[str]:
    innermost = {path.rpartition("/")[0] for path in paths}
    return {folder.rsplit("/", up)[0] for folder in innermost for up in range(folder.count("/") + 1)}
