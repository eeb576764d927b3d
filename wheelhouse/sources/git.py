"""Checks out `git+URL@ref`."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wheelhouse.errors import FetchError


@dataclass(frozen=True, slots=True)
class GitUrl:
    remote: str  # as git takes it, perhaps with a password
    shown: str  # without one
    ref: str | None

    @classmethod
    def parse(cls, url: str) -> "GitUrl":
        parts = urlsplit(url.removeprefix("git+").partition("#")[0])
        path, at, ref = parts.path.rpartition("@")
        path = path if at else parts.path
        host = parts.netloc.rpartition("@")[2]
        if parts.scheme == "ssh" and parts.username:  # there the user is part of the address, and no secret
            host = f"{parts.username}@{host}"
        return cls(
            f"{parts.scheme}://{parts.netloc}{path}", f"{parts.scheme}://{host}{path}", unquote(ref) if at else None
        )


def check_out(url: GitUrl, folder: Path) -> str:
    """Clone into `folder`, with the history that version tools read, and return the commit."""
    ref = url.ref or "HEAD"
    if ref.startswith("-"):
        raise FetchError(f"{ref} is not a git ref")
    _git(url, folder.parent, "clone", "--quiet", "--no-checkout", "--", url.remote, str(folder))
    for name in (f"origin/{ref}", ref):
        if commit := _git(url, folder, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", required=False):
            break
    else:  # as for refs/pull/1/head, which a clone does not bring
        _git(url, folder, "fetch", "--quiet", "origin", ref)
        commit = _git(url, folder, "rev-parse", "FETCH_HEAD")
    _git(url, folder, "checkout", "--quiet", "--detach", commit)
    if (folder / ".gitmodules").exists():
        _git(url, folder, "submodule", "--quiet", "update", "--init", "--recursive")
    return commit


def _git(url: GitUrl, folder: Path, *arguments: str, required: bool = True) -> str:
    environment = {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        # Line ends stay as committed, so that a Windows host builds the same wheel as any other.
        done = subprocess.run(
            ["git", "-c", "core.autocrlf=false", *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            check=False,
        )
    except FileNotFoundError:
        raise FetchError(f"{url.shown} needs git, which is not on PATH", hint="Install git on this host.") from None
    if done.returncode and required:
        said = re.sub(r"//[^/@\s]*@", "//", done.stderr.decode("utf-8", "replace")).strip().splitlines()[-4:]
        raise FetchError(f"git cannot get {url.shown}" + (f" at {url.ref}" if url.ref else ""), said)
    return done.stdout.decode("utf-8", "replace").strip()


def description(folder: Path) -> str:
    """What `git describe` says of a work tree, from which many projects take their version; empty outside one."""
    if not (folder / ".git").exists() or not shutil.which("git"):
        return ""
    return _git(GitUrl("", str(folder), None), folder, "describe", "--tags", "--always", required=False)
