"""Match, verify, install, check."""

import itertools
import json
import os
import shutil

from . import integrity
from .environment import make_venv, python_in
from .failure import Failure
from .interpreter import ask
from .manifest import bundle_path, files_of, read_manifest
from .matching import pick_target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable


def install(bundle, python, venv, say):
    # type: (str, str, str | None, Callable[[str], None]) -> dict[str, Any]
    """Install into `venv`, made from `python` if it is new, or else into `python` itself."""
    manifest = read_manifest(bundle)
    fresh = venv is not None and not os.path.exists(python_in(venv))
    if venv is not None and not fresh:
        python = python_in(venv)
    if venv is not None and fresh and os.path.exists(venv) and (not os.path.isdir(venv) or os.listdir(venv)):
        raise Failure("%s exists and is not a virtual environment" % venv, hint="Name a new folder.")
    machine = ask(python, "machine.py", "run " + python)
    target = pick_target(manifest["targets"], machine)

    say("Checking the bundle for " + target["name"])
    others = frozenset(files_of(manifest["targets"])) - frozenset(files_of([target]))
    damage = integrity.check(bundle, files_of([target]), others).damage()
    if damage:
        raise Failure("the bundle is damaged; nothing was changed", damage, "Copy those files again.")

    tools = {name: bundle_path(bundle, tool["path"]) for name, tool in target["tools"].items()}
    packages = target["packages"]
    layers = [[each["path"] for each in group] for _, group in itertools.groupby(packages, lambda each: each["layer"])]
    try:
        if venv is not None and fresh:
            say("Making " + venv)
            make_venv(python, machine["python"], venv, tools.get("virtualenv"))
            python = python_in(venv)
            if "pip" in tools and all(each["name"] != "pip" for each in packages):
                layers.insert(0, [target["tools"]["pip"]["path"]])
        say("Installing %d packages" % len(packages))
        ask(python, "pip_driver.py", "install the wheels", tools.get("pip", ""), bundle, json.dumps(layers))
        _check_result(python, packages)
    except BaseException:
        if venv is not None and fresh:
            shutil.rmtree(venv, ignore_errors=True)
        raise
    return {"target": target["name"], "python": python, "packages": len(packages)}


def _check_result(python, packages):
    # type: (str, list[dict[str, Any]]) -> None
    present = ask(python, "inventory.py", "list what was installed")
    wrong = [
        "%s %s (found: %s)" % (each["name"], each["version"], present.get(each["name"], "none"))
        for each in packages
        if present.get(each["name"]) not in (each["version"], os.path.basename(each["path"]).split("-")[1])
    ]
    if wrong:
        raise Failure("pip reported success, but these are not installed", wrong)
