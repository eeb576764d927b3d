"""The locks of other tools: one that uv writes, and the others as their tools lay them out."""

import json

import pytest

from tests.auditing.records import cli, database, digest, found, record, write
from tests.support.tools import program, run
from wheelhouse.api.audit import audit

LINUX, WINDOWS = "cp311-manylinux_2_17_x86_64", "cp311-win_amd64"
PROJECT = "[project]\nname = 'mine'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = [{}]\n"


@pytest.fixture
def files(index):
    names = {"app": index.add("app", "1.0", ["lib"]), "lib": index.add("lib", "1.0", tag="py3-none-win_amd64")}
    return {name: (filename, digest(index.files[filename].content)) for name, filename in names.items()}


def test_uv(files, index):
    index.add("tester", "1.0")
    groups = "[dependency-groups]\ndev = ['tester']\n"
    write(PROJECT.format("'app'") + groups, "pyproject.toml")
    run(program("uv"), "lock", "--default-index", index.url, "-p", program("python"))
    advisories = database(record("A-1", "lib"), record("A-2", "tester"), record("A-3", "mine"))
    report = audit(
        "uv.lock", advisories=advisories, targets=[WINDOWS], online=True, requirement_files=["pyproject.toml"]
    )
    assert [(each.id, each.chain) for each in report.findings] == [
        ("A-1", ("app 1.0", "lib 1.0")),
        ("A-2", ("tester 1.0",)),
    ]
    assert ("no-wheel", "lib") in found(audit("uv.lock", targets=[LINUX]))
    write(PROJECT.format("'app>=2'") + groups, "pyproject.toml")
    assert found(audit("uv.lock", requirement_files=["pyproject.toml"])) == [("unsatisfied", "app")]


def tables(files, needs, more):
    return "".join(
        f"[[package]]\nname = '{name}'\nversion = '1.0'\n{more}\nfiles = [{{file = '{file}', hash = '{sha256}'}}]\n"
        + needs * (name == "app")
        for name, (file, sha256) in files.items()
    )


@pytest.mark.parametrize("name", ["poetry.lock", "pdm.lock", "Pipfile.lock"])
def test_poetry_pdm_and_pipenv(files, name):
    entries = {name: {"version": "==1.0", "hashes": [sha256]} for name, (_, sha256) in files.items()}
    texts = {
        "poetry.lock": tables(files, "dependencies = {lib = '*'}\n", "groups = ['main']")
        + "[metadata]\nlock-version = '2.1'\npython-versions = '>=3.9'\ncontent-hash = '0'\n",
        "pdm.lock": "[metadata]\nlock_version = '4.5.0'\ngroups = ['default']\n"
        + tables(files, "dependencies = ['lib']\n", "groups = ['default']"),
        "Pipfile.lock": json.dumps({"_meta": {"pipfile-spec": 6}, "default": entries, "develop": entries}),
    }
    write(texts[name], name)
    advisories = database(record("A-1", "lib"))
    assert found(audit(name, advisories=advisories, targets=[WINDOWS], online=True)) == [("A-1", "lib")]
    assert found(audit(name, targets=[LINUX], online=True)) == [("no-wheel", "lib")]
    assert len(json.loads(cli("sbom", name).stdout)["components"]) == 2
