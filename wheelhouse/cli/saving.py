"""`-o FILE` for a report. PowerShell's `>` would write UTF-16, which few programs read."""

import contextlib
import functools
import io
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, cast

import click

F = TypeVar("F", bound=Callable[..., Any])

_STYLES = {".html": "html", ".htm": "html", ".sarif": "sarif", ".sarif.json": "sarif", ".json": "json"}

output_option = click.option(
    "-o", "--output", metavar="FILE", help="Write the output to this file. The file extension can set the format."
)


def saving(command: F) -> F:
    """Add -o, and send the command's output to that file."""

    @functools.wraps(command)
    def saved(*, output: str | None, **values: Any) -> None:
        if not output:
            command(**values)
            return
        guard_inputs(output, values.values())
        if "style" in values:
            values["style"] = style_for(output, values["style"])
        with contextlib.redirect_stdout(io.StringIO()) as said:
            command(**values)
        save(output, said.getvalue())

    return cast(F, output_option(saved))


def style_for(output: str, style: str) -> str:
    """Return the format that the file's suffix implies, unless --format was given."""
    context = click.get_current_context()
    if context.get_parameter_source("style") is not click.core.ParameterSource.DEFAULT:
        return style
    offered = next(
        cast("click.Choice[str]", option.type).choices for option in context.command.params if option.name == "style"
    )
    return next(
        (name for suffix, name in _STYLES.items() if output.lower().endswith(suffix) and name in offered), style
    )


def guard_inputs(output: str, values: Iterable[object]) -> None:
    """Refuse an output that would overwrite an input.

    `values` are the command's other arguments, of which some name what it reads.
    """
    from wheelhouse.contents.mirrors import is_mirror
    from wheelhouse.contents.paths import kind_of

    place = Path(os.path.realpath(output))
    for text in (item for value in values for item in (value if isinstance(value, tuple) else [value])):
        if not (isinstance(text, str) and text and place.is_relative_to(path := Path(os.path.realpath(text)))):
            continue
        if place == path and path.exists():
            raise click.UsageError(f"-o would overwrite {text}")
        if kind_of(path) == "bundle":
            raise click.UsageError(f"-o would change the bundle {text}; write the report outside it")
    if place.exists() and (mirror := next(filter(is_mirror, place.parents), None)):
        raise click.UsageError(f"-o would overwrite a file of the mirror {mirror}; write the report outside it")
    if _is_part_of_bundle(place):
        raise click.UsageError(f"-o would overwrite {output}, which is a bundle or a part of one; choose another name")


def _is_part_of_bundle(place: Path) -> bool:
    from wheelhouse.contents.paths import kind_of
    from wheelhouse.offline.bundle.manifest import MANIFEST
    from wheelhouse.offline.bundle.volumes import companions

    if kind_of(place) in ("bundle", "manifest"):
        return True
    if not place.is_file():
        return False
    for volume in place.parent.glob("*.001"):
        if str(place) in companions(str(volume.with_suffix(""))):
            return True
    return any((folder / MANIFEST).is_file() and kind_of(folder) == "bundle" for folder in place.parents)


def save(output: str, text: str) -> None:
    try:
        Path(output).parent.mkdir(parents=True, exist_ok=True)
        Path(output).write_bytes(text.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise click.UsageError(f"cannot write {output}: {error.strerror}") from None
