"""What a job builds on and does not carry, as a manifest and a lock record it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Name = Annotated[str, Meta(pattern=r"\A[a-z0-9]([a-z0-9-]*[a-z0-9])?\Z")]


class Relied(Struct, frozen=True, omit_defaults=True):
    """A package that is needed, and that is not among the bundle's wheels."""

    name: Name
    version: str = ""  # what the server was seen to have; empty for an excluded package that nobody has seen
    needed_by: dict[str, str] = {}  # each package with its requirement on this one; "" stands for the user
    requires: dict[str, str] = {}  # project to the requirement on it


class SeenPackage(Struct, frozen=True, omit_defaults=True):
    """An installed package, with no path of its machine."""

    version: str
    requires: tuple[str, ...] | None = None
    installer: str = ""
    is_direct: bool = False  # no index gave it


class ServerState(Struct, frozen=True, omit_defaults=True):
    """What a target was known to have. --add builds on it again, with no new probe."""

    # "system": --system-site-packages. "environment": --since, of something installed. "": only --exclude.
    kind: Literal["", "system", "environment"] = ""
    packages: dict[Name, SeenPackage] = {}
    expected: tuple[str, ...] = ()  # what the user has excluded, which the server may have to supply
