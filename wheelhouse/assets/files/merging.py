"""`--add --file`: a file replaces the one of its name, and a folder replaces all that the same folder brought."""

import dataclasses
from collections.abc import Iterator, Sequence

from wheelhouse.assets.asset_set import folders_of
from wheelhouse.contents.assets import Asset
from wheelhouse.errors import InputError
from wheelhouse.targets.target import Target


def kept_files(old: Sequence[Asset], new: Sequence[Asset]) -> tuple[Asset, ...]:
    successors = _Successors(new)
    kept = [item for item in old if not successors.of(item)]
    # A link crosses with the bytes of its end, so it becomes a copy when that end is replaced.
    ends = {item.destination for item in kept}
    return tuple(item if item.link in ends else dataclasses.replace(item, link="") for item in kept)


def merge_files(old: Sequence[Asset], new: Sequence[Asset], targets: Sequence[Target]) -> tuple[Asset, ...]:
    """Merge the new files with those of the base bundle.

    A file or folder that is named again keeps its variable, unless it is given another.
    """
    successors = _Successors(new)
    pointers = {successor.entry: item for item in old if item.variable and (successor := successors.of(item))}
    renewed = []
    for item in new:
        earlier = None if item.variable else pointers.get(item.entry)
        renewed.append(dataclasses.replace(item, variable=earlier.variable, folder=earlier.folder) if earlier else item)
    merged = (*kept_files(old, new), *renewed)
    if problems := dict.fromkeys(problem for target in targets for problem in _conflicts(merged, target)):
        hint = "Set another destination for the new files in wheelhouse.toml, or remove --add."
        raise InputError("the new files conflict with files in the base bundle", problems, hint)
    return merged


class _Successors:
    def __init__(self, new: Sequence[Asset]) -> None:
        self._by_destination: dict[str, list[Asset]] = {}
        for item in new:
            self._by_destination.setdefault(item.destination, []).append(item)
        self._by_entry = {(item.entry, item.targets): item for item in new if item.entry}

    def of(self, item: Asset) -> Asset | None:
        """Return a new file that takes the place of this one, or of its whole folder."""
        for other in self._by_destination.get(item.destination, ()):
            if not other.targets or (item.targets and set(item.targets) <= set(other.targets)):
                return other
        if item.entry:
            return self._by_entry.get((item.entry, item.targets))
        # A manifest before version 3 does not say which folder brought a file.
        folders = (self._by_entry.get((f"{folder}/", item.targets)) for folder in folders_of(item.destination))
        return next(filter(None, folders), None)


def _conflicts(items: Sequence[Asset], target: Target) -> Iterator[str]:
    own = [item for item in items if not item.targets or target.name in item.targets]
    fold = str if target.is_linux else str.casefold
    folders = {fold(folder) for item in own for folder in folders_of(item.destination)}
    hashes: dict[str, str] = {}
    pointed_at: dict[str, str] = {}
    for item in own:
        if fold(item.destination) in folders:
            yield f"{item.destination} would be both a file and a folder"
        if hashes.setdefault(fold(item.destination), item.sha256) != item.sha256:
            yield f"two files would both be {item.destination} on {target.name}"
        if item.variable and (other := pointed_at.setdefault(item.variable, item.folder)) != item.folder:
            yield f"{item.variable} would point at both {other or '.'} and {item.folder or '.'}"
