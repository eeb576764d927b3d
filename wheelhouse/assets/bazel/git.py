"""Turns one commit of a git repository into the folder that Bazel would make of it, as a tar file."""

import hashlib
import io
import posixpath
import re
import tarfile
from pathlib import Path

from wheelhouse.assets.bazel.rules import Checkout
from wheelhouse.assets.fetching import Fetcher, pin_of
from wheelhouse.errors import FetchError
from wheelhouse.host.git import Git, GitError
from wheelhouse.model.records import Fetched
from wheelhouse.model.url import Url

_BOUNDARIES = {"WORKSPACE", "WORKSPACE.bazel"}  # Bazel takes no folder as a repository without one
_MAX_NESTING = 8
# An archive would otherwise lack files, or differ in its line ends, from a checkout.
_AS_COMMITTED = "* -export-ignore -export-subst -text -filter -ident\n"


def pack_checkout(rule: Checkout, fetcher: Fetcher) -> tuple[Fetched, str, str]:
    """Return the archive, its commit, and the pin that holds a tag or a branch to that commit."""
    what = f"{rule.origin}: {rule.name}"
    pin = "" if re.fullmatch(r"[0-9a-f]{7,64}", rule.revision) else pin_of(f"{rule.remote} {rule.revision}")
    revision = fetcher.held(pin, "version") or rule.revision
    recipe = (rule.remote, rule.submodules, rule.strip_prefix, rule.patches, rule.patch_strip, rule.added)
    key = f"git {hashlib.sha256(repr(recipe).encode()).hexdigest()}"
    sha256, _, commit = (fetcher.cache.read("metadata", f"{key} {revision}") or b"").decode().partition(" ")
    if not (fetched := fetcher.cache.get(sha256)):
        fetcher.go_online(what)
        with fetcher.cache.scratch() as work:
            tree = _IndexTree(work, what)
            commit = tree.stage(rule.remote, revision, "", _MAX_NESTING if rule.submodules else 0)
            fetched = fetcher.cache.add(tree.pack(rule))
        fetcher.cache.write("metadata", f"{key} {commit if pin else revision}", f"{fetched.sha256} {commit}".encode())
    fetcher.remember(pin, commit, "version")
    return fetched, commit, pin


class _IndexTree:
    """Works in git's index alone, so that modes and links come out the same on every host."""

    def __init__(self, folder: Path, what: str) -> None:
        self._folder, self._what = folder, what
        self._git = Git(folder, what, offline=False, unattended=True)
        self._git.run("init", "-q", "--template=")
        (folder / ".git/info").mkdir(exist_ok=True)
        (folder / ".git/info/attributes").write_text(_AS_COMMITTED, encoding="utf-8")

    def stage(self, remote: str, revision: str, prefix: str, nesting: int) -> str:
        try:
            self._git.run("fetch", "-q", "--depth=1", "--no-tags", "--", remote, revision)
            revision = "FETCH_HEAD"
        except GitError:  # a short commit, or a server that gives out only the tips of its branches
            if not re.fullmatch(r"[0-9a-f]+", revision):
                raise
            self._git.run("fetch", "-q", "--", remote, "+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*")
        if (commit := self._git.commit_of(revision)) is None:
            raise FetchError(f"{self._what}: {Url(remote)} has no commit {revision}")
        self._git.run("read-tree", *([f"--prefix={prefix}"] if prefix else []), commit)
        listing = self._git.run("ls-tree", "-rz", commit) if nesting else ""
        if links := re.findall(r"(?:^|\0)160000 commit (\w+)\t([^\0]+)", listing):
            entries = self._git.run("config", "-z", "--blob", f"{commit}:.gitmodules", "--list").split("\0")
            settings = dict(entry.partition("\n")[::2] for entry in entries)
            urls = {path: settings.get(f"{key[:-4]}url") for key, path in settings.items() if key.endswith(".path")}
            for pinned, path in links:
                if url := urls.get(path):
                    self._git.run("update-index", "--force-remove", "--", prefix + path)
                    self.stage(self._submodule_url(remote, url), pinned, f"{prefix}{path}/", nesting - 1)
        return commit

    def _submodule_url(self, remote: str, url: str) -> str:
        if url.startswith(("./", "../")):
            start, path = re.fullmatch(r"(\w+://[^/]*|[^/]*:|)(.*)", remote).groups()  # type: ignore[union-attr]
            return start + posixpath.normpath(f"{path}/{url}")
        if _is_local(url) and not _is_local(remote):
            raise FetchError(f"{self._what}: a submodule of {Url(remote)} refers to a folder on this machine: {url}")
        return url

    def pack(self, rule: Checkout) -> Path:
        if rule.strip_prefix:
            self._git.run("read-tree", f"{self._git.run('write-tree').strip()}:{rule.strip_prefix}")
        for patch in rule.patches:
            self._git.run("apply", "--cached", "--unidiff-zero", f"-p{rule.patch_strip}", stdin=patch)
        plain, packed = self._folder / "plain.tar", self._folder / "packed.tar"
        self._git.run("archive", "--format=tar", "-o", str(plain), self._git.run("write-tree").strip())
        with tarfile.open(plain) as source, tarfile.open(packed, "w", format=tarfile.PAX_FORMAT) as sink:
            names = set(source.getnames())
            added = {**({} if names & _BOUNDARIES else {"WORKSPACE": b""}), **rule.added}
            for member in source:
                if member.name not in added:
                    entry = tarfile.TarInfo(member.name)
                    entry.type, entry.size, entry.linkname = member.type, member.size, member.linkname
                    entry.mode = 0o755 if member.mode & 0o100 else 0o644
                    sink.addfile(entry, source.extractfile(member) if member.isfile() else None)
            for name, content in added.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                sink.addfile(entry, io.BytesIO(content))
        return packed


def _is_local(url: str) -> bool:
    return url.startswith("file:") or not re.match(r"[^/]{2,}:", url)
