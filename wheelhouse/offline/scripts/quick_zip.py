"""A ZipFile for many small members, where zipfile's own layers cost more than inflating does."""

import io
import os
import struct
import zipfile
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_Base = zipfile.ZipFile  # type: Any
_SMALL = 2**20
_HEADER = struct.Struct("<26xHH")  # a member's own: it ends with the lengths of two fields that follow


class QuickZip(_Base):  # type: ignore[misc]
    def open(self, name, mode="r", *more, **named):
        # type: (Any, str, *Any, **Any) -> Any
        """Open a member.

        Whatever is not plain and sound is left to zipfile, which says what is wrong.
        """
        member = name if isinstance(name, zipfile.ZipInfo) else self.NameToInfo.get(name)
        if mode == "r" and member and member.compress_type == zipfile.ZIP_DEFLATED and member.file_size <= _SMALL:
            try:
                source, start = self.fp.fileno(), member.header_offset
                start += _HEADER.size + sum(_HEADER.unpack(os.pread(source, _HEADER.size, start)))
                packed = os.pread(source, min(member.compress_size, 2 * _SMALL), start)
                content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, member.file_size + 1)
                if (len(content), zlib.crc32(content)) == (member.file_size, member.CRC):
                    return io.BytesIO(content)
            except (AttributeError, EnvironmentError, struct.error, zlib.error):  # Python 2 and Windows have no pread
                pass
        return _Base.open(self, name, mode, *more, **named)
