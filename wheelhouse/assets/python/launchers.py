"""install.sh and install.cmd, for a bundle that carries its Python."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.contents.layout import launcher_name
from wheelhouse.offline.bundle.assets import PYTHON_FOLDER
from wheelhouse.offline.bundle.delta import PACKED
from wheelhouse.offline.python import settle
from wheelhouse.targets.target import Target

_TEMPLATES = Path(settle.__file__).parent
# A delta has the installer's code in a zip.
_SETTLE = (
    f"import sys; sys.path[:1] = [sys.argv[1] + '/tools', sys.argv[1] + '/{PACKED}/tools']; "
    "from wheelhouse_offline.python.settle import main; main(*sys.argv[2:])"
)
# It also fails where a lost file keeps Python from starting.
_IS_WHOLE = (
    "import os, sys; os.chdir(sys.argv[1]); "
    f"sys.exit(not all(map(os.path.lexists, open('{settle.FILES}', 'rb').read().splitlines())))"
)


def launcher_texts(targets: Sequence[Target], assets: Assets, *, is_starter: bool = False) -> Iterator[tuple[str, str]]:
    pythons: dict[str, dict[Asset, Target]] = {}
    for target in sorted(targets, key=lambda target: target.system_version or ()):
        for python in assets.for_target(target.name).items:
            pythons.setdefault(launcher_name(target), {}).setdefault(python, target)
    for name, oldest in pythons.items():
        choose, newline = (_for_cmd, "\r\n") if name == "install.cmd" else (_for_sh, "\n")
        choices = [choose(python, target, alone=len(oldest) == 1) for python, target in oldest.items()]
        text = (
            (_TEMPLATES / name)
            .read_text(encoding="utf-8")
            .replace("@SETTLE@", _SETTLE)
            .replace("@IS_WHOLE@", _IS_WHOLE)
            .replace("@IS_STARTER@", "1" if is_starter else "")
        )
        yield name, text.replace("@PYTHONS@", "\n".join(choices)).replace("\n", newline)


def _folder(python: Asset) -> str:
    return f"{PYTHON_FOLDER}{python.version}-{python.sha256[:8]}"


def _for_sh(python: Asset, target: Target, *, alone: bool) -> str:
    version = ".".join(map(str, target.system_version or ()))
    return (
        f"        {'?*' if alone else f'{target.system}-{target.cpu}'})\n"
        f"            archive={python.path} name={_folder(python)}\n"
        f"            sha256={python.sha256}\n"
        f"            made_for='{target.cpu} with {target.system} {version} or later' ;;"
    )


def _for_cmd(python: Asset, target: Target, *, alone: bool) -> str:
    """Write the lines of install.cmd that select a Python.

    Windows runs programs of some other CPUs, so the first is taken where none is its own.
    """
    values = {"archive": python.path.replace("/", "\\"), "name": _folder(python), "sha256": python.sha256}
    block = "".join(["(\n", *(f'    set "{key}={value}"\n' for key, value in values.items()), ")"])
    own = f'\nif /i "%cpu%"=="{"x86" if target.cpu == "win32" else target.cpu}" {block}'
    return f"if not defined archive {block}{'' if alone else own}"
