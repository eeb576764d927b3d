"""All that a job's inputs have said so far, sorted by what it means."""

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wheelhouse.inputs.homes import home_settings
from wheelhouse.inputs.locks.pins import Indexes
from wheelhouse.inputs.markers import Choice
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.requirements.line import place_in
from wheelhouse.inputs.statements import PUBLIC, Setting, Statement
from wheelhouse.targets.target import Target


@dataclass(slots=True)
class Stated:
    """What the command line, requirements files and projects say."""

    roots: list[Statement] = field(default_factory=list)
    projects: list[Statement] = field(default_factory=list)  # the named folders whose own locks are used
    constraints: list[Statement] = field(default_factory=list)
    overrides: list[Statement] = field(default_factory=list)
    needs: list[Statement] = field(default_factory=list)  # of project folders, whose metadata does not say from where
    placements: list[Statement] = field(default_factory=list)  # as in a Project
    settings: list[Setting] = field(default_factory=list)


@dataclass(slots=True)
class Locked:
    """What the locks among the inputs say."""

    names: list[str] = field(default_factory=list)
    pins: list[Statement] = field(default_factory=list)  # the roots, and the constraints that go with them
    spare: list[Statement] = field(default_factory=list)  # the pins of groups that were not chosen
    has_own: bool = False  # one of them is the lock of a named folder
    is_sealed: bool = True  # they are meant to have all that is needed
    kept_everywhere: set[str] = field(default_factory=set)  # overridden as by --override, whose marker drops nothing
    # For each target and lock, why the lock has nothing for that target. Empty if it has.
    rejections: dict[Target, dict[str, str]] = field(default_factory=dict)

    def check_targets(self, reader: Reader) -> None:
        cure = (
            "Update the lock file, pass --no-lock, or change -t"
            if self.has_own
            else "Update the lock file, or change -t"
        )
        for target, rejections in self.rejections.items():
            if all(rejections.values()):
                for name, why in rejections.items():
                    reader.fault(name, f"it does not support {target.name}: {why}. {cure}")


@dataclass(slots=True)
class Omissions:
    """What the inputs leave out of the packages' own requirements."""

    excluded: set[str] = field(default_factory=set)
    replacements: dict[str, str] = field(default_factory=dict)
    no_deps: bool = False


@dataclass(slots=True)
class GroupSelection:
    """The extras and groups that the user chose, and those that the inputs offer."""

    choice: Choice
    all_extras: bool = False
    offers: list[Choice] = field(default_factory=list)
    is_incomplete: bool = False  # an input could not be read, so what it offers is not known

    def chosen_of(self, offers: Choice) -> Choice:
        self.offers.append(offers)
        return Choice(offers.extras if self.all_extras else self.choice.extras & offers.extras, self.choice.groups)

    @property
    def has_groups_alone(self) -> bool:
        """Whether groups were chosen, and nothing was named that could have them."""
        return bool(self.choice.groups) and not self.offers and not self.is_incomplete

    def check(self, reader: Reader) -> None:
        if self.is_incomplete:
            return
        for kind, chosen, offered in (
            ("extra", self.choice.extras, {name for choice in self.offers for name in choice.extras}),
            ("group", self.choice.groups, {name for choice in self.offers for name in choice.groups}),
        ):
            for name in sorted(chosen - offered):
                known = f"there are {', '.join(sorted(offered))}" if offered else f"no project or lock has {kind}s"
                reader.fault(f"--{kind} {name}", f"there is no such {kind}; {known}")


@dataclass(frozen=True, slots=True)
class Gathering:
    reader: Reader
    targets: Sequence[Target]
    selection: GroupSelection
    indexes: Indexes
    stated: Stated = field(default_factory=Stated)
    locks: Locked = field(default_factory=Locked)
    omissions: Omissions = field(default_factory=Omissions)
    folders_read: set[tuple[Path, frozenset[str]]] = field(default_factory=set)  # each with its extras

    @contextlib.contextmanager
    def reading(self, origin: str) -> Iterator[None]:
        try:
            yield
        except BadInputError as error:
            self.selection.is_incomplete = True
            self.reader.fault("standard input" if origin == "-" else origin, str(error))

    def add_tool_settings(self, settings: Iterable[Setting]) -> None:
        """Add the settings of a project's tool.

        A tool's built-in index may be spelt out. It is still the one for which pip may have a mirror.
        """
        for setting in settings:
            is_public = self.indexes.is_default(setting.value)
            self.stated.settings.append(dataclasses.replace(setting, value=PUBLIC) if is_public else setting)
            if setting.key == "index_url" and not is_public:
                self.stated.settings.append(dataclasses.replace(setting, key="tools_index"))

    def add_by_name(self, statements: Iterable[Statement]) -> None:
        """Add requirements without their paths and URLs, which a lock file or `needs` provides."""
        for statement in statements:
            if (place := place_in(statement, self.reader)) and place.name:
                text = f"{place.name}[{','.join(place.extras)}]" + (f" ; {place.marker}" if place.marker else "")
                self.stated.roots.append(Statement(text, statement.origin, statement.folders))
            else:
                self.stated.roots.append(statement)

    def all_settings(self) -> list[Setting]:
        layers = self.locks.pins, [*self.stated.roots, *self.stated.needs], self.stated.placements
        return [*self.stated.settings, *home_settings(*layers, self.targets, self.reader)]
