"""--add, and bases that are mirrors, inventories or plain folders."""

import shutil
from pathlib import Path

import pytest

import wheelhouse
from tests.sources.conftest import Projects
from tests.support.index import Index
from tests.support.tools import build_tool_wheels, run
from tests.support.wheels import write_wheel

LINUX = {"targets": ["debian12"]}


def carried(folder):
    return sorted(path.name.rsplit("-", 3)[0] for path in Path(folder).rglob("*.whl"))


def pinned(result, number=0):
    return {package.name: package.version for package in result.closures[number].packages}


def add(*requirements, since="w1", output="w2", **options):
    return wheelhouse.bundle(requirements, since=since, add=True, output=output, refresh=True, **options)


@pytest.fixture
def later(releases):
    """What the index gains after the first week."""

    def gain():
        releases.add("app", "2.0")
        releases.add("six", "1.17.0")
        releases.add("extra", "1.0", ["six"])

    return gain


@pytest.mark.parametrize("base", ["w1", "w1.tar", "w1/manifest.json"])
def test_it_keeps_requirements_targets_and_files(make, releases, later, base):
    releases.add("colour", "1.0")
    Path("model.bin").write_bytes(b"weights")
    first = {"targets": ["debian12", "windows-py3.12"], "exclude": ["lib"], "files": ["model.bin"]}
    make("w1", "colour; os_name == 'nt'", **first)
    wheelhouse.merge("w1", output="w1.tar")
    later()
    Path("model.bin").rename("away")
    result = add("extra", since=base)
    assert pinned(result) == {"app": "1.0", "six": "1.10.0", "extra": "1.0"} and not result.warnings
    assert pinned(result, 1) == {**pinned(result), "colour": "1.0"} and carried("w2") == ["extra-1.0"]
    wheelhouse.merge(["w1", "w2"], output="whole")
    assert wheelhouse.verify("whole").ok and Path("whole/files/model.bin").read_bytes() == b"weights"


@pytest.mark.full
def test_it_goes_on_from_a_delta_and_installs_with_sync(make, releases, later, versions):
    make("w1")
    later()
    releases.add("third", "1.0")
    add("extra")
    add("third", since="w2", output="w3")
    for week in ("w1", "w2", "w3"):
        run("python3", f"{week}/install.py", "--venv", "env", "--sync")
    assert versions("app", "extra", "third") == "1.0 1.0 1.0" and carried("w3") == ["third-1.0"]


def test_a_new_range_overrules_the_old_and_a_bare_name_does_not(make, releases, later):
    releases.add("tool", "1.0", ["lib; extra == 'fast'"], extras=["fast"])
    releases.add("tool", "2.0", ["lib; extra == 'fast'"], extras=["fast"])
    wheelhouse.bundle(["tool[fast]<2"], output="w1", **LINUX)
    assert pinned(add("tool", upgrade=True)) == {"tool": "1.0", "lib": "1.0"}
    assert pinned(add("tool>=2")) == {"tool": "2.0", "lib": "1.0"}


def test_a_new_target_gets_everything(make):
    Path("model.bin").write_bytes(b"weights")
    make("w1", files=["model.bin"], **LINUX)
    result = add(targets=["windows-py3.12"])
    assert [closure.target.name for closure in result.closures] == ["debian12", "windows-py3.12"]
    assert {"app-1.0", "lib-1.0"} < set(carried("w2")) and Path("w2/files/model.bin").exists()


def test_a_supplied_wheel_is_never_replaced_by_a_namesake(make, releases, later):
    write_wheel(Path("own"), "ledger", "1.0")
    first = make("w1", "ledger", find_links=["own"], **LINUX)
    shutil.rmtree("own")
    later()
    releases.add("ledger", "1.0", files={"ledger/stranger.py": ""})
    releases.add("ledger", "9.0")
    second = add("extra", upgrade=True, no_cache_dir=True)
    sums = [{p.name: p.file.sha256 for p in result.closures[0].packages}["ledger"] for result in (first, second)]
    assert sums[0] == sums[1]
    with pytest.raises(wheelhouse.WheelhouseError, match=r"(?s)--since bundle.*ledger-1\.0"):
        add(since="w2", output="w3", no_cache_dir=True)
    assert pinned(add(write_wheel(Path("own"), "ledger", "1.1"), since="w2", output="w3"))["ledger"] == "1.1"


@pytest.mark.full
@pytest.mark.parametrize("options", [{}, {"build_on_server": ["ledger"]}])
def test_a_project_folder_is_kept_until_it_is_named_again(make, releases, later, options):
    releases.add_real(build_tool_wheels())
    projects = Projects(releases)
    first = make("w1", projects.folder("checkout", "ledger"), **options)
    shutil.rmtree("checkout")
    later()
    second = add("extra")
    kept = [next(p for p in wheelhouse.show(week).closures[0].packages if p.name == "ledger") for week in ("w1", "w2")]
    assert (kept[0].source, kept[0].file.sha256) == (kept[1].source, kept[1].file.sha256)
    assert carried("w2") == ["extra-1.0"] and set(second.warnings) <= set(first.warnings)
    assert pinned(add(projects.folder("elsewhere", "ledger", "1.1")))["ledger"] == "1.1"


def test_a_private_index_of_pips_settings_is_not_replaced_by_the_public_one(releases, monkeypatch):
    with Index() as private, Index() as moved:
        for index in (private, moved):
            index.add("ledger", "1.0")
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", private.url)
        wheelhouse.bundle(["ledger"], output="w1")
        monkeypatch.delenv("PIP_EXTRA_INDEX_URL")
        releases.add("ledger", "9.0")
        with pytest.raises(wheelhouse.WheelhouseError, match=r"(?s)dependency confusion.*ledger came from"):
            add("six")
        moved.add("ledger", "1.1")
        assert pinned(add("ledger>1", extra_index_urls=[moved.url]))["ledger"] == "1.1"


def test_a_recorded_index_that_has_moved_can_be_barred(releases):
    with Index() as old:
        old.add("ledger", "1.0")
        wheelhouse.bundle(["ledger"], extra_index_urls=[old.url], output="w1")
    with Index() as new:
        new.add("ledger", "1.0")
        assert "six" in pinned(add("six", extra_index_urls=[new.url], index_not_for=[f"*={old.url}"]))


def test_each_target_keeps_its_own_supplied_wheel(releases):
    write_wheel(Path("own"), "fast", "1.0", tag="cp311-cp311-manylinux_2_17_x86_64")
    write_wheel(Path("own"), "fast", "2.0", tag="cp312-cp312-win_amd64")
    wheelhouse.bundle(["fast"], find_links=["own"], targets=["debian12", "windows-py3.12"], output="w1")
    result = add("six")
    assert [pinned(result, number)["fast"] for number in (0, 1)] == ["1.0", "2.0"]


def test_it_needs_a_base(cli):
    assert "--since" in cli("bundle", "app", "--add", "-o", "out", status=2).stderr


def test_without_it_a_delta_says_what_it_drops(make, later):
    Path("model.bin").write_bytes(b"weights")
    make("w1", files=["model.bin"])
    later()
    packages, files = wheelhouse.bundle(["extra"], since="w1", output="w2", refresh=True).warnings
    assert "drops 2 packages" in packages and "app, lib" in packages and "--add" in packages and "model.bin" in files


def test_a_known_name_with_other_bytes_is_told_online(releases):
    wheelhouse.bundle([write_wheel(Path("a"), "ledger", "1.0")], output="w1")
    wheelhouse.mirror("w1", into="m")
    changed = write_wheel(Path("b"), "ledger", "1.0", files={"ledger/more.py": ""})
    for base in ("w1", "m", "a"):
        warnings = wheelhouse.bundle([changed], since=base, output="w2").warnings
        assert any("has a different hash in the base bundle" in warning for warning in warnings)


@pytest.mark.parametrize("base", ["m", "list.txt", "utf16.txt", "w1/wheels"])
@pytest.mark.parametrize("adds", [False, True])
def test_a_mirror_its_list_or_a_folder_is_a_base(make, later, cli, base, adds):
    make("w1", **LINUX)
    cli("mirror", "w1", "--into", "m", "--list", "-o", "list.txt")
    Path("utf16.txt").write_text(Path("list.txt").read_text("utf-8"), "utf-16", newline="\r\n")
    later()
    asked = ["extra"] if adds else ["app", "extra"]
    result = wheelhouse.bundle(asked, since=base, add=adds, output="w2", refresh=True, **LINUX)
    assert pinned(result) == {"app": "1.0", "lib": "1.0", "six": "1.10.0", "extra": "1.0"} and not result.warnings
    assert carried("w2/wheels") == ["extra-1.0"] and bool(carried("w2/tools")) == (base == "w1/wheels")
    assert wheelhouse.mirror("w2", into="m").added == ("packages/extra/extra-1.0-py2.py3-none-any.whl",)
    wheelhouse.merge(["m", "w2"], output="whole")
    assert wheelhouse.verify("whole").ok


@pytest.mark.parametrize(
    ("text", "said"), [("# wheelhouse-inventory 3\n", "newer"), ("# wheelhouse-inventory 1\nabc\n", "line 2")]
)
def test_a_list_that_cannot_be_read_is_refused(cli, text, said):
    Path("list.txt").write_text(text, "utf-8")
    assert said in cli("bundle", "app", "--since", "list.txt", "-o", "out", status=1).stderr


def test_a_renamed_file_crosses_once(make):
    Path("a.bin").write_bytes(b"weights")
    make("w1", files=["a.bin"])
    Path("a.bin").rename("b.bin")
    assert "files/b.bin" in make("w2", files=["b.bin"], since="w1").shipment.omitted
    wheelhouse.mirror("w1", into="m")
    assert Path("m", wheelhouse.mirror("w2", into="m").files["files/b.bin"]).read_bytes() == b"weights"


@pytest.mark.full
def test_a_mirror_keeps_its_own_build_of_an_unchanged_sdist(releases):
    releases.add_real(build_tool_wheels())
    stamp = "import os; open('ledger.py', 'a').write('# ' + os.urandom(8).hex())"
    Projects(releases).sdist("ledger", preamble=stamp)
    wheelhouse.bundle(["ledger"], output="w1", no_cache_dir=True)
    wheelhouse.mirror("w1", into="m")
    assert not wheelhouse.bundle(["ledger"], since="m", output="w2", no_cache_dir=True).warnings and not carried("w2")
    Path("list.txt").write_text(wheelhouse.inventory("m"), "utf-8")
    made = wheelhouse.bundle(["ledger", "six"], since="list.txt", output="w2", no_cache_dir=True)
    result = wheelhouse.mirror("w2", into="m")
    assert "different hash" in made.warnings[-1] and "is kept" in result.warnings[0]
    assert [place.split("/")[1] for place in result.added] == ["six"]


def listed(*bundles):
    wheelhouse.mirror(bundles, into="m")
    Path("list.txt").write_text(wheelhouse.inventory("m"), "utf-8")
    return "list.txt"


@pytest.mark.parametrize("base", ["list.txt", "m"])
def test_a_mirrors_private_project_is_not_replaced_by_a_namesake(releases, base):
    wheelhouse.bundle([write_wheel(Path("own"), "ledger", "1.0")], output="w1", **LINUX)
    listed("w1")
    with pytest.raises(wheelhouse.WheelhouseError, match=r"(?s)ledger was not found in any index.*remove --add"):
        add("six", since="list.txt", **LINUX)
    releases.add("ledger", "9.0")
    with pytest.raises(wheelhouse.WheelhouseError, match=r"(?s)dependency confusion.*ledger came from"):
        add("six", since=base, upgrade=True, **LINUX)
    assert pinned(add("six", since=base, exclude=["ledger"], **LINUX)) == {"six": "1.10.0"}


def test_a_wheel_of_a_private_sdist_is_not_replaced_by_a_namesake(releases, monkeypatch):
    releases.add("ledger", "9.0")
    with Index() as private:
        Projects(private).quick_sdist("ledger")
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", private.url)
        wheelhouse.bundle(["ledger"], output="w1")
        monkeypatch.delenv("PIP_EXTRA_INDEX_URL")
        assert pinned(add("six", extra_index_urls=[private.url]))["ledger"] == "1.0"
    with pytest.raises(wheelhouse.WheelhouseError, match="dependency confusion"):
        add("six")


def test_what_was_pruned_or_dropped_crosses_again(make):
    make("w1", **LINUX)
    listed("w1")
    wheelhouse.mirror(into="m", remove=["lib"])
    with pytest.raises(wheelhouse.WheelhouseError, match=r"--restore lib==1\.0"):
        add(since=["w1", listed()])
    wheelhouse.mirror(into="m", restore=["lib"])
    (warning,) = add(since=["w1", listed()]).warnings
    assert "the mirror does not have lib 1.0" in warning and carried("w2") == ["lib-1.0"]
    assert wheelhouse.mirror("w2", into="m").added
    wheelhouse.bundle(["six"], since="w1", output="w3", **LINUX)
    add("lib", since=["w1", "w3"], output="w4")
    assert carried("w4") == ["lib-1.0"]


def test_a_base_from_far_back_does_not_overrule_the_later_ones(make, releases):
    make("w1")
    releases.add("lib", "1.1")
    add(upgrade_packages=["lib"])
    add(since="w2", output="w3")
    assert pinned(add(since=["w3", "w1"], output="w4"))["lib"] == "1.1"


def test_a_new_target_gets_what_its_markers_ask_for(releases):
    releases.add("backport", "1.0")
    asked = ["lib", 'backport; python_version < "3.11"', 'six; python_version >= "3.11"']
    wheelhouse.bundle(asked, output="w1", **LINUX)
    add()
    result = add(since="w2", output="w3", targets=["debian11"])
    assert [sorted(pinned(result, number)) for number in (0, 1)] == [["lib", "six"], ["backport", "lib"]]


def test_a_pin_that_moves_is_reported(make, releases):
    make("w1")
    releases.add("six", "1.9.0")
    releases.add("old", "1.0", ["six<1.10"])
    assert any(
        "six is downgraded from 1.10.0 in the base bundle to 1.9.0" in text and "old needs six<1.10" in text
        for text in add("old").warnings
    )


def test_a_mirror_names_no_target(make):
    make("w1")
    assert "for this machine" in add(since=listed("w1")).warnings[0]
