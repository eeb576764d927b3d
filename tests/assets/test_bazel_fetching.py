import base64
import hashlib
import os
import shutil
from pathlib import Path

import pytest

from tests.assets.support import commit, contents, deliver, git, lay_out, load, sha256, write
from tests.assets.workspaces import generate
from wheelhouse.errors import FetchError


def load_workspace(text, **options):
    return load(bazel=[write({"WORKSPACE": text}, "w")], **options)


def unpacked(assets):
    deliver(lay_out(assets), "out")
    return {name: each for name, each in contents("out/bazel-repositories/g").items() if not name.startswith(".wheelh")}


def test_ninety_archives_some_with_a_dead_first_mirror(site, dead):
    hashes = generate(site, dead, 90, "w")
    assets, warnings = load(bazel=["w"])
    assert {item.name: sha256(assets.files[item.path].path.read_bytes()) for item in assets.items} == hashes
    assert warnings == ()
    twins = [item.path for item in assets.items if item.path.endswith("/v1.0.tar.gz")]
    assert twins == ["distdir/v1.0.tar.gz", "distdir/more-2/v1.0.tar.gz"]
    assert assets.texts["wheelhouse.bazelrc"].endswith("common --distdir=distdir\ncommon --distdir=distdir/more-2\n")
    site.log.clear()
    assert load(bazel=["w"])[0].cargo == assets.cargo
    assert site.log == []


def test_each_mismatch_names_its_rule_and_both_hashes(site):
    url, right = site.put("a.zip", b"a"), sha256(b"a")
    rules = "".join(
        f'http_archive(name = "r{n}", url = "{url}", sha256 = "{h}")\n' for n, h in enumerate([right, "1" * 64])
    )
    with pytest.raises(FetchError) as caught:
        load_workspace(rules + f'http_archive(name = "r2", url = "{site.put("b.zip", b"b")}", sha256 = "{"2" * 64}")')
    for words in (
        "WORKSPACE:2: r1 does not match",
        "1" * 64,
        right,
        "WORKSPACE:3: r2 does not",
        "2" * 64,
        sha256(b"b"),
    ):
        assert words in str(caught.value)


def test_a_mirror_with_other_content_is_passed_over_with_a_warning(site):
    urls = [site.put("parked/first.zip", b"<html>"), site.put("second.zip", b"a")]
    assets, warnings = load_workspace(f'http_archive(name = "a", urls = {urls}, sha256 = "{sha256(b"a")}")')
    assert list(assets.files) == ["distdir/first.zip"]
    assert sha256(b"<html>") in warnings[0]


def test_integrity_and_spaces_inside_a_url(site):
    site.put("x/a.zip", b"a")
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(b"a").digest()).decode()
    rule = f'http_archive(name = "a", url = "{site.root}/ x/a.zip?raw=", integrity = "{integrity}")'
    site.pages["/x/a.zip?raw="] = b"b"
    with pytest.raises(FetchError, match=hashlib.sha512(b"b").hexdigest()):
        load_workspace(rule)
    site.pages["/x/a.zip?raw="] = b"a"
    assert list(load_workspace(rule)[0].files) == ["distdir/a.zip"]
    site.pages.clear()
    assert load_workspace(rule)[0].items[0].sha256 == sha256(b"a")


def test_a_rule_with_no_hash_is_a_gap_that_gives_the_hash(site):
    assets, warnings = load_workspace(f'http_archive(name = "a", url = "{site.put("a.zip", b"a")}")')
    assert list(assets.files) == ["distdir/a.zip"]
    assert f'add sha256 = "{sha256(b"a")}"' in assets.gaps[0]
    assert assets.gaps[0] in warnings[0]


def test_a_workspace_gets_no_variable_and_no_bare_path(site, monkeypatch):
    write({"secret": "s"})
    monkeypatch.setenv("TOKEN", "hunter2")
    with pytest.raises(FetchError, match="404"):
        load_workspace(f'http_file(name = "a", url = "{site.root}/${{TOKEN}}")')
    assert "hunter2" not in site.log[0][0]
    assets, _ = load_workspace('http_file(name = "a", url = "secret")')
    assert (assets.items, assets.gaps) == ([], ["WORKSPACE:1: a is not included: it has no http, https or file URL"])


def test_a_place_is_listed_once(site):
    url = site.put("a.zip", b"a")
    assets, _ = load_workspace(f'[http_file(name = n, url = u) for n, u in [("a", "{url}"), ("b", x), ("c", x)]]')
    [gap] = assets.gaps
    assert gap.startswith("WORKSPACE:1: each of b, c is not included") and "; a is included, but" in gap


@pytest.mark.full
def test_a_git_repository_is_its_pinned_commit_as_bazel_would_make_it():
    write({"g/src/run.sh": "#!/bin/sh\n"})
    os.chmod("g/src/run.sh", 0o755)
    os.symlink("run.sh", "g/src/link")
    pinned = commit("g", {"src/a.txt": "old\n", "src/test.txt": "t", ".gitattributes": "test.txt export-ignore\n"})
    commit("g", {"src/a.txt": "newer\n"})
    write({"w/fix.patch": "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-old\n+patched\n", "w/g.BUILD": "# build"})
    rule = (
        f'new_git_repository(name = "g", remote = "{Path("g").absolute().as_uri()}", commit = "{pinned[:10]}",'
        ' strip_prefix = "src", build_file = "//:g.BUILD", patches = ["//:fix.patch"], patch_args = ["-p1"])'
    )
    assets, _ = load_workspace(rule)
    script = b"#!/bin/sh\n"
    assert unpacked(assets) == {
        "a.txt": b"patched\n",
        "test.txt": b"t",
        "run.sh": script,
        "link": script,
        "BUILD.bazel": b"# build",
        "WORKSPACE": b"",
    }
    assert os.access("out/bazel-repositories/g/run.sh", os.X_OK) and os.path.islink("out/bazel-repositories/g/link")
    assert (
        Path("out/wheelhouse.bazelrc").read_text(encoding="utf-8")
        == f"common --override_repository=g={Path.cwd()}/out/bazel-repositories/g\n"
    )
    assert assets.items[0].version == pinned
    assert load_workspace(rule, cache="other")[0].items == assets.items
    shutil.rmtree("g")
    assert load_workspace(rule)[0].items == assets.items


@pytest.mark.full
def test_a_branch_is_held_to_its_first_commit_and_submodules_come_along():
    commit("sub", {"s.txt": "s"})
    commit("g", {"WORKSPACE": "# own"})
    git("g", "submodule", "add", "-q", "../sub", "deps/sub")
    first = commit("g", {})
    rule = f'git_repository(name = "g", remote = "{Path("g").absolute()}", branch = "main", init_submodules = True)'
    assets, _ = load_workspace(rule)
    assert unpacked(assets).items() >= {"deps/sub/s.txt": b"s", "WORKSPACE": b"# own"}.items()
    second = commit("g", {"new.txt": "n"})
    assert load_workspace(rule, earlier=assets.cargo, cache="other")[0].items[0].version == first
    moved, _ = load_workspace(rule, upgrade=True)
    assert moved.items[0].version == second
    assert "new.txt" in unpacked(moved)


@pytest.mark.full
def test_a_commit_that_is_not_there():
    commit("g", {"a": "a"})
    with pytest.raises(FetchError, match=f"WORKSPACE:1: g: .* has no commit {'1' * 40}"):
        load_workspace(f'git_repository(name = "g", remote = "{Path("g").absolute()}", commit = "{"1" * 40}")')
