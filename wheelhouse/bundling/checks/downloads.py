"""Packages that fetch data when they run, where the bundle does not carry it."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from wheelhouse.assets.kind import Provided
from wheelhouse.assets.kinds import provided_by
from wheelhouse.contents.assets import Assets
from wheelhouse.host.tables import table
from wheelhouse.model.records import Closure


def download_warnings(closure: Closure, assets: Assets) -> Iterator[str]:
    names, provided = {package.name for package in closure.packages}, provided_by(assets, closure.target.name)
    for row in table(__file__, "downloads")["data"]:
        project = next((project for project in row["projects"] if project in names), None)
        if project and not _is_carried(row, names, provided):
            yield (
                f"{project} downloads {row['what']} into {row['looks_in']} when they are needed, and the bundle does "
                f"not include them. {_advice(row)}"
            )


def _is_carried(row: Mapping[str, Any], names: Collection[str], provided: Provided) -> bool:
    files = provided.data
    return (
        any(file.variable in row.get("variables", ()) or re.search(row["files"], file.destination) for file in files)
        or ("packages" in row and any(re.match(row["packages"], name) for name in names))
        or ("models" in row and bool(provided.hub_repositories))
    )


def _advice(row: Mapping[str, Any]) -> str:
    capture = 'Add --capture "python YOUR_SCRIPT.py" to run your job once and include what it downloads.'
    if row["looks_in"] == "the installed packages":  # which --capture refuses to add
        return str(row["advice"])
    if "advice" in row:
        return f"{capture}\n  Or do it by hand. {row['advice']}"
    variable, folder = row["variables"][0], row["folder"]
    by_hand = [f"Or do it by hand. With {variable} set to {folder}, run: {row['fill']}", "Then add to wheelhouse.toml:"]
    return "\n  ".join([capture, *by_hand, "[[files]]", f'path = "{folder}"', f'variable = "{variable}"'])
