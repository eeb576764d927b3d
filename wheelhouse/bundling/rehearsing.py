"""Rehearses a bundle before it is published, and goes round again while `auto` finds system packages to add."""

from collections.abc import Callable, Sequence

from wheelhouse.assets.auto_packages import AutoPackages
from wheelhouse.bundling.libraries import lacking_libraries
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.forms import Contents
from wheelhouse.contents.history import copy_earlier
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.errors import BundleError, ResolutionError
from wheelhouse.host.text import some_of
from wheelhouse.job.options import BundleOptions
from wheelhouse.observer import Observer
from wheelhouse.offline.bundle.sums import SUMS, render_sums
from wheelhouse.planning.job import Job
from wheelhouse.rehearsal.report import Rehearsal


def complete_and_rehearse(
    auto: AutoPackages,
    staging: Staging,
    targets: Sequence[BundledTarget],
    history: Sequence[Contents],
    complete: Callable[[Job[BundleOptions]], Assets],
    observer: Observer,
) -> tuple[Assets, tuple[Rehearsal, ...]]:
    """`complete` adds a job's assets and texts to the staged wheels."""
    wheels = set(staging.sums)
    while True:
        for member in staging.sums.keys() - wheels:
            staging.discard(member)
        try:
            assets = complete(auto.job)
        except ResolutionError:
            if auto.drop_guesses():
                continue
            raise
        if auto and sum(_add_lacking(auto, bundled, assets) for bundled in targets):
            continue
        rehearsals = _rehearse(auto.job, staging, history, observer)
        if not sum(auto.add(done.target, done.missing_libraries, assets, may_guess=True) for done in rehearsals):
            return assets, rehearsals


def _add_lacking(auto: AutoPackages, bundled: BundledTarget, assets: Assets) -> int:
    target = bundled.closure.target
    lacking = lacking_libraries(target, bundled.libraries, assets)
    return auto.add(target.name, [library.soname for library in lacking], assets)


def _rehearse(
    job: Job[BundleOptions], staging: Staging, history: Sequence[Contents], observer: Observer
) -> tuple[Rehearsal, ...]:
    if not job.stand_in or job.options.no_rehearsal:
        return ()
    from wheelhouse.rehearsal.trip import Checks, rehearse_folder

    # What --add keeps of its bases is listed, and not staged.
    kept = {path: sha256 for member, sha256 in staging.sums.items() if not (path := staging.folder / member).exists()}
    if missing := sorted(path.name for path in kept.keys() - copy_earlier(history, kept)):
        hint = "Give --since the bundles themselves, or add --no-rehearsal."
        raise BundleError(f"the rehearsal needs {some_of(missing)}, which --since only lists", hint=hint)
    (staging.folder / SUMS).write_bytes(render_sums(staging.sums))  # publishing writes it again
    return rehearse_folder(staging.folder, job.stand_in, Checks(job.options.check_imports), observer)
