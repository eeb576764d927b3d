"""Real setuptools builds, on the host and on the server."""

import hashlib
import json
import os
import sys
import tarfile
import tomllib
from pathlib import Path

import pytest

import wheelhouse
from tests.support import tools
from tests.support.index import Index
from tests.support.projects import EXTENSION
from tests.support.tools import air_gap, python, run, target_of
from wheelhouse.errors import BuildError, ResolutionError

EXPLODES = {"preamble": "raise SystemExit('this name is retired; use its successor')"}
HOOKED = """
    import pathlib
    from setuptools.command.install import install

    class Custom(install):
        def run(self):
            pathlib.Path({witness!r}).write_text('apt-get install python3-tk')
            install.run(self)
"""


def members(folder):
    return sorted(os.listdir(folder))


def locked(folder):
    lock = tomllib.loads(next(Path(folder).glob("pylock.*")).read_text(encoding="utf-8"))
    return {package["name"]: package for package in lock["packages"]}


@pytest.mark.full
def test_a_project_folder_crosses_with_a_source_only_dependency(projects, index):
    sdist = projects.sdist("usage", files={"setup.cfg": "[wheel]\nuniversal = 1\n"})
    folder = projects.folder("my job", "job", arguments="install_requires=[name for name in ['usage']]")
    before = members(folder)
    made = tools.wheelhouse("bundle", "./my job", "-o", "out")
    assert "Running the build code of usage-1.0.tar.gz" in made.stderr
    assert members(folder) == before
    assert members("out/wheels") == ["job-1.0-py3-none-any.whl", "usage-1.0-py2.py3-none-any.whl"]
    assert locked("out")["usage"]["tool"]["wheelhouse"]["source"]["sha256"] == hashlib.sha256(sdist).hexdigest()
    run(*air_gap(), sys.executable, "out/install.py", "--venv", "env")
    run("env/bin/python", "-c", "import job, usage")
    paths = tools.wheelhouse("show", "out", "--format", "paths").stdout.splitlines()
    assert [Path(path).name[:3] for path in paths] == ["usa", "job"]
    assert tools.wheelhouse("show", "out", "--format", "packages").stdout.strip() == ",".join(paths)

    again = tools.wheelhouse("bundle", "./my job", "--deps-only", "-t", "centos7", "-t", "windows-py3.12", "-o", "two")
    assert "Running the build code" not in again.stderr
    assert members("two/wheels") == ["usage-1.0-py2.py3-none-any.whl"]


@pytest.mark.full
def test_two_cold_builds_give_the_same_bytes(projects):
    projects.sdist("fast", **EXTENSION)
    digests = {wheelhouse.bundle(["fast"], output=name, cache_dir=f"{name}.cache").digest for name in ("one", "two")}
    assert len(digests) == 1
    assert members("one/wheels")[0].startswith("fast-1.0-cp")


@pytest.mark.full
def test_a_compiled_source_for_another_python_is_built_on_the_server(projects, index):
    other = python("3.13" if sys.version_info[:2] == (3, 12) else "3.12")
    index.add("generator", "1.0")
    projects.sdist(
        "fast", arguments=EXTENSION["arguments"] + ", setup_requires=['generator']", files=EXTENSION["files"]
    )
    made = tools.wheelhouse("bundle", "fast", "-t", target_of(other), "-o", "out")
    assert "needs a C compiler" in made.stdout
    assert "warning" not in made.stderr
    assert members("out/sources") == ["fast-1.0.tar.gz"]
    assert {name.split("-")[0] for name in members("out/build")} == {"generator", "setuptools"}

    refused = run(other, "out/install.py", "--venv", "env", env={"PATH": "/nowhere"}, status=1)
    assert "compiler" in refused.stderr
    assert not os.path.lexists("env")
    run(*air_gap(), other, "out/install.py", "--venv", "env")
    assert run("env/bin/python", "-c", "import _fast; print(_fast.__doc__)").stdout == "42\n"
    assert "No module named" in run("env/bin/python", "-c", "import generator", status=None).stderr
    assert json.loads(run(other, "out/install.py", "--venv", "env", "--format", "json").stdout)["changed"] is False


@pytest.mark.full
def test_a_compiled_folder_crosses_as_an_sdist(projects):
    projects.folder("fast", "fast", arguments=EXTENSION["arguments"], files={**EXTENSION["files"], ".env": "KEY=1"})
    wheelhouse.bundle(["./fast"], output="out", targets=["windows-py3.12"])
    with tarfile.open("out/sources/fast-1.0.tar.gz") as sdist:
        assert ("fast-1.0/fast.c" in sdist.getnames(), "fast-1.0/.env" in sdist.getnames()) == (True, False)


@pytest.mark.full
def test_a_compiler_error_stops_the_job_unless_the_server_is_to_build(projects):
    projects.sdist("fast", arguments=EXTENSION["arguments"], files={"fast.c": "#include <only_on_the_server.h>\n"})
    with pytest.raises(BuildError, match=r"(?s)only_on_the_server\.h.*--build-on-server fast"):
        wheelhouse.bundle(["fast"], output="out")
    result = wheelhouse.bundle(["fast"], output="out", build_on_server=["fast"])
    assert (members("out/sources"), result.closures[0].packages[0].build.compiles) == (["fast-1.0.tar.gz"], True)
    assert wheelhouse.verify("out").ok
    wheelhouse.bundle(["fast"], output="out", build_on_server=["fast"])


def test_wheels_come_first_and_static_metadata_runs_nothing(projects, index):
    index.add("a", "1.0")
    index.add("b", "1.0")
    static = "Metadata-Version: 2.2\nName: a\nVersion: 2.0\nRequires-Dist: b\n"
    projects.sdist("a", "2.0", files={"PKG-INFO": static}, **EXPLODES)

    def chosen(requirement, **options):
        closure = wheelhouse.lock([requirement], output="out", upgrade=True, **options).closures[0]
        return [package.file.filename for package in closure.packages], closure.passed_over

    files, passed_over = chosen("a")
    assert (files, passed_over[0].reason) == (["a-1.0-py2.py3-none-any.whl"], "has only a source distribution")
    assert chosen("a>1") == chosen("a", no_binary=["A"]) == (["b-1.0-py2.py3-none-any.whl", "a-2.0.tar.gz"], ())
    assert locked("out")["a"]["sdist"]["url"].endswith("/a-2.0.tar.gz")
    with pytest.raises(ResolutionError, match="a 2\\.0 has only a source distribution"):
        chosen("a>1", only_binary=[":all:"])


def test_a_static_project_table_runs_nothing(projects, index):
    index.add("b", "1.0")
    table = "[project]\nname = 'a'\nversion = '3'\n[project.optional-dependencies]\nx = ['b; os_name != \"java\"']\n"
    projects.folder("a", "a", files={"pyproject.toml": table}, **EXPLODES)
    wheelhouse.lock(["./a[x]"], output="out")
    assert (locked("out")["a"]["directory"], locked("out")["b"]["version"]) == ({"path": "../a"}, "1.0")


def test_a_failed_build_is_explained_and_never_a_downgrade(projects, index):
    index.add("app", "1.0", ["retired"])
    projects.sdist("retired", "0.9")
    projects.sdist("retired", "1.0", **EXPLODES)
    said = tools.wheelhouse("bundle", "app", "-o", "out", "-q", status=1).stderr
    assert "the command line asks for app; app needs retired\n  this name is retired; use its successor" in said
    assert "retired" in Path(said.rpartition("output is in ")[2].strip()).read_text(encoding="utf-8")
    assert not Path("out").exists()


@pytest.mark.full
def test_an_install_command_runs_only_on_the_users_word(projects, index, tmp_path):
    index.add("b", "1.0")
    witness = tmp_path / "witness"
    arguments = "install_requires=['b'], cmdclass={'install': Custom}"
    projects.folder("job", "job", arguments=arguments, preamble=HOOKED.format(witness=str(witness)))
    result = wheelhouse.bundle(["./job"], output="out", deps_only=True)
    assert (members("out/wheels"), "install command" in result.warnings[0]) == (["b-1.0-py2.py3-none-any.whl"], True)
    with pytest.raises(BuildError, match=r"(?s)--apt.*--trust-setup job"):
        wheelhouse.bundle(["./job"], output="out")
    assert not witness.exists()
    wheelhouse.bundle(["./job"], output="out", trust_setup=["job"])
    assert witness.exists()


def test_a_package_manager_outside_any_command_stops_even_the_metadata(projects):
    projects.folder("job", "job", preamble="import os\nif False: os.system('sudo yum install -y tk')")
    with pytest.raises(BuildError, match=r"(?s)runs yum.*--trust-setup job"):
        wheelhouse.lock(["./job"], output="out")


def test_dependencies_chosen_by_looking_at_the_host_are_flagged(projects):
    projects.sdist("a", preamble="import sys", arguments="install_requires=['w'] if sys.platform == 'win32' else []")
    assert (
        "its dependencies may be different"
        in wheelhouse.lock(["a"], output="out", targets=["windows-py3.12"]).warnings[0]
    )


@pytest.mark.full
def test_git_and_url_dependencies_install_offline(projects, index):
    repository = projects.folder("repository/tools/kit", "kit").parents[1]
    git = (tools.program("git"), "-c", "user.name=Test", "-c", "user.email=test@example.com", "-C", repository)
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "First"], ["tag", "v1"]):
        run(*git, *words)
    commit = run(*git, "rev-parse", "HEAD").stdout.strip()
    projects.folder("repository/tools/kit", "kit", "2.0")
    run(*git, "commit", "-qam", "Second")
    with Index() as elsewhere:
        index.add("app", "1.0", [f"linked @ {elsewhere.root}/files/{elsewhere.add('linked', '0.5')}"])
        index.add("linked", "9.0")
        wheelhouse.bundle(["app", f"git+{repository.as_uri()}@v1#subdirectory=tools/kit"], output="out")
    assert locked("out")["kit"]["tool"]["wheelhouse"]["source"]["commit"] == commit
    run(*air_gap(), sys.executable, "out/install.py", "--venv", "env")
    assert run("env/bin/python", "-c", "import kit, linked; print(kit.VERSION, linked.VERSION)").stdout == "1.0 0.5\n"


def test_remote_metadata_cannot_ask_for_a_local_file(projects, index):
    index.add("app", "1.0", [f"private @ {projects.folder('private', 'private').as_uri()}"])
    with pytest.raises(ResolutionError, match="is not an allowed location"):
        wheelhouse.lock(["app"], output="out")


def test_an_sdist_cannot_escape_its_folder(projects):
    projects.sdist("a", files={"../../../escaped.txt": ""})
    with pytest.raises(BuildError, match="outside its folder"):
        wheelhouse.lock(["a"], output="out")
