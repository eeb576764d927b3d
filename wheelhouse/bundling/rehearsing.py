"""Rehearses a bundle before it is published, and goes round again while `auto` finds system packages to add."""

from collections.abc import Sequence

from wheelhouse.assets.auto_packages import AutoPackages
from wheelhouse.bundling.asset_staging import AssetStaging
from wheelhouse.bundling.libraries import lacking_libraries
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.bundling.proof import absent_assets
from wheelhouse.bundling.texts import bundle_texts
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.history import copy_earlier
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.errors import BundleError, ResolutionError
from wheelhouse.host.text import some_of
from wheelhouse.index.repository import Repository
from wheelhouse.job.options import BundleOptions
from wheelhouse.model.job_record import JobRecord
from wheelhouse.observer import Observer
from wheelhouse.offline.bundle.sums import SUMS, render_sums
from wheelhouse.planning.job import Job
from wheelhouse.rehearsal.report import Rehearsal


def complete_and_rehearse(
    job: Job[BundleOptions],
    carrier: AssetStaging,
    repository: Repository,
    staging: Staging,
    targets: Sequence[BundledTarget],
    record: JobRecord,
    observer: Observer,
) -> tuple[Assets, tuple[Rehearsal, ...]]:
    """Add the assets and the texts to the staged wheels, and rehearse the result."""
    auto = carrier.auto
    wheels = set(staging.sums)
    capture = None
    while True:
        for member in staging.sums.keys() - wheels:
            staging.discard(member)
        try:
            assets = carrier.stage(repository, staging)
        except ResolutionError:
            if auto.drop_guesses():
                continue
            raise
        if auto and sum(_add_lacking(auto, bundled, assets) for bundled in targets):
            continue
        if job.options.capture:
            from wheelhouse.assets.capture.carrying import without_captured
            from wheelhouse.bundling.capturing import Capture

            if not capture:
                _describe(staging, targets, without_captured(assets), record)
                _make_whole(job, staging)
                capture = Capture(job, staging.folder, repository.cache, observer)
                capture.run_online(without_captured(assets))
                record = capture.without_secrets(record)
            assets = carrier.stage_captured(assets, capture.by_target, repository, staging)
        _describe(staging, targets, assets, record)
        rehearsals = _rehearse(job, staging, observer)
        if not sum(auto.add(done.target, done.missing_libraries, assets, may_guess=True) for done in rehearsals):
            break
    if capture and all(done.ok for done in rehearsals):
        _make_whole(job, staging)
        capture.prove(assets)
    return assets, rehearsals


def _describe(staging: Staging, targets: Sequence[BundledTarget], assets: Assets, record: JobRecord) -> None:
    if absent := absent_assets(assets, staging.sums):
        hint = "Pass the earlier bundle itself to --since, not only its manifest."
        raise BundleError(
            "the bundle would be missing files that its manifest lists, so it was not written", absent, hint
        )
    for member, text in bundle_texts(targets, assets, record):
        staging.write(member, text)
    (staging.folder / "wheels").mkdir(exist_ok=True)


def _add_lacking(auto: AutoPackages, bundled: BundledTarget, assets: Assets) -> int:
    target = bundled.closure.target
    lacking = lacking_libraries(target, bundled.libraries, assets)
    return auto.add(target.name, [library.soname for library in lacking], assets)


def _rehearse(job: Job[BundleOptions], staging: Staging, observer: Observer) -> tuple[Rehearsal, ...]:
    if not job.stand_in or job.options.no_rehearsal:
        return ()
    from wheelhouse.rehearsal.trip import Checks, rehearse_folder

    _make_whole(job, staging)
    return rehearse_folder(staging.folder, job.stand_in, Checks(job.options.check_imports), observer)


def _make_whole(job: Job[BundleOptions], staging: Staging) -> None:
    """Make the staged folder a bundle that can be installed. What --add keeps of its bases is only listed so far."""
    kept = {path: sha256 for member, sha256 in staging.sums.items() if not (path := staging.folder / member).exists()}
    if missing := sorted(path.name for path in kept.keys() - copy_earlier(job.history, kept)):
        hint = "Add another --since with the earlier bundle that contains them"
        hint += "." if job.options.capture else ", or add --no-rehearsal."
        raise BundleError(
            f"the test install needs {some_of(missing)}, which the base bundle lists but does not contain", hint=hint
        )
    (staging.folder / SUMS).write_bytes(render_sums(staging.sums))  # publishing writes it again
