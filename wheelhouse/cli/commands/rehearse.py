import dataclasses
import json
from typing import Any

import click

from wheelhouse.cli.options import given, options_from, reporting
from wheelhouse.cli.render.output import say
from wheelhouse.cli.saving import guard_inputs, output_option, save, style_for
from wheelhouse.job.options import RehearseOptions


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse the arguments.

        --check-import takes several words, as in install.py, and a command starts only after `--`.
        """
        cut = args.index("--") if "--" in args else len(args)
        words: list[str] = []
        for word in args[:cut]:
            if words[-2:-1] == ["--check-import"] and not word.startswith("-"):
                words.append("--check-import")
            words.append(word)
        ctx.obj = args[cut + 1 :]
        return super().parse_args(ctx, words)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["BUNDLE", "[OPTIONS]", "[-- COMMAND...]"]


@click.command(cls=_Command)
@click.argument("bundle")
@options_from(RehearseOptions)
@output_option
@reporting()
@click.pass_obj
def rehearse(
    command: list[str], /, bundle: str, output: str | None, style: str, quiet: bool, verbose: bool, **options: Any
) -> None:
    """Install and test a bundle on a system like the server, with no network.

    It imports the packages that you asked for, or runs COMMAND in a throwaway view of this folder.

    \b
    Example:
      wheelhouse rehearse bundle --like rockylinux:8 -- python train.py
    """
    from wheelhouse.api.rehearse import rehearse
    from wheelhouse.cli.render.progress import progress
    from wheelhouse.cli.render.summary import rehearsal_json, rehearsal_lines
    from wheelhouse.rehearsal.report import RehearsalError

    if output:
        guard_inputs(output, [bundle, *options.values()])
        style = style_for(output, style)
    with progress(quiet=quiet, verbose=verbose) as observer:
        on_line = say if style == "text" else observer.stage
        result = rehearse(bundle, command=command, on_line=on_line, observer=observer, **given(options))
    if style == "json":
        facts = {**dataclasses.asdict(result), "rehearsals": [*map(rehearsal_json, result.rehearsals)]}
        report = json.dumps(facts, indent=2)
    else:
        lines = [[f"{done.target}:", *rehearsal_lines(done)] for done in result.rehearsals]
        lines += (
            [f"{name}:", "not rehearsed: the test system has no Python that matches this target"]
            for name in result.not_rehearsed
        )
        report = "\n".join(map("\n  ".join, lines))
    failure = None if result.ok else RehearsalError(result.rehearsals)
    if output:
        save(output, f"{report}\n{failure}\n" if failure and style == "text" else f"{report}\n")
    elif style == "json" or not quiet:
        say(report)
    if failure:
        raise failure
