"""What the shell offers for values. click itself offers commands, options and choices."""

import re

import click
from click.shell_completion import CompletionItem

_NAMES_A_FILE = re.compile(r"FILE|DIR|PATH|BUNDLE|LOCK|BASE|OLD|NEW|KEY|EXE|REQUIREMENT|ARGUMENTS")


def teach(command: click.Command) -> None:
    """Add completion to the options.

    Values are plain text until a verb reads them, so their kind is told by the name that --help gives them.
    """
    for parameter in command.params:
        shown = parameter.metavar or ((parameter.name or "").upper() if isinstance(parameter, click.Argument) else "")
        if shown == "TARGET":
            parameter.type = _Target()
        elif _NAMES_A_FILE.search(shown):
            parameter.type = click.Path()
    for inner in getattr(command, "commands", {}).values():
        teach(inner)


class _Target(click.Path):
    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        from wheelhouse.targets.systems import presets

        names = {preset.name: preset.title for preset in presets()}
        if "-" in incomplete:
            pairs = ((preset, ".".join(python.split(".")[:2])) for preset in presets() for python in preset.pythons)
            names = {f"{preset.name}-py{python}": preset.title for preset, python in pairs}
        found = [CompletionItem(name, help=title) for name, title in names.items() if name.startswith(incomplete)]
        return found or super().shell_complete(ctx, param, incomplete)
