from typing import TYPE_CHECKING, Any

import click

from wheelhouse.cli.job_options import given, job_options
from wheelhouse.cli.output import say, say_json

if TYPE_CHECKING:
    from wheelhouse.api.bundle import BundleResult


@click.command()
@click.option("-o", "--output", metavar="PATH", help="The folder to write.")
@click.option("--with-advisories", is_flag=True, help="Carry the vulnerability database, for `audit` to use there.")
@click.option("--advisories", metavar="ZIP|DIR", help="Carry this one.  [default: the last fetched]")
@job_options
def bundle(style: str, quiet: bool, verbose: bool, **options: Any) -> None:
    """Download all that a server needs, with its installer.

    \b
    Example:
      wheelhouse bundle flask pandas -t centos7-py3.6 -o bundle
    """
    from wheelhouse.api.bundle import bundle
    from wheelhouse.bundling.texts import human_size
    from wheelhouse.cli.progress import progress
    from wheelhouse.cli.summary import closure_json, summary_lines

    options["with_advisories"] = options.pop("advisories") or options["with_advisories"]
    with progress(quiet=quiet, verbose=verbose) as observer:
        result = bundle(observer=observer, **given(options))
    commands = _server_commands(result)
    if style == "json":
        facts = {"path": str(result.path), "digest": result.digest, "size": result.size, "commands": commands}
        targets = [closure_json(each, libraries=result.libraries[each.target.name]) for each in result.closures]
        say_json({**facts, "targets": targets, "warnings": result.warnings})
    elif not quiet:
        for closure in result.closures:
            say("\n".join(summary_lines(closure, verbose=verbose)))
        say(f"\nBundle: {result.path} ({human_size(result.size)})\nDigest: sha256:{result.digest}")
        say("\n  ".join(["Copy it to the server, and run there:", *commands]))


def _server_commands(result: "BundleResult") -> list[str]:
    import shlex
    import subprocess

    from wheelhouse.bundling.texts import python_command

    name, commands = result.path.resolve().name, []
    for target in (closure.target for closure in result.closures):
        on_windows = target.system == "windows"
        script = subprocess.list2cmdline([f"{name}\\install.py"]) if on_windows else shlex.quote(f"{name}/install.py")
        commands.append(f"{python_command(target)} {script} --venv env")
    return list(dict.fromkeys(commands))
