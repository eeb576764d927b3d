"""From a project's folder, its project file and its lock, wheelhouse takes the files that the project's tool does."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import wheelhouse
from tests.inputs.jobs import LINUX, WINDOWS, write
from tests.inputs.lockers import LOCKS, environment, installed_by, locker, stock
from tests.support.index import Index
from tests.support.tools import run

pytestmark = pytest.mark.full

BUILT = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
UV_PRIVATE = '[[tool.uv.index]]\nname = "own"\nurl = "PRIVATE"\n'
WORKSPACE = '[tool.uv.workspace]\nmembers = ["libs/*"]\n'


def project(*needs, name="app", built=BUILT):
    return f'{built}[project]\nname = "{name}"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = {[*needs]}\n'


def poetry(dependencies, *sources):
    text = f'[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.9"\n{dependencies}\n'
    return text + poetry_sources(*sources or ["public primary"])


def poetry_sources(*sources):
    table = '[[tool.poetry.source]]\nname = "{0}"\nurl = "{2}"\npriority = "{1}"\n'
    return "".join(table.format(*source.split(), source.split()[0].upper()) for source in sources)


def pdm_source(rest=""):
    return f'[[tool.pdm.source]]\nname = "own"\nurl = "PRIVATE"\n{rest}\n'


@dataclass
class Case:
    text: str  # of pyproject.toml, or of the Pipfile
    expected: str = ""  # on Linux, with * for what comes from the private index
    files: dict = field(default_factory=dict)
    member: str | None = None
    extras: tuple = ()
    groups: tuple = ()
    variables: dict = field(default_factory=dict)


CASES = {
    "uv: an index before the default": Case(project("acme", "twin", "web") + UV_PRIVATE, "acme* common* twin* web"),
    "uv: an explicit index": Case(
        project("acme", "twin", "web") + UV_PRIVATE + 'explicit = true\n[tool.uv.sources]\nacme = {index = "own"}',
        "acme* common twin web",
    ),
    "uv: pooled": Case(
        project("acme", "secret") + '[tool.uv]\nindex-strategy = "unsafe-best-match"\n' + UV_PRIVATE,
        "acme common secret*",
    ),
    "uv: a later index for what the first lacks": Case(
        project("acme", "common>1") + '[tool.uv]\nindex-strategy = "unsafe-first-match"\n' + UV_PRIVATE, "acme* common"
    ),
    "uv: uv.toml": Case(project("acme"), "acme*", {"uv.toml": UV_PRIVATE.replace("tool.uv.", "")}),
    "uv: a variable": Case(project("acme") + "[tool.uv]", "acme*", variables={"UV_INDEX": "own=PRIVATE"}),
    "uv: a flat index": Case(
        project("engine", "acme") + '[[tool.uv.index]]\nname = "shelf"\nurl = "shelf"\nformat = "flat"', "acme engine*"
    ),
    "uv: a source for one system": Case(
        project("engine; sys_platform == 'linux' or sys_platform == 'win32'")
        + '[tool.uv.sources]\nengine = {path = "shelf/ENGINE", marker = "sys_platform == \'linux\'"}',
        "engine*",
    ),
    "uv: the source of a group that was not chosen": Case(
        project("plugin")
        + '[dependency-groups]\ndev = ["core"]\n[tool.uv.sources]\ncore = {index = "own"}\n'
        + f"{UV_PRIVATE}explicit = true",
        "core* plugin",
    ),
    "uv: a member that only a public package needs": Case(
        project("plugin") + WORKSPACE, "core plugin", {"libs/core/pyproject.toml": project(name="core")}
    ),
    "uv: one member, with its root's sources": Case(
        project("web") + WORKSPACE + '[tool.uv.sources]\ncore = {workspace = true}\nacme = {index = "own"}\n'
        f"{UV_PRIVATE}explicit = true",
        "acme* core speed",
        {
            "libs/api/pyproject.toml": project("core", name="api") + '[project.optional-dependencies]\nx = ["speed"]',
            "libs/core/pyproject.toml": project("acme", name="core"),
            "libs/other/pyproject.toml": project("tester", name="other"),
        },
        member="api",
        extras=("x",),
    ),
    "uv: a root that is no project": Case(
        WORKSPACE,
        "core speed",
        {
            "libs/core/pyproject.toml": project(name="core"),
            "libs/b/pyproject.toml": project("speed", name="b", built=""),
        },
    ),
    "uv: a member that needs its root": Case(
        project("core") + WORKSPACE + "[tool.uv.sources]\ncore = {workspace = true}\napp = {workspace = true}",
        "core speed",
        {"libs/core/pyproject.toml": project("app", "speed", name="core")},
    ),
    "uv: a path with sources of its own": Case(
        project("acme") + '[tool.uv.sources]\nacme = {path = "a"}',
        "acme core",
        {
            "a/pyproject.toml": project("core", name="acme") + '[tool.uv.sources]\ncore = {path = "../c"}',
            "c/pyproject.toml": project(name="core"),
        },
    ),
    "uv: no package, and a member that is none": Case(
        project("core", built="") + WORKSPACE + "[tool.uv.sources]\ncore = {workspace = true}",
        "tester",
        {"libs/core/pyproject.toml": project("tester", name="core") + "[tool.uv]\npackage = false"},
    ),
    "uv: groups, limits and a cut-off": Case(
        project("web[fast]", "many") + '[dependency-groups]\ntest = ["tester"]\n[tool.uv]\n'
        'constraint-dependencies = ["common<9"]\nexclude-newer = "2022-06-01"\n'
        "override-dependencies = [\"speed; sys_platform == 'never'\"]",
        "common many tester web",
        groups=("test",),
    ),
    "poetry: a package with an explicit source": Case(
        project("acme", "twin", "web", built="")
        + '[tool.poetry.dependencies]\nacme = {source = "private"}\n'
        + poetry_sources("public primary", "private explicit"),
        "acme* common twin web",
    ),
    "poetry: two primary sources": Case(
        poetry('acme = "*"\ntwin = "*"\nsecret = "*"', "private primary", "public primary"), "acme common secret* twin*"
    ),
    "poetry: a supplemental source": Case(
        poetry('acme = "*"\nengine = "<9"\nsecret = "*"', "private supplemental", "public primary"),
        "acme common engine* secret*",
    ),
    "poetry: alternatives and platforms": Case(
        poetry(
            'many = "<1.5 || >2,<3"\ncolour = {version = "*", platform = "!=linux"}\n'
            'speed = {version = "*", platform = "linux || darwin", python = ">3.11"}'
        ),
        "many speed",
    ),
    "poetry: a source for each extra": Case(
        project(built="") + '[project.optional-dependencies]\ncpu = ["engine"]\ngpu = ["engine"]\n'
        "[tool.poetry.dependencies]\nengine = [{markers = \"extra == 'cpu' and extra != 'gpu'\", source = \"private\"},"
        " {markers = \"extra == 'gpu' and extra != 'cpu'\", source = \"public\"}]\n"
        + poetry_sources("public primary", "private explicit"),
        "engine*",
        extras=("cpu",),
    ),
    "pdm: pooled": Case(project("acme", "secret", "twin") + pdm_source(), "acme common secret* twin"),
    "pdm: included and excluded": Case(
        project("acme", "acme-tool", "twin", "common<9")
        + pdm_source('include_packages = ["acme*"]\nexclude_packages = ["*"]'),
        "acme* acme-tool* common twin",
    ),
    "pdm: in order, and the project's root": Case(
        project("acme", "common>1", "engine @ file:///${PROJECT_ROOT}/shelf/ENGINE", built="")
        + "[tool.pdm]\ndistribution = false\n[tool.pdm.resolution]\nrespect-source-order = true\n"
        + pdm_source('[[tool.pdm.source]]\nname = "pypi"\nurl = "PUBLIC"'),
        "acme* common engine*",
    ),
    "pdm: a workspace": Case(
        project("plugin") + '[tool.pdm.workspace]\nmembers = ["libs/*"]',
        "core plugin",
        {"libs/core/pyproject.toml": project(name="core")},
    ),
    "pipenv: an index for one package": Case(
        '[[source]]\nname = "pypi"\nurl = "PUBLIC"\nverify_ssl = false\n'
        '[[source]]\nname = "own"\nurl = "$OWN_INDEX"\nverify_ssl = false\n'
        '[packages]\nacme = {version = "*", index = "own"}\ntwin = "*"\nmany = "<2"\n[dev-packages]\ntester = "*"',
        "acme* many twin",
        variables={"OWN_INDEX": "PRIVATE"},
    ),
}


@pytest.fixture(scope="module")
def indexes():
    with Index() as public, Index() as private:
        stock(public, private)
        yield public, private


def taken(target, case, *requirements, **options):
    """{name: sha256}, which is None for a folder."""
    shutil.rmtree("out", ignore_errors=True)
    result = wheelhouse.lock(
        requirements, targets=[target], output="out", extras=case.extras, groups=case.groups, **options
    )
    expected = ("left out", "itself is not included", "configured as a package")
    assert not [text for text in result.warnings if not any(words in text for words in expected)]
    own = case.member or "app"
    return {
        each.name: None if each.source else each.file.sha256 for each in result.closures[0].packages if each.name != own
    }


def compare(tool, case, indexes, monkeypatch, tmp_path):
    public, private = indexes
    engine = "engine-1-py2.py3-none-any.whl"

    def filled(text):
        return text.replace("PUBLIC", public.url).replace("PRIVATE", private.url).replace("ENGINE", engine)

    filename = "Pipfile" if tool == "pipenv" else "pyproject.toml"
    for name, text in {filename: case.text, **case.files}.items():
        write(f"app/{name}", filled(text))
    write(f"app/shelf/{engine}", private.files[engine].content)
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    for name, value in {"PIP_INDEX_URL": "PUBLIC", **case.variables}.items():
        monkeypatch.setenv(name, filled(value))
    folder, lock = Path("app/libs", case.member) if case.member else Path("app"), Path("app", LOCKS[tool])
    targets = [LINUX] if tool == "pipenv" else [LINUX, WINDOWS]  # Pipenv locks for one machine
    ways = {}
    for target in targets:
        ways[target, "the folder"] = taken(target, case, folder)
        ways[target, "its file"] = taken(target, case, requirement_files=[folder / filename])
    env = environment(tmp_path / "home", public.url)
    run(locker(tool), "lock", *(["-G", ":all"] if tool == "pdm" else []), cwd="app", env=env)
    for target in targets:
        ways[target, "the folder with its lock"] = taken(target, case, folder)
        ways[target, "the lock"] = taken(target, case, *([folder] if case.member else []), requirement_files=[lock])
        theirs = installed_by(tool, lock, target, env, member=case.member, extras=case.extras, groups=case.groups)
        theirs.pop(case.member or "app", None)
        for way in ("the folder", "its file", "the folder with its lock", "the lock"):
            ours = ways[target, way]
            assert ours.keys() == theirs.keys(), (target, way)
            assert all(not theirs[name] or ours[name] in theirs[name] for name in ours), (target, way)
            assert ours == ways[target, "the lock"], (target, way)
    own = {entry.sha256 for entry in private.files.values()}
    return " ".join(name + "*" * (digest in own) for name, digest in sorted(ways[LINUX, "the lock"].items()))


@pytest.mark.parametrize("label", CASES)
def test_the_same_files_every_way(label, indexes, monkeypatch, tmp_path):
    assert compare(label.partition(":")[0], CASES[label], indexes, monkeypatch, tmp_path) == CASES[label].expected
