"""Serves a mirror. The only module that needs the extra `serve`."""

import hashlib
import os
import re
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from packaging.utils import InvalidName, canonicalize_name
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wheelhouse.assets.kinds import REPOSITORY_KINDS
from wheelhouse.contents.mirrors import privacy_mark
from wheelhouse.mirroring.pages import front_page
from wheelhouse.offline.bundle.names import is_plain

_JSON, _HTML = "application/vnd.pypi.simple.v1+json", "application/vnd.pypi.simple.v1+html"
# What a client may ask for, and what it then gets.
_FORMS = {
    _JSON: _JSON,
    "application/vnd.pypi.simple.latest+json": _JSON,
    _HTML: _HTML,
    "application/vnd.pypi.simple.latest+html": _HTML,
    "text/html": "text/html",
    "application/json": _JSON,
    "text/*": "text/html",
    "*/*": "text/html",
}


def negotiate(accept: str) -> str | None:
    weights = {}
    for clause in (accept.strip() or "*/*").lower().split(","):
        weight = re.search(r";\s*q=([01](?:\.\d*)?)", clause)
        weights[clause.partition(";")[0].strip()] = float(weight[1]) if weight else 1.0
    best = max(_FORMS, key=lambda form: weights.get(form, 0))
    return _FORMS[best] if weights.get(best) else None


def make_app(root: Path, note_missing: Callable[[str], None] = lambda project: None) -> Starlette:
    def front(request: Request) -> Response:
        return HTMLResponse(front_page(f"{request.base_url}simple/", has_files=(root / "files").is_dir()))

    def simple(request: Request) -> Response:
        given = request.path_params.get("project", "")
        try:
            project = given and canonicalize_name(given, validate=True)
        except InvalidName:
            raise HTTPException(404) from None
        if project != given:
            return RedirectResponse(f"../{project}/", 301)
        if (form := negotiate(request.headers.get("accept", ""))) is None:
            raise HTTPException(406, f"Accept one of {_JSON}, {_HTML} and text/html.")
        if project and not os.path.isfile(root / "simple" / project / "index.json"):
            note_missing(project)
        return _page(request, root / "simple" / project / ("index.json" if form == _JSON else "index.html"), form)

    def files(request: Request) -> Response:
        return _page(request, root / "files" / "index.html", "text/html")

    def file_in(folder: str) -> Callable[[Request], Response]:
        def file(request: Request) -> Response:
            place = request.path_params["place"]
            try:
                present = is_plain(place) and (root / folder / place).is_file()
                present = present and not (root / privacy_mark(place.partition("/")[0])).exists()
            except OSError:  # a name too long for the file system
                present = False
            if not present:
                raise HTTPException(404)
            lasting = {"Cache-Control": "no-cache" if "/repodata/" in place else "max-age=31536000, immutable"}
            response = FileResponse(root / folder / place, headers=lasting, media_type="application/octet-stream")
            response.chunk_size = 2**18
            return response

        return file

    pages = [Route("/", front), Route("/simple/", simple), Route("/simple/{project}/", simple), Route("/files/", files)]
    return Starlette(
        routes=[
            *pages,
            *(Route(f"/{top}/{{place:path}}", file_in(top)) for top in ("packages", "files", *REPOSITORY_KINDS)),
        ]
    )


def _page(request: Request, path: Path, form: str) -> Response:
    try:
        content = path.read_bytes()  # at once: its length and its bytes must be those of one version
    except OSError:
        raise HTTPException(404) from None
    tag = f'"{hashlib.sha256(form.encode() + content).hexdigest()[:32]}"'
    headers = {"ETag": tag, "Vary": "Accept", "Cache-Control": "no-cache"}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=form)


def run(app: ASGIApp, listener: socket.socket, log: Callable[[str], None]) -> None:
    """Serve until the process is told to stop."""
    config = uvicorn.Config(
        _logging(app, log),
        log_config=None,
        access_log=False,
        lifespan="off",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run(sockets=[listener])


def _logging(app: ASGIApp, log: Callable[[str], None]) -> ASGIApp:
    async def logged(scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                log(f"{message['status']} {scope['method']} {scope['raw_path'].decode('ascii', 'backslashreplace')}")
            await send(message)

        await app(scope, receive, sending)

    return logged
