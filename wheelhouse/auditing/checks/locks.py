"""What keeps a lock from giving the same files, safely, every time."""

import re
from collections.abc import Iterator

from wheelhouse.auditing.findings import Finding
from wheelhouse.host.git import is_commit, split_revision
from wheelhouse.inputs.locks import Lock, LockEntry
from wheelhouse.model.records import SDIST_SUFFIXES
from wheelhouse.model.url import PLACEHOLDER, Url, is_loopback

_WEAK = {"md5", "sha1", "sha224"}  # pip's hash-checking mode refuses these too
_SECRET_PARAMETER = re.compile(
    r"[?&][\w-]*(token|key|secret|password|signature|sig|credential)=(?!\$\{)", re.IGNORECASE
)
_VCS = ("git+", "hg+", "svn+", "bzr+", "git://")


def check_lock(lock: Lock) -> Iterator[Finding]:
    entries = [entry for entry in lock.entries if not entry.is_project]
    for entry in entries:
        yield from (_finding(entry, rule, text) for rule, text in _entry_faults(entry))
    yield from _duplicates(lock, entries)
    # An index serves many entries, and is reported once.
    indexes = [setting.value for setting in lock.settings]
    users: dict[tuple[str, str], list[LockEntry]] = {fault: [] for url in indexes for fault in _url_faults(url)}
    for entry in lock.entries:
        for fault in dict.fromkeys(fault for url in entry.urls for fault in _url_faults(url)):
            users.setdefault(fault, []).append(entry)
    for (rule, text), using in users.items():
        yield _finding(using[0], rule, text) if len(using) == 1 else Finding(rule, text, place=str(lock.path))


def _finding(entry: LockEntry, rule: str, text: str) -> Finding:
    return Finding(rule, text, entry.label, entry.version, entry.origin)


def _entry_faults(entry: LockEntry) -> Iterator[tuple[str, str]]:
    if entry.git_ref or entry.git_commit or (entry.direct or "").startswith(_VCS):
        if not entry.git_commit and not is_commit(split_revision(entry.direct or "")[1]):
            yield (
                "moving-ref",
                f"it follows {entry.git_ref or 'the default branch'}, which can change; use a full commit hash",
            )
        return
    if entry.version is None and entry.direct is None:
        yield "unpinned", f"it is not pinned: {entry.specifier or 'any version'} is allowed"
    place = (entry.direct or "").partition("#")[0]
    is_folder = place and re.match(r"(?!file:)\w+://", place) is None and not place.endswith((".whl", *SDIST_SUFFIXES))
    if not entry.hashes and not is_folder:  # a folder can have none
        yield "unhashed", "it has no hash, so any file of that name would be installed"
    algorithms = [digest.partition(":")[0] for digest in entry.hashes]
    weak = [algorithm for algorithm in algorithms if algorithm in _WEAK]
    # A pylock gives each file several hashes, and all must hold. Elsewhere any one hash admits a file.
    if weak and (not entry.filenames or len(algorithms) - len(weak) < len(entry.filenames)):
        yield "weak-hash", f"its hash uses {' and '.join(sorted(set(weak)))}; use sha256"


def _duplicates(lock: Lock, entries: list[LockEntry]) -> Iterator[Finding]:
    seen: dict[tuple[object, ...], dict[str | None, LockEntry]] = {}
    for entry in entries:
        # Other tools' locks fork: one project may be there at several versions, with markers on the edges.
        plain = lock.format in ("requirements", "pylock")
        key = (entry.name or entry.direct, *(() if plain else (entry.version, entry.groups, entry.urls)))
        earlier = seen.setdefault(key, {})
        other = earlier.get(entry.marker) or earlier.get(None)
        other = other or (next(iter(earlier.values()), None) if entry.marker is None else None)
        if other and (plain or other == entry):
            also = other.specifier or other.version or "any version"
            yield _finding(entry, "duplicate", f"it is also listed at {other.origin} ({also})")
        earlier.setdefault(entry.marker, entry)


def _url_faults(written: str) -> Iterator[tuple[str, str]]:
    """Check a URL for credentials and missing encryption.

    Messages name the host alone, so that no secret reaches a report.
    """
    url = Url(written.strip())
    if not url.host:
        return
    scheme, host = url.scheme.rpartition("+")[2], url.host
    user, password = url.login or ("", "")
    # ${NAME} keeps a secret out of the file, and an ssh user's name is none. A lone name elsewhere may be a token.
    secret = password or ("" if scheme == "ssh" or user == "git" else user)
    if PLACEHOLDER.sub("", secret) or _SECRET_PARAMETER.search(url.plain):
        yield "credentials", f"a URL of {host} contains credentials; change them, and keep them out of the lock"
    if scheme in ("http", "ftp", "git") and not is_loopback(host):
        yield "plain-http", f"{scheme}://{host} is not encrypted"
