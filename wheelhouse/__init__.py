"""Resolve Python packages for another machine, bundle them, and install them there with no network."""

from wheelhouse.version import __version__ as __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wheelhouse.api.advisories import update_advisories as update_advisories
    from wheelhouse.api.audit import audit as audit
    from wheelhouse.api.bundle import bundle as bundle
    from wheelhouse.api.cache import cache_info as cache_info
    from wheelhouse.api.cache import prune_cache as prune_cache
    from wheelhouse.api.diff import diff as diff
    from wheelhouse.api.lock import lock as lock
    from wheelhouse.api.merge import merge as merge
    from wheelhouse.api.mirror import mirror as mirror
    from wheelhouse.api.probe import probe as probe
    from wheelhouse.api.publish import publish as publish
    from wheelhouse.api.rehearse import RehearseResult as RehearseResult
    from wheelhouse.api.rehearse import rehearse as rehearse
    from wheelhouse.api.sbom import notices as notices
    from wheelhouse.api.sbom import sbom as sbom
    from wheelhouse.api.serve import serve as serve
    from wheelhouse.api.show import show as show
    from wheelhouse.api.show import why as why
    from wheelhouse.api.stock import stock as stock
    from wheelhouse.api.verify import Verification as Verification
    from wheelhouse.api.verify import verify as verify
    from wheelhouse.api.wanted import inventory as inventory
    from wheelhouse.api.wanted import wanted as wanted
    from wheelhouse.auditing.findings import Finding as Finding
    from wheelhouse.auditing.reports.report import AuditReport as AuditReport
    from wheelhouse.bundling.locking import LockResult as LockResult
    from wheelhouse.bundling.result import BundleResult as BundleResult
    from wheelhouse.errors import WheelhouseError as WheelhouseError
    from wheelhouse.observer import Observer as Observer
    from wheelhouse.stocking.pipeline import StockResult as StockResult
else:
    # Each name is imported on first use, so that `--help` does not pay for the resolver.
    _HOMES = {
        "update_advisories": "api.advisories",
        "audit": "api.audit",
        "BundleResult": "bundling.result",
        "bundle": "api.bundle",
        "cache_info": "api.cache",
        "prune_cache": "api.cache",
        "diff": "api.diff",
        "LockResult": "bundling.locking",
        "lock": "api.lock",
        "merge": "api.merge",
        "mirror": "api.mirror",
        "publish": "api.publish",
        "inventory": "api.wanted",
        "wanted": "api.wanted",
        "RehearseResult": "api.rehearse",
        "rehearse": "api.rehearse",
        "notices": "api.sbom",
        "sbom": "api.sbom",
        "serve": "api.serve",
        "show": "api.show",
        "stock": "api.stock",
        "StockResult": "stocking.pipeline",
        "why": "api.show",
        "probe": "api.probe",
        "Verification": "api.verify",
        "verify": "api.verify",
        "Finding": "auditing.findings",
        "AuditReport": "auditing.reports.report",
        "WheelhouseError": "errors",
        "Observer": "observer",
    }
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'wheelhouse' has no attribute {name!r}")
        return getattr(__import__(f"wheelhouse.{_HOMES[name]}", fromlist=[name]), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
