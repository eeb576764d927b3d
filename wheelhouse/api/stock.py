"""`wheelhouse.stock`."""

from collections.abc import Iterable

from wheelhouse.job.options import STOCK_KEYS
from wheelhouse.model.records import StrPath
from wheelhouse.observer import Observer, Recorder
from wheelhouse.stocking.pipeline import StockResult, make_stock


def stock(
    requirements: Iterable[StrPath] = (),
    *,
    output: StrPath | None = None,
    observer: Observer | None = None,
    **options: object,
) -> StockResult:
    """Resolve each requirement and each lock by itself, and write their union as a bundle for a mirror.

    A root that cannot be stocked is listed in the result's `refused`. If no root can be stocked, that is an error.
    The options are those in `STOCK_KEYS`.
    """
    if unknown := sorted(options.keys() - STOCK_KEYS):
        raise TypeError(f"unknown options: {', '.join(unknown)}")
    return make_stock({**options, "requirements": requirements or None, "output": output}, Recorder(observer))
