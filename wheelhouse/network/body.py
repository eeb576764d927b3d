"""The body of one page, over as many tries as the link needs. The largest pages are larger than most wheels."""

from wheelhouse.network.response import Response, TransientError


class ResumableBody:
    def __init__(self, limit: int) -> None:
        self._limit, self._held, self._furthest = limit, bytearray(), 0
        self._tag = self._encoding = ""
        self.content_type = ""

    @property
    def resumption(self) -> dict[str, str]:
        """No hash will judge a page, so only a strong tag allows it to be joined from parts."""
        strong = self._tag.startswith('"') and self._tag.isprintable()
        return {"Range": f"bytes={len(self._held)}-", "If-Range": self._tag} if self._held and strong else {}

    def progressed(self) -> bool:
        """Return whether the last try got further than any before it, and can be gone on from."""
        furthest, self._furthest = self._furthest, max(self._furthest, len(self._held))
        return len(self._held) > furthest and bool(self.resumption)

    def read(self, response: Response) -> bytes:
        """Read the body of a 200, 206 or 416 response."""
        headers, (start, total) = response.headers, response.span or (None, None)
        marks = headers.get("ETag", ""), headers.get("Content-Encoding", "").lower()
        if response.status == 200:
            self._held.clear()
            (self._tag, self._encoding), self.content_type = marks, headers.get("Content-Type", "")
        elif start != len(self._held) or marks != (self._tag, self._encoding):
            self._held.clear()
            raise TransientError("the server sent the wrong byte range")
        response.read_into(self._held, self._limit)
        if len(self._held) < (total or 0):
            raise TransientError("the response ended early")
        return response.unzipped(self._held, self._limit)
