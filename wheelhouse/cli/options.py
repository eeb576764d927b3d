"""click's options, made from the records in `wheelhouse.job.options`."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from wheelhouse.job.declaring import Option, options_of
from wheelhouse.job.values import Among

F = TypeVar("F", bound=Callable[..., Any])


class GroupedOption(click.Option):
    def __init__(self, *arguments: Any, group: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.group = group  # the name of the record that declares it


def options_from(record: type[Any], only: Iterable[str] | None = None) -> Callable[[F], F]:
    """Add a command-line option for each field.

    The values reach the verb as they were typed, and are checked there as any other layer's are.
    """
    defaults = {field.name: field.default for field in dataclasses.fields(record)}
    chosen = {key: option for key, option in options_of(record).items() if option.flags and key in (only or defaults)}
    groups = {key: part.__name__ for part in record.__mro__[:-1] for key in options_of(part)}
    return _together(*(_option(key, option, defaults[key], groups[key]) for key, option in chosen.items()))


def _option(key: str, option: Option, default: object, group: str) -> Callable[[F], F]:
    if default is False:
        return click.option(*option.flags, key, is_flag=True, help=option.help, cls=GroupedOption, group=group)
    is_required = default is dataclasses.MISSING
    return click.option(
        *option.flags,
        key,
        cls=GroupedOption,
        group=group,
        multiple=option.repeats,
        required=is_required,
        metavar=option.metavar,
        type=click.Choice(option.value_type.choices, case_sensitive=False)
        if isinstance(option.value_type, Among)
        else None,
        help=f"{option.help}  [default: {default}]" if default and not is_required else option.help,
    )


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Return only the options that the user set, so that other settings can provide the rest."""
    return {key: value for key, value in values.items() if value is not None and value is not False and value != ()}


def reporting(*formats: str) -> Callable[[F], F]:
    """Add --format, -q and -v, as the arguments `style`, `quiet` and `verbose`."""
    return _together(
        click.option("--format", "style", type=click.Choice(["text", "json", *formats]), default="text"),
        click.option("-q", "--quiet", is_flag=True, help="Do not show progress."),
        click.option("-v", "--verbose", is_flag=True, help="Show more detail."),
    )


def _together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply
