"""Every kind of asset that the installer puts in place."""

from .bazel import want_bazel_files
from .captured import want_captured
from .files import want_files
from .models import want_models
from .places import Wanted
from .python import want_python
from .variables import want_variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .places import Places

_KINDS = (
    want_python,
    want_models,
    want_files,
    want_bazel_files,
    want_captured,
    want_variables,
)  # the last needs the others' answers


def wanted_of(items, places, dry_run):
    # type: (list[dict[str, Any]], Places, bool) -> Wanted
    wanted = Wanted(dry_run)
    for want in _KINDS:
        want(items, places, wanted)
    return wanted
