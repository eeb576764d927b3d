"""Resolve Python packages for another machine, bundle them, and install them there with no network."""

from wheelhouse.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wheelhouse.api.bundle import BundleResult, bundle
    from wheelhouse.api.lock import LockResult, lock
    from wheelhouse.api.show import show, why
    from wheelhouse.api.verify import Verification, verify
    from wheelhouse.errors import WheelhouseError
    from wheelhouse.observer import Observer

__all__ = [
    "BundleResult",
    "LockResult",
    "Observer",
    "Verification",
    "WheelhouseError",
    "__version__",
    "bundle",
    "lock",
    "show",
    "verify",
    "why",
]

# Each name is imported on first use, so that `--help` does not pay for the resolver.
_HOMES = {
    "BundleResult": "api.bundle",
    "LockResult": "api.lock",
    "Observer": "observer",
    "Verification": "api.verify",
    "WheelhouseError": "errors",
    "bundle": "api.bundle",
    "lock": "api.lock",
    "show": "api.show",
    "verify": "api.verify",
    "why": "api.show",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'wheelhouse' has no attribute {name!r}")
        return getattr(__import__(f"wheelhouse.{_HOMES[name]}", fromlist=[name]), name)

    def __dir__() -> list[str]:
        return __all__
