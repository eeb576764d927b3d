"""The options of `--bazel`."""

from wheelhouse.job import values
from wheelhouse.job.declaring import Scope, many, option_group


@option_group
class BazelOptions:
    bazel: tuple[str, ...] = many(
        values.asset_place,
        "--bazel DIR",
        "Include the files that this Bazel workspace downloads.",
        scope=Scope.REMEMBERED,
        is_place=values.always,
    )
