"""The README's commands, every page of help, and shell completion."""

import ast
import pkgutil
import re
import shlex
from pathlib import Path

import pytest

import wheelhouse as library
from tests.auditing.records import database
from tests.support.manual import commands
from tests.support.roots import root
from tests.support.tools import ROOT, python, run, wheelhouse
from wheelhouse.cli.overview import COMMANDS
from wheelhouse.job.declaring import options_of
from wheelhouse.job.options import BundleOptions

README = (ROOT / "README.md").read_text(encoding="utf-8")
SETTING_UP = ("pip install .", "scripts/test")  # these fetch from the user's own index


@pytest.mark.full
def test_the_readme_commands_work_in_their_order(index, shell):
    Path("bin/python3").unlink()
    Path("bin/python3").symlink_to(python("3.11"))  # as on Debian 12
    index.add_tools()
    index.add("flask", "1.0")
    index.add("humanize", "1.0")
    Path("requirements.txt").write_text("flask\n", encoding="utf-8")
    lines = [line for line in commands("README.md") if not line.startswith(SETTING_UP)]
    lines = [line.replace("advisories update", f"advisories update --url {database()}") for line in lines]
    said = "".join(shell(line.replace("rockylinux:8", str(root("debian12")))) for line in lines)
    assert run("env/bin/python", "-c", "import flask; print(flask.VERSION)").stdout == "1.0\n"
    assert [path.name for path in Path("update/wheels").iterdir()] == ["humanize-1.0-py2.py3-none-any.whl"]
    assert "1 added" in said and not list(Path("env").glob("lib/*/site-packages/humanize*"))
    assert "rehearsed on" in said and library.verify("rehearsed").ok


def test_the_readme_example_prints_what_it_shows(index, shell):
    def without_figures(text):
        return re.sub(r"sha256:\w+|[\d.]+ (MB|kB|B|bytes)|\d+ packages?", "...", text)

    index.add_tools()
    index.add("flask", "1.0", tag="cp311-cp311-manylinux_2_17_x86_64")
    (block,) = re.findall(r"```console\n\$ (.*?)```", README, re.DOTALL)
    line, _, shown = block.partition("\n")
    assert without_figures(shell(line)) == without_figures(shown)


def messages_in(path):
    """Yield each string in a source file, with … in place of the values that are filled in."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "…" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield re.sub(r"%[sdr]", "…", node.value)


def test_each_message_that_troubleshooting_quotes_exists():
    source = "\n".join(message for path in ROOT.glob("wheelhouse/**/*.py") for message in messages_in(path))
    quoted = re.findall(r"^### `(.*)`$", (ROOT / "docs/troubleshooting.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert len(quoted) > 20
    assert [message for message in quoted if message not in source] == []


def test_contributing_names_paths_that_exist():
    text = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    paths = re.findall(r"`((?:wheelhouse|tests|scripts|docs|\.ci)/[\w./-]*)", text)
    assert len(paths) > 20
    assert [path for path in paths if "NAME" not in path and not (ROOT / path).exists()] == []


def test_each_link_to_a_heading_finds_it():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")):
        for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text(encoding="utf-8")):
            text = (page.parent / link if link else page).read_text(encoding="utf-8")
            headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in anchors, f"{page.name} links to {link}#{anchor}"


def test_the_manual_has_no_dead_link():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")):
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
        ("bundle --exclude-", ["--exclude-newer", "--exclude-newer-package"]),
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
