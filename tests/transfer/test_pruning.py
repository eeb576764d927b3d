"""mirror --remove and --keep, plain folders, and the projects that were asked for in vain."""

import gzip
import json
import os
import random
import shlex
from pathlib import Path

import pytest

import wheelhouse
from tests.support.wheels import write_wheel
from tests.transfer.servers import get, nginx, serve
from wheelhouse.mirroring.newest_choices import NewestChoices
from wheelhouse.mirroring.store import Store


def fill(*releases):
    """Each is a name, a version, and perhaps its requirements and the other details of a wheel."""
    for name, version, *more in releases:
        write_wheel(Path("old", version), name, version, *more[:1], **(more[1] if more[1:] else {}))
    wheelhouse.mirror("old", into="m")


def held():
    names = sorted(path.name for path in Path("m/packages").rglob("*.whl"))
    pages = [json.loads(page.read_bytes()) for page in Path("m/simple").glob("*/index.json")]
    assert names == sorted(file["filename"] for page in pages for file in page["files"])
    assert len([*Path("m/packages").rglob("*.metadata")]) == len(names)
    return " ".join(name.rsplit("-", 3)[0] for name in names)


def snapshot():
    return {path: path.read_bytes() for path in Path("m").rglob("*") if path.is_file()}


def test_remove_takes_a_range_or_a_whole_project(cli):
    fill(("My_Lib", "1.0"), ("My_Lib", "1.5"), ("My_Lib", "2.0"), ("gone", "1.0"))
    before = snapshot()
    said = cli("mirror", "--into", "m", "--remove", "my.lib<2", "--remove", "go*", "--dry-run").stdout
    assert "Would remove 3 files" in said and "My_Lib-1.5" in said and snapshot() == before
    cli("mirror", "--into", "m", "--remove", "my.lib<2", "--remove", "go*")
    assert held() == "My_Lib-2.0" and not [*Path("m").rglob("gone")]
    assert "gone" not in Path("m/simple/index.html").read_text("utf-8")
    assert "no release that matches --remove gone" in cli("mirror", "--into", "m", "--remove", "gone").stderr


def test_remove_names_what_it_breaks():
    fill(("app", "1.0", ["lib<2"]), ("top", "1.0", ["app"]), ("free", "1.0", ["lib"]), ("lib", "1.0"), ("lib", "2.0"))
    (warning,) = wheelhouse.mirror(into="m", remove=["lib==1.0"]).warnings
    assert warning.endswith(": app 1.0, top 1.0")


def test_a_removed_release_stays_out_until_the_printed_command_lets_it_in(cli):
    fill(("lib", "1.0"), ("lib", "2.0"), ("lib", "3.0"))
    wheelhouse.mirror(into="m", remove=["lib==2.0"], keep=1)
    assert wheelhouse.inventory("m").endswith(".whl\nremoved  lib==2.0\n")
    result = wheelhouse.mirror("old", into="m")
    assert held() == "lib-1.0 lib-3.0" and result.kept_out == ("lib 2.0",)
    cli(*shlex.split(result.warnings[0].splitlines()[-1])[1:])
    assert held() == "lib-1.0 lib-2.0 lib-3.0" and "removed" not in wheelhouse.inventory("m")


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
@pytest.mark.parametrize("first", [0o022, 0o027])
def test_an_addition_is_as_readable_as_the_mirror(first):
    before = os.umask(first)
    try:
        fill(("lib", "1.0"))
        os.umask(0o077)
        fill(("lib", "2.0"), ("new", "1.0"))
    finally:
        os.umask(before)
    modes = {path.stat().st_mode & 0o777 for path in Path("m").rglob("*")}
    assert modes == {0o777 & ~first, 0o666 & ~first}


@pytest.mark.full
def test_a_full_disk_is_named_and_can_be_pruned(shell):
    write_wheel(Path("old"), "lib", "1.0", files={"lib/data": random.Random(0).randbytes(300_000)})
    write_wheel(Path("old"), "lib", "2.0")
    write_wheel(Path("new"), "more", "1.0")
    steps = "mount -t tmpfs -o size=1m tmpfs disk; wheelhouse mirror old --into disk/m; ! cat /dev/zero > disk/log;"
    steps += "! wheelhouse mirror new --into disk/m 2>&1; wheelhouse mirror --into disk/m --remove lib==1.0;"
    said = shell(f"mkdir disk; unshare -rm sh -ec '{steps} wheelhouse mirror --into disk/m --list'")
    assert "the disk of the mirror disk/m is full" in said and said.endswith(".whl\nremoved  lib==1.0\n")


@pytest.mark.parametrize("output", ["b.tar", "v.tar.001", "v-tar.sha256", "folder/README.txt"])
def test_a_report_does_not_overwrite_a_bundle(folder, cli, output):
    wheelhouse.merge("folder", output="b.tar")
    wheelhouse.merge("folder", output="v.tar", split="1MB")
    wheelhouse.mirror("folder", into="m")
    before = Path(output).read_bytes()
    cli("mirror", "--into", "m", "--list", "-o", output, status=2)
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize("seed", range(8))
def test_the_one_pass_finds_the_same_breakage_as_the_resolver(seed, monkeypatch):
    chance, ranges = random.Random(seed), ["", "", ">=2", "<3", "==1"]
    for name in "abcdef":
        for version in "123":
            others = chance.sample([other for other in "abcdef" if other != name], chance.randrange(3))
            write_wheel(Path("old"), name, version, [other + chance.choice(ranges) for other in others])
    wheelhouse.mirror("old", into="m")
    quick = wheelhouse.mirror(into="m", remove=["a==1", "b>=2"], dry_run=True)
    monkeypatch.setattr(NewestChoices, "settles", lambda *_: False)
    assert quick == wheelhouse.mirror(into="m", remove=["a==1", "b>=2"], dry_run=True)


LIBS = [("lib", "1.0"), ("lib", "1.5"), ("lib", "2.0")]
WINDOWS, LINUX = {"tag": "cp311-cp311-win_amd64"}, {"tag": "cp311-cp311-manylinux_2_17_x86_64"}


@pytest.mark.parametrize(
    ("releases", "left"),
    [
        pytest.param([("app", "1.0", ["lib<1.5"]), ("app", "2.0", ["lib"]), *LIBS], "app-2.0 lib-2.0", id="plain"),
        pytest.param([("app", "1.0", ["lib<2"]), *LIBS], "app-1.0 lib-1.5 lib-2.0", id="bound"),
        pytest.param(
            [("app", "1.0", ["mid<2"]), ("mid", "1.0", ["lib==1.0"]), ("mid", "2.0"), *LIBS],
            "app-1.0 lib-1.0 lib-2.0 mid-1.0 mid-2.0",
            id="chain",
        ),
        pytest.param(
            [("app", "1.0", ["x", "lib<2"]), ("x", "1.0", ["lib"]), ("x", "2.0", ["lib>=2"]), *LIBS],
            "app-1.0 lib-1.5 lib-2.0 x-1.0 x-2.0",
            id="together",
        ),
        pytest.param(
            [("app", "1.0", ["lib<1.5; extra == 'old'"], {"extras": ["old"]}), *LIBS],
            "app-1.0 lib-1.0 lib-2.0",
            id="extra",
        ),
        pytest.param(
            [
                ("app", "1.0", ["lib"]),
                ("lib", "1.0", [], LINUX),
                ("lib", "1.5", [], LINUX),
                ("lib", "2.0", [], WINDOWS),
            ],
            "app-1.0 lib-1.5 lib-2.0",
            id="platform",
        ),
        pytest.param([("app", "1.0", ["lib<2", "excluded"]), *LIBS], "app-1.0 lib-1.5 lib-2.0", id="incomplete"),
        pytest.param([*LIBS, ("lib", "3.0rc1")], "lib-2.0 lib-3.0rc1", id="pre-release"),
    ],
)
def test_keep_never_takes_what_a_kept_release_needs(releases, left):
    fill(*releases)
    assert not wheelhouse.mirror(into="m", keep=1).warnings and held() == left


@pytest.mark.parametrize(("targets", "left"), [(["debian12"], "2.0"), (["debian12", "debian11"], "1.0 2.0")])
def test_keep_goes_by_the_targets_of_the_bundles(index, targets, left):
    index.add("pip", "24.0")
    index.add("app", "1.0", ["lib"])
    index.add("lib", "1.0")
    wheelhouse.bundle(["app"], targets=targets, output="w1")
    index.add("lib", "2.0", python=">=3.11")
    wheelhouse.bundle(["app"], targets=targets, output="w2", refresh=True)
    assert not wheelhouse.mirror(["w1", "w2"], into="m", keep=1).removed
    wheelhouse.mirror(into="m", keep=1)
    assert json.loads(Path("m/simple/lib/index.json").read_bytes())["versions"] == left.split()


def test_pages_go_first_and_the_next_run_finishes(monkeypatch):
    fill(*LIBS)
    with monkeypatch.context() as patch:
        patch.setattr(Store, "_delete", lambda store, place: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            wheelhouse.mirror(into="m", keep=1)
    assert "lib-1.0" not in Path("m/simple/lib/index.html").read_text("utf-8") and [*Path("m").rglob("lib-1.0*")]
    wheelhouse.mirror(into="m", keep=1)
    assert held() == "lib-2.0"


@pytest.mark.parametrize("mine", [".wheelhouse/mine.whl", ".wheelhouse/drafts/notes", "mirror.json", "simple/x"])
@pytest.mark.parametrize("options", [{"bundles": "old"}, {"keep": 1}])
def test_only_the_marker_makes_a_folder_a_mirror(mine, options):
    write_wheel(Path("old"), "lib", "1.0")
    Path("m", mine).parent.mkdir(parents=True)
    Path("m", mine).write_text('{"format_version": 1}', "utf-8")
    before = snapshot()
    with pytest.raises(wheelhouse.WheelhouseError, match="not a mirror"):
        wheelhouse.mirror(into="m", **options)
    assert snapshot() == before


def test_a_page_cannot_lead_a_removal_out_of_the_mirror():
    fill(*LIBS)
    Path("precious").touch()
    page = Path("m/simple/lib/index.json")
    page.write_bytes(page.read_bytes().replace(b"packages/lib/lib-1.0-py2.py3-none-any.whl", b"../precious"))
    with pytest.raises(wheelhouse.WheelhouseError, match="damaged"):
        wheelhouse.mirror(into="m", keep=1)
    assert Path("precious").exists()


def test_a_url_is_no_folder(cli):
    said = cli("mirror", "x", "--into", "http://me:secret@index.example.com/", status=2).stderr
    assert "wheelhouse publish" in said and "secret" not in said and not Path("http:").exists()


def test_a_folder_s_broken_files_are_named_and_the_rest_is_taken():
    write_wheel(Path("old"), "cut", "1.0").write_bytes(b"PK")
    write_wheel(Path("old"), "lib", "1.0")
    Path("old/tool-2.0.tar.gz").write_bytes(b"an sdist")
    result = wheelhouse.mirror("old", into="m")
    assert len(result.added) == 2 and "cut-1.0" in result.warnings[0]


def test_show_gives_a_folder_s_order_and_what_it_lacks(cli):
    fill(("app", "1.0", ["lib<2", "fast", "colour; os_name == 'nt'"]), ("fast", "1.0", [], LINUX), *LIBS)
    paths = cli("show", "old", "-t", "debian12", "--format", "paths").stdout.split()
    assert [Path(path).name.rsplit("-", 3)[0] for path in paths] == ["fast-1.0", "lib-1.5", "app-1.0"]
    lacks = wheelhouse.show("old", target="windows-py3.11").lacks
    assert [text.split(",")[0] for text in lacks] == ["app 1.0 needs fast", "app 1.0 needs colour"]
    assert "manylinux" in lacks[0] and "app 1.0 needs lib<2" in cli("why", "lib", "old", "-t", "debian12").stdout


def test_why_finds_a_chain_through_an_old_release():
    fill(("app", "1.0", ["lib"]), ("app", "2.0"), ("lib", "1.0"))
    (reasons,) = wheelhouse.why("lib", "old")
    assert [[f"{one.name} {one.version}" for one in chain] for chain in reasons.chains] == [["app 1.0", "lib 1.0"]]


@pytest.mark.full
@pytest.mark.parametrize("server", [serve, nginx])
def test_what_was_asked_for_in_vain_becomes_a_requirements_file(cli, server):
    fill(*LIBS)
    with server("m") as port:
        for name in ("lib", "new-one", "new-one", "later", "-r%20x", "a%0Ab"):
            get(port, f"/simple/{name}/")
        get(port, "/packages/lib/absent.whl")
    fill(("later", "1.0"))
    logs = ["nginx/access"] if server is nginx else []
    cli("wanted", "m", *logs, "-o", "wanted.txt")
    assert Path("wanted.txt").read_text("utf-8").splitlines()[1:] == ["new-one"]


def test_a_rotated_log_is_read_and_another_file_is_refused(cli):
    line = '192.0.2.1 - - [01/Jan/2027:00:00:00 +0000] "GET /python/simple/{}/ HTTP/1.1" {} 153 "-" "pip/24.0"\n'
    text = line.format("Zope.Interface", 404) + line.format("added", 404) + line.format("added", 200)
    Path("access.log.2.gz").write_bytes(gzip.compress(text.encode()))
    assert wheelhouse.wanted("access.log.2.gz") == ("zope-interface",)
    Path("notes.txt").write_text("flask\n", "utf-8")
    assert "access log" in cli("wanted", "notes.txt", status=1).stderr


def test_keep_minds_extras_together_and_remove_tells_of_a_lost_one():
    needs = ['lib>=2,!=2.5; extra == "x"', 'lib<3; extra == "y"']
    fill(("app", "1.0", needs, {"extras": ["x", "y"]}), *(("lib", version) for version in ("1.0", "2.0", "2.5", "3.0")))
    wheelhouse.mirror(into="m", keep=1)
    assert held() == "app-1.0 lib-2.0 lib-2.5 lib-3.0"
    assert "app 1.0" in wheelhouse.mirror(into="m", remove=["lib<3"]).warnings[0]


def test_keep_leaves_each_target_a_release(releases):
    releases.add("num", "1.0")
    releases.add("num", "2.0", python=">=3.9")
    wheelhouse.mirror(wheelhouse.bundle(["num"], targets=["debian12", "rhel8"], output="b").path, into="m")
    assert not wheelhouse.mirror(into="m", keep=1).removed
