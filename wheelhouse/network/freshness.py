"""How long an answer may be used without asking again, and how to ask whether it still holds (RFC 9111)."""

import re
import time
from collections.abc import Mapping

import msgspec


class Freshness(msgspec.Struct, frozen=True):
    received: float = 0
    lifetime: float = 0
    etag: str = ""
    modified: str = ""

    @property
    def is_fresh(self) -> bool:
        return 0 <= time.time() - self.received < self.lifetime

    @property
    def conditions(self) -> dict[str, str]:
        """The headers that let the server answer 304."""
        if self.etag:
            return {"If-None-Match": self.etag}
        return {"If-Modified-Since": self.modified} if self.modified else {}

    @property
    def range_guard(self) -> str:
        """The value for If-Range, which takes no weak tag."""
        return self.modified if not self.etag or self.etag.startswith("W/") else self.etag


def freshness_of(headers: Mapping[str, str], earlier: Freshness | None = None) -> Freshness:
    """Read the caching headers.

    `earlier` fills in what a 304 leaves out.
    """
    control, now = headers.get("Cache-Control", "").lower(), time.time()
    if "no-store" in control:
        return Freshness(now)
    lifetime = 0.0
    if found := re.search(r"(?<![\w-])max-age=\"?(\d{1,12})", control):
        lifetime = int(found[1])
    elif expires := moment_of(headers.get("Expires", "")):
        lifetime = expires - (moment_of(headers.get("Date", "")) or now)
    age = re.fullmatch(r"\d{1,12}", headers.get("Age", "").strip())
    return Freshness(
        received=now,
        lifetime=0 if "no-cache" in control else lifetime - (int(age[0]) if age else 0),
        etag=_one_line(headers.get("ETag", earlier.etag if earlier else "")),
        modified=_one_line(headers.get("Last-Modified", earlier.modified if earlier else "")),
    )


def moment_of(date: str) -> float | None:
    if not date:
        return None
    from email.utils import mktime_tz, parsedate_tz

    try:
        parsed = parsedate_tz(date)
        return float(mktime_tz(parsed)) if parsed else None
    except (ValueError, OverflowError, IndexError):
        return None


def _one_line(value: str) -> str:
    return value if value.isprintable() else ""
