"""Puts a bundle's folder or files in the place of an older one's, all of them or none."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from wheelhouse.offline.system.renaming import replace


class Replacement:
    """The old ones wait in `work` until the new ones are all in. `undo` also serves the run after a kill."""

    def __init__(self, folder: Path, work: Path) -> None:
        self._folder, self._work = folder, work
        self._old, self._arrivals = work / "retired", work / "arrivals.json"

    def run(self, old: Sequence[Path], new: Sequence[tuple[Path, str]]) -> None:
        """Replace the old files with the new ones.

        `new` has each draft with its name. In both, what marks the set as ours comes last.
        """
        if len(new) == 1 and new[0][0].is_file() and all(path.name == new[0][1] for path in old):
            replace(new[0][0], self._folder / new[0][1])
            return
        self._old.mkdir()
        for path in old:
            replace(path, self._old / path.name)
        record = self._arrivals.with_suffix(".draft")
        record.write_text(json.dumps([[str(draft.relative_to(self._work)), name] for draft, name in new]), "utf-8")
        replace(record, self._arrivals)
        for draft, name in reversed(new):
            replace(draft, self._folder / name)
        replace(self._old, self._work / "replaced")  # from here on, nothing is undone

    def undo(self) -> None:
        if self._old.exists():
            if self._arrivals.exists():
                for draft, name in json.loads(self._arrivals.read_bytes()):
                    if not (self._work / draft).exists() and (self._folder / name).exists():
                        replace(self._folder / name, self._work / draft)
                self._arrivals.unlink()
            for path in sorted(self._old.iterdir()):
                if not (self._folder / path.name).exists():
                    replace(path, self._folder / path.name)
        self._arrivals.unlink(missing_ok=True)
        for name in ("retired", "replaced"):
            shutil.rmtree(self._work / name, ignore_errors=True)
