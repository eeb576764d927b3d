"""`wheelhouse.bundle`."""

from collections.abc import Iterable

from wheelhouse.bundling.pipeline import estimate_bundle, make_bundle
from wheelhouse.bundling.result import BundleResult
from wheelhouse.job.options import BundleOptions
from wheelhouse.model.records import StrPath
from wheelhouse.observer import Observer, Recorder
from wheelhouse.planning.session import open_job


def bundle(
    requirements: Iterable[StrPath] = (),
    *,
    output: StrPath | None = None,
    dry_run: bool = False,
    observer: Observer | None = None,
    **options: object,
) -> BundleResult:
    """Resolve for each target, download, prove, and write a bundle that installs with no network.

    `output` is a folder, a .tar or a .zip, which `split` cuts into volumes. With `since`, it is a delta.
    `with_advisories` adds a database for `audit`: the one named or, given True, the policy's or the last fetched.
    The options are those of `BundleOptions`.
    """
    recorder = Recorder(observer)
    given = {**options, "requirements": requirements or None, "output": output, "dry_run": dry_run or None}
    with open_job(BundleOptions, given, recorder) as job:
        return estimate_bundle(job, recorder) if job.options.dry_run else make_bundle(job, recorder)
