"""Makes a stock, step by step."""

import itertools
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from packaging.requirements import Requirement

from wheelhouse.auditing.binding import Binding
from wheelhouse.bundling.advisories import advisories_to_carry, carry_advisories
from wheelhouse.bundling.output.publishing import Publisher, Shipment
from wheelhouse.bundling.output.staging import Staging
from wheelhouse.bundling.restrictions import restrict, vulnerable_inside
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.forms import MirrorContents
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.contents.manifest import render_manifest
from wheelhouse.contents.writer import installer_texts
from wheelhouse.errors import BundleError, UsageError, WheelhouseError
from wheelhouse.host.text import counted
from wheelhouse.inputs.requirements.line import name_in
from wheelhouse.job.options import StockOptions
from wheelhouse.job.precedence import Precedence
from wheelhouse.model.closure import Rules
from wheelhouse.model.records import Closure, Fix, Line, Request
from wheelhouse.observer import Observer, Recorder
from wheelhouse.offline.bundle.manifest import MANIFEST
from wheelhouse.planning.job import Job, read_bases, read_job
from wheelhouse.stocking.fixing import MirrorFixer
from wheelhouse.stocking.root_stager import RootStager
from wheelhouse.stocking.roots import NO_CHOICES, NO_INPUTS, FailedRoot, Input, Root, read_inputs
from wheelhouse.stocking.selection import Selection
from wheelhouse.targets.target import Target

_README = """This is a wheelhouse stock: Python packages for a mirror. They may conflict with each other,
so they cannot be installed together. On the offline network, run one of these:

    wheelhouse mirror STOCK --into DIR
    wheelhouse publish STOCK --to URL

To check the files only:  sha256sum -c SHA256SUMS
"""


@dataclass(frozen=True, slots=True)
class StockResult:
    path: Path
    digest: str
    size: int
    closures: tuple[Closure, ...]  # for each target, the union, in which a project may have several versions
    refused: tuple[FailedRoot, ...]
    shipment: Shipment
    fixes: tuple[Fix, ...] | None  # None without --fix
    removable: tuple[str, ...]  # for `mirror --remove`, once this stock is in the mirror
    mirror: Path | None  # the mirror that --since names, if it is not named by its list
    warnings: tuple[str, ...]


def make_stock(given: Mapping[str, object], recorder: Recorder) -> StockResult:
    with tempfile.TemporaryDirectory(prefix="wheelhouse-") as scratch:
        job, binding, found = _read_jobs(given, Path(scratch), recorder)
        options = job.options
        publisher = Publisher(job.output, options, job.history)
        database = advisories_to_carry(options, recorder) if options.with_advisories else None
        inputs = sorted((one for one in found if isinstance(one, Input) and one.roots), key=_freedom)
        refused = [one for one in found if isinstance(one, FailedRoot)]
        vulnerable = vulnerable_inside(job.history, binding) if options.fix else []
        selection = Selection(job.targets, job.history)
        selection.prefer_inside(
            vulnerable, selection.inside if options.upgrade else map(name_in, options.upgrade_packages)
        )
        selection.prefer_pins(line for one in inputs for line in one.job.request.roots)
        fixer = MirrorFixer(job, binding, selection, recorder)
        with publisher.staging() as staging:
            if vulnerable:
                with RootStager(job, binding, staging, selection, recorder) as stager:
                    fixer.fix(stager, vulnerable)
            refused += fixer.refused
            for one in inputs:
                with RootStager(one.job, binding, staging, selection, recorder) as stager:
                    refused += _stock_input(one, stager, recorder)
            if refused and selection.is_empty and not fixer.removable:
                raise BundleError("nothing could be stocked, so nothing was written", refusal_lines(refused))
            targets = _describe(staging, selection)
            if database:
                carry_advisories(database, staging)
            shipment = publisher.publish(staging, targets, Assets(), recorder)
    return StockResult(
        job.output,
        shipment.digest,
        shipment.size,
        tuple(bundled.closure for bundled in targets),
        tuple(refused),
        shipment,
        tuple(fixer.fixes) if options.fix else None,
        tuple(f"{name}=={version}" for name, version in fixer.removable),
        next((base.path for base in job.history if isinstance(base, MirrorContents)), None),
        recorder.warnings,
    )


def refusal_lines(refused: Sequence[FailedRoot]) -> Iterator[str]:
    """Yield each root with its reason, once for all the targets on which the reason is the same."""
    grouped: dict[tuple[str, str], list[FailedRoot]] = {}
    for refusal in refused:
        grouped.setdefault((refusal.root, refusal.reason.replace(refusal.target or "\0", "")), []).append(refusal)
    for first, *others in grouped.values():
        targets = ", ".join(refusal.target for refusal in (first, *others) if refusal.target)
        heading = f"{first.root} ({targets})" if targets else first.root
        yield f"{heading}: {first.reason}".replace("\n", "\n  ")


def _read_jobs(
    given: Mapping[str, object], scratch: Path, observer: Observer
) -> tuple[Job[StockOptions], Binding, list[Input | FailedRoot]]:
    """Return the job without its inputs, its binding, and each input as a job of its own."""
    stated = Precedence(StockOptions, given, Observer(), [StockOptions]).stated()
    _check_options(stated)
    history = [base.as_store() for base in read_bases(stated)]
    if len(history) < len(stated.since):
        raise UsageError(
            "`stock --since` does not accept a probe or an environment", hint="Specify a mirror, or its list."
        )
    if not stated.targets:
        given = {**given, "targets": [*dict.fromkeys(name for base in history for name in base.served)] or None}

    def read(inputs: Mapping[str, object]) -> Job[StockOptions]:
        return read_job(
            StockOptions,
            {**given, "targets": inputs.get("targets", given.get("targets"))},
            observer,
            scratch,
            only={"since": (), "add": False, "system_site_packages": False, **inputs},
        )

    job, binding = restrict(msgspec.structs.replace(read({**NO_INPUTS, **NO_CHOICES}), history=history), observer)
    if history and not (stated.targets or given["targets"]):
        observer.warn(
            f"--since does not specify a target, so this stock is for {job.targets[0].name}; specify the servers with "
            "-t"
        )
    if not stated.sign and (signed := [base.path for base in history if base.is_signed]):
        observer.warn(f"{signed[-1]} is signed, and this stock is not. To sign it, add --sign KEY")

    def read_restricted(inputs: Mapping[str, object]) -> Job[StockOptions]:
        return msgspec.structs.replace(read(inputs), history=history, objection=job.objection)

    return job, binding, [*read_inputs(stated, job.options.targets, read_restricted, observer)]


def _check_options(options: StockOptions) -> None:
    if options.fix and not options.since:
        raise UsageError("--fix needs the mirror to fix", hint="Specify the mirror, or its list, with --since.")
    if not (options.requirements or options.editable or options.requirement_files or options.fix):
        raise UsageError("there are no requirements", hint="Specify packages, or a file with -r.")
    if options.latest == 0:
        raise UsageError("--latest 0 would include nothing", hint="Use --latest 1 or more.")


def _freedom(one: Input) -> int:
    return max(root.freedom for root in one.roots)


def _stock_input(one: Input, stager: RootStager, observer: Observer) -> Iterator[FailedRoot]:
    """Stock every root for every target, and yield those that fail."""
    for root in one.roots:
        if root.line:
            stager.repository.listing(root.line.name)  # so that they are fetched together
    for number, root in enumerate(one.roots, 1):
        observer.stage(f"Stocking {root.label} ({number} of {len(one.roots)})")
        for target in one.job.targets:
            if root.request.sources or Rules(root.request, target).roots:
                yield from _stock_root(root, target, one.job.options.latest, stager)


def _stock_root(root: Root, target: Target, latest: int | None, stager: RootStager) -> Iterator[FailedRoot]:
    try:
        requests = _newest(root, target, latest, stager) if latest else {}
    except WheelhouseError as error:
        yield FailedRoot(root.label, target.name, str(error))
        return
    for label, request in (requests or {root.label: root.request}).items():
        try:
            stager.stock(request, target)
        except WheelhouseError as error:
            yield FailedRoot(label, target.name, str(error))


def _newest(root: Root, target: Target, count: int, stager: RootStager) -> dict[str, Request]:
    """Return a request for each of the newest versions that the target can take. A lock has only its own."""
    if root.line is None:
        return {}
    catalog = stager.catalog(root.request, target)
    name = catalog.rules.roots[0].name
    usable = (release for release in catalog.choices(name, []) if not catalog.flaw(release))
    requests = {}
    for release in itertools.islice(usable, count):
        pin = Line(Requirement(f"{name}=={release.version}"), "--latest", is_derived=True)
        requests[str(release)] = msgspec.structs.replace(root.request, constraints=(*root.request.constraints, pin))
    return requests


def _describe(staging: Staging, selection: Selection) -> list[BundledTarget]:
    """Discard what only failed roots needed, and write the manifest, the README and the installer."""
    targets = selection.unions()
    for member in staging.sums.keys() - {member for bundled in targets for member in bundled.members}:
        staging.discard(member)
    lines = [_README]
    for closure in (bundled.closure for bundled in targets):
        lines += [f"For {closure.target.name}, {counted(len(closure.packages), 'package')}:", ""]
        lines += [*sorted(f"    {package.name} {package.version}" for package in closure.packages), ""]
    staging.write("README.txt", "\n".join(lines))
    staging.write(MANIFEST, render_manifest(targets, Assets(), selection.record(), is_stock=True))
    for member, text in installer_texts():
        staging.write(member, text)
    (staging.folder / "wheels").mkdir(exist_ok=True)
    return targets
