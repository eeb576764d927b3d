"""Every failure that wheelhouse can explain."""

from collections.abc import Iterable, Sequence


class WheelhouseError(Exception):
    """What went wrong, each place where it did, and what to do next."""

    exit_status = 1

    def __init__(self, summary: str, problems: Iterable[str] = (), hint: str = "") -> None:
        super().__init__(summary)
        self.summary = summary
        self.problems = tuple(problems)
        self.hint = hint

    def __str__(self) -> str:
        indented = ("  " + problem.replace("\n", "\n  ") for problem in self.problems)
        return "\n".join(filter(None, [self.summary.replace("\n", "\n  "), *indented, self.hint]))


class UsageError(WheelhouseError):
    """An argument or option makes no sense."""

    exit_status = 2


class InputError(WheelhouseError):
    """A file that the user gave cannot be read."""


class FetchError(WheelhouseError):
    """An index, a folder or the cache did not deliver."""


class NotFoundError(FetchError):
    """The server says that it has no such file."""


class UnreachableError(FetchError):
    """The server gave no usable answer, however often it was asked."""


class OfflineError(FetchError):
    """--offline forbids fetching what the cache lacks."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is not in the cache", hint="Run the same command once without --offline.")


class HashMismatchError(FetchError):
    """A file is not the one that its hash promised. Both hashes are written as "sha256:..."."""

    def __init__(self, filename: str, expected: str, received: str, hint: str = "") -> None:
        problems = [f"expected {expected}", f"received {received}"]
        super().__init__(f"{filename} does not match its expected hash", problems, hint)
        self.received = received


class BadWheelError(WheelhouseError):
    """A wheel or its metadata breaks the format."""


class BuildError(WheelhouseError):
    """A source cannot be built, or may not be."""


class ResolutionError(WheelhouseError):
    """No set of packages meets the requirements."""

    def __init__(self, summary: str, problems: Iterable[str] = (), hint: str = "", dead_ends: Iterable[str] = ()):
        super().__init__(summary, problems, hint)
        self.dead_ends = frozenset(dead_ends)  # the projects of which nothing that was asked for can be had


class BundleError(WheelhouseError):
    """A bundle or lock cannot be written, proved or read."""


def not_fetched(errors: Sequence[WheelhouseError]) -> WheelhouseError:
    """Return one error for all the files that failed."""
    if len(errors) == 1:
        return errors[0]
    problems = sorted("\n  ".join([error.summary, *error.problems]) for error in errors)
    hints = dict.fromkeys(error.hint for error in errors if error.hint)
    return FetchError(f"{len(errors)} files could not be downloaded", problems, "\n".join(hints))
