import click

from wheelhouse.cli.options import reporting
from wheelhouse.cli.render.output import say, say_json, table
from wheelhouse.cli.saving import saving

_FORMS = """
Add a Python and a CPU as needed:  centos7-py3.6  rhel9-py3.11-aarch64  windows-py3.12  macos14-py3.12-x86_64
Or give a tag:  cp311-manylinux_2_28_x86_64  cp27mu-manylinux2014_x86_64  cp312-win_amd64
With a patch version:  cp3.9.1-manylinux_2_17_x86_64  debian12-py3.11.9
Or describe the real server with `wheelhouse probe`, and give its file:  server.json"""


@click.command()
@saving
@reporting()
def targets(style: str, quiet: bool, verbose: bool) -> None:
    """List the system names that -t accepts.

    \b
    Example:
      wheelhouse targets --format json
    """
    from wheelhouse.targets.systems import presets

    systems = [
        {
            "name": preset.name,
            "title": preset.title,
            "platform": " ".join([preset.system, ".".join(map(str, preset.system_version or ()))]).strip(),
            "pythons": preset.pythons,
            "aliases": preset.aliases,
        }
        for preset in presets()
    ]
    if style == "json":
        say_json({"systems": systems})
        return
    rows = [[value if isinstance(value, str) else " ".join(value) for value in system.values()] for system in systems]
    say(table([("Name", "System", "Platform", "Python (default first)", "Also"), *rows]))
    say(_FORMS)
