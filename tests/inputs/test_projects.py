"""pyproject.toml, setup.cfg, scripts and conda environments."""

import json
from pathlib import Path

import pytest

from tests.inputs.jobs import LINUX, WINDOWS, locked, read, refusal, roots, write
from tests.inputs.lockers import locker
from tests.support.tools import run
from wheelhouse.inputs.markers import holds
from wheelhouse.inputs.projects.poetry_syntax import alternatives, marker_of

PYPROJECT = """
[project]
name = "My_App"
requires-python = ">=3.10"
dependencies = ["a>=1"]
[project.optional-dependencies]
Web_UI = ["b"]
db = ["c; os_name == 'nt'"]
all = ["my-app[web-ui]", "my_app[db]; python_version > '3'"]
[dependency-groups]
test = ["d"]
dev = ["e", {include-group = "Test"}]
"""


def test_extras_and_groups():
    write("pyproject.toml", PYPROJECT)
    assert roots("pyproject.toml") == ["a>=1"]
    assert roots("pyproject.toml", extras=["web_ui"], groups=["dev"]) == ["a>=1", "b", "e", "d"]
    assert set(roots("pyproject.toml", extras=["all"])) == {"a>=1", "b", 'c; python_version > "3" and os_name == "nt"'}
    assert 'c; os_name == "nt"' in roots("pyproject.toml", all_extras=True)
    assert roots(groups=["test"]) == ["d"]


def test_what_the_project_does_not_have_is_named():
    write("pyproject.toml", PYPROJECT)
    assert refusal("pyproject.toml", extras=["web"], groups=["docs"]) == (
        "--extra web: there is no such extra; there are all, db, web-ui",
        "--group docs: there is no such group; there are dev, test",
    )
    assert "needs Python >=3.10" in read("pyproject.toml", targets=["cp39-win_amd64"])[1][0]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("pyproject.toml", '[project]\ndependencies = [\n"a",\n"b c"]', "pyproject.toml:4: 'b c'"),
        ("pyproject.toml", '[project]\ndependencies = "a"', "`$.project.dependencies`"),
        ("pyproject.toml", '[project]\ndynamic = ["dependencies"]', "--deps-only"),
        ("pyproject.toml", "[build-system]\n", "no [project] table"),
        ("pyproject.toml", "[project\n", "line 1"),
        ("pyproject.toml", '[dependency-groups]\na = [{include-group = "a"}]', "include each other"),
        ("pyproject.toml", '[tool.poetry.dependencies]\na = {source = "b"}', "is not defined"),
        ("setup.cfg", "[flake8]\n", "no install_requires"),
        ("setup.py", "", "must be run"),
        ("Pipfile", "[packages]\na = 1", "not a valid Pipfile"),
        ("tool.py", "import a\n", "Pass the packages that it imports"),
        ("tool.py", '# /// script\n# dependencies = ["a"]\n\n# ///\n', "not closed"),
        ("tool.py", '# /// script\n# dependences = ["a"]\n# ///\n', "the key dependences"),
        ("environment.yml", "dependencies:\n- numpy\n", "only conda packages: numpy"),
        ("environment.yml", "dependencies:\n- pip:\n- a\n", "check the indentation"),
        ("environment.yml", "dependencies:\n\t- a\n", "at line 2"),
    ],
)
def test_a_file_that_cannot_tell_is_refused(name, text, cause):
    assert cause in "\n".join(refusal(write(name, text)))


def test_dynamic_dependencies_in_a_file():
    write("app/needs.txt", "a\nb\n")
    text = '[project]\ndynamic = ["dependencies"]\n[tool.setuptools.dynamic]\ndependencies = {file = ["needs.txt"]}'
    assert roots(write("app/pyproject.toml", text)) == ["a", "b"]


def test_uvs_sources_keep_private_names_from_the_default_index():
    write("app/libs/member/pyproject.toml", '[project]\nname = "member"')
    text = """
        [project]
        name = "app"
        dependencies = ["member", "forked[x]>=1", "private", "public"]
        [tool.uv]
        constraint-dependencies = ["public<3"]
        workspace = {members = ["libs/*"]}
        index = [{name = "own", url = "https://example.com/own", explicit = true}]
        [tool.uv.sources]
        member = {workspace = true}
        forked = {git = "https://example.com/forked", tag = "v1"}
        private = [{index = "own", marker = "os_name == 'posix'"}]
    """
    job, _ = read(write("app/pyproject.toml", text), targets=[LINUX])
    urls = [source.url for source in job.request.sources]
    assert urls == [Path("app/libs/member").resolve().as_uri(), "git+https://example.com/forked@v1"]
    assert [(name, str(url)) for name, url in job.options.index_for] == [("private", "https://example.com/own/")]
    assert [str(line.requirement) for line in job.request.constraints] == ["public<3"]


def test_poetrys_own_table():
    text = """
[tool.poetry.dependencies]
python = "^3.8"
a = "^1.2"
b = {version = "~2.1", extras = ["x"], python = "<3.11"}
c = {version = "*", optional = true}
[tool.poetry.extras]
more = ["c"]
[tool.poetry.group.test.dependencies]
d = "1.4.2"
"""
    assert roots(write("pyproject.toml", text)) == ["a<2,>=1.2", 'b[x]<2.2,>=2.1; python_version < "3.11"']
    assert roots("pyproject.toml", extras=["more"], groups=["test"])[2:] == ["c", "d==1.4.2"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("^0.2.3", ">=0.2.3,<0.3"),
        ("^0.0.3", ">=0.0.3,<0.0.4"),
        ("^0.0", ">=0.0,<0.1"),
        ("^0", ">=0,<1"),
        ("~1", ">=1,<2"),
        ("~=1.2", "~=1.2"),
        (">= 2.7, != 3.0.*", ">=2.7,!=3.0.*"),
        (">=1 <2", ">=1,<2"),
    ],
)
def test_poetrys_constraints(written, meant):
    assert alternatives(written) == (meant,)


def test_setup_cfg():
    text = "[options]\ninstall_requires =\n  a>=1  # why\n  b; os_name == 'nt'\n[options.extras_require]\nmore = c; d\n"
    assert roots(write("setup.cfg", text), extras=["more"]) == ["a>=1", 'b; os_name == "nt"', "c", "d"]
    assert roots(write("pyproject.toml", "[build-system]\n"))[0] == "a>=1"


@pytest.mark.parametrize("name", ["tool.py", "tool"])
def test_a_scripts_header(name):
    text = (
        '#!/usr/bin/env python\r\n# /// script\r\n# dependencies = [\r\n#   "a<2",\r\n# ]\r\n#\r\n# ///\r\nimport a\r\n'
    )
    (line,) = read(write(name, text))[0].request.roots
    assert (str(line.requirement), line.origin) == ("a<2", f"{name}:4")


def test_a_conda_environment_names_what_it_leaves():
    write("env/more.txt", "b\n")
    text = "dependencies:\n- python=3.11\n- conda-forge::numpy>=1\n- cuda=12=h1\n- pip\n"
    text += "- pip:\n  - a==1\n  - -r more.txt\n"
    job, warnings = read(write("env/environment.yml", text), targets=[LINUX])
    assert [(line.name, Path(line.origin).name) for line in job.request.roots] == [
        ("a", "environment.yml:7"),
        ("b", "more.txt:1"),
    ]
    (warning,) = warnings
    assert "these conda packages are not bundled: numpy, cuda." in warning
    assert warning.endswith('command: "numpy>=1"')


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", "```toml\n[project]\ndependencies\xa0= [“a”]\n```\n"),
        ("environment.yml", "```yaml\ndependencies:\n- pip:\n  - a\n```\n"),
        ("environment.yml", "dependencies:\n-\xa0pip:\n\xa0\xa0- a\n"),
    ],
)
def test_a_file_copied_from_a_page(name, text):
    job, warnings = read(write(name, text))
    assert [line.name for line in job.request.roots] == ["a"]
    assert "look-alike" in warnings[0]


@pytest.mark.parametrize(
    ("constraint", "version"), [("^1 || ^3", "3.0"), ("<1.5 || >3", "4.0"), ("1.0 || 2.0", "2.0"), ("<1.5 | >9", "1.0")]
)
def test_poetrys_alternatives(index, constraint, version):
    for listed in ("1.0", "1.5", "2.0", "3.0", "4.0"):
        index.add("a", listed)
    assert locked(write("pyproject.toml", f'[tool.poetry.dependencies]\na = "{constraint}"')) == [f"a-{version}"]


@pytest.mark.full
def test_poetrys_python_and_platform_hold_where_poetry_says():
    pythons = [
        f"{sign}{version}" for sign in ("", ">", ">=", "<", "<=", "!=", "^", "~") for version in ("3", "3.9", "3.9.1")
    ]
    variants = [{"python": text} for text in [*pythons, "3.9.*", "!=3.9.*", "<3.9 || >=3.10", ">=3.8 <3.10", "*"]]
    variants += [{"platform": text} for text in ("linux", "!=win32", "linux || darwin", "!=win32, !=darwin")]
    machines = [
        {"python_full_version": python, "python_version": python.rpartition(".")[0], "sys_platform": system}
        for python in ("2.7.18", "3.8.5", "3.9.0", "3.9.1", "3.9.2", "3.10.0")
        for system in ("linux", "darwin", "win32")
    ]
    code = """import json, sys
from poetry.core.factory import Factory
variants, machines = json.load(sys.stdin)
print(json.dumps([[Factory.create_dependency("a", v).marker.validate(m) for m in machines] for v in variants]))"""
    theirs = json.loads(run(locker("python"), "-c", code, stdin=json.dumps([variants, machines])).stdout)
    ours = [[holds(marker_of(variant), machine) for machine in machines] for variant in variants]
    assert [variant for variant, one, other in zip(variants, ours, theirs, strict=True) if one != other] == []


def test_a_marker_that_is_part_of_another_still_holds(index):
    index.add("a", "1")
    index.add("gpu", "1")
    text = """[project]\nname = "app"\ndependencies = ["a"]\n[project.optional-dependencies]
        gpu = ["gpu; os_name == 'posix'", "app[all]; os_name != 'java'"]
        all = ["app[gpu]; os_name == 'posix' or os_name == 'nt'"]"""
    assert locked(write("pyproject.toml", text), extras=["all"], targets=[LINUX, WINDOWS]) == ["a-1 gpu-1", "a-1"]


def test_setup_cfg_fills_in_its_own_keys():
    text = "[options]\ninstall_requires = a\n[options.extras_require]\nx = b\ny =\n  %(x)s\n  c\nall = %(y)s\n"
    assert roots(write("setup.cfg", text), extras=["all"]) == ["a", "b", "c"]
    assert "no such key" in refusal(write("setup.cfg", text + "z = %(w)s"))[0]
    assert "refers to itself" in refusal(write("setup.cfg", text + "z = a%(z)s"))[0]
    assert "limit" in refusal(write("setup.cfg", text + "z = " + "%(z)s" * 50))[0]


def test_an_empty_group_of_poetrys_is_a_group():
    text = '[tool.poetry.dependencies]\na = "*"\n[tool.poetry.dev-dependencies]\n[tool.poetry.group.docs]\n'
    assert roots(write("pyproject.toml", text), groups=["dev", "docs"]) == ["a"]


def test_long_chains_of_extras_and_groups_are_followed_and_a_tangle_is_refused():
    head = '[project]\nname = "app"\n[project.optional-dependencies]\n'
    extras = "".join(f'e{n} = ["app[e{n + 1}]"]\n' for n in range(1500)) + 'e1500 = ["a"]\n[dependency-groups]\n'
    groups = "".join(f'g{n} = [{{include-group = "g{n + 1}"}}]\n' for n in range(1500)) + 'g1500 = ["b"]'
    assert roots(write("pyproject.toml", head + extras + groups), extras=["e0"], groups=["g0"]) == ["a", "b"]
    step = """e{0} = ["app[e{1}]; os_name != 'a{0}'", "app[e{1}]; os_name != 'b{0}'"]\n"""
    tangle = "".join(step.format(n, n + 1) for n in range(40)) + "e40 = []"
    assert "limit" in refusal(write("pyproject.toml", head + tangle), extras=["e0"])[0]
