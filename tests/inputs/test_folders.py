"""A project's folder on the command line: its lock, its workspace, and a lock that has gone stale."""

from pathlib import Path

import pytest

import wheelhouse
from tests.inputs.jobs import LINUX, WINDOWS, locked, read, refusal, write
from tests.inputs.save_locks import ADDRESS, SAVED, copy, stock
from wheelhouse.observer import Observer

BUILT = '[build-system]\nrequires = ["setuptools"]\n'
ON_LINUX = "core-1.0 forked-2.0 speed-1.0 web-1.0"
TOOLS = ["uv", "poetry", "pdm"]


@pytest.fixture
def saved(index):
    """Copies a tool's project to the working folder, and then publishes releases that its lock does not have."""

    def place(tool, folder="."):
        copy((SAVED / tool).iterdir(), Path(folder), ADDRESS, index.root)
        for other in Path(folder).glob("pylock*"):
            other.unlink()
        stock(index)
        index.add("core", "9.0")
        index.add("newcomer", "1.0")

    return place


def edit(old, new, name="pyproject.toml"):
    text = Path(name).read_text(encoding="utf-8")
    assert old in text
    write(name, text.replace(old, new))


def project(name, *needs, rest=""):
    return f'{BUILT}[project]\nname = "{name}"\nversion = "1"\ndependencies = {[*needs]}\n{rest}'


@pytest.mark.parametrize("tool", TOOLS)
def test_a_folder_follows_its_lock_and_says_so(saved, tool):
    saved(tool)
    assert locked(requirements=["."]) == [ON_LINUX]
    assert locked(requirements=["."], no_lock=True) == [ON_LINUX.replace("core-1", "core-9")]
    assert "driver-1.0" in locked(requirements=[".[db]"])[0]
    assert "tester-1.0" in locked(requirements=["."], groups=["dev"])[0]
    listener = Observer()
    listener.stage = (stages := []).append
    result = wheelhouse.lock(["."], targets=[LINUX], output="again", observer=listener)
    assert f"Using the lock {tool}.lock" in stages
    assert ["not configured as a package" in text for text in result.warnings] == [True]
    assert "--no-lock" in refusal(requirements=["."], targets=["cp38-win_amd64"])[0]


@pytest.mark.parametrize("named", [(), ("uv.lock",)])
def test_a_package_is_taken_with_its_lock_and_no_warning(saved, named):
    saved("uv")
    edit("[project]", f"{BUILT}[project]")
    edit("virtual", "editable", "uv.lock")
    assert locked(*named, requirements=["."]) == [f"app-1 {ON_LINUX}"]
    assert locked(*named, requirements=["."], deps_only=True) == [ON_LINUX]
    assert read(*named, requirements=["."], targets=[LINUX, WINDOWS])[1] == ()
    assert locked(*named, requirements=[".", "newcomer"]) == [
        f"app-1 {ON_LINUX}".replace("speed", "newcomer-1.0 speed")
    ]


def test_a_folder_with_a_pipfile_alone(saved):
    saved("pipenv")
    assert locked(requirements=["."], groups=["dev"]) == ["core-1.0 speed-1.0 tester-1.0 web-1.0"]
    assert locked("Pipfile") == ["core-9.0 speed-1.0 web-1.0"]
    edit("[packages]", '[packages]\nnewcomer = "*"', "Pipfile")
    assert "it lacks newcomer" in read("Pipfile.lock", targets=[LINUX])[1][0]


def test_two_folders_with_two_locks_use_neither(saved):
    saved("uv", "one")
    saved("poetry", "two")
    job, warnings = read(requirements=["./one", "./two"], deps_only=True, targets=[LINUX])
    assert not job.request.sealed_by
    assert "none is used" in warnings[0]


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    ("new", "words"),
    [
        ('"web[fast]", "newcomer"', ["lacks newcomer", "pyproject.toml:5"]),
        ('"web[fast]", "tester"', ["lacks tester"]),
        ('"web[fast]>=2"', ["has web 1.0", "'web[fast]>=2'"]),
        ('"web @ git+https://example.com/web"', ["takes web from an index"]),
    ],
)
def test_a_stale_lock_names_the_requirement(saved, tool, new, words):
    saved(tool)
    assert read(f"{tool}.lock", targets=[LINUX, WINDOWS])[1] == ()
    edit('"web[fast]"', new)
    (warning,) = read(f"{tool}.lock", targets=[LINUX])[1]
    (problem,) = refusal(requirements=["."], targets=[LINUX])
    assert all(word in warning and word in problem for word in [*words, f"`{tool} lock`"])


def test_an_edit_that_the_lock_still_meets_is_no_staleness(saved):
    saved("uv")
    edit('"web[fast]"', '''"Web[fast]>=0.5", "newcomer; sys_platform == 'darwin'"''')
    assert read("uv.lock", targets=[LINUX, WINDOWS])[1] == ()


def test_a_lock_is_stale_for_a_new_source_or_constraint(saved):
    saved("uv")
    edit("index = [", 'constraint-dependencies = ["core>1"]\nsources = {web = {index = "new"}}\nindex = [')
    edit("index = [", 'index = [{name = "new", url = "https://example.com/new", explicit = true}, ')
    moved, limited = read("uv.lock", targets=[LINUX])[1]
    assert "takes web from another index" in moved
    assert "has core 1.0" in limited


def test_a_pipenv_lock_is_stale_for_another_first_source(saved, index):
    saved("pipenv")
    edit(index.root, "https://private.example.com", "Pipfile")
    assert any("first source no longer" in warning for warning in read("Pipfile.lock", targets=[LINUX])[1])


def test_a_lock_is_stale_for_a_new_extra(index):
    digest = index.files[index.add("web", "1", ["speed; extra == 'fast'"], extras=["fast"])].sha256
    index.add("speed", "1")
    write(
        "Pipfile.lock", f'{{"_meta": {{}}, "default": {{"web": {{"version": "==1", "hashes": ["sha256:{digest}"]}}}}}}'
    )
    write("Pipfile", '[packages]\nweb = {extras = ["fast"]}')
    with pytest.raises(wheelhouse.WheelhouseError, match=r"(?s)Pipfile:2 asks for web\[fast\].*lacks speed"):
        locked("Pipfile.lock")


@pytest.fixture
def workspace(index):
    for name in ("core", "api", "other"):
        index.add(name, "9")
    write("pyproject.toml", '[tool.uv]\nworkspace = {members = ["libs/*"]}\nsources = {core = {workspace = true}}')
    write("libs/api/pyproject.toml", project("api", "core"))
    write("libs/core/pyproject.toml", project("core"))
    write("libs/other/pyproject.toml", project("other"))


@pytest.mark.usefixtures("workspace")
def test_a_member_brings_the_members_that_it_needs():
    assert locked(requirements=["libs/api"]) == ["api-1 core-1"]
    assert locked(requirements=["libs/api"], deps_only=True) == ["core-1"]
    assert locked(write("requirements.txt", "-e libs/api")) == ["api-1 core-1"]
    assert locked("libs/api/pyproject.toml") == ["core-1"]
    assert locked(requirements=["."]) == ["api-1 core-1 other-1"]


def test_a_source_that_is_not_there_matters_only_if_it_is_needed(index):
    index.add("core", "9")
    index.add("plugin", "1", ["core"])
    index.add("web", "1")
    rest = '[dependency-groups]\ndev = ["core"]\n[tool.uv.sources]\ncore = {path = "../gone"}'
    write("app/pyproject.toml", project("app", "web", rest=rest))
    assert locked(requirements=["./app"]) == ["app-1 web-1"]
    with pytest.raises(wheelhouse.WheelhouseError, match="gone"):
        locked(requirements=["./app", "plugin"])


def test_a_folder_with_only_a_requirements_file_says_how_to_take_that():
    write("requirements.txt", "web")
    assert "pass -r requirements.txt" in refusal(requirements=["."])[0]


@pytest.mark.parametrize("place", ["{root:uri}/../lib", "{root:parent:uri}/lib", "file:///${PROJECT_ROOT}/../lib"])
def test_hatchs_and_pdms_words_for_the_projects_folder(place):
    write("lib/pyproject.toml", project("lib"))
    assert locked(write("app/pyproject.toml", project("app", f"lib @ {place}"))) == ["lib-1"]
