"""A problem that an older version of one package would cure."""

import msgspec


class Misfit(msgspec.Struct, frozen=True):
    project: str  # the one to hold back
    below: str  # the first version that will not do
    reason: str  # follows "project version"
    warning: str  # for a job that allows no older version
