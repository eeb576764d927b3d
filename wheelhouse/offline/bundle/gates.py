"""What a gate, Windows or a disc does to a folder that passes through it."""

import hashlib
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

ADVICE = (
    "Send it as one archive, so that the transfer cannot change its files: create the bundle with -o NAME.tar or -o "
    "NAME.zip."
)
LARGEST_TEXT = 16 * 2**20
LITTER = re.compile(
    r"(^|/)(\.DS_Store|\._[^/]*|(eh)?Thumbs\.db|desktop\.ini|(YM)?TRANS\.TBL(;1)?)$"
    # A file's NTFS streams, as WSL, Samba and scp leave them. Some put another character for the colon.
    r"|[^\w.](Zone\.Identifier|SmartScreen|mshield|com\.apple\.\w+)(\W+DATA)?$"
    # At the top of a stick or a disc.
    r"|^(\$RECYCLE\.BIN|System Volume Information|\.?rr_moved|\[BOOT\]|boot\.cat(alog)?|lost\+found|FOUND\.\d+"
    r"|\.Trash(es|-\d+)|\.fseventsd|\.Spotlight-V100|\.TemporaryItems|__MACOSX)(/|$)",
    re.IGNORECASE,
)


def has_other_line_ends(content, sha256):
    # type: (bytes, str) -> bool
    """Return whether the file would have this hash with other line endings."""
    plain = content.replace(b"\r\n", b"\n")
    originals = (plain, plain.replace(b"\n", b"\r\n"))
    return any(original != content and hashlib.sha256(original).hexdigest() == sha256 for original in originals)


def respelled(missing, present):
    # type: (Iterable[str], Iterable[str]) -> dict[str, str]
    """Map each missing name that exists in another case to that spelling."""
    spellings = {name.lower(): name for name in present}
    return {name: spellings[name.lower()] for name in missing if name.lower() in spellings}
