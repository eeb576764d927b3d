"""`wheelhouse.serve`."""

import os
import socket
from collections.abc import Callable
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

from wheelhouse.api.mirror import mirror
from wheelhouse.contents.mirrors import is_mirror
from wheelhouse.contents.paths import as_bundle_error, kind_of, open_bundle
from wheelhouse.errors import BundleError, UsageError, WheelhouseError
from wheelhouse.job.mirror_options import ServeOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.mirroring.listening import listen
from wheelhouse.mirroring.misses import MissLog, log_of
from wheelhouse.observer import Observer, Recorder
from wheelhouse.offline.bundle.scratch import scratch


def serve(
    path: str | os.PathLike[str],
    *,
    host: str = ServeOptions.host,
    port: int = ServeOptions.port,
    missing_log: str | os.PathLike[str] | None = None,
    ready: Callable[[str], None] | None = None,
    observer: Observer | None = None,
) -> None:
    """Serve a mirror or a bundle as an index, until interrupted. `ready` is given the server's URL."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise WheelhouseError("serve needs uvicorn and Starlette", hint="Install them: pip install starlette uvicorn")
    from wheelhouse.mirroring.server import make_app, run

    recorder, root = Recorder(observer), Path(path)
    options = read_options(ServeOptions, {"host": host, "port": port, "missing_log": missing_log}, recorder)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(options.host, options.port))
        log = options.missing_log or (log_of(root) if is_mirror(root) else None)
        if not is_mirror(root):
            stack.enter_context(as_bundle_error())
            root = Path(stack.enter_context(scratch(_bundle_size(root))))
            mirror([path], into=root, observer=recorder)
        app = make_app(root, MissLog(log, recorder).note) if log else make_app(root)
        if ready:
            name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
            ready(f"http://{name}:{listener.getsockname()[1]}/")
        run(app, listener, recorder.detail)


def _bundle_size(path: Path) -> int:
    if path.is_dir() and kind_of(path) != "bundle":
        raise UsageError(
            f"{path} is neither a mirror nor a bundle", hint="Make a mirror with: wheelhouse mirror BUNDLE --into DIR"
        )
    with open_bundle(path, thorough=False) as contents:
        if contents.bundle.delta:
            raise BundleError(
                f"{path} is a delta, so it does not contain all the packages",
                hint="Serve a mirror of it and its base: wheelhouse mirror BASE DELTA --into DIR",
            )
        return sum(contents.bundle.members.sizes.values())
