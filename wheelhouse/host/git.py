"""Runs git on a repository of our own, whatever repository this program was started from."""

import os
import re
import subprocess
from pathlib import Path

from wheelhouse.errors import FetchError
from wheelhouse.host.text import decode
from wheelhouse.model.url import without_logins

# These tie git to one repository, and git sets them for its hooks. The list is `git rev-parse --local-env-vars`,
# less the user's settings.
_OF_ANOTHER_REPOSITORY = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_COMMON_DIR GIT_CONFIG GIT_DIR GIT_GRAFT_FILE GIT_IMPLICIT_WORK_TREE"
    " GIT_INDEX_FILE GIT_INTERNAL_SUPER_PREFIX GIT_NAMESPACE GIT_NO_REPLACE_OBJECTS GIT_OBJECT_DIRECTORY GIT_PREFIX"
    " GIT_QUARANTINE_PATH GIT_REPLACE_REF_BASE GIT_SHALLOW_FILE GIT_WORK_TREE"
)
# Only the repository decides on line ends, so that a Windows host gets the same files as any other.
_SETTINGS = ("core.autocrlf=false", "core.eol=lf", "core.attributesFile=", "init.templateDir=", "core.longpaths=true")


class GitError(FetchError):
    """git ran, and failed."""


def environment_for_git() -> dict[str, str]:
    """Return the environment for git, and for a build whose version tool may run git."""
    return {key: value for key, value in os.environ.items() if key not in _OF_ANOTHER_REPOSITORY.split()}


class Git:
    def __init__(self, folder: Path, what: str, *, offline: bool, unattended: bool = False) -> None:
        """Prepare to run git.

        `what` begins each error. `unattended` asks for no password, and uses only git's own transports.
        """
        self._folder, self._what = folder, what
        self._environment = {**environment_for_git(), "GIT_ATTR_NOSYSTEM": "1"}
        self._environment.pop("GIT_TEMPLATE_DIR", None)
        if unattended:
            self._environment.setdefault("GIT_TERMINAL_PROMPT", "0")
            self._environment["GIT_ALLOW_PROTOCOL"] = "file:git:http:https:ssh"
        if offline:  # it holds for submodules and rewritten URLs too
            self._environment["GIT_ALLOW_PROTOCOL"] = "file"

    def run(self, *arguments: str, stdin: bytes = b"") -> str:
        command = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
        try:
            done = subprocess.run(command, cwd=self._folder, env=self._environment, input=stdin, capture_output=True)
        except FileNotFoundError:
            raise FetchError(f"{self._what} needs git, which is not on PATH", hint="Install git.") from None
        if done.returncode:
            said = without_logins(decode(done.stderr)).strip().splitlines()[-6:]
            raise GitError(f"{self._what}: git {arguments[0]} failed", filter(None, said))
        return done.stdout.decode("utf-8", "surrogateescape")

    def commit_of(self, revision: str) -> str | None:
        try:
            return self.run("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}").strip()
        except GitError:
            return None


def is_commit(revision: str | None) -> bool:
    return re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", revision or "") is not None


def split_revision(url: str) -> tuple[str, str]:
    """Split URL@REVISION as pip does: at the last @ of the path, since the host may follow one too."""
    found = re.fullmatch(r"([^/]*//[^/]*/.*)@([^@]*)", url := url.partition("#")[0])
    return (found[1], found[2]) if found else (url, "")
