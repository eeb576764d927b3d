"""The files of a folder, a tar or a zip, read in the same way.

No archive extracts itself here: only regular files with plain relative names are ever written.
"""

import contextlib
import hashlib
import os
import re
import stat
import sys
import tarfile
import zipfile

from ..system.failure import Failure
from .gates import LITTER
from .names import is_plain, make_place, place_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any, Callable, Iterable, Iterator

    _Entry = tuple[str, int | None, Any]  # a name, the size of a regular file, and the archive's own record

CHUNK = 2**20
MAX_TEXT_BYTES = 256 * 2**20
_COPY_AGAIN = "Copy it again."
_NOT_OURS = "wheelhouse does not create archives like this. Get a new copy from the sender."
# What an archive may cost, for each of its own bytes and at the least. A bundle's hashes do not compress, so it stays
# far below these.
_TEXT_RATIO, _LEAST_TEXT = 20, 8 * 2**20
_TOTAL_RATIO, _LEAST_TOTAL = 1100, 2**30
_BYTES_A_MEMBER, _LEAST_MEMBERS = 32, 10000
_LONGEST_HEADER = 2**16


@contextlib.contextmanager
def _reading(describe):
    # type: (Callable[[str], Failure]) -> Iterator[None]
    """Report any damage to an archive as a Failure.

    tarfile, zipfile and their codecs raise a dozen kinds of error for damage, which differ between Pythons.
    """
    try:
        yield
    except Exception as error:
        if isinstance(error, Failure) or getattr(error, "filename", None):  # the second: it cannot be opened
            raise
        said = error.args[-1] if isinstance(error, UnicodeError) and error.args else error
        raise describe(("%s" % said or "it is truncated").splitlines()[0].rstrip(":"))


class TarEntry(tarfile.TarInfo):
    @classmethod
    def frombuf(cls, *arguments):
        # type: (*Any) -> Any
        """Read a tar header, and refuse an oversized one.

        tarfile reads a long name or an extended header into memory, whatever size it claims.
        """
        entry = super(TarEntry, cls).frombuf(*arguments)
        if entry.size < 0 or (entry.type in (b"x", b"X", b"g", b"L", b"K") and entry.size > _LONGEST_HEADER):
            raise ValueError("a header has an impossible size")
        return entry


class Members(object):
    """Files by name. `names` is in the order that is quickest to read."""

    folder = None  # type: str | None
    _text_limit = MAX_TEXT_BYTES

    def __init__(self, label):
        # type: (str) -> None
        self.label = label
        self.names = []  # type: list[str]
        self.sizes = {}  # type: dict[str, int]

    def _open(self, name):
        # type: (str) -> IO[bytes]
        raise NotImplementedError

    def close(self):
        # type: () -> None
        pass

    def chunks(self, name):
        # type: (str) -> Iterator[bytes]
        left = self.sizes[name]
        reading = _reading(lambda cause: Failure("%s is damaged" % self.label, [name + ": " + cause], _COPY_AGAIN))
        with reading, contextlib.closing(self._open(name)) as file:
            while left:
                chunk = file.read(min(CHUNK, left))
                if not chunk:
                    raise EOFError("it is truncated")
                left -= len(chunk)
                yield chunk

    def read(self, name):
        # type: (str) -> bytes
        if self.sizes[name] > self._text_limit:
            raise Failure("%s in %s is over the limit of %d MiB" % (name, self.label, self._text_limit >> 20))
        return b"".join(self.chunks(name))

    def sha256(self, name):
        # type: (str) -> str
        return self.pour(name, len)

    def pour(self, name, write):
        # type: (str, Callable[[bytes], object]) -> str
        """Give each piece of a member to `write`. Returns its sha256."""
        digest = hashlib.sha256()
        for chunk in self.chunks(name):
            digest.update(chunk)
            write(chunk)
        return digest.hexdigest()

    def copy(self, name, path):
        # type: (str, str) -> str
        """Write a member to `path`. Returns its sha256."""
        with open(path, "wb") as file:
            return self.pour(name, file.write)

    def unpack(self, folder, names):
        # type: (str, Iterable[str]) -> dict[str, str]
        """Write these members into a new folder. Returns the sha256 of each."""
        wanted = frozenset(names)
        return {name: self.copy(name, make_place(folder, name)) for name in self.names if name in wanted}


class Folder(Members):
    def __init__(self, folder):
        # type: (str) -> None
        Members.__init__(self, folder)
        self.folder = folder
        seen = set()
        for parent, folders, entries in os.walk(folder, followlinks=True):
            if os.path.realpath(parent) in seen:  # a loop of links
                folders[:] = []
            seen.add(os.path.realpath(parent))
            for path in filter(os.path.isfile, (os.path.join(parent, entry) for entry in entries)):
                name = os.path.relpath(path, folder).replace(os.sep, "/")
                if sys.version_info[0] > 2 and os.name != "nt":
                    name = os.fsencode(name).decode("utf-8", "surrogateescape")
                self.sizes[name] = os.path.getsize(path)
        self.names = sorted(self.sizes)

    def _open(self, name):
        # type: (str) -> IO[bytes]
        return open(place_in(self.label, name), "rb")


class Archive(Members):
    """A tar, compressed or not, or a zip. It takes over `file`, which must be seekable."""

    def __init__(self, file, label, least_text=_LEAST_TEXT):
        # type: (Any, str, int) -> None
        Members.__init__(self, label)
        self._file = file
        self._entries = {}  # type: dict[str, Any]
        summary = "%s is not a bundle archive (tar or zip), or is damaged (%s)"
        try:
            with _reading(lambda cause: Failure(summary % (label, cause), hint=_COPY_AGAIN)):
                is_zip = file.read(2) == b"PK"
                file.seek(0, os.SEEK_END)
                size = file.tell()
                file.seek(0)
                self._text_limit = min(max(_TEXT_RATIO * size, least_text), MAX_TEXT_BYTES)
                self._admit(self._bounded(self._list_zip() if is_zip else self._list_tar(), size))
        except BaseException:
            file.close()
            raise

    def close(self):
        # type: () -> None
        self._file.close()

    def has_private_files(self):
        # type: () -> bool
        modes = (
            entry.mode if hasattr(entry, "mode") else entry.external_attr >> 16 for entry in self._entries.values()
        )
        return any(stat.S_IMODE(mode) == 0o600 for mode in modes)

    def _open(self, name):
        # type: (str) -> IO[bytes]
        opened = self._open_entry(self._entries[name])  # type: IO[bytes]
        return opened

    def _list_tar(self):
        # type: () -> Iterator[_Entry]
        opener = tarfile.open  # type: Any
        archive = opener(fileobj=self._file, mode="r:*", encoding="utf-8", tarinfo=TarEntry)
        self._open_entry = archive.extractfile  # type: Any
        for entry in archive:
            yield entry.name + ("/" if entry.isdir() else ""), entry.size if entry.isreg() else None, entry
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(512) != b"\0" * 512:  # tarfile takes a cut or a bad header for the end
            raise EOFError("it is truncated")

    def _list_zip(self):
        # type: () -> Iterator[_Entry]
        archive = zipfile.ZipFile(self._file)
        self._open_entry = archive.open
        if all(entry.header_offset for entry in archive.infolist()):  # what was found is the end of a wheel inside
            raise EOFError("it is truncated")
        for entry in archive.infolist():
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile inflates those at once
                raise Failure("%s uses a compression other than Deflate" % self.label, hint="Zip it with Deflate.")
            name = entry.filename if isinstance(entry.filename, str) else entry.filename.encode("utf-8")
            regular = stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG)
            yield name.replace("\\", "/"), entry.file_size if regular else None, entry  # as older PowerShell has them

    def _bounded(self, entries, size):
        # type: (Iterator[_Entry], int) -> Iterator[_Entry]
        """Yield the entries except folders, as long as an archive of `size` bytes can plausibly hold them."""
        room = max(_TOTAL_RATIO * size, _LEAST_TOTAL)
        for count, entry in enumerate(entries):
            room -= entry[1] or 0
            if room < 0 or count > _LEAST_MEMBERS + size // _BYTES_A_MEMBER:
                raise Failure(
                    "%s unpacks to much more data than a bundle of this size should" % self.label, hint=_NOT_OURS
                )
            if not entry[0].endswith("/"):
                yield entry

    def _admit(self, entries):
        # type: (Iterator[_Entry]) -> None
        problems, kept = [], []
        for given, size, entry in entries:
            name = re.sub(r"^(\./)+", "", given)
            if not is_plain(name) and LITTER.search(name):
                continue
            if not is_plain(name):
                problems.append("%r points outside the bundle" % given)
            elif size is None:
                problems.append("%s is a link or a device" % name)
            elif not re.search(r"^__MACOSX/|^\._[^/]*$", name):
                kept.append((name, size, entry))
        # People also pack the bundle's folder themselves.
        tops = {name[: name.find("/") + 1] for name, _, _ in kept}
        cut = len(tops.pop()) if len(tops) == 1 else 0
        for name, size, entry in kept:
            if name[cut:] in self._entries:
                problems.append("%s appears twice" % name)
            self.names.append(name[cut:])
            self.sizes[name[cut:]], self._entries[name[cut:]] = size, entry
        if problems:
            raise Failure("%s is not safe to unpack" % self.label, problems, _NOT_OURS)
