"""The README's commands, every page of help, and shell completion."""

import pkgutil
import re
import shlex
from pathlib import Path

import pytest

import wheelhouse as library
from tests.support.manual import commands
from tests.support.roots import root
from tests.support.tools import ROOT, python, run, wheelhouse
from tests.support.wheels import write_wheel
from wheelhouse.cli.overview import COMMANDS
from wheelhouse.job.declaring import options_of
from wheelhouse.job.options import BundleOptions

README = (ROOT / "README.md").read_text(encoding="utf-8")
SETTING_UP = ("pip install .", "scripts/demo", "scripts/test")  # these fetch from the user's own index


@pytest.mark.full
def test_the_readme_commands_work_in_their_order(index, shell):
    Path("bin/python3.6").symlink_to(python("3.6"))
    index.add_tools()
    index.add("flask", "1.0")
    index.add("pandas", "1.0")
    Path("requirements.txt").write_text("flask\n", encoding="utf-8")
    lines = [line for line in commands("README.md") if not line.startswith(SETTING_UP)]
    said = "".join(shell(line.replace("rockylinux:8", str(root("debian12")))) for line in lines)
    assert run("env/bin/python", "-c", "import flask, pandas; print(flask.VERSION)").stdout == "1.0\n"
    assert "rehearsed on" in said and library.verify("rehearsed").ok


def test_the_readme_example_prints_what_it_shows(index, shell):
    write_wheel(Path(), "tensorflow", "0.12.0", ["mock>=2.0.0"], tag="cp27-cp27mu-manylinux1_x86_64")
    index.add("mock", "2.0.0", ["funcsigs>=1; python_version < '3.3'"], uploaded="2016-04-06T00:00:00Z")
    index.add("funcsigs", "1.0.2", uploaded="2016-04-25T00:00:00Z")
    (block,) = re.findall(r"```console\n(.*?)```", README, re.DOTALL)
    for step in block.replace("\\\n", "").split("$ ")[1:]:
        line, _, shown = step.partition("\n")
        assert shell(line).endswith(shown)


def test_the_manual_has_no_dead_link():
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"
    assert all(f"({page.relative_to(ROOT).as_posix()})" in README for page in ROOT.glob("docs/**/*.md"))


@pytest.mark.parametrize("words", ["", *COMMANDS, "advisories update", "advisories show", "cache info", "cache prune"])
def test_each_help_has_an_example_and_fits_a_screen(words):
    page = wheelhouse(*words.split(), "-h", env={"COLUMNS": "80"}).stdout
    assert f"wheelhouse {words}" in page.partition("Example")[2] and page.count("\n") <= 45


def test_the_long_help_has_every_option_in_groups():
    page = wheelhouse("bundle", "--help").stdout
    assert all(flag in page for option in options_of(BundleOptions).values() for flag in option.flags)
    assert page.index("Source builds:") < page.index("--trust-setup") < page.index("Network:") < page.index("--proxy")


def test_the_first_page_of_help_is_the_same_by_either_way():
    assert wheelhouse("--help").stdout == wheelhouse(status=2).stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("bu", ["bundle"]),
        ("cache p", ["prune"]),
        ("bundle --exclude-", ["--exclude-newer"]),
        ("bundle --installer u", ["uv"]),
        ("lock -t debian1", ["debian11", "debian12", "debian13"]),
        ("lock -t centos7-py", ["centos7-py2.7", "centos7-py3.6"]),
        ("install b --ro", ["--rollback"]),
        ("bundle -r ", ["files"]),
        ("verify ", ["files"]),
    ],
)
def test_completion_in_bash(shell, typed, offered):
    words = ["wheelhouse", *typed.split(" ")]
    said = shell(
        'eval "$(_WHEELHOUSE_COMPLETE=bash_source wheelhouse)"; compopt() { echo files; }; '
        f"COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}; "
        '_wheelhouse_completion wheelhouse; echo "${COMPREPLY[@]}"'
    )
    assert said.split() == offered


def test_the_architecture_names_functions_that_exist():
    steps = (ROOT / "docs/architecture.md").read_text(encoding="utf-8").partition("## Owners")[0]
    names = re.findall(r"`([a-z]+(?:\.\w+)+)`", steps.replace("`manifest.json`", ""))
    assert len(names) > 20
    assert all(callable(pkgutil.resolve_name(f"wheelhouse.{name}")) for name in names)
