"""Wheels in local folders, by project."""

from collections.abc import Iterable
from pathlib import Path

from wheelhouse.model.records import name_and_version
from wheelhouse.model.specifiers import same_version


class LocalWheels:
    def __init__(self, folders: Iterable[Path]) -> None:
        self._by_name: dict[str, list[tuple[str, Path]]] = {}
        for folder in dict.fromkeys(folders):
            for path in sorted(folder.glob("*.whl")) if folder.is_dir() else [folder]:
                if (release := name_and_version(path.name)) and path.is_file():
                    self._by_name.setdefault(release[0], []).append((release[1], path))

    def of_project(self, name: str) -> list[tuple[str, Path]]:
        """Return each with its version."""
        return self._by_name.get(name, [])

    def of_release(self, name: str, version: str | None) -> list[Path]:
        return [path for found, path in self.of_project(name) if same_version(found, version)]
