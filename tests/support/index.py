"""A package index on loopback."""

import contextlib
import hashlib
import html
import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

from packaging.utils import canonicalize_name

from tests.support.tools import carried_wheels
from tests.support.wheels import metadata_of, wheel_bytes, wheel_name

JSON_TYPE = "application/vnd.pypi.simple.v1+json"


@dataclass
class Entry:
    project: str
    content: bytes
    python: str | None = None
    yanked: bool | str = False
    uploaded: str = "2020-01-01T00:00:00Z"
    metadata: bytes | None = None  # served in place of the wheel's own

    def __post_init__(self):
        self.sha256 = hashlib.sha256(self.content).hexdigest()


class Index:
    """Set `json`, `metadata` or `ranges` to False for a plainer index.

    `intercept(request)` sees each request first, and returns True where it has answered it.
    """

    def __init__(self):
        self.files = {}
        self.json = self.metadata = self.ranges = True
        self.intercept = lambda request: False
        self.log = []  # (path, headers)
        self.sent = 0
        self.server = _Server(("127.0.0.1", 0), Request)
        self.server.index = self
        self.root = f"http://127.0.0.1:{self.server.server_port}"
        self.url = f"{self.root}/simple/"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def add(self, name, version, requires=(), *, yanked=False, uploaded=Entry.uploaded, **details):
        """Generate a wheel and list it. Returns its file name."""
        filename = wheel_name(name, version, details.get("tag", "py2.py3-none-any"))
        content = wheel_bytes(name, version, requires, **details)
        self.files[filename] = Entry(canonicalize_name(name), content, details.get("python"), yanked, uploaded)
        return filename

    def add_file(self, project, filename, content, **details):
        self.files[filename] = Entry(canonicalize_name(project), content, **details)

    def add_tools(self):
        """List the real pip wheels and virtualenv that bundles carry."""
        self.add_real(carried_wheels())

    def add_real(self, wheels):
        for path in wheels:
            content = path.read_bytes()
            python = re.search(rb"^Requires-Python: (.*?)\r?$", metadata_of(content), re.MULTILINE)
            self.add_file(path.name.split("-")[0], path.name, content, python=python and python[1].decode())

    def asked_for(self, suffix):
        return [headers for path, headers in self.log if unquote(path).endswith(suffix)]


class _Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def handle_error(self, request, client_address):
        with contextlib.suppress(OSError):  # a client drops the guesses that it no longer needs
            raise


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        index = self.server.index
        index.log.append((self.path, self.headers))
        if index.intercept(self):
            return
        name = unquote(self.path.rstrip("/").rpartition("/")[2])
        entry = index.files.get(name.removesuffix(".metadata"))
        if self.path.startswith("/simple/"):
            self._page({filename: each for filename, each in index.files.items() if each.project == name}, name)
        elif entry and not name.endswith(".metadata"):
            self._file(entry.content)
        elif entry and index.metadata:
            self.answer(200, entry.metadata or metadata_of(entry.content))
        else:
            self.answer(404)

    do_HEAD = do_GET

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.server.index.sent += len(body)
            self.wfile.write(body)
        return True

    def _page(self, files, project):
        index = self.server.index
        listed = [
            {
                "filename": filename,
                "url": f"../../files/{quote(filename)}",
                "hashes": {"sha256": entry.sha256},
                "requires-python": entry.python,
                "size": len(entry.content),
                "upload-time": entry.uploaded,
                "yanked": entry.yanked,
                "core-metadata": index.metadata and filename.endswith(".whl"),
            }
            for filename, entry in files.items()
        ]
        if not listed:
            self.answer(404)
        elif index.json and JSON_TYPE in self.headers.get("Accept", ""):
            page = {"meta": {"api-version": "1.1"}, "name": project, "versions": [], "files": listed}
            self.answer(200, json.dumps(page).encode(), {"Content-Type": JSON_TYPE})
        else:
            links = "\n".join(map(_link, listed))
            self.answer(
                200, f"<!DOCTYPE html><html><body>{links}</body></html>".encode(), {"Content-Type": "text/html"}
            )

    def _file(self, content):
        span = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", "")) if self.server.index.ranges else None
        if not span:
            self.answer(200, content, {"Accept-Ranges": "bytes"} if self.server.index.ranges else {})
            return
        start = int(span[1]) if span[1] else max(len(content) - int(span[2]), 0)
        part = content[start : int(span[2]) + 1 if span[1] and span[2] else None]
        given = f"{start}-{start + len(part) - 1}" if part else "*"
        self.answer(206 if part else 416, part, {"Content-Range": f"bytes {given}/{len(content)}"})


def _link(file):
    attributes = {"href": f"{file['url']}#sha256={file['hashes']['sha256']}"}
    if file["requires-python"]:
        attributes["data-requires-python"] = file["requires-python"]
    if file["core-metadata"]:
        attributes["data-core-metadata"] = "true"
    written = "".join(f' {key}="{html.escape(value)}"' for key, value in attributes.items())
    return f"<a{written}{' data-yanked' if file['yanked'] else ''}>{file['filename']}</a>"
