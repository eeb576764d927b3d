"""A delta is a whole bundle less the files that have crossed before. delta.json says what the whole one holds."""

import hashlib
import io

from ..system.failure import Failure
from ..system.filenames import native
from .gates import has_other_line_ends
from .manifest import MANIFEST, files_in, parse_manifest
from .members import MAX_TEXT_BYTES, Archive
from .records import NOTHING, TEXT, has_shape, is_text, parse_record
from .sums import Findings, render_sums

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .members import Members

DELTA = "delta.json"
PACKED = "tools/packed.zip"  # the installer's code, which would otherwise be most of a small delta
DELTA_FORMAT = "wheelhouse-delta"
DELTA_FORMAT_VERSION = 2  # from 2 on, a long manifest is packed, and `omitted` does not repeat the files that it names


def _is_listing(sums):
    # type: (Any) -> bool
    """Return whether this maps members to hashes, so that it could be written as SHA256SUMS."""
    return has_shape(sums, {TEXT: is_text}) and all(map(is_text, sums))


_SHAPE = {"since": [is_text], "omitted": _is_listing, "packed": _is_listing, "signature": (is_text, NOTHING)}


class Delta(object):
    def __init__(self, members, sums):
        # type: (Members, dict[str, str]) -> None
        self._members, self._sums = members, sums
        label = "the %s of %s" % (DELTA, members.label)
        record = native(parse_record(self._intact(DELTA), label, DELTA_FORMAT, DELTA_FORMAT_VERSION, _SHAPE))
        if record is None:
            raise Failure(label + " is damaged", hint="Copy it again.")
        self.since = record["since"]  # type: list[str]
        self.omitted = record["omitted"]  # type: dict[str, str]
        self.packed = record["packed"]  # type: dict[str, str]
        self.signature = str(record["signature"] or "")  # of the whole bundle
        self.manifest = None  # type: dict[str, Any] | None  # only if it is packed
        if MANIFEST in self.packed:
            self.manifest = self._unpack_manifest()
            self.omitted.update(pair for pair in files_in(self.manifest).items() if pair[0] not in sums)
        self.whole = {name: sha256 for name, sha256 in sums.items() if name not in (DELTA, PACKED)}
        self.whole.update(self.packed)
        self.whole.update(self.omitted)
        self.whole_digest = hashlib.sha256(render_sums(self.whole)).hexdigest()

    def open_packed(self):
        # type: () -> Members
        return Archive(io.BytesIO(self._intact(PACKED)), PACKED, MAX_TEXT_BYTES)

    def _unpack_manifest(self):
        # type: () -> dict[str, Any]
        packed, label = self.open_packed(), "the packed %s of %s" % (MANIFEST, self._members.label)
        raw = packed.read(MANIFEST) if MANIFEST in packed.sizes else b""
        if hashlib.sha256(raw).hexdigest() != self.packed[MANIFEST]:
            raise Failure(label + " is damaged", hint="Copy it again.")
        return parse_manifest(raw, label)

    def _intact(self, name):
        # type: (str) -> bytes
        content = self._members.read(name) if name in self._members.sizes else None
        if content is None or hashlib.sha256(content).hexdigest() != self._sums.get(name):
            found = Findings("", 0)
            (found.missing if content is None else found.changed).append(name)
            if content and has_other_line_ends(content, self._sums.get(name, "")):
                found.converted.append(name)
            raise Failure("%s is damaged" % self._members.label, found.damage(), found.advice())
        return content
