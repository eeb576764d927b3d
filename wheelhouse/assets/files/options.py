"""The options of `--file`."""

import os
from dataclasses import dataclass

from wheelhouse.job import values
from wheelhouse.job.declaring import Layer, Scope, as_switch, many, one, option_group, optional, read_table
from wheelhouse.model.url import Url, filename_in, scheme_of


@dataclass(frozen=True, kw_only=True, repr=False)
class FileEntry:
    """One of [[files]]."""

    url: str | None = optional(values.asset_place)
    path: str | None = optional(values.asset_place)
    mirrors: tuple[str, ...] = many(values.asset_place)
    sha256: str = one(values.verbatim, default="")
    destination: str = one(values.verbatim, default="")
    targets: tuple[str, ...] = many(values.verbatim)
    executable: bool | None = optional(as_switch)
    variable: str = one(values.verbatim, default="")

    def __str__(self) -> str:
        """Describe it for the job record, by its name only."""
        place = self.url or self.path or ""
        if scheme_of(place):
            name = filename_in(str(Url(place)).rstrip("/"))
        else:
            name = os.path.basename(os.path.abspath(place.partition("#sha256=")[0]))
        return f"{name} -> {self.destination}" if self.destination else name


def _file_entry(value: object, layer: Layer) -> FileEntry:
    return read_table(FileEntry, {"url": value} if isinstance(value, str | os.PathLike) else value, layer)


@option_group
class FileOptions:
    files: tuple[FileEntry, ...] = many(
        _file_entry, "--file URL|PATH", "Include this file, folder or storage prefix.", scope=Scope.REMEMBERED
    )
