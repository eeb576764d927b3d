"""Bazel takes a minute to install, so this runs only where it is on PATH, or named by $BAZEL."""

import os
import shutil
from pathlib import Path

import pytest

from tests.assets.support import commit, deliver, lay_out, load, sha256, tarball, write
from tests.assets.workspaces import HTTP, generate
from tests.support.tools import air_gap, run

BAZEL = os.environ.get("BAZEL") or shutil.which("bazel")


@pytest.mark.full
@pytest.mark.skipif(not BAZEL, reason="this test needs Bazel")
def test_bazel_fetches_every_repository_with_no_network(site, dead, tmp_path):
    names = list(generate(site, dead, 90, "w", native=False))
    pinned = commit("g", {"name.txt": "git"})
    odd = tarball("odd")
    rules = f"""
load("@bazel_tools//tools/build_defs/repo:git.bzl", "new_git_repository")
load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")
new_git_repository(name = "git", remote = "{tmp_path}/g", commit = "{pinned}", build_file = "//:git.BUILD")
maybe(http_archive, name = "odd", urls = ["{site.put("a%2Bb.tar.gz?raw=1", odd)}"], sha256 = "{sha256(odd)}")
http_file(name = "file", urls = ["{site.put("x/data", b"file")}"], sha256 = "{sha256(b"file")}")
http_jar(name = "jar", url = "{site.put("x/a.jar", b"jar")}", sha256 = "{sha256(b"jar")}")
"""
    files = {"WORKSPACE": Path("w/WORKSPACE").read_text(encoding="utf-8") + HTTP + rules}
    write({**files, "git.BUILD": 'filegroup(name = "it", srcs = ["name.txt"])'}, "w")
    assets, warnings = load(bazel=["w"])
    assert warnings == ()
    done = deliver(lay_out(assets), "my files")
    shutil.rmtree("g")

    def bazel(*arguments, **options):
        start = [*air_gap(), BAZEL, "--batch", "--nohome_rc", f"--output_user_root={tmp_path}/bazel"]
        return run(*start, *arguments, cwd="w", env={"USER": "test"}, **options)

    flags = "common --noenable_bzlmod --enable_workspace\n" * ("enable_workspace" in bazel("help", "query").stdout)
    write({"w/.bazelrc": flags})
    assert bazel("query", "@lib1//:it", status=None).returncode
    write({"w/.bazelrc": flags + done["files"]["bazelrc"]})
    labels = [*(f"@{name}//:it" for name in [*names, "git", "odd"]), "@file//file"]
    assert len(bazel("query", " + ".join(labels)).stdout.split()) == len(labels)
    bazel("sync", "--only=jar")  # a query of it would need Bazel's own rules for Java
    (external,) = Path("bazel").glob("*/external")
    assert all((external / name / "name.txt").read_text(encoding="utf-8") == name for name in [*names, "odd"])
    assert [each.read_bytes() for each in external.glob("jar/jar/*.jar")] == [b"jar"]
