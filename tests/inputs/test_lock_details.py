"""Forks, overrides, workspaces, other sources and older formats."""

import hashlib
import os
import sys
import tarfile
from pathlib import Path

import pytest

import wheelhouse
from tests.inputs.jobs import LINUX, OLD_LINUX, WINDOWS, locked, read, refusal, write
from tests.support.index import Index
from tests.support.tools import program, run
from tests.support.wheels import write_wheel
from wheelhouse.errors import WheelhouseError
from wheelhouse.inputs.locks import read_lock
from wheelhouse.job import input_settings
from wheelhouse.observer import Observer


@pytest.fixture
def uv_lock(index):
    def lock(dependencies, rest=""):
        head = f'[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = {dependencies!r}\n'
        write("pyproject.toml", head + rest)
        uv("lock")
        return "uv.lock"

    def uv(*arguments):
        run(
            program("uv"),
            *arguments,
            env={"UV_DEFAULT_INDEX": index.url, "UV_PYTHON": sys.executable, "UV_NO_CONFIG": "0"},
        )

    lock.uv = uv
    return lock


@pytest.mark.full
def test_conflicting_extras_from_two_indexes(index, uv_lock):
    index.add("vision", "1", ["engine"])
    index.add("engine", "2")
    with Index() as second:
        second.add("engine", "1+cpu")
        rest = f"""
            [project.optional-dependencies]
            cpu = ["vision", "engine==1"]
            gpu = ["vision", "engine==2"]
            [tool.uv]
            conflicts = [[{{extra = "cpu"}}, {{extra = "gpu"}}]]
            index = [{{name = "cpu", url = "{second.url}", explicit = true}}]
            sources = {{engine = [{{index = "cpu", extra = "cpu"}}]}}
        """
        lock = uv_lock([], rest)
        assert locked(lock, extras=["cpu"]) == ["engine-1+cpu vision-1"]
        assert locked(lock, extras=["cpu"], index_url=index.url) == ["engine-1+cpu vision-1"]
        assert locked("pyproject.toml", extras=["cpu"]) == ["engine-1+cpu vision-1"]
    assert locked(lock, extras=["gpu"]) == ["engine-2 vision-1"]
    assert "declared to conflict" in refusal(lock, all_extras=True)[0]


@pytest.mark.full
def test_a_package_from_another_index_on_each_target(index, uv_lock):
    index.add("engine", "1")
    with Index() as second:
        second.add("engine", "1+cpu")
        rest = f"""[tool.uv]
            index = [{{name = "cpu", url = "{second.url}", explicit = true}}]
            sources = {{engine = [{{index = "cpu", marker = "sys_platform == 'linux'"}}]}}"""
        assert locked(uv_lock(["engine"], rest), targets=[LINUX, WINDOWS]) == ["engine-1+cpu", "engine-1"]
    assert "engine is assigned to two different indexes" in refusal("pyproject.toml", targets=[LINUX, WINDOWS])[0]


@pytest.mark.full
def test_the_locks_overrides_hold_over_the_wheels_metadata(index, uv_lock):
    index.add("a", "1", ["b<2", "c", "d"])
    for name in "bcd":
        index.add(name, "2")
    rest = """[tool.uv]
        override-dependencies = ["b>=2", "c; sys_platform == 'never'"]
        exclude-dependencies = ["d"]"""
    lock = uv_lock(["a"], rest)
    index.add("b", "3")
    assert locked(lock) == ["a-1 b-2"]


@pytest.mark.full
def test_markers_on_patch_levels(index, uv_lock):
    index.add("a", "1", ["early; python_full_version < '3.11.3'", "late; python_full_version >= '3.11.7'"])
    index.add("early", "1")
    index.add("late", "1")
    targets = [f"cp{each}-manylinux_2_28_x86_64" for each in ("3.11.0", "3.11.5", "3.11.9", "312")]
    assert locked(uv_lock(["a"]), targets=targets) == ["a-1 early-1", "a-1", "a-1 late-1", "a-1 late-1"]
    assert locked("uv.lock") == ["a-1 early-1 late-1"]  # 3.11 stands for 3.11.2 and all later ones


@pytest.mark.full
def test_files_folders_and_repositories(index, uv_lock):
    write_wheel(Path("flat"), "shelved", "1")
    local, remote = write_wheel(Path("vendor"), "local", "1"), index.add("remote", "1")
    for folder, name in [("libs/member", "member"), ("libs/unused", "unused"), ("repo/sub", "forked")]:
        write(f"{folder}/pyproject.toml", f'[project]\nname = "{name}"\nversion = "1"')
    git = [program("git"), "-C", "repo", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init"], ["add", "."], ["commit", "-m", "first"], ["tag", "v1"]):
        run(*git, *command, env={"GIT_CONFIG_GLOBAL": os.devnull})
    commit, repository = run(*git, "rev-parse", "HEAD").stdout.strip(), Path("repo").absolute().as_uri()
    rest = f"""
        [tool.uv]
        package = true
        workspace = {{members = ["libs/*"]}}
        index = [{{name = "flat", url = "flat", format = "flat"}}]
        [tool.uv.sources]
        local = {{path = "vendor/{local.name}"}}
        remote = {{url = "{index.root}/files/{remote}"}}
        member = {{workspace = true}}
        forked = {{git = "{repository}", tag = "v1", subdirectory = "sub"}}
    """
    job, warnings = read(uv_lock(["shelved", "local", "remote", "member", "forked"], rest))
    assert {line.name: line.url for line in job.request.roots} == {
        "local": local.absolute().as_uri(),
        "remote": f"{index.root}/files/{remote}",
        "shelved": next(Path("flat").absolute().iterdir()).as_uri(),
    }
    sources = {
        "forked": f"git+{repository}@{commit}#subdirectory=sub",
        "member": Path("libs/member").absolute().as_uri(),
    }
    assert {source.name: source.url for source in job.request.sources} == sources
    assert "members of its workspace: unused" in warnings[0]
    assert "app itself is not included" in warnings[1]
    assert len(warnings) == 2
    text = Path("pyproject.toml").read_text(encoding="utf-8")
    for old, new, words in (('"v1"', '"v2"', "has forked at v1"), ('/repo"', '/fork"', "from another repository")):
        write("pyproject.toml", text.replace(old, new))
        assert words in read("uv.lock")[1][2]
    write("pyproject.toml", text)
    forked = next(entry for entry in read_lock(Path("uv.lock"), Observer()).entries if entry.name == "forked")
    assert (forked.git_ref, forked.git_commit) == ("v1", commit)
    uv_lock.uv("export", "--frozen", "--no-emit-project", "-o", "pylock.toml")
    assert {source.name: source.url for source in read("pylock.toml")[0].request.sources} == sources


@pytest.mark.full
def test_a_scripts_lock_and_a_stale_one(index, uv_lock):
    index.add("a", "1", ["b; extra == 'x'"], extras=["x"])
    index.add("b", "1")
    uv_lock.uv("lock", "--script", write("tool.py", '# /// script\n# dependencies = ["a[x]"]\n# ///\n'))
    assert locked("tool.py.lock") == ["a-1 b-1"]
    uv_lock(["a"])
    write("pyproject.toml", '[project]\ndependencies = ["a", "b"]')
    assert read("uv.lock")[1] == ("uv.lock: it lacks b, and pyproject.toml:2 asks for 'b'; run `uv lock`",)


@pytest.mark.full
def test_the_default_index_in_a_lock_means_the_one_that_pip_is_set_to(index, uv_lock, monkeypatch):
    index.add("a", "1")
    text = Path(uv_lock(["a"])).read_text(encoding="utf-8").replace(index.root, "https://example.com")
    monkeypatch.setattr(input_settings, "_default_index", lambda: "example.com/simple")
    job, _ = read(write("uv.lock", text))
    assert [*map(str, job.options.places)] == [index.url]
    assert [line.url for line in job.request.roots] == [None]


@pytest.mark.full
def test_pip_compiles_unsafe_packages_are_taken_unpinned(index):
    index.add("a", "1", ["setuptools"])
    index.add("setuptools", "70")
    run(
        program("pip-compile"),
        "--no-allow-unsafe",
        "--strip-extras",
        "--cache-dir=c",
        write("r.in", "a"),
        "-o",
        "r.txt",
    )
    assert locked("r.txt") == ["a-1 setuptools-70"]


def test_a_hashed_file_pools_its_indexes(index):
    digest = index.files[index.add("a", "2")].sha256
    with Index() as second:
        second.add("a", "1")
        assert locked(write("r.txt", f"--extra-index-url {second.url}\na==2 --hash=sha256:{digest}")) == ["a-2"]


def test_a_poetry_lock_with_no_groups_is_traced_from_its_project(index):
    def package(name, version, python="*", rest=""):
        filename = index.add(name, version)
        files = f'[{{file = "{filename}", hash = "sha256:{index.files[filename].sha256}"}}]'
        head = f'[[package]]\nname = "{name}"\nversion = "{version}"\n'
        return head + f'python-versions = "{python}"\nfiles = {files}\n{rest}\n'

    edges = """[package.dependencies]
        forked = [{version = "<2", markers = "python_version < '3.10'"}, {version = ">=2", python = ">=3.10"}]
        colour = {version = "*", markers = "sys_platform == 'win32'"}
        speed = {version = "*", optional = true, markers = "extra == 'fast'"}
        [package.extras]
        fast = ["speed (>=1)"]"""
    packages = [package("web", "1", rest=edges), package("forked", "1"), package("forked", "2", ">=3.10")]
    packages += [package(name, "1") for name in ("colour", "speed", "tester")]
    write(
        "poetry.lock",
        "".join(packages) + '[metadata]\nlock-version = "2.0"\npython-versions = "^3.9"\ncontent-hash = ""',
    )
    assert "put its pyproject.toml in the same folder" in refusal("poetry.lock")[0]
    project = '[tool.poetry.dependencies]\nweb = {version = "^1", extras = ["fast"]}\n'
    write("pyproject.toml", project + '[tool.poetry.group.test.dependencies]\ntester = "^1 || ^2"')
    assert locked("poetry.lock", targets=[OLD_LINUX, WINDOWS]) == [
        "forked-1 speed-1 web-1",
        "colour-1 forked-2 speed-1 web-1",
    ]
    assert locked("poetry.lock", groups=["test"]) == ["forked-2 speed-1 tester-1 web-1"]
    write("pyproject.toml", project + 'newcomer = "*"')
    assert "it is missing newcomer" in refusal("poetry.lock")[0]


def test_a_lock_whose_wheels_do_not_fit_falls_back_on_its_sdist(index):
    metadata = b"Metadata-Version: 2.2\nName: a\nVersion: 1\n"
    with tarfile.open("a-1.tar.gz", "w:gz") as archive:
        archive.add(write("a-1/PKG-INFO", metadata))
        archive.add(write("a-1/pyproject.toml", '[project]\nname = "a"\nversion = "1"'))
    wheel = write_wheel(Path(), "a", "1", tag="py3-none-win_amd64")

    def table(path):
        return f'{{path = "{path}", hashes = {{sha256 = "{hashlib.sha256(Path(path).read_bytes()).hexdigest()}"}}}}'

    head = 'lock-version = "1.0"\n[[packages]]\nname = "a"\nversion = "1"\n'
    write("pylock.toml", f"{head}wheels = [{table(wheel.name)}]\nsdist = {table('a-1.tar.gz')}")
    for lock in ("pylock.toml", f"out/pylock.{LINUX}.toml"):
        assert locked(lock) == ["a-1"]
        assert "a-1.tar.gz" in Path(f"out/pylock.{LINUX}.toml").read_text(encoding="utf-8")
    assert locked("pylock.toml", targets=[WINDOWS]) == ["a-1"]
    assert wheel.name in Path(f"out/pylock.{WINDOWS}.toml").read_text(encoding="utf-8")


def test_a_tangled_lock_is_refused():
    package = '[[package]]\nname = "{}"\nsource = {{{}}}\ndependencies = [{{name = "p"}}]\n'
    text = "version = 1\n" + package.format("app", 'virtual = "."') + package.format("p", 'registry = "r"') * 1500
    assert "limit of 2,000,000 steps" in refusal(write("uv.lock", text))[0]


def test_a_pylock_with_hashes_and_no_urls(index):
    filename = index.add("a", "1")
    index.add("a", "2")
    wheel = f'{{name = "{filename}", hashes = {{sha256 = "{index.files[filename].sha256}"}}}}'
    write("pylock.toml", f'lock-version = "1.0"\n[[packages]]\nname = "a"\nversion = "1"\nwheels = [{wheel}]')
    assert locked("pylock.toml") == ["a-1"]


def test_the_hashes_of_a_lock_from_before_poetry_1(index):
    digest = index.files[index.add("a", "1")].sha256
    write("pyproject.toml", '[tool.poetry.dependencies]\na = "*"')
    text = f'[[package]]\nname = "a"\nversion = "1"\n[metadata]\ncontent-hash = ""\nhashes = {{a = ["{digest}"]}}'
    assert read(write("poetry.lock", text))[0].request.roots[0].hashes == {f"sha256:{digest}"}


@pytest.mark.full
def test_what_is_named_beside_a_lock_comes_from_the_place_that_the_lock_names(index, uv_lock):
    index.add("app-lib", "1")
    index.add("tool", "1", ["stranger"])
    index.add("helper", "9", ["stranger"])
    index.add("stranger", "1")
    helper = write_wheel(Path("vendor"), "helper", "1")
    with Index() as private:
        private.add("tool", "1")
        rest = f"""
            [dependency-groups]
            dev = ["tool", "helper"]
            [tool.uv]
            index = [{{name = "own", url = "{private.url}", explicit = true}}]
            sources = {{tool = {{index = "own"}}, helper = {{path = "{helper.as_posix()}"}}}}
        """
        lock = uv_lock(["app-lib"], rest)
        assert locked(lock, requirements=["tool", "helper"]) == ["app-lib-1 helper-1 tool-1"]
        assert locked(requirements=["tool", "helper"], constraint_files=[lock]) == ["helper-1 tool-1"]
        helper.unlink()
        assert locked(lock, requirements=["tool"]) == ["app-lib-1 tool-1"]
        with pytest.raises(WheelhouseError, match="helper-1"):
            locked(lock, requirements=["helper"])


def test_our_own_lock_with_a_nameless_file_counts_as_edited(index):
    wheel = index.add("a", "1")
    (lock,) = wheelhouse.lock(["a"], output="out").paths
    write(lock, lock.read_text(encoding="utf-8").replace(wheel, ""))
    assert "has been edited" in wheelhouse.audit(lock).warnings[0]


@pytest.mark.full
@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ('sources = {own = {path = "new"}}', "takes own from another folder"),
        ('sources = {own = {path = "old"}}\nworkspace = {members = ["lib"]}', "takes lib from an index"),
        (
            'sources = {own = {path = "old"}}\nindex = [{url = "https://private.example.com/simple", default = true}]',
            "takes lib, mid from an index that the project no longer uses",
        ),
    ],
)
def test_a_lock_is_stale_once_a_package_has_another_place(index, uv_lock, rest, words):
    index.add("lib", "9")
    index.add("mid", "1", ["lib"])
    for folder, name in (("old", "own"), ("new", "own"), ("lib", "lib")):
        write(f"{folder}/pyproject.toml", f'[project]\nname = "{name}"\nversion = "1"')
    uv_lock(["mid", "own"], first := '[tool.uv]\nsources = {own = {path = "old"}}')
    assert not any("uv lock" in warning for warning in read(requirements=["."])[1])
    write("pyproject.toml", Path("pyproject.toml").read_text("utf-8").replace(first, f"[tool.uv]\n{rest}"))
    assert words in refusal(requirements=["."])[0]
