"""Short ways to drive wheelhouse against an index."""

import base64
import hashlib
import random
import tomllib
from pathlib import Path

import wheelhouse
from wheelhouse.index.repository import Repository
from wheelhouse.job.network_options import IndexOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.model.records import DistFile


class Heard(wheelhouse.Observer):
    def __init__(self):
        self.warnings, self.details = [], []

    def warn(self, text):
        self.warnings.append(text)

    def detail(self, text):
        self.details.append(text)


def lock(*requirements, output="locks", **options):
    return wheelhouse.lock(requirements, output=output, targets=["rhel9"], upgrade=True, **options)


def versions(*requirements, **options):
    return {package.name: package.version for package in lock(*requirements, **options).closures[0].packages}


def locked(result):
    return {entry["name"]: entry for entry in tomllib.loads(result.paths[0].read_text(encoding="utf-8"))["packages"]}


def settle(options, observer):
    return read_options(IndexOptions, options, observer, IndexOptions)


def repository(observer=None, **options):
    observer = observer or Heard()
    return Repository(settle(options, observer), observer, wants_wheels=False)


def fetch(file, **options):
    with repository(**options) as found:
        return found.fetch(file).result().path.read_bytes()


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def served(index, content, *, hashed=True, name="data.bin"):
    """A plain file on the index's server."""
    index.add_file("data", name, content)
    return DistFile(
        name, f"{index.root}/files/{name}", {"sha256": hashlib.sha256(content).hexdigest()} if hashed else {}
    )


def html_pages(index, fragment=lambda entry: "", link="/files/{name}"):
    """An interceptor with the barest pages: names, and whatever `fragment` adds."""

    def intercept(request):
        if "/simple/" not in request.path:
            return False
        project = request.path.partition("?")[0].rstrip("/").rpartition("/")[2]
        files = {name: entry for name, entry in index.files.items() if entry.project == project}
        page = "".join(f'<a href="{link.format(name=name)}{fragment(entry)}">x</a>' for name, entry in files.items())
        return request.answer(200 if files else 404, page.encode(), {"Content-Type": "text/html"})

    return intercept


def adding_headers(headers, then=lambda request: False):
    """An interceptor under which every answer also has these headers."""

    def intercept(request):
        plain = type(request).answer
        request.answer = lambda status, body=b"", own=None: plain(request, status, body, {**(own or {}), **headers})
        return then(request)

    return intercept


def cutting(after, headers=None, only=lambda request: True):
    """An interceptor under which the link drops after so many bytes of a body."""

    def intercept(request):
        def answer(status, body=b"", own=None):
            request.close_connection = len(body) > after
            sent = {"Content-Length": len(body), **(own or {}), **(headers or {})}
            return type(request).answer(request, status, body[:after], sent)

        request.__dict__.pop("answer", None)
        if only(request):
            request.answer = answer
        return False

    return intercept


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def demanding(user, password):
    """An interceptor that lets only this user in."""
    return lambda request: request.headers["Authorization"] != basic(user, password) and request.answer(401)


def with_login(url, user, password):
    return url.replace("://", f"://{user}:{password}@")


def all_written(*folders):
    """The names and content of every file in these folders."""
    paths = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    assert paths
    return b"\n".join(path.name.encode() + path.read_bytes() for path in paths)
