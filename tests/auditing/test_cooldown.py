"""Exceptions to --exclude-newer, and what --fix costs."""

from datetime import UTC, datetime

import pytest

import wheelhouse
from tests.auditing.records import cli, database, record, write
from wheelhouse.planning.resolution import Resolution

JOB = {"targets": ["debian12"], "output": "locks"}


def pinned(result):
    return {package.name: package.version for package in result.closures[0].packages}


@pytest.fixture
def fresh(index):
    for name in ("my-lib", "other"):
        index.add(name, "1.0", uploaded="2020-01-01T00:00:00Z")
        index.add(name, "1.1", uploaded=datetime.now(UTC).isoformat())


@pytest.mark.parametrize("exception", [["My_Lib=false"], ["my-lib=2999-01-01"], ["my-lib=0 days"], {"my-lib": False}])
def test_an_exception_is_for_one_package_and_add_keeps_it(fresh, exception):
    result = wheelhouse.lock(["my-lib", "other"], exclude_newer="P7D", exclude_newer_package=exception, **JOB)
    assert pinned(result) == {"my-lib": "1.1", "other": "1.0"}
    assert pinned(wheelhouse.lock([], add=True, upgrade=True, output="locks")) == pinned(result)


@pytest.mark.parametrize("name", ["wheelhouse.toml", "app/pyproject.toml"])
def test_a_table_of_exceptions(fresh, name):
    project = '[project]\nname = "app"\nversion = "1"\ndependencies = ["my-lib", "other"]\n'
    write(project, "app/pyproject.toml")
    table = 'exclude-newer = "P7D"\nexclude-newer-package = { my-lib = false }\n'
    write(table if name == "wheelhouse.toml" else f"{project}[tool.uv]\n{table}", name)
    assert pinned(wheelhouse.lock(requirement_files=["app/pyproject.toml"], **JOB)) == {"my-lib": "1.1", "other": "1.0"}


def test_fix_says_that_the_cooldown_holds_it_back(fresh):
    job = ["lock", "my-lib", "-o", "locks", "--exclude-newer", "P7D", "--fix", "--advisories"]
    job.append(database(record("A", "my-lib", "introduced=0 fixed=1.1")))
    assert "--exclude-newer-package my-lib=false" in cli(*job).stdout
    assert "cannot be fixed" not in cli(*job, "--exclude-newer-package", "my-lib=false").stdout
    assert "NAME=DATE" in cli(*job, "--exclude-newer-package", "my-lib", status=2).stderr


def test_many_fixes_take_few_resolutions(index, monkeypatch):
    names = [f"p{number}" for number in range(16)]
    asked = ["p0==1.0", *names[1:]]
    for name in names:
        index.add(name, "1.0")
    wheelhouse.lock(asked, **JOB)
    for name in names:
        index.add(name, "1.1", ["absent"] if name == "p5" else [])
    calls, amend = [], Resolution.amend
    monkeypatch.setattr(Resolution, "amend", lambda *given: calls.append(1) or amend(*given))
    advisories = database(*(record(name, name, "introduced=0 fixed=1.1") for name in names))
    result = wheelhouse.lock(asked, fix=True, advisories=advisories, refresh=True, **JOB)
    assert [name for name, version in pinned(result).items() if version == "1.0"] == ["p0", "p5"]
    assert len(calls) <= 9
