"""Runs every check of an audit, and makes its report."""

import contextlib
import dataclasses
import shutil
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from wheelhouse.auditing.advisories.database import Database
from wheelhouse.auditing.advisories.locating import find_database, job_advisories
from wheelhouse.auditing.advisories.vulnerabilities import Exposure, keys_of
from wheelhouse.auditing.checks.available import AvailableWheels
from wheelhouse.auditing.checks.dependencies import add_dependencies
from wheelhouse.auditing.checks.drift import check_drift
from wheelhouse.auditing.checks.index import check_index
from wheelhouse.auditing.checks.requirements import check_requirements
from wheelhouse.auditing.checks.targets import check_target
from wheelhouse.auditing.coverage import look_up, unread_licences
from wheelhouse.auditing.findings import PYTHON_PACKAGE, SEVERITIES, UNCHECKED, AuditError, Finding
from wheelhouse.auditing.policy import Policy
from wheelhouse.auditing.reports.fix_command import fix_command
from wheelhouse.auditing.reports.report import AuditReport, BestFix
from wheelhouse.auditing.reports.update_command import update_command
from wheelhouse.auditing.subjects.choosing import opened, wheel_folders
from wheelhouse.auditing.subjects.environments import environment_subject
from wheelhouse.auditing.subjects.loose_files import assume_system
from wheelhouse.auditing.subjects.subject import Chains, Component, Subject
from wheelhouse.errors import UsageError
from wheelhouse.host.text import counted, some_of
from wheelhouse.job.options import LockOptions
from wheelhouse.job.report_options import AuditOptions
from wheelhouse.model.records import StrPath
from wheelhouse.observer import Observer, Recorder
from wheelhouse.targets.reading import read_targets
from wheelhouse.targets.target import Target


def run_audit(
    path: StrPath | None, options: AuditOptions, policy: Policy, recorder: Recorder, stack: contextlib.ExitStack
) -> AuditReport:
    folders, python = wheel_folders(options), options.python
    targets = read_targets(options.targets) if options.targets else ()
    if options.signers is not None and not (path and Path(options.signers).is_file() and shutil.which("ssh-keygen")):
        raise UsageError("--signers needs a bundle, a file of public keys, and OpenSSH's ssh-keygen")
    given = None
    if path is not None:
        opening = opened(Path(path), recorder, deep=True, folders=folders, bases=options.bases, signers=options.signers)
        given = stack.enter_context(opening)
    subject = given if given and python is None else environment_subject(python or "")
    if targets and subject.kind == "environment":
        raise UsageError("-t cannot be used when auditing an environment")
    findings, checks = list(subject.findings), list(subject.checks)
    if not (subject.packages or subject.cargo or subject.others or findings):
        raise AuditError(f"{subject.path} has no packages, so nothing was checked")
    if given and given is not subject:
        findings += [
            finding
            for finding in given.findings
            if finding.rule in ("missing-file", "changed-file", "bad-wheel", "signature")
        ]
        findings += check_drift(subject, given, subject.markers or read_targets(())[0].markers())
        checks.append(f"drift from {given.path}")
    repository = None
    if options.online:
        from wheelhouse.index.repository import Repository

        repository = stack.enter_context(Repository(options, recorder, wants_wheels=False))
    available = AvailableWheels([*folders, *subject.folders], repository, targets or subject.targets)
    if repository:
        recorder.stage("Querying the index")
        findings = [finding for finding in findings if finding.rule != "yanked"]  # the index knows better today
        findings += check_index(subject, repository)
        checks.append("the index for yanked releases, project status and hashes")
    for target in targets:
        findings += check_target(subject, target, available)
        checks.append(f"wheels and dependencies for {target.name}")
    if files := options.requirement_files:
        findings += _against_requirements(subject, files, available.targets, recorder)
        checks.append(f"the requirements in {', '.join(files)}")
    components = sorted(subject.components.values(), key=lambda component: component.key)
    if subject.open_pins:
        add_dependencies(subject, available, targets or read_targets(()))
    if targets:
        assume_system(subject, targets)
    inventory = subject.inventory()
    database = _database_for(inventory, given, options, policy)
    coverage = look_up(inventory, database, available.lowest_fixes)
    findings += [*coverage.findings, *_database_faults(database, policy), *policy.breaches(inventory)]
    omissions = [*coverage.omissions, *subject.omissions]
    if policy.has_licence_rules:
        omissions += unread_licences(inventory)
    fixes = _best_fixes(coverage.findings, database)
    now = datetime.now(UTC).replace(microsecond=0)
    return AuditReport(
        path=subject.path,
        kind=subject.kind,
        digest=subject.digest,
        targets=tuple(target.name for target in available.targets),
        made=now,
        components=tuple(components),
        findings=tuple(sorted(policy.judge(_with_chains(subject, findings), now.date(), inventory), key=_rank)),
        unchecked=tuple(coverage.unchecked),
        database=database and dataclasses.replace(database, by_project={}),
        policy=policy,
        checks=tuple(checks),
        warnings=recorder.warnings,
        cargo=subject.cargo,
        is_signed=bool(given and given.is_signed),
        signer=given.signer if given else None,
        fixes=fixes,
        checked=coverage.checked,
        inventory=tuple(inventory),
        coverage=tuple(coverage.counts),
        omissions=tuple(sorted(omissions, key=lambda omission: -omission.weight)),
        update_command=update_command(subject.path, policy.advisories) if coverage.lacking else None,
        fix_command=_command(subject, fixes, database, options),
    )


def _database_for(
    inventory: Sequence[Component], given: Subject | None, options: AuditOptions, policy: Policy
) -> Database | None:
    own = given.advisories if given else None
    database = find_database(
        policy.advisories, [own, options.kept_advisories], keys_of(inventory), options.cache_folder
    )
    for found in (database, *database.supplements) if database else ():
        if given and found.path == own:  # perhaps in a temporary folder
            found.path = given.path / found.path.name
    return database


def _best_fixes(findings: Sequence[Finding], database: Database | None) -> dict[str, BestFix]:
    advisories = (one for one in findings if one.is_advisory and one.kind == PYTHON_PACKAGE and not one.tool)
    releases = {(one.package or "", one.version or "") for one in advisories}
    fixes = {}
    exposures = {name: Exposure(database, name) for name in {name for name, _ in releases}} if database else {}
    for name, version in sorted(releases):
        if (exposure := exposures.get(name)) and (fix := exposure.best_fix(version)):
            fixes[f"{name} {version}"] = BestFix(str(fix), tuple(exposure.flaws(fix)))
    return fixes


def _command(
    subject: Subject, fixes: Mapping[str, BestFix], database: Database | None, options: AuditOptions
) -> str | None:
    if not (fixes and database):
        return None
    usual = None if options.config or options.no_config else job_advisories(LockOptions(), Observer())
    named = database.path if database.path.exists() and database.path != usual else None
    versions = {release: fix.version for release, fix in fixes.items()}
    return fix_command(subject, versions, named, [*map(str, options.targets)])


def _against_requirements(
    subject: Subject, files: Sequence[str], targets: Sequence[Target], observer: Observer
) -> list[Finding]:
    from wheelhouse.inputs.gathering import Gathering, GroupSelection
    from wheelhouse.inputs.locks.pins import Indexes
    from wheelhouse.inputs.locks.records import Choice
    from wheelhouse.inputs.reader import Reader
    from wheelhouse.inputs.request import read_request

    reader, targets = Reader(observer), targets or read_targets(())
    gathering = Gathering(reader, tuple(targets), GroupSelection(Choice()), Indexes(none=True))
    request = read_request(gathering, (), files).request
    reader.finish("the requirements cannot be read")
    machines = [subject.markers] if subject.markers else [target.markers() for target in targets]
    return check_requirements(subject, request, machines)


def _database_faults(database: Database | None, policy: Policy) -> Iterator[Finding]:
    limit = policy.max_database_age
    if database is None:
        if policy.fail_on or limit is not None:
            yield Finding(UNCHECKED, "the policy needs an advisory database; specify one with --advisories")
        return
    if database.unreadable:
        files = counted(len(database.unreadable), "file")
        text = f"{files} of the database cannot be read: {some_of(database.unreadable, 3)}"
        yield Finding(UNCHECKED, text, place=str(database.path))
    if limit is not None and (database.age is None or database.age > limit):
        age = "has no dates" if database.age is None else f"is {counted(database.age, 'day')} old"
        yield Finding(
            "old-database",
            f"the database {age}, and the policy allows {counted(limit, 'day')}",
            place=str(database.path),
        )


def _with_chains(subject: Subject, findings: list[Finding]) -> Iterator[Finding]:
    chains = Chains(subject.packages)
    for finding in dict.fromkeys(findings):
        component = None if finding.tool or finding.kind != PYTHON_PACKAGE else subject.components.get(finding.release)
        yield dataclasses.replace(finding, chain=chains.to(component)) if component else finding


def _rank(finding: Finding) -> tuple[object, ...]:
    return not finding.fails, SEVERITIES.index(finding.severity), -(finding.score or 0), finding.release, finding.id
