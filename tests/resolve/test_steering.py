"""Kept pins, --upgrade-package and --replace."""

import json
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import wheelhouse
from tests.resolve.test_choices import LINUX, locked, versions
from wheelhouse.errors import BuildError, FetchError, ResolutionError, UsageError
from wheelhouse.index.repository import Repository
from wheelhouse.job.options import LockOptions
from wheelhouse.model.records import Line
from wheelhouse.planning.job import read_job
from wheelhouse.planning.pins import pins_of
from wheelhouse.planning.resolution import Resolution


@pytest.fixture
def week_later(index):
    """app 1 and lib 1.0 are locked, and more has come out since."""
    index.add("app", "1", ["lib<2"])
    index.add("lib", "1.0")
    locked("app")
    for version in ("1.1", "1.2", "2.0", "2.1"):
        index.add("lib", version)
    index.add("app", "2", ["lib"])
    index.add("app", "3", ["lib"])


@pytest.mark.usefixtures("week_later")
class TestUpgradePackage:
    @pytest.mark.parametrize(
        ("given", "app", "lib"),
        [("Lib", "1", "1.2"), ("lib==1.1", "1", "1.1"), ("lib <1.2", "1", "1.1"), ("lib==2.0", "3", "2.0")],
    )
    def test_it_moves_the_pin_there(self, given, app, lib):
        result = locked("app", upgrade_packages=[given])
        assert [package.version for package in result.closures[0].packages] == [lib, app]
        assert not result.warnings

    def test_a_pin_that_cannot_move_is_told(self):
        locked("app", upgrade_packages=["lib"])
        (warning,) = locked("app", upgrade_packages=["lib"]).warnings
        assert "leaves lib at 1.2" in warning and "app 1 needs lib<2" in warning and "-P lib==2.1" in warning

    def test_an_unknown_name_is_told(self):
        assert "did you mean lib?" in locked("app", upgrade_packages=["libb"]).warnings[0]

    def test_a_range_that_the_requirements_forbid_is_refused(self):
        with pytest.raises(ResolutionError, match=r"--upgrade-package allows only lib==1\.1"):
            locked("lib==1.0", upgrade_packages=["lib==1.1"])
        with pytest.raises(UsageError, match="a name and a range"):
            locked("app", upgrade_packages=["lib=1.1"])

    @pytest.mark.parametrize("upgrade", [{"upgrade": True}, {"upgrade_packages": ["lib"]}])
    def test_an_upgrade_that_a_lock_forbids_is_told(self, upgrade):
        lock = next(Path("out").iterdir()).rename("pylock.toml")
        (warning,) = locked(requirement_files=[lock], **upgrade).warnings
        assert "pylock.toml" in warning and "update the lock file" in warning

    def test_an_amendment_moves_as_little_as_it_can(self):
        observer = wheelhouse.Observer()
        job = read_job(LockOptions, {"requirements": ["app"], "output": "out", "targets": [LINUX]}, observer, Path())
        with (
            Repository(job.options, observer, wants_wheels=False) as repository,
            Resolution(job, repository, observer, pins_of(job.output), download=False) as resolution,
        ):
            resolution.start()

            def amended(text):
                closure = resolution.amend(resolution.solve()[0], [Line(Requirement(text), "the test")])
                return [package.version for package in closure.packages]

            assert amended("lib>1.0") == ["1.1", "1"]
            with pytest.raises(ResolutionError):
                amended("lib>3")
            assert amended("lib>=2") == ["2.0", "2"]


@pytest.mark.parametrize("verb", [wheelhouse.lock, wheelhouse.bundle])
def test_a_kept_pin_gets_no_other_hash_in_silence(index, verb):
    def run():
        result = verb(["lib"], output="out", targets=[LINUX])
        return result.closures[0].packages[0].file, [text for text in result.warnings if "lib" in text]

    index.add("lib", "1.0")
    first, _ = run()
    index.add("lib", "1.0", tag="1-py3-none-any")
    file, warnings = run()
    assert (file.sha256, warnings) == (first.sha256, [])
    del index.files["lib-1.0-1-py3-none-any.whl"]
    index.add("lib", "1.0", files={"other.py": ""})
    with pytest.raises(wheelhouse.WheelhouseError, match=f"{index.files[first.filename].sha256}.*{first.sha256}"):
        run()


class TestReplace:
    @pytest.fixture(autouse=True)
    def _projects(self, index):
        index.add("app", "1", ["Old_Name==0.0"])
        index.add("new", "1.0", ["base"])
        index.add("new", "2.0", ["base"])
        index.add("base", "1")

    def test_it_holds_whoever_asks(self, index):
        result = locked("app", "old-name", replace=["old.name=New"])
        assert [package.name for package in result.closures[0].packages] == ["base", "new", "app"]
        assert not result.warnings and not index.asked_for("/old-name/")
        assert versions("app", replace=["old-name=new<2"])["new"] == "1.0"

    def test_a_range_that_the_two_may_share_is_not_dropped_in_silence(self):
        (warning,) = locked("old-name==1.0", replace=["old-name=new"]).warnings
        assert "--replace 'old-name=new==1.0'" in warning

    def test_it_is_recorded_and_respected(self):
        wheelhouse.bundle(["app"], output="bundle", targets=[LINUX], replace=["old-name=new"])
        (target,) = json.loads(Path("bundle/manifest.json").read_text(encoding="utf-8"))["targets"]
        assert target["replacements"] == {"old-name": "new"}
        (lock,) = locked("app", replace=["old-name=new"]).paths
        for subject in ("bundle", lock):
            findings = wheelhouse.audit(subject, targets=[LINUX]).findings
            assert not [finding for finding in findings if finding.fails and not finding.tool]
        again = wheelhouse.bundle(requirement_files=[lock], output="again")
        assert again.closures[0].replacements == {"old-name": "new"}

    @pytest.mark.parametrize("given", [["old"], ["old==1"], ["old=old"], ["a=b", "b=c"]])
    def test_what_makes_no_sense_is_refused(self, given):
        with pytest.raises(UsageError, match="replace"):
            locked("app", replace=given)


def test_every_obstacle_is_told_in_the_first_run(index):
    index.add("app", "1", ["broken", "absent", "left", "right"])
    index.add_file("broken", "broken-1.0.tar.gz", b"not an archive")
    index.add_file("worse", "worse-1.0.tar.gz", b"nor this")
    index.add("left", "1", ["shared<2"])
    index.add("right", "1", ["shared>=2"])
    index.add("shared", "1")
    index.add("shared", "2")
    with pytest.raises(ResolutionError) as raised:
        locked("app", "worse")
    assert isinstance(raised.value, BuildError)
    for words in ("broken-1.0.tar.gz", "worse-1.0.tar.gz", "absent was not found in any index", "no release of shared"):
        assert words in str(raised.value)


def test_the_refusal_of_a_freeze_offers_all_that_it_takes(index):
    index.add("app", "1")
    index.add("pywin32", "301", tag="cp311-cp311-win_amd64")
    index.add("arrays", "1", tag="cp38-cp38-win_amd64")
    index.add("arrays", "2")
    freeze = "app==1", "pywin32==301", "arrays==1", "local-tool==0.1"
    with pytest.raises(ResolutionError) as raised:
        locked(*freeze)
    assert "--exclude pywin32,local-tool" in raised.value.hint and "--override arrays" in raised.value.hint
    assert versions(*freeze, exclude=["pywin32,local-tool"], overrides=["arrays"]) == {"app": "1", "arrays": "2"}


def test_a_dead_url_in_metadata_is_traced_to_who_asked(index):
    index.add("app", "1", [f"lib @ {index.root}/gone/lib-1-py3-none-any.whl"])
    index.add("lib", "2")
    with pytest.raises(FetchError, match=r"(?s)404.*app 1 needs lib from that URL.*--override lib"):
        locked("app")
    assert versions("app", overrides=["lib"]) == {"app": "1", "lib": "2"}


@pytest.mark.parametrize(
    ("excluded", "warned"),
    [("arays", True), ("Arrays", False), ("arrays2", False), ("app2", False), ("pywin32", False)],
)
def test_a_misspelt_exclusion_is_told(index, excluded, warned):
    index.add("app", "1", ["arrays", "arrays2"])
    for name in ("app2", "arrays", "arrays2"):
        index.add(name, "1")
    warnings = wheelhouse.lock(["app", "app2"], exclude=[excluded], output="out").warnings
    told = "excluding arays has no effect: no such package is needed; did you mean arrays?"
    assert list(warnings) == ([told] if warned else [])
