"""Locks that uv, Poetry, PDM, Pipenv, pip-compile and wheelhouse itself wrote."""

import json
import shutil
from pathlib import Path

import pytest

import wheelhouse
from tests.inputs.jobs import LINUX, OLD_LINUX, WINDOWS, locked, read, refusal, write
from tests.inputs.save_locks import ADDRESS, SAVED, copy, stock
from tests.support.index import Index
from wheelhouse.errors import WheelhouseError
from wheelhouse.inputs.locks import read_lock
from wheelhouse.observer import Observer

ON_LINUX = "core-1.0 forked-2.0 speed-1.0 web-1.0"
ON_WINDOWS = f"colour-1.0 {ON_LINUX}"
ON_OLD_LINUX = "core-1.0 forked-1.0 speed-1.0 web-1.0"
UNIVERSAL = ["uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"]


@pytest.fixture(scope="module")
def origin():
    with Index() as index:
        stock(index)
        yield index


@pytest.fixture(scope="module")
def project(origin, tmp_path_factory):
    """The path of each lock by its name. The index then gains releases and files that no lock may bring."""
    folder = tmp_path_factory.mktemp("project")
    for saved in SAVED.iterdir():
        copy(saved.iterdir(), folder / saved.name, ADDRESS, origin.root)
    for name in ("web", "core", "colour", "speed", "driver", "tester", "forked"):
        origin.add(name, "9.0")
    origin.add("core", "1.0", tag="cp311-cp311-manylinux_2_17_x86_64")
    return {path.name: path for path in folder.glob("*/*") if not path.parent.name[-1].isdigit()}


@pytest.mark.parametrize("name", [*UNIVERSAL, "pylock.uv.toml", "exported.txt"])
def test_each_target_gets_its_part_of_the_lock(project, origin, name):
    options = {"index_url": origin.url} if name == "exported.txt" else {}  # the others say where their files are
    assert locked(project[name], targets=[LINUX, WINDOWS, OLD_LINUX], **options) == [
        ON_LINUX,
        ON_WINDOWS,
        ON_OLD_LINUX,
    ]
    written = Path(f"out/pylock.{LINUX}.toml").read_text(encoding="utf-8")
    assert "core-1.0-py2.py3-none-any.whl" in written  # the better wheel came later, and the lock has no hash of it
    assert "speed-1.0-py3-none-manylinux_2_17_x86_64.whl" in written


@pytest.mark.parametrize("name", UNIVERSAL)
def test_extras_and_groups(project, name):
    assert locked(project[name], extras=["db"]) == [ON_LINUX.replace("forked", "driver-1.0 forked")]
    assert locked(project[name], groups=["dev"]) == [ON_LINUX.replace("web", "tester-1.0 web")]
    assert "no such group" in refusal(project[name], groups=["docs"], targets=[LINUX])[0]


@pytest.mark.parametrize("name", UNIVERSAL)
def test_a_python_outside_the_lock_is_refused(project, name):
    assert "not support cp38-win_amd64" in refusal(project[name], targets=[LINUX, "cp38-win_amd64"])[0]


@pytest.mark.parametrize("name", ["Pipfile.lock", "compiled.txt"])
def test_a_lock_for_one_machine_says_what_it_lacks_for_another(project, origin, name):
    assert locked(project[name], index_url=origin.url) == ["core-1.0 speed-1.0 web-1.0"]
    with pytest.raises(WheelhouseError, match=f"{name} lacks colour"):
        locked(project[name], targets=[WINDOWS], index_url=origin.url)
    mended = locked(project[name], targets=[WINDOWS], requirements=["colour"], index_url=origin.url)
    assert mended == ["colour-9.0 core-1.0 speed-1.0 web-1.0"]


@pytest.mark.parametrize("name", ["poetry-1.1/poetry.lock", "pipenv-2021/Pipfile.lock"])
def test_the_locks_of_older_releases_which_leave_setuptools_out(index, name):
    stock(index)
    index.add("legacy", "1.0", ["setuptools"])
    for version in ("70.0", "71.0"):
        index.add("setuptools", version)
    copy((SAVED / name).parent.iterdir(), Path(), ADDRESS, index.root)
    assert locked(Path(name).name) == ["core-1.0 legacy-1.0 setuptools-71.0 speed-1.0 web-1.0"]
    assert "tester-1.0" in locked(Path(name).name, groups=["dev"])[0]
    assert read(Path(name).name, targets=[LINUX])[1] == ()


def test_pipenvs_development_packages(project):
    assert locked(project["Pipfile.lock"], groups=["dev"]) == ["core-1.0 speed-1.0 tester-1.0 web-1.0"]


@pytest.mark.parametrize("name", [*UNIVERSAL, "Pipfile.lock"])
def test_a_mirror_stands_in_for_the_locks_index_but_not_for_its_files(project, origin, index, name):
    stock(index)
    origin.log.clear()
    assert "web-1.0" in locked(project[name], index_url=index.url)[0]
    assert not origin.log
    index.add("core", "1.0", files={"core/other.py": ""})
    with pytest.raises(WheelhouseError, match="listed hash"):
        locked(project[name], index_url=index.url, cache_dir="another")


@pytest.mark.parametrize("name", [*UNIVERSAL, "Pipfile.lock", "compiled.txt"])
def test_the_entries_as_the_audit_reads_them(project, origin, name):
    entries = {entry.name: entry for entry in read_lock(project[name], Observer()).entries}
    assert entries["core"].version == "1.0"
    assert entries["core"].hashes == {f"sha256:{origin.files['core-1.0-py2.py3-none-any.whl'].sha256}"}
    assert any(url.startswith(origin.root) for url in entries["core"].urls) != (name == "compiled.txt")
    line = int(entries["core"].origin.rpartition(":")[2])
    assert "core" in "".join(project[name].read_text(encoding="utf-8").splitlines()[line - 1 : line + 1])
    if name not in ("Pipfile.lock", "pylock.toml"):
        assert "core" in entries["web"].dependencies


def test_a_lock_as_constraints_and_beside_further_requirements(project, origin):
    lock, options = project["uv.lock"], {"index_url": origin.url}
    assert locked(requirements=["tester"], constraint_files=[lock], **options) == ["core-1.0 tester-1.0"]
    assert "tester-1.0" in locked(lock, requirements=["tester"], **options)[0]
    assert "core-9.0" in locked(lock, overrides=["core==9.0"], **options)[0]


def test_a_bundles_own_files_give_the_same_wheels(project, origin):
    first = wheelhouse.bundle(
        requirement_files=[project["uv.lock"]], targets=[WINDOWS, OLD_LINUX], output="first", index_url=origin.url
    )
    origin.log.clear()
    locks = sorted(Path("first").glob("pylock.*.toml"))
    assert [target.name for target in read(*locks)[0].targets] == [WINDOWS, OLD_LINUX]
    assert locked(*locks, targets=[WINDOWS, OLD_LINUX]) == [ON_WINDOWS, ON_OLD_LINUX]
    assert locked(f"first/requirements.{WINDOWS}.txt", targets=[WINDOWS]) == [ON_WINDOWS]
    assert not origin.log
    for name in (f"pylock.{WINDOWS}.toml", f"requirements.{WINDOWS}.txt"):
        again = wheelhouse.bundle(
            requirement_files=[f"first/{name}"], targets=[WINDOWS], output="again", index_url=origin.url
        )
        assert [each.file.sha256 for each in again.closures[0].packages] == [
            each.file.sha256 for each in first.closures[0].packages
        ]


@pytest.mark.parametrize("name", [*UNIVERSAL, "Pipfile.lock"])
def test_a_lock_saved_again_or_damaged(project, name):
    text = project[name].read_text(encoding="utf-8")
    for file in project[name].parent.glob("pyproject.toml"):
        shutil.copy(file, ".")
    assert locked(write("renamed", text.replace("\n", "\r\n").encode("utf-16"))) == locked(project[name])
    assert "merge" in refusal(write(name, f"<<<<<<< HEAD\n{text}"))[0]
    lines, refused = text.splitlines(), 0
    for number in range(0, len(lines), 2):
        key, equals, _ = lines[number].partition(": " if name == "Pipfile.lock" else " = ")
        for line in ("", f"{key}{equals}3" + "," * lines[number].endswith(",")):
            try:
                read(write(name, "\n".join([*lines[:number], line, *lines[number + 1 :]])), targets=[LINUX])
            except WheelhouseError:
                refused += 1
    assert refused


def test_a_newer_format_is_refused(project):
    lock = json.loads(project["Pipfile.lock"].read_text(encoding="utf-8"))
    lock["_meta"]["pipfile-spec"] = 7
    assert "newer than this wheelhouse reads" in refusal(write("Pipfile.lock", json.dumps(lock)))[0]
