"""Checks out `git+URL@ref`, and gives a copy of a folder the history that version tools read."""

import contextlib
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from wheelhouse.errors import FetchError, OfflineError
from wheelhouse.host.git import Git, GitError, is_commit, split_revision
from wheelhouse.model.url import Url


@dataclass(frozen=True, slots=True)
class GitSource:
    remote: Url
    ref: str | None

    @classmethod
    def parse(cls, url: str) -> "GitSource":
        remote, ref = split_revision(url.removeprefix("git+"))
        return cls(Url(remote.partition("?")[0]), unquote(ref) or None)

    @property
    def address(self) -> str:
        """As a lock records it. With ssh the user is part of the address, and no secret."""
        login = self.remote.login if self.remote.scheme == "ssh" else None
        return self.remote.plain.replace("://", f"://{login[0]}@", 1) if login else self.remote.plain


def check_out(source: GitSource, folder: Path, *, offline: bool) -> str:
    """Clone into `folder`, with the history that version tools read, and return the commit."""
    ref, what = source.ref or "HEAD", source.address + (f" at {source.ref}" if source.ref else "")
    if ref.startswith("-"):
        raise FetchError(f"{ref} is not a git ref")
    if offline and source.remote.scheme != "file":
        raise OfflineError(what)
    folder.mkdir()
    git = Git(folder, what, offline=offline)
    git.run("clone", "--quiet", "--no-checkout", "--", source.remote.revealed, ".")
    # A branch that is named like a commit must not be taken for it.
    commit = (None if is_commit(ref) else git.commit_of(f"origin/{ref}")) or git.commit_of(ref)
    if commit is None:  # as for refs/pull/1/head, which a clone does not bring
        git.run("fetch", "--quiet", "origin", ref)
        commit = git.run("rev-parse", "FETCH_HEAD").strip()
    git.run("checkout", "--quiet", "--detach", commit)
    if (folder / ".gitmodules").exists():
        git.run("submodule", "--quiet", "update", "--init", "--recursive")
    return commit


def description(folder: Path) -> str:
    """Return what `git describe` says of a work tree, from which many projects take their version;
    empty outside one.
    """
    if not (folder / ".git").exists() or not shutil.which("git"):
        return ""
    try:
        return Git(folder, str(folder), offline=True).run("describe", "--tags", "--always").strip()
    except GitError:
        return ""


def copy_history(folder: Path, copy: Path) -> None:
    """Copy the git history.

    A linked work tree or a submodule only points at its history, where a build must not write.
    """
    own = shared = folder / ".git"
    if own.is_file():
        with contextlib.suppress(FetchError):
            places = Git(folder, str(folder), offline=True).run("rev-parse", "--git-dir", "--git-common-dir")
            own, shared = (folder / place for place in places.splitlines())
    if not shared.is_dir():
        return

    def left_out(place: str, names: list[str]) -> list[str]:
        return ["worktrees", "lfs", "annex", "hooks", "fsmonitor--daemon.ipc"] if Path(place) == shared else []

    shutil.copytree(
        shared, copy / ".git", ignore=left_out, ignore_dangling_symlinks=True, copy_function=shutil.copyfile
    )
    for name in ("HEAD", "index"):
        if own != shared and (own / name).is_file():
            shutil.copyfile(own / name, copy / ".git" / name)
    if (settings := copy / ".git/config").is_file():
        settings.write_bytes(re.sub(rb"(?mi)^\s*(worktree|bare)\s*=.*", b"", settings.read_bytes()))
