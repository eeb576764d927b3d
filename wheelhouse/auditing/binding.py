"""What a job asks of the policy. A job with no policy and no advisories does not load the audit's code."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from packaging.version import Version

from wheelhouse.contents.assets import Assets
from wheelhouse.model.records import Package

if TYPE_CHECKING:
    from wheelhouse.auditing.advisories.database import Database
    from wheelhouse.auditing.findings import Finding


class Candidate(msgspec.Struct, frozen=True):
    """A package that is about to be taken."""

    package: Package
    path: Path | None = None  # where its licence can be read
    is_tool: bool = False


class Binding:
    """Refuses nothing. `PolicyBinding` is the one that applies a policy."""

    databases: Sequence["Database"] = ()
    has_licence_rules = False

    def objection(self, name: str, version: Version) -> str:
        """Return why a version may not be chosen, in words that follow its name. Empty if it may."""
        return ""

    def insist(self, candidates: Iterable[Candidate], assets: Iterable[Assets], outcome: str) -> None:
        """Raise PolicyError if anything is refused. `outcome` ends its first line."""

    def advisories_on(self, name: str, version: str) -> list["Finding"]:
        """Return the vulnerabilities and reports of malice for one version, without those that are waived."""
        return []

    def vulnerable_assets(self, assets: Assets) -> list[str]:
        """Name the components that are not wheels, and have an advisory that is not waived."""
        return []
