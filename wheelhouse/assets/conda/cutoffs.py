"""Applies --exclude-newer and --exclude-newer-package to conda packages.

The solver takes one date for all packages. So it gets a copy of each list, in which the records of an exception are
moved to the right side of that date. They are not left out, because a later channel could then supply that name.
"""

import contextlib
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import rattler
from packaging.utils import canonicalize_name

from wheelhouse.inputs.conda.environment import spec_name
from wheelhouse.job.options import BundleOptions

_NO_LIMIT = datetime(2999, 1, 1, tzinfo=UTC)


class Cutoffs:
    def __init__(self, options: BundleOptions) -> None:
        self._general, self._exceptions = options.exclude_newer, dict(options.exclude_newer_package)

    @property
    def for_solver(self) -> datetime:
        return self._general.astimezone(UTC) if self._general else _NO_LIMIT

    def is_too_new(self, record: rattler.RepoDataRecord) -> bool:
        limit = self._exceptions.get(canonicalize_name(record.name.normalized), self._general)
        return isinstance(limit, datetime) and _is_after(record, limit)

    def redated(self, record: rattler.RepoDataRecord) -> rattler.RepoDataRecord:
        """Change the record's date, if the solver would otherwise judge it wrongly."""
        is_too_new = self.is_too_new(record)
        if is_too_new != _is_after(record, self.for_solver):
            record.indexed_timestamp = self.for_solver + timedelta(seconds=1 if is_too_new else -1)
        return record

    def applied_to(
        self, listings: Sequence[rattler.SparseRepoData], specs: Iterable[str], stack: contextlib.ExitStack
    ) -> Sequence[rattler.SparseRepoData]:
        """Return the lists for the solver. Copies last as long as `stack`."""
        if not self._exceptions:
            return listings
        names = [rattler.PackageName(spec_name(spec)) for spec in specs]
        folder, copies = stack.enter_context(tempfile.TemporaryDirectory()), []
        for number, records in enumerate(rattler.SparseRepoData.load_records_recursive([*listings], names)):
            if not records:
                continue
            sections: dict[str, dict[str, object]] = {"packages": {}, "packages.conda": {}}
            for record in records:
                section = "packages.conda" if record.file_name.endswith(".conda") else "packages"
                sections[section][record.file_name] = json.loads(self.redated(record).to_json())
            path = Path(folder, str(number))
            path.write_text(json.dumps(sections), encoding="utf-8")
            copy = rattler.SparseRepoData(rattler.Channel(records[0].channel), listings[number].subdir, path)
            copies.append(stack.enter_context(copy))
        return copies

    def hints(self) -> Iterator[str]:
        if self._general:
            yield (
                f"--exclude-newer leaves out packages built after {self._general:%Y-%m-%d}. To make an exception, add "
                "--exclude-newer-package NAME=false."
            )
        for name, limit in self._exceptions.items():
            if isinstance(limit, datetime):
                yield f"--exclude-newer-package leaves out builds of {name} after {limit:%Y-%m-%d}."


def _is_after(record: rattler.RepoDataRecord, limit: datetime) -> bool:
    """As for the solver, the time at which a channel listed a package counts before the time at which it was built."""
    moment = record.indexed_timestamp or record.timestamp
    return moment is not None and moment.replace(tzinfo=UTC) > limit
