"""A bundle in any form: a folder, a tar, a zip or volumes, whole or a delta."""

import contextlib
import hashlib
import os
import re

from ..system.failure import Failure
from . import gates, volumes
from .delta import DELTA, Delta
from .manifest import MANIFEST, files_in, parse_manifest
from .members import Archive, Folder, Members
from .names import is_plain
from .scratch import scratch
from .signature import SIGNATURE, check_digest, check_signatures, fingerprint, split_signatures
from .sums import SUMS, Findings, parse_sums, refuse_unsound, strays

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any, Iterable, Iterator

ZIP_MAIN = "__main__.py"  # what Python runs in a zip: a copy of install.py, so that one digest fits every form


def is_packed(path):
    # type: (str) -> bool
    """Return whether `path` is an archive or names volumes."""
    if not os.path.isfile(path):
        return volumes.split_archive(path) is not None
    if re.search(r"\.(zip|tar|tgz)(\.\w+)?$", path, re.IGNORECASE):
        return True
    with open(path, "rb") as file:  # some gates rename what passes
        start = file.read(262)
    return start.startswith(b"PK\x03\x04") or start[257:] == b"ustar"


def open_members(path, thorough=True):
    # type: (str, bool) -> Members
    """Open the members of a folder, an archive or its volumes.

    `thorough` reads every volume to check it first.
    """
    if os.path.isdir(path):
        if not os.path.isfile(os.path.join(path, MANIFEST)):  # before a walk of some huge folder
            raise _lacking(path, MANIFEST, os.listdir(path))
        return Folder(path)
    archive = volumes.split_archive(path)
    if archive is None:
        if not os.path.exists(path):
            raise Failure("%s does not exist" % path)
        return Archive(open(path, "rb"), path)
    checksums = volumes.read_checksums(archive)
    paths = volumes.check_volumes(archive, checksums, thorough)
    try:
        return Archive(volumes.joined(paths), path)
    except Failure as failure:
        volumes.check_volumes(archive, checksums)
        if checksums is None:
            following = os.path.basename(volumes.volume_path(archive, len(paths) + 1))
            failure.hint = (
                "%s may be missing. Put %s in the same folder as the volumes to see which ones are damaged."
                % (
                    following,
                    os.path.basename(volumes.companions(archive)[0]),
                )
            )
        raise


def _lacking(path, name, present):
    # type: (str, str, Iterable[str]) -> Failure
    summary = "%s is not a %s: it has no %s" % (path, "bundle" if name == MANIFEST else "whole bundle", name)
    found = Findings("", 0)
    found.missing, found.renamed = [name], gates.respelled([name], present)
    return Failure(summary, found.damage(), found.advice()) if found.renamed else Failure(summary)


class Bundle(object):
    """An open bundle. Use it in a `with`."""

    def __init__(self, path, thorough=True):
        # type: (str, bool) -> None
        self.path = path
        self.members = open_members(path, thorough)
        self._manifest = None  # type: dict[str, Any] | None
        self._verified = []  # type: list[tuple[str, str]]
        try:
            for name in (MANIFEST, SUMS):
                if name not in self.members.sizes:
                    raise _lacking(path, name, self.members.names)
            self.listing = self.members.read(SUMS)
            self.sums = parse_sums(self.listing, os.path.join(path, SUMS))
            self.digest = hashlib.sha256(self.listing).hexdigest()
            self.delta = Delta(self.members, self.sums) if DELTA in self.sums else None
            self.whole = self.delta.whole if self.delta else self.sums
            outside = [name for name in self.whole if not is_plain(name)]
            if outside:
                raise Failure("the bundle refers to a file outside itself: %r" % outside[0])
        except BaseException:
            self.members.close()
            raise

    def __enter__(self):
        # type: () -> Bundle
        return self

    def __exit__(self, *_):
        # type: (*object) -> None
        self.members.close()

    @property
    def manifest(self):
        # type: () -> dict[str, Any]
        """Read when it is first asked for, so that `insist_intact([MANIFEST])` can come before."""
        if self._manifest is None:
            if self.delta and self.delta.manifest:
                self._manifest = self.delta.manifest
            else:
                self._manifest = parse_manifest(self.members.read(MANIFEST), os.path.join(self.path, MANIFEST))
        return self._manifest

    def read_signatures(self):
        # type: () -> bytes | None
        return self.members.read(SIGNATURE) if SIGNATURE in self.members.sizes else None

    def signers(self):
        # type: () -> list[dict[str, str | None]]
        """List each signature's `key`, and the `name` of its signer if `authenticate` has verified it."""
        names = dict(self._verified)
        keys = [fingerprint(signature) for signature in split_signatures(self.read_signatures() or b"")]
        return [{"key": key, "name": names.get(key)} for key in keys]

    @contextlib.contextmanager
    def unpacked(self, names, near=None):
        # type: (Iterable[str], str | None) -> Iterator[str]
        """Yield a folder that has at least these members, where the bundle has them."""
        if self.members.folder is not None:
            yield self.members.folder
            return
        present = [name for name in names if name in self.members.sizes]
        with scratch(sum(self.members.sizes[name] for name in present), near) as folder:
            self.members.unpack(folder, present)
            yield folder

    def strays(self):
        # type: () -> list[str]
        """List the files that SHA256SUMS does not cover.

        Cached bytecode counts here: it is no damage, but no signature or digest covers it.
        """
        names = sorted(set(self.members.names) - set(self.sums) - {SUMS, SIGNATURE, ZIP_MAIN})
        return [name for name in names if not gates.LITTER.search(name)]

    def check(self, only=None):
        # type: (Iterable[str] | None) -> Findings
        """Compare the files, or `only` some, with SHA256SUMS, which must agree with the manifest."""
        findings = Findings(self.digest, len(self.sums))
        named = files_in(self.manifest) if self.is_intact(MANIFEST) else {}
        is_converted = b"\r\n" in self.listing
        if is_converted or MANIFEST not in self.sums or any(self.whole.get(name) != named[name] for name in named):
            findings.changed.append(SUMS)
        wanted = set(self.sums) | {ZIP_MAIN}.intersection(self.members.sizes)
        wanted = wanted if only is None else wanted.intersection(only)
        findings.missing = sorted(wanted - set(self.members.names))
        findings.changed += sorted(name for name in self.members.names if name in wanted and not self.is_intact(name))
        unlisted = self.strays() if self.members.folder is None else strays(self.members.folder, self.sums)
        findings.stray = [name for name in unlisted if "__pycache__/" not in name and name not in (SIGNATURE, ZIP_MAIN)]
        findings.renamed = gates.respelled(findings.missing, set(self.members.names).difference(self.sums))
        findings.stray = sorted(set(findings.stray).difference(findings.renamed.values()))
        findings.converted = [SUMS] if is_converted else []
        # In the order of an archive, which may have to be read from its start for any other.
        changed = set(findings.changed).intersection(self.sums)
        findings.converted += [name for name in self.members.names if name in changed and self._is_converted(name)]
        return findings

    def _is_converted(self, name):
        # type: (str) -> bool
        try:
            is_small = self.members.sizes[name] <= gates.LARGEST_TEXT
            return is_small and gates.has_other_line_ends(self.members.read(name), self.sums[name])
        except Failure:
            return False

    def insist_intact(self, only=None):
        # type: (Iterable[str] | None) -> None
        found = self.check(only)
        if found.damage():
            raise Failure("%s is damaged; nothing was changed" % self.path, found.damage(), found.advice())

    def authenticate(self, digest=None, signers=None):
        # type: (str | None, str | None) -> str | None
        """Check SHA256SUMS against a digest or signers, and allow no unlisted file. Returns the first signer."""
        signer = None
        if (digest is not None or signers is not None) and b"\r\n" in self.listing:
            self.insist_intact()  # that is a gate's doing, and no forgery
        if digest is not None:
            check_digest(self.digest, digest)
        if signers is not None:
            self._verified = check_signatures(self.listing, self.read_signatures(), signers)
            signer = self._verified[0][1]
        if (digest is not None or signers is not None) and self.strays():  # Python would run even a cached .pyc
            self.insist_intact(gates.respelled(set(self.sums).difference(self.members.names), self.strays()))
            problems = ["stray: " + name for name in self.strays()]
            raise Failure(
                "the bundle contains files that are not covered by its digest or signature",
                problems,
                "Find out who added them before you install.",
            )
        return signer

    def require_members(self, names):
        # type: (Iterable[str]) -> None
        refuse_unsound(name for name in names if not self.is_intact(name))

    def copy_intact(self, name, sink):
        # type: (str, IO[bytes]) -> bool
        """Copy a member and check its hash in one pass, for a member that is too large to read twice."""
        return name in self.members.sizes and self.members.pour(name, sink.write) == self.sums.get(name)

    def is_intact(self, name):
        # type: (str) -> bool
        try:
            return name in self.members.sizes and self.members.sha256(name) == self.sums.get(
                "install.py" if name == ZIP_MAIN else name
            )
        except Failure:
            return False
