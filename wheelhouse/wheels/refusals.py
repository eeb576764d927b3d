"""What in a wheel stops the pip that a bundle carries. The tests compare each rule with real pips."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.offline.bundle.names import escapes
from wheelhouse.targets.target import Target
from wheelhouse.wheels.entry_points import SCRIPT_GROUPS, entry_points
from wheelhouse.wheels.members import RARE_METHODS
from wheelhouse.wheels.metadata import parse_headers
from wheelhouse.wheels.reader import Wheel

_MAX_NAME, _MAX_PATH = 255, 3800  # in bytes; Linux's 4,096 less room for the environment's own path
_MOST = 5
_UNKNOWN_DATA = re.compile(r"[^/]*\.data(?:$|/(?!(?:purelib|platlib|scripts|headers|data)/.))")
_NOT_ON_WINDOWS = re.compile(r'(?im)[<>:"|?*\x00-\x09\x0b-\x1f]|(?:^|/)(?:con|prn|aux|nul|com\d|lpt\d)(?:/|$)')
_CALLABLE = re.compile(r"\w+(?:\.\w+)*:\w+(?:\.\w+)*(?![\w.:])")
_OBJECT = re.compile(r"[\w.]+\s*(?::\s*[\w.]+\s*)?(?:\[.*\])?")
_GROUP = re.compile(r"\w+(?:\.\w+)*")


def _anywhere(target: Target) -> bool:
    return True


def _on_python_3(target: Target) -> bool:
    return target.python >= (3, 0)


def _with_pkg_resources(target: Target) -> bool:
    """Return whether pip reads metadata with pkg_resources.

    After Python 3.10, it uses importlib.metadata.
    """
    return target.python < (3, 11)


def _with_importlib(target: Target) -> bool:
    return not _with_pkg_resources(target)


class Refusal(msgspec.Struct, frozen=True):
    reason: str
    holds_on: Callable[[Target], bool] = _anywhere


def refusals(wheel: Wheel) -> tuple[Refusal, ...]:
    """List why pip would refuse a wheel that has passed `Wheel.check_installable`."""
    found = (*_of_metadata(wheel), *_of_record(wheel), *_of_entry_points(wheel), *_of_members(wheel))
    return tuple(dict.fromkeys(found))


def unwritable(owners: Mapping[str, str], target: Target) -> Iterator[str]:
    """Yield the files that the target cannot have. `owners` gives the project of each path that is installed."""
    in_order = sorted(f"{path}/" for path in owners)  # what is inside a folder then follows it at once
    clashes = [(path[:-1], inside[:-1]) for path, inside in itertools.pairwise(in_order) if inside.startswith(path)]
    for path, inside in clashes[:_MOST]:
        yield f"{owners[path]} installs the file {path}, where {owners[inside]} needs a folder"
    if target.system == "windows":
        for path in [path for path in owners if _NOT_ON_WINDOWS.search(path.rpartition(">/")[2])][:_MOST]:
            yield f"{owners[path]} installs {path!r}, and Windows does not allow that name"


def _of_metadata(wheel: Wheel) -> Iterator[Refusal]:
    for name in ("METADATA", "WHEEL", "RECORD", "entry_points.txt"):
        try:
            (wheel.info_file(name) or b"").decode()
        except UnicodeDecodeError:
            yield Refusal(f"its {name} is not UTF-8", _anywhere if name == "RECORD" else _on_python_3)
    if wheel.raw_metadata.startswith(b"\xef\xbb\xbf"):
        yield Refusal("its METADATA starts with a byte order mark", _with_importlib)
    elif re.search(rb"(?m)^Name:.*[ \t]\r?$", wheel.raw_metadata.partition(b"\n\n")[0][:4096]):
        yield Refusal("the Name in its METADATA ends with a space", _with_importlib)
    stated = wheel.info_file("WHEEL") or b""
    if stated.startswith(b"\xef\xbb\xbf"):
        yield Refusal("its WHEEL starts with a byte order mark")
    if not re.fullmatch(r"\d{1,9}(\.\d{1,9})*", version := parse_headers(stated).first("wheel-version").strip()):
        yield Refusal(f"its Wheel-Version, {version[:40]}, is not a number")
    project = canonicalize_name(wheel.filename.partition("-")[0])
    if not re.match(rf"{re.escape(project)}-(v?\d|dist-info$)", canonicalize_name(wheel.info_folder)):
        yield Refusal(f"its folder {wheel.info_folder} does not match the package name")


def _of_record(wheel: Wheel) -> Iterator[Refusal]:
    raw = wheel.info_file("RECORD") or b""
    if raw.startswith((b"\n", b"\r")) or b"\n\n" in raw or b"\n\r" in raw:
        yield Refusal("its RECORD has an empty line")
    if any(len(line) > csv.field_size_limit() for line in io.BytesIO(raw)):
        yield Refusal("its RECORD has a line that is too long")
    if b"\0" in raw:
        yield Refusal("its RECORD has a null byte", lambda target: target.python < (3, 11))


def _of_entry_points(wheel: Wheel) -> Iterator[Refusal]:
    points = list(entry_points(wheel.info_file("entry_points.txt") or b""))
    counts = Counter((point.group, point.name) for point in points)
    for point in points:
        where, value = f"its entry point {point.name[:80]!r}", point.value or ""
        if point.group is None or not _GROUP.fullmatch(point.group):
            yield Refusal(f"{where} has a missing or invalid group name", _with_pkg_resources)
        if point.group is None:
            continue
        if point.value is None:
            yield Refusal(f"{where} has no =")
            continue
        if not _OBJECT.fullmatch(value):
            yield Refusal(f"{where} does not specify a module", lambda target: not (3, 11) <= target.python < (3, 15))
        if counts[point.group, point.name] > 1:
            yield Refusal(f"{where} is defined twice", _with_pkg_resources)
        if point.group not in SCRIPT_GROUPS:
            continue
        if not _CALLABLE.match(value):
            holds_on = _with_importlib if _CALLABLE.match(value.replace(" ", "")) else _anywhere
            yield Refusal(f"{where} is not of the form module:function", holds_on)
        if escapes(point.name, windows=False) or len(point.name.encode()) > _MAX_NAME:
            yield Refusal(f"{where} is not a valid command name")


def _of_members(wheel: Wheel) -> Iterator[Refusal]:
    names = [name for name in wheel.archive.namelist() if not name.endswith("/")]
    for name in [name for name in names if ".data" in name and _UNKNOWN_DATA.match(name)][:_MOST]:
        yield Refusal(f"{name} is not in purelib, platlib, scripts, headers or data, as a .data folder requires")
    for name in [name for name in names if len(name.encode()) > _MAX_NAME and _is_too_long(name)][:_MOST]:
        yield Refusal(f"the name {name[:60]}... is too long for a file system")
    written_by_pip = tuple(f"{wheel.info_folder}/{name}/" for name in ("INSTALLER", "REQUESTED", "direct_url.json"))
    for name in [name for name in names if name.startswith(written_by_pip)][:1]:
        yield Refusal(f"{name} is in a folder where pip writes a file")
    for method in {entry.compress_type for entry in wheel.archive.infolist()} & RARE_METHODS.keys():
        yield _packed_with(RARE_METHODS[method])


def _is_too_long(name: str) -> bool:
    return len(name.encode()) > _MAX_PATH or max(map(len, name.encode().split(b"/"))) > _MAX_NAME


def _packed_with(module: str) -> Refusal:
    return Refusal(
        f"it is compressed with {module}, which the server's Python cannot unpack",
        lambda target: target.python < (3, 0) or module in target.facts.missing_modules,
    )
