"""All that a job's inputs have said so far, sorted by what it means."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from wheelhouse.inputs.homes import home_settings
from wheelhouse.inputs.locks.pins import Indexes
from wheelhouse.inputs.markers import Choice
from wheelhouse.inputs.reader import BadInputError, Reader
from wheelhouse.inputs.requirements.line import place_in
from wheelhouse.inputs.statements import PUBLIC, Setting, Statement
from wheelhouse.targets.target import Target


class Stated(msgspec.Struct):
    """What the command line, requirements files and projects say."""

    roots: list[Statement] = []
    projects: list[Statement] = []  # the named folders whose own locks are used
    constraints: list[Statement] = []
    overrides: list[Statement] = []
    needs: list[Statement] = []  # of project folders, whose metadata does not say from where
    placements: list[Statement] = []  # as in a Project
    settings: list[Setting] = []


class Locked(msgspec.Struct):
    """What the locks among the inputs say."""

    names: list[str] = []
    pins: list[Statement] = []  # the roots, and the constraints that go with them
    spare: list[Statement] = []  # the pins of groups that were not chosen
    has_own: bool = False  # one of them is the lock of a named folder
    is_sealed: bool = True  # they are meant to have all that is needed
    kept_everywhere: set[str] = set()  # overridden as by --override, whose marker drops nothing
    # For each target and lock, why the lock has nothing for that target. Empty if it has.
    rejections: dict[Target, dict[str, str]] = {}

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


class Omissions(msgspec.Struct):
    """What the inputs leave out of the packages' own requirements."""

    excluded: set[str] = set()
    replacements: dict[str, str] = {}
    no_deps: bool = False


class GroupSelection(msgspec.Struct):
    """The extras and groups that the user chose, and those that the inputs offer."""

    choice: Choice
    all_extras: bool = False
    offers: list[Choice] = []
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


class Gathering(msgspec.Struct, frozen=True):
    reader: Reader
    targets: Sequence[Target]
    selection: GroupSelection
    indexes: Indexes
    stated: Stated = msgspec.field(default_factory=Stated)
    locks: Locked = msgspec.field(default_factory=Locked)
    omissions: Omissions = msgspec.field(default_factory=Omissions)
    folders_read: set[tuple[Path, frozenset[str]]] = set()  # each with its extras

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
            self.stated.settings.append(msgspec.structs.replace(setting, value=PUBLIC) if is_public else setting)
            if setting.key == "index_url" and not is_public:
                self.stated.settings.append(msgspec.structs.replace(setting, key="tools_index"))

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
