"""What a Bazel workspace downloads, as a kind of asset."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from wheelhouse.assets.kind import (
    AssetJob,
    Fetch,
    Kind,
)
from wheelhouse.contents.assets import Asset, Assets
from wheelhouse.errors import UsageError
from wheelhouse.host.text import counted, human_size
from wheelhouse.job.options import BundleOptions
from wheelhouse.offline.bundle.bazelrc import BAZELRC, bazelrc_lines
from wheelhouse.targets.target import Target

_BAZELRC_HEAD = """# Lines for .bazelrc, once distdir/ has been copied to the top of the workspace.
# `install.py --files-to DIR` is easier: it also unpacks any git repositories, and writes these lines with full paths.
"""


class BazelKind(Kind):
    names = ("archive", "repository")

    def select(self, assets: Assets) -> Assets:
        return dataclasses.replace(super().select(assets), gaps=assets.gaps)

    def is_asked(self, options: BundleOptions) -> bool:
        return bool(options.bazel)

    def prepare(self, job: AssetJob) -> Fetch | None:
        if not job.options.bazel:
            return None
        from wheelhouse.assets.bazel.distdir import load_workspaces
        from wheelhouse.assets.bazel.workspace import read_workspace

        folders = [Path(os.path.expanduser(folder)) for folder in dict.fromkeys(job.options.bazel)]
        if problems := [f"--bazel {folder}: there is no such folder" for folder in folders if not folder.exists()]:
            raise UsageError("the Bazel workspaces cannot be read", problems)
        return functools.partial(load_workspaces, [*map(read_workspace, folders)])

    def preview(self, job: AssetJob) -> Iterable[str]:
        from wheelhouse.assets.bazel.preview import preview_workspaces

        return preview_workspaces(job.options.bazel, job.observer)

    def texts(self, assets: Assets, targets: Sequence[Target]) -> Iterable[tuple[str, str]]:
        if lines := bazelrc_lines(assets.record()["items"], ""):
            yield BAZELRC, _BAZELRC_HEAD + "".join(f"{line}\n" for line in lines)

    def summary(self, assets: Assets, bundle: str) -> Iterable[str]:
        archives, repositories = assets.of("archive"), assets.of("repository")
        parts = [counted(len({(asset.origin, asset.name, asset.sha256) for asset in archives}), "archive")]
        if repositories:
            parts.append(f"{len(repositories)} from git")
        verdict = "everything that the workspace declares"
        if assets.gaps:
            verdict = f"Bazel may need more: {counted(len(assets.gaps), 'place')} to check"
        yield f"Bazel: {' and '.join(parts)}, {human_size(assets.size)}; {verdict}"
        yield from (f"  {gap}" for gap in assets.gaps)
        if assets.items:
            yield "  --files-to DIR writes these lines for .bazelrc:" if repositories else "  In .bazelrc:"
            written = bazelrc_lines(assets.record()["items"], "DIR" if repositories else bundle)
            yield from (f"    {line}" for line in written)

    def mirror_settings(self, places: Mapping[Asset, str], address: str) -> str:
        from wheelhouse.assets.bazel.downloader import render_downloader_config

        return render_downloader_config(places.items(), address)
