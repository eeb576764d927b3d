"""What a file says, before ${NAME} is expanded and before any path is looked up."""

from pathlib import Path

import msgspec

# Stands for a tool's built-in public index. The job puts pip's main index in its place, which may be a mirror.
PUBLIC = "<public>"


class Statement(msgspec.Struct):
    """A requirement or a constraint."""

    text: str
    origin: str
    folders: tuple[Path, ...]  # where a relative path is looked for
    is_constraint: bool = False
    editable: bool = False
    hashes: frozenset[str] = frozenset()
    via: list[str] = []  # what pip-compile's comments say asks for it
    index: str | None = None  # the one index that it must come from...
    index_marker: str | None = None  # ...where this holds
    file: str | None = None  # a path or URL at which a locked release may be had
    extras: frozenset[str] = frozenset()  # of a project folder, beside those in its text
    any_of: tuple[str, ...] = ()  # Poetry's ||: the version must also meet one of these specifiers
    allows_pre: bool = False
    is_placed: bool = False  # by a project, which has also followed where it leads
    is_implied: bool = False  # a member that its root has without asking, and that may be no package
    is_virtual: bool = False  # a project folder of which only the needs are installed


class Setting(msgspec.Struct, frozen=True):
    """An option of the job that an input file sets. Three keys are no options, and go with `extra_index_urls`:

    `last_index`: no public index is asked after this one, unless the job names one.
    `machine_index`: likewise, unless the job or pip's settings name one.
    `tools_index`: a project's main index, which goes before the extra ones of pip's settings.
    """

    key: str
    value: str
    origin: str
    folder: Path
