"""For a command with many options, -h has those that most people need, and --help has all, in groups."""

import click

from wheelhouse.cli.options import GroupedOption
from wheelhouse.job.options import AssetOptions

_RESOLVING = "-t -r -o --like -c --extra --exclude -i -f -U -P"
_USUAL = {
    "bundle": f"{_RESOLVING} --with-python --model --file --apt --rpm --since --split --dry-run",
    "stock": "-t -r -o --since --latest --fix -c -i -f --split --sign",
    "lock": f"{_RESOLVING} --fix --exclude-newer",
    "audit": "--advisories --fail-on --deny-licence --deny-package --python -t --signers --base --online --format -o",
    "publish": "--to --check-url --signers --dry-run --cert",
    "update": "--url -o --proxy --cert",
}
_TITLES = {
    "InputOptions": "Requirements",
    "StandInOptions": "Rehearsal",
    "RehearsalOptions": "Rehearsal",
    "ResolveOptions": "Versions",
    "SourceOptions": "Source builds",
    **{group.__name__: "Models, files and system packages" for group in AssetOptions.__bases__},
    "StockOptions": "Versions",
    "PolicyOptions": "Policy",
    "OutputOptions": "Output",
    "PackingOptions": "Output",
    "LinkOptions": "Indexes",
    "IndexOptions": "Indexes",
    "NetworkOptions": "Network",
    "CacheOptions": "Settings",
    "SettingsOptions": "Settings",
}


def with_two_helps(command: click.Command) -> click.Command:
    if isinstance(command, click.Group):
        command.commands = {name: with_two_helps(inner) for name, inner in command.commands.items()}
    if command.name not in _USUAL or isinstance(command, _LongCommand):
        return command
    every = click.Option(["--help"], is_flag=True, is_eager=True, expose_value=False, hidden=True, callback=_show_all)
    return _LongCommand(command.name, callback=command.callback, params=[*command.params, every], help=command.help)


class _LongCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        by_flag = {flag: option for option in _options(self) for flag in option.opts}
        _write_group(ctx, formatter, "Options", [by_flag[flag] for flag in _USUAL[str(self.name)].split()])
        formatter.write(f"\n--help lists all {len(_options(self))} options.")


def _show_all(ctx: click.Context, _flag: click.Parameter, is_given: bool) -> None:
    if not is_given or ctx.resilient_parsing:
        return
    groups: dict[str, list[click.Option]] = {title: [] for title in (*_TITLES.values(), "Other options")}
    for option in _options(ctx.command):
        groups[_TITLES.get(option.group if isinstance(option, GroupedOption) else "", "Other options")].append(option)
    page = ctx.make_formatter()
    ctx.command.format_usage(ctx, page)
    ctx.command.format_help_text(ctx, page)
    for title in filter(groups.get, groups):
        _write_group(ctx, page, title, groups[title])
    click.echo(page.getvalue().rstrip("\n"))
    ctx.exit()


def _options(command: click.Command) -> list[click.Option]:
    return [option for option in command.params if isinstance(option, click.Option) and not option.hidden]


def _write_group(ctx: click.Context, page: click.HelpFormatter, title: str, options: list[click.Option]) -> None:
    with page.section(title):
        page.write_dl([row for option in options if (row := option.get_help_record(ctx))], col_max=26)
