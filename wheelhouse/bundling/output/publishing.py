"""How a bundle leaves: whole or as a delta, signed or not, as a folder, an archive or volumes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelhouse.bundling.output import deltas, signing
from wheelhouse.bundling.output.destination import archive_files, archive_suffix, check_destination
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.forms import Contents
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.errors import UsageError
from wheelhouse.job.options import PackingOptions
from wheelhouse.observer import Observer
from wheelhouse.offline.bundle.sums import render_sums


@dataclass(frozen=True, slots=True)
class Shipment:
    digest: str  # empty for a dry run
    size: int
    files: tuple[Path, ...] = ()  # the folder, the archive, or the volumes and their companions
    volumes: int = 0
    omitted: tuple[str, ...] | None = None  # what a delta leaves out; None for a whole bundle
    signed: bool = False
    members: int = 0  # at most: those listed, the list, its signature and a zip's __main__.py
    leans_on_a_store: bool = False  # a delta against a mirror or a folder, which install.py cannot take as its base


class Publisher:
    """Raises if an option is invalid, so that this shows before any download."""

    def __init__(self, output: Path, options: PackingOptions, history: Sequence[Contents]) -> None:
        self.output, self.volume_size = output, options.split
        self._key = options.sign and signing.find_key(options.sign)
        replaced = {path.resolve() for path in (output, *(archive_files(output) if archive_suffix(output) else ()))}
        bases = [base.path.resolve() for base in history]
        if any(replaced.intersection([base, *base.parents]) for base in bases):
            raise UsageError(
                f"the delta would replace its own base bundle, {output}", hint="Use -o with a different name."
            )
        check_destination(output, split=options.split is not None)
        self.history = history

    def staging(self) -> Staging:
        return Staging(self.output, self.volume_size)

    def publish(
        self, staging: Staging, targets: Sequence[BundledTarget], assets: Assets, observer: Observer
    ) -> Shipment:
        signature, omitted = self._signature(staging.sums), None
        if self.history:
            deltas.warn_of_new_targets(self.history, targets, observer)
            deltas.warn_of_other_bytes(self.history, targets, observer)
            deltas.warn_of_pruned(self.history, targets, observer)
            deltas.warn_of_drops(self.history, targets, assets, observer)
            # The whole bundle's signature rides along, so that a merge needs no key.
            omitted = tuple(deltas.cut_to_delta(staging, self.history, targets, assets, signature, observer))
            signature = self._signature(staging.sums)
        if archive_suffix(self.output):
            observer.stage(f"Writing {self.output}")
        digest, size = staging.publish(signature)
        volumes = len(staging.published) - 2 if self.volume_size else 0
        members, has_store = len(staging.sums) + 3, any(not base.targets for base in self.history)
        return Shipment(digest, size, staging.published, volumes, omitted, bool(signature), members, has_store)

    def _signature(self, sums: Mapping[str, str]) -> bytes | None:
        return signing.sign(render_sums(dict(sums)), self._key) if self._key else None
