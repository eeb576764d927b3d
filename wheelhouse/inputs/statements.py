"""What a file says, before ${NAME} is expanded and before any path is looked up."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(slots=True)
class Statement:
    """A requirement or a constraint."""

    text: str
    origin: str
    folders: tuple[Path, ...]  # where a relative path is looked for
    is_constraint: bool = False
    editable: bool = False
    hashes: frozenset[str] = frozenset()
    via: list[str] = field(default_factory=list)  # what pip-compile's comments say asks for it
    index: str | None = None  # the one index that it must come from...
    index_marker: str | None = None  # ...where this holds
    file: str | None = None  # a path or URL at which a locked release may be had


@dataclass(frozen=True, slots=True)
class Setting:
    """An option of the job that an input file sets."""

    key: str
    value: str
    origin: str
    folder: Path
