"""`wheelhouse.audit`."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from wheelhouse.auditing.engine import run_audit
from wheelhouse.auditing.findings import AuditError
from wheelhouse.auditing.policy import Policy
from wheelhouse.auditing.policy_file import options_with_policy, passed_by
from wheelhouse.auditing.reports.report import AuditReport
from wheelhouse.errors import UsageError, WheelhouseError
from wheelhouse.job.network_options import CacheOptions, IndexOptions, LinkOptions
from wheelhouse.job.policy_options import PolicyOptions
from wheelhouse.job.report_options import AuditOptions
from wheelhouse.model.records import StrPath
from wheelhouse.observer import Observer, Recorder


def audit(path: StrPath | None = None, *, observer: Observer | None = None, **options: object) -> AuditReport:
    """Audit a bundle, a lock or a folder of wheels; or, with `python`, an environment and its drift from `path`.

    Findings are a result. What keeps the audit from starting is a WheelhouseError whose exit status is 2.
    The options are those of `AuditOptions`.
    """
    recorder = Recorder(observer)
    try:
        chosen, policy = _read_options(options, recorder)
        if path is None and chosen.python is None:
            hint = "Specify a bundle, a lock file or a folder of wheels, or use --python."
            raise UsageError("there is nothing to audit", hint=hint)
        if path and not (chosen.config or chosen.no_config) and (nearer := passed_by(Path(path), policy)):
            recorder.warn(
                f"the policy in {nearer} is not applied; pass it to --config, or run the command in its folder"
            )
        with contextlib.ExitStack() as stack:
            return run_audit(path, chosen, policy, recorder, stack)
    except WheelhouseError as error:
        if error.exit_status == AuditError.exit_status:
            raise
        raise AuditError(error.summary, error.problems, error.hint) from None  # 1 would say that there are findings
    except OSError as error:
        raise AuditError(f"cannot read {error.filename or path}: {error.strerror or error}") from None


def _read_options(given: Mapping[str, object], observer: Observer) -> tuple[AuditOptions, Policy]:
    if given.get("python") and given.get("targets"):
        raise UsageError("-t cannot be used with --python, which audits an environment on this machine")
    shared: list[type] = [PolicyOptions, CacheOptions, LinkOptions]
    if given.get("online"):
        if given.get("offline") or given.get("no_index"):
            raise UsageError("--online cannot be used with --offline or --no-index")
        shared.append(IndexOptions)
        given = {**given, "offline": False, "no_index": False, "refresh": True}  # what the index says today
    elif any(map(given.get, ("index_url", "extra_index_urls", "index_for"))):
        raise UsageError(
            "index options have no effect without --online", hint="Add --online, or remove the index options."
        )
    return options_with_policy(given, observer, shared)
