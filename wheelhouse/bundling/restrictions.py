"""What a job may not choose: the versions that the policy refuses, and those that its mirror keeps out."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
from packaging.version import Version

from wheelhouse.auditing.binding import Binding, Candidate
from wheelhouse.auditing.policy_search import has_policy
from wheelhouse.contents.assets import Assets
from wheelhouse.contents.forms import Contents
from wheelhouse.contents.layout import BundledTarget
from wheelhouse.contents.mirrors import Release
from wheelhouse.host.text import some_of
from wheelhouse.job.options import BundleOptions, LockOptions
from wheelhouse.model.specifiers import parse_version
from wheelhouse.observer import Observer
from wheelhouse.planning.job import Job

R = TypeVar("R", bound=LockOptions)


def restrict(job: Job[R], observer: Observer) -> tuple[Job[R], Binding]:
    """Return a job that resolves around what is refused, and the binding that checks its result."""
    binding = _read_binding(job.options, observer)
    removed = {release for base in job.history for release in base.removed}

    def objection(name: str, version: Version) -> str:
        if (name, version) in removed:
            return (
                f"was removed from the mirror (to allow it: wheelhouse mirror --into DIR --restore {name}=={version})"
            )
        return binding.objection(name, version)

    return msgspec.structs.replace(job, objection=objection), binding


def _read_binding(options: LockOptions, observer: Observer) -> Binding:
    names_database = options.advisories or (isinstance(options, BundleOptions) and options.with_advisories)
    if not (options.fix or names_database or options.kept_advisories.exists() or has_policy(options)):
        return Binding()

    from wheelhouse.auditing.policy_binding import binding_for

    return binding_for(options, observer)


def vulnerable_inside(history: Sequence[Contents], binding: Binding) -> list[Release]:
    """Return the versions in these mirrors that have an advisory that is not waived."""
    files = (package for base in history for package in base.loose)
    releases = {(package.name, version) for package in files if (version := parse_version(package.version))}
    return sorted((name, version) for name, version in releases if binding.advisories_on(name, str(version)))


def warn_of_vulnerable_inside(job: Job[LockOptions], binding: Binding, observer: Observer) -> None:
    """`bundle --fix` repairs one closure. A mirror has other versions too, and keeps the old ones."""
    from wheelhouse.auditing.reports.fix_command import stock_command

    for base in job.history:
        if names := [f"{name} {version}" for name, version in vulnerable_inside([base], binding)]:
            command = stock_command(base.path, job.options.advisories, [*map(str, job.options.targets)])
            observer.warn(
                f"this bundle leaves these vulnerable versions in {base.path}: {', '.join(names)}."
                f" To replace each of them, run:\n{command}"
            )


def warn_of_vulnerable_assets(assets: Assets, binding: Binding, observer: Observer) -> None:
    if names := binding.vulnerable_assets(assets):
        observer.warn(
            f"--fix upgrades only packages from pip, and these others are vulnerable: {some_of(names, 20)}. "
            "`wheelhouse audit` shows their fixed versions. To upgrade a conda package or Python, add -P NAME. For "
            "system packages, bundle again without --add"
        )


def staged_candidates(targets: Iterable[BundledTarget], folder: Path) -> Iterator[Candidate]:
    for bundled in targets:
        installed = {package.file.filename for package in bundled.closure.packages}
        for member, package in bundled.files():
            path = folder / member
            yield Candidate(package, path if path.is_file() else None, package.file.filename not in installed)
