"""wheelhouse.toml and [tool.wheelhouse]."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.inputs.jobs import LINUX, WINDOWS, read, refusal, roots, write
from tests.support.tools import wheelhouse
from tests.support.wheels import write_wheel
from wheelhouse import bundle, lock
from wheelhouse.errors import UsageError

SETTINGS = f"""
requirements = ["a>=1", "-r more.txt"]
targets = ["{LINUX}", "{WINDOWS}"]
output = "dist/bundle"
find-links = "wheels"
exclude-newer = 2024-06-30
extra-index-url = ["https://example.com/${{TEAM}}"]
pre = true
"""


@pytest.mark.parametrize(("name", "head"), [("wheelhouse.toml", ""), ("pyproject.toml", "[tool.wheelhouse]")])
def test_the_file_holds_the_whole_job(name, head, monkeypatch):
    monkeypatch.setenv("TEAM", "ours")
    write("more.txt", "b")
    write(name, head + SETTINGS)
    job, warnings = read(output=None)
    assert ([line.name for line in job.request.roots], warnings) == (["a", "b"], ())
    assert [target.name for target in job.targets] == [LINUX, WINDOWS]
    assert (job.output, job.options.pre, job.options.exclude_newer) == (
        Path("dist/bundle"),
        True,
        datetime(2024, 6, 30, tzinfo=UTC),
    )
    assert str(job.options.indexes[0]) == "https://example.com/ours/"


def test_paths_are_relative_to_the_file():
    wheel = write_wheel(Path("app/wheels"), "a", "1")
    write("app/limits.txt", "b<2")
    text = f'requirements = ["wheels/{wheel.name}"]\nconstraint = "limits.txt"\noutput = "out"\ncache-dir = "c"'
    job, _ = read(config=write("app/job.toml", text), output=None)
    assert (job.request.roots[0].url, job.request.constraints[0].name) == (wheel.absolute().as_uri(), "b")
    assert (job.output, job.options.cache_dir) == (Path("app/out"), Path("app/c"))


def test_the_caller_goes_before_the_file():
    write("wheelhouse.toml", f'requirements = ["a"]\ntarget = "{LINUX}"\noutput = "theirs"\nexclude = ["x"]')
    job, warnings = read(requirements=["b"], targets=[WINDOWS], output="mine")
    assert ([line.name for line in job.request.roots], job.targets[0].name, job.output.name) == (["b"], WINDOWS, "mine")
    assert job.request.excluded == {"x"}
    assert "its requirements are ignored" in warnings[0]
    assert not read(requirements=["b"], no_config=True)[0].request.excluded


def test_every_unknown_key_and_wrong_type_is_named():
    write(
        "wheelhouse.toml", 'requirments = ["a"]\npre = "yes"\ntargets = [3]\ntimeout = true\nvariables = {}\n[audit]\n'
    )
    problems = refusal()
    assert problems[:4] == (
        "wheelhouse.toml:1: requirments is not a known setting; did you mean requirements?",
        "wheelhouse.toml:2: pre must be true or false",
        "wheelhouse.toml:3: targets (item 1) must be a string",
        "wheelhouse.toml:4: timeout must be a number, 0 or greater",
    )
    assert [each[:52] for each in problems[4:]] == ["wheelhouse.toml:5: variables is not a known setting;"]


def test_a_newer_format_is_refused():
    write("wheelhouse.toml", "format-version = 2\nnovelty = 1")
    assert refusal() == ("wheelhouse.toml: its format-version is 2, not 1; upgrade wheelhouse",)


def test_files_alone_are_something_to_do():
    write("wheelhouse.toml", '[[files]]\nurl = "https://example.com/model.bin"\n')
    assert [entry.url for entry in read()[0].options.files] == ["https://example.com/model.bin"]


def test_a_pyproject_that_does_not_name_wheelhouse_is_left_alone():
    write("pyproject.toml", "[broken")
    assert roots(requirements=["a"]) == ["a"]
    with pytest.raises(UsageError, match="no output"):
        read(requirements=["a"], output=None)


def test_a_bare_command_repeats_the_job(index):
    index.add_tools()
    wheel = index.add("a", "1")
    write("lib/pyproject.toml", '[project]\nname = "lib"\nversion = "1"\ndependencies = ["a"]')
    write("wheelhouse.toml", f'requirements = ["a"]\ntarget = "{WINDOWS}"\noutput = "dist/bundle"')
    wheelhouse("bundle")
    assert [path.name for path in Path("dist/bundle/wheels").iterdir()] == [wheel]
    wheelhouse("lock", "-e", "lib", "--deps-only", "-o", "locks")
    assert wheel in Path(f"locks/pylock.{WINDOWS}.toml").read_text(encoding="utf-8")


def test_wheelhouse_toml_goes_before_pyproject_and_says_so():
    write("pyproject.toml", '[tool.wheelhouse]\nrequirements = ["b"]')
    write("wheelhouse.toml", 'requirements = ["a"]')
    job, warnings = read()
    assert [line.name for line in job.request.roots] == ["a"]
    assert warnings == ("wheelhouse.toml is used instead of [tool.wheelhouse] in pyproject.toml",)


def test_the_form_of_a_bundle_is_in_the_settings_too(index):
    index.add("app", "1.0")
    settings = 'requirements = ["app"]\noutput = "b.tar"\nsplit = "200kB"\ninstaller = "pip"\nwith-advisories = false\n'
    Path("wheelhouse.toml").write_text(settings, encoding="utf-8")
    assert bundle().shipment.volumes > 1
    assert lock(output="locks").closures[0].packages[0].name == "app"
    with pytest.raises(TypeError, match="unknown options: split"):
        lock(output="locks", split="1MB")
