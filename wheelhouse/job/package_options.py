"""The options that say which packages to take, at which versions, and how to build them."""

from datetime import datetime
from pathlib import Path

from wheelhouse.inputs.statements import Statement
from wheelhouse.job import values
from wheelhouse.job.declaring import (
    Scope,
    many,
    option_group,
    optional,
    switch,
)


@option_group
class InputOptions:
    """The job record has the targets, the requirements and the files' names in fields of their own."""

    targets: tuple[str | Path, ...] = many(
        values.target,
        "-t --target TARGET",
        "The server's system, such as rhel9 or cp312-win_amd64. Can be repeated.  [default: this Python]",
        scope=Scope.UNRECORDED,
    )
    requirements: tuple[Statement, ...] = many(values.requirement, scope=Scope.UNRECORDED)
    requirement_files: tuple[str, ...] = many(
        values.place,
        "-r --requirement FILE",
        "Read a requirements file, pyproject.toml, script, environment.yml or lock file (- for stdin).",
        scope=Scope.UNRECORDED,
    )
    constraint_files: tuple[str, ...] = many(
        values.place, "-c --constraint FILE", "Limit versions with a constraints file.", scope=Scope.UNRECORDED
    )
    editable: tuple[Statement, ...] = many(
        values.editable,
        "-e --editable PATH|URL",
        "Build and include this project. It is installed normally, not as editable.",
        scope=Scope.UNRECORDED,
    )
    extras: tuple[str, ...] = many(
        values.text, "--extra NAME", "Include this extra of the project or lock file.", scope=Scope.REMEMBERED
    )
    all_extras: bool = switch("--all-extras", "Include all extras of the project or lock file.", scope=Scope.REMEMBERED)
    groups: tuple[str, ...] = many(
        values.text, "--group NAME", "Include this dependency group.", scope=Scope.REMEMBERED
    )
    exclude: tuple[str, ...] = many(
        values.text, "--exclude NAME", "Omit this package, even if others need it.", scope=Scope.REPORTED
    )
    overrides: tuple[str, ...] = many(
        values.override,
        "--override REQUIREMENT|FILE",
        "Use this requirement instead of all others for the same package.",
        scope=Scope.UNRECORDED,
    )
    replace: tuple[tuple[str, str], ...] = many(
        values.replacement,
        "--replace OLD=NEW",
        "Use package NEW wherever package OLD is required.",
        last_wins=True,
        scope=Scope.REPORTED,
    )
    no_deps: bool = switch("--no-deps", "Do not include dependencies.", scope=Scope.REPORTED)
    deps_only: bool = switch(
        "--deps-only", "Include a project's dependencies, but not the project itself.", scope=Scope.REMEMBERED
    )
    no_lock: bool = switch("--no-lock", "Ignore the lock file in a project folder.", scope=Scope.REMEMBERED)


@option_group
class ResolveOptions:
    pre: bool = switch("--pre", "Allow pre-releases.")
    exclude_newer: datetime | None = optional(
        values.cutoff,
        "--exclude-newer --uploaded-prior-to DATE",
        "Use only files uploaded before this date (UTC), or before a period such as P7D (7 days ago).",
        pip="uploaded-prior-to",
    )
    exclude_newer_package: tuple[tuple[str, datetime | bool], ...] = many(
        values.package_cutoff,
        "--exclude-newer-package NAME=DATE",
        "Use a different --exclude-newer date for this package. NAME=false removes the limit.",
        last_wins=True,
        identity=values.name_before_equals,
        is_table=True,
    )
    upgrade: bool = switch("-U --upgrade", "Upgrade all packages, ignoring existing pins.", scope=Scope.UNRECORDED)
    upgrade_packages: tuple[str, ...] = many(
        values.release_range,
        "-P --upgrade-package NAME",
        "Upgrade this package. Accepts NAME==1.2 too.",
        scope=Scope.UNRECORDED,
    )
    fix: bool = switch("--fix", "Upgrade each vulnerable package to the lowest fixed version.", scope=Scope.UNRECORDED)
    advisories: Path | None = optional(
        values.path,
        "--advisories ZIP|DIR",
        "The vulnerability database for --fix and --with-advisories.  [default: the last one downloaded]",
        scope=Scope.UNRECORDED,
    )


@option_group
class SourceOptions:
    only_binary: tuple[str, ...] = many(
        values.text,
        "--only-binary NAMES",
        "Use only wheels for these packages (:all: for all packages).",
        pip="only-binary",
        opposite="no_binary",
        split=values.project_names,
        last_wins=True,
    )
    no_binary: tuple[str, ...] = many(
        values.text,
        "--no-binary NAMES",
        "Build these packages from source (:all: for all packages).",
        pip="no-binary",
        opposite="only_binary",
        split=values.project_names,
        last_wins=True,
    )
    trust_setup: tuple[str, ...] = many(
        values.project,
        "--trust-setup NAME",
        "Allow this package's setup.py to run on this machine.",
        scope=Scope.UNRECORDED,
    )
    build_on_server: tuple[str, ...] = many(
        values.project, "--build-on-server NAME", "Include this package as source, and build it on the server."
    )
    build_in: str | None = optional(
        values.stand_in,
        "--build-in ROOT|IMAGE",
        "Build source packages in this container image or root file system.",
        scope=Scope.REMEMBERED,
        is_place=values.always,
    )
    build_requires: tuple[tuple[str, str], ...] = many(
        values.build_requirement,
        "--build-requires NAME=REQUIREMENT",
        "Add a build requirement that the package does not declare.",
        identity=values.build_requirement_identity,
    )
    build_constraints: tuple[str, ...] = many(
        values.place,
        "--build-constraint FILE",
        "Limit the versions of build requirements.",
        pip="build-constraint",
        scope=Scope.UNRECORDED,
    )
