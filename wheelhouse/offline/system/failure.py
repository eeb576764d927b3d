"""The one error of the server's side."""

import errno

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

_HINTS = {
    errno.ENOSPC: "Free some space, and run this again.",
    errno.EACCES: "Run as a user who has access to that path, or install with --venv DIR into a folder that you own.",
}


class Failure(Exception):
    """What went wrong, each place where it did, and what to do next."""

    def __init__(self, summary, problems=(), hint=""):
        # type: (str, Iterable[str], str) -> None
        Exception.__init__(self, summary)
        self.summary = summary
        self.problems = list(problems)
        self.hint = hint
        self.changed = False  # true where something was done before it, and stays

    def lines(self):
        # type: () -> list[str]
        return [self.summary] + ["  " + problem for problem in self.problems] + ([self.hint] if self.hint else [])


def failure_from(error):
    # type: (EnvironmentError) -> Failure
    said = "%s: %s" % (error.strerror, error.filename) if error.strerror and error.filename else str(error)
    return Failure(said, hint=_HINTS.get(error.errno or 0, ""))
