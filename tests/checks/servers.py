"""A probe's file with chosen facts, and the warnings of a bundle for it."""

import json
from pathlib import Path

import wheelhouse

MACHINE = {"implementation": "cpython", "python": [3, 11, 2], "abi": "cp311", "cpu": "x86_64"}


def probed(name="server.json", **facts):
    machine = {**MACHINE, "system": "glibc", "system_version": [2, 36]}
    record = {"format": "wheelhouse-probe", "format_version": 1, "machine": machine, **facts}
    Path(name).write_text(json.dumps(record), encoding="utf-8")
    return name


def warnings_for(target, *requirements, **options):
    """Without the target's name, and but for that of a missing pip."""
    found = wheelhouse.bundle(requirements, output="out", targets=[target], **options).warnings
    name = target if not target.endswith(".json") else "cp3.11.2-manylinux_2_36_x86_64"
    return [
        warning.removeprefix(f"{name}: ") for warning in found if "was found to include in the bundle" not in warning
    ]
