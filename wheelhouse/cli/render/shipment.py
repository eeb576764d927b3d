"""What `bundle` says of the form that a bundle took, and the commands to type on the server."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wheelhouse.assets.descriptions import install_arguments, installer_command
from wheelhouse.bundling.output.archives import is_runnable_zip
from wheelhouse.bundling.output.destination import archive_suffix
from wheelhouse.bundling.result import BundleResult
from wheelhouse.host.text import counted, human_size
from wheelhouse.offline.bundle.volumes import companions
from wheelhouse.targets.target import Target


def shipment_json(result: BundleResult) -> dict[str, Any]:
    shipment = result.shipment
    facts = {"dry_run": not shipment.files, "written": [*map(str, shipment.files)], "volumes": shipment.volumes}
    return {**facts, "signed": shipment.signed, "delta": shipment.omitted is not None, "omitted": shipment.omitted}


def shipment_lines(result: BundleResult) -> Iterator[str]:
    shipment, kind = result.shipment, "Bundle" if result.shipment.omitted is None else "Delta"
    facts = [human_size(shipment.size)]
    if shipment.volumes:
        facts.append(counted(shipment.volumes, "volume"))
    if shipment.signed:
        facts.append("signed")
    if not shipment.files:
        yield f"{kind}: {result.path} would be about {', '.join(facts)}. Nothing was written."
        return
    yield f"{kind}: {result.path} ({', '.join(facts)})"
    if shipment.volumes:
        *volumes, listing, script = (path.name for path in shipment.files)
        yield f"  {' to '.join(dict.fromkeys([volumes[0], volumes[-1]]))}, with {listing} and {script}"
    if shipment.omitted is not None:
        yield f"  leaves out {counted(len(shipment.omitted), 'file')} that the server already has"
        yield "  install it into an environment made from the base bundle, or add --base EARLIER"
    if shipment.leans_on_a_store:
        yield "  to add it to the mirror or folder: wheelhouse mirror DELTA --into DIR, or wheelhouse merge DIR DELTA"
    yield f"Digest: sha256:{result.digest}"


def server_commands(result: BundleResult) -> list[str]:
    commands = (
        f"{_start(result, closure.target)} {install_arguments(closure, result.cargo, 'env', 'files')}"
        for closure in result.closures
    )
    return list(dict.fromkeys(commands))


def _start(result: BundleResult, target: Target) -> str:
    """Return the install command, without its destination."""
    path, on_windows = Path(result.path.resolve().name), target.system == "windows"
    suffix, volumes = archive_suffix(path), result.shipment.volumes
    folder = path.stem if suffix else path.name
    *runner, script = installer_command(target, result.cargo)
    for rehearsal in result.rehearsals:  # RHEL 8 may have no Python on PATH
        if rehearsal.target == target.name and rehearsal.python and rehearsal.python.endswith("/platform-python"):
            runner = [rehearsal.python]
    python = " ".join(runner) if script == "install.py" else ""

    def word(text: str) -> str:
        text = f"./{text}" if text.startswith("-") else text
        return _quoted_for_cmd(text.replace("/", "\\")) if on_windows else shlex.quote(text)

    name, into, (listing, joiner) = word(path.name), word(folder), companions(path.name)
    steps = []
    if python and volumes:
        steps = [f"{python} {word(joiner)}"]
    elif python and suffix == ".zip":
        if is_runnable_zip(result.size, result.shipment.members):
            return f"{python} {name}"
        # zipfile does not keep a member's mode.
        steps = [f"mkdir -m 700 {into}"] if result.cargo.private_members and not on_windows else []
        steps.append(f"{python} -m zipfile -e {name} {into}")
    elif suffix:
        if volumes and on_windows:
            steps = [f"copy /b {'+'.join(word(file.name) for file in result.shipment.files[:volumes])} {name}"]
        elif volumes:
            steps = [f"{'shasum -a 256' if target.system == 'macos' else 'sha256sum'} -c {word(listing)}"]
        if suffix == ".zip" and not on_windows:
            steps += [f"cat {name}.[0-9]* > {name}"] if volumes else []
            steps += [f"unzip -q {name} -d {into}"]
        else:
            source = f"cat {name}.[0-9]* | tar -xf -" if volumes and not on_windows else f"tar -xf {name}"
            steps += [f"mkdir {into}", f"{source} -C {into}"]
    return " && ".join([*steps, " ".join([*runner, word(f"{folder}/{script}")])])


def _quoted_for_cmd(path: str) -> str:
    if re.fullmatch(r"[\w.\\-]+", path):
        return path
    # cmd fills in %NAME% also between quotes, so each % stands outside them, with a ^ before it.
    return "^%".join(f'"{part}"' for part in path.split("%"))
