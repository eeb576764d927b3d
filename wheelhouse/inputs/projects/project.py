"""A project's declared needs, and those that follow from a choice of extras and groups."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import msgspec
from packaging.utils import canonicalize_name

from wheelhouse.inputs.document import Document
from wheelhouse.inputs.markers import Choice, both, with_extras
from wheelhouse.inputs.projects.locations import parsed
from wheelhouse.inputs.reader import BadInputError
from wheelhouse.inputs.statements import Setting, Statement
from wheelhouse.model.specifiers import split_marker
from wheelhouse.model.url import Login

MAX_STATEMENTS = 100_000  # once its extras and groups have been expanded


@dataclass(slots=True)
class Project:
    name: str = ""
    python: tuple[str, ...] = ()  # it runs where any of these specifiers holds
    dependencies: list[Statement] = field(default_factory=list)
    extras: dict[str, list[Statement]] = field(default_factory=dict)
    groups: dict[str, list[Statement]] = field(default_factory=dict)
    includes: dict[str, list[str]] = field(default_factory=dict)  # the groups that each group brings
    # What its tool installs with it, and its metadata does not name: a Pipfile's packages, or a PDM root's members.
    beside_metadata: list[Statement] = field(default_factory=list)
    build_requirements: list[Statement] = field(default_factory=list)
    constraints: list[Statement] = field(default_factory=list)
    overrides: list[Statement] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    untold: str = ""  # why the file does not tell the dependencies
    is_package: bool = True  # False: its tool installs only what it needs
    is_virtual: bool = False  # likewise, even where another project depends on it
    is_member: bool = False  # of a workspace, and not its root
    # Where a package comes from if anything needs it: the workspace's members, and the sources of every group.
    placements: list[Statement] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)
    logins: dict[str, Login] = field(default_factory=dict)  # by the bare URL of an index
    # Each with its origin. They matter only where no lock has settled the versions and their sources.
    refusals: list[tuple[str, str]] = field(default_factory=list)
    warnings: list[tuple[str, str]] = field(default_factory=list)
    build_faults: list[tuple[str, str]] = field(default_factory=list)  # these matter only if it is built

    @property
    def offers(self) -> Choice:
        return Choice(frozenset(self.extras), frozenset({*self.groups, *self.includes}))

    def lists(self) -> Iterator[tuple[dict[str, str], list[Statement]]]:
        """Yield each list of requirements, with the extra or group that it is."""
        yield {}, self.dependencies
        for kind, lists in (("extra", self.extras), ("group", self.groups)):
            yield from (({kind: label}, statements) for label, statements in lists.items())

    def set(self, key: str, value: str, document: Document, written: str = "") -> None:
        """Record a setting.

        `written` is what to look for in the file, where that is not the value.
        """
        self.settings.append(Setting(key, value, document.origin_of(written or value), document.folder))

    def refuse(self, key: str, document: Document) -> None:
        cause = f"{key} affects where packages come from, and is not supported; remove it, or use the project's lock"
        self.refusals.append((document.origin_of(key.rpartition(".")[2]), cause))

    def ignore(self, key: str, document: Document) -> None:
        text = (
            f"{key} is not applied, so the versions may differ from those that the project's tool selects; use its "
            "lock file to get the same versions"
        )
        self.warnings.append((document.origin_of(key.rpartition(".")[2]), text))

    def wanted(self, extras: frozenset[str], groups: frozenset[str], *, base: bool = True) -> list[Statement]:
        if base and self.untold:
            raise BadInputError(self.untold)
        chosen = [*self.dependencies, *self.beside_metadata] if base else []
        chosen += [statement for extra in sorted(extras) for statement in self.extras.get(extra, ())]
        chosen += [statement for group in self._with_included(groups) for statement in self.groups.get(group, ())]
        return [*self._without_itself(chosen, extras)]

    def _with_included(self, groups: Iterable[str]) -> list[str]:
        found: dict[str, None] = {}
        todo = sorted(groups, reverse=True)
        while todo:
            if (group := todo.pop()) not in found:
                found[group] = None
                todo += reversed(self.includes.get(group, ()))
        return [*found]

    def _without_itself(self, chosen: list[Statement], extras: frozenset[str]) -> Iterator[Statement]:
        """Replace the project's references to its own extras.

        `all = ["project[a,b]"]` means the project's own extras, never a release of it on an index.
        """
        todo: list[tuple[Statement, tuple[str, ...]]] = [(statement, ()) for statement in reversed(chosen)]
        seen: dict[str, list[frozenset[str]]] = {}  # the conditions under which each extra has been followed
        steps = 0
        while todo:
            statement, conditions = todo.pop()
            if (requirement := parsed(statement.text)) is None:
                yield under(statement, *conditions)
                continue
            written = str(requirement.marker or "")
            if (marker := with_extras(written, extras)) is None:
                continue
            conditions = tuple(dict.fromkeys(filter(None, (*conditions, marker))))
            if canonicalize_name(requirement.name) != self.name:
                requirement.marker = None
                changed = msgspec.structs.replace(statement, text=str(requirement))
                yield statement if both(*conditions) == written else under(changed, *conditions)
                continue
            for extra in reversed(("", *sorted(map(canonicalize_name, requirement.extras)))):
                if extra and extra not in self.extras:
                    raise BadInputError(
                        f"{statement.text} refers to the extra {extra}, which the project does not have"
                    )
                earlier, members = seen.setdefault(extra, []), self.extras[extra] if extra else self.dependencies
                steps += len(earlier)
                if not any(weaker.issubset(conditions) for weaker in earlier):
                    earlier.append(frozenset(conditions))
                    todo += [(member, conditions) for member in reversed(members)]
                    steps += len(members) * (1 + len(conditions))
                if steps > MAX_STATEMENTS:
                    raise BadInputError(
                        f"its extras refer to each other in more than the limit of {MAX_STATEMENTS:,} ways"
                    )


def under(statement: Statement, *conditions: str) -> Statement:
    """Return the statement, only where these markers hold too."""
    if not any(conditions):
        return statement
    head, own = split_marker(statement.text)
    return msgspec.structs.replace(statement, text=f"{head} ; {both(*conditions, own)}")


def with_a_place(statements: Iterable[Statement]) -> list[Statement]:
    return [statement for statement in statements if statement.index or re.match(r"[\w\s.,[\]-]+@", statement.text)]


def declared(texts: list[str], document: Document, after: str = "") -> list[Statement]:
    """Return a list of requirements, each with its line, which is looked for past the word `after`."""
    start = max(document.text.find(after), 0) if texts else 0
    return [Statement(text, document.origin_of(text, start), (document.folder,)) for text in texts]
