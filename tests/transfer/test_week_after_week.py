"""docs/jobs/week-after-week.md, command by command."""

import tarfile
from pathlib import Path

import pytest

from tests.auditing.records import database, record, write
from tests.support.manual import commands
from tests.transfer.servers import serve


def wheels_in(archive):
    with tarfile.open(archive) as tar:
        return sorted(Path(name).name.rsplit("-", 3)[0] for name in tar.getnames() if name.endswith(".whl"))


@pytest.mark.full
def test_three_weeks_with_two_teams_that_disagree(index, shell, versions, monkeypatch):
    index.add_tools()
    index.add("django", "4.2.10", ["sqlparse"])
    index.add("django", "5.0", ["sqlparse"])
    index.add("sqlparse", "0.4")
    write("django==4.2.10\n", "billing.txt")
    write("django>=5\n", "portal.txt")
    page, address = iter(commands("docs/jobs/week-after-week.md")), {}

    def step(start, status=0):
        line = next(page)
        assert start in line
        for written, real in address.items():
            line = line.replace(written, real)
        return shell(f"status=0; {line} || status=$?; test $status = {status}")

    def new_week(number, *releases):
        monkeypatch.setenv("WHEELHOUSE_CACHE_DIR", str(Path(f"cache{number}").absolute()))
        for release in releases:
            index.add(*release)

    step("wheelhouse stock")
    step("wheelhouse mirror")
    assert next(page) == "wheelhouse serve python --host 0.0.0.0 --port 8080"  # here, on loopback and a free port
    with serve("python") as port:
        address |= {"mirror.example.com:8080": f"127.0.0.1:{port}", "mirror.example.com": "127.0.0.1"}
        step("venv")
        step("pip install", status=1)
        step("wheelhouse wanted")
        step("--list")
        assert Path("wanted.txt").read_text("utf-8").splitlines()[1:] == ["humanize"]

        new_week(2, ("humanize", "4.9"), ("django", "5.1", ["sqlparse"]), ("sqlparse", "0.5"))
        step("wheelhouse stock")
        assert wheels_in("week2.tar") == ["django-5.1", "humanize-4.9"]
        step("wheelhouse mirror week2.tar")
        step("--list")

        new_week(3, ("django", "4.2.16", ["sqlparse"]), ("django", "4.2.17", ["sqlparse"]))
        shell(
            f"wheelhouse advisories update --url {database(record('PYSEC-1', 'django', 'introduced=4 fixed=4.2.16'))}"
        )
        assert step("wheelhouse audit", status=1).startswith("FAILED")
        assert "wheelhouse stock --since inside.txt --fix" in Path("report.html").read_text("utf-8")
        assert "--remove django==4.2.10" in step("--fix") and wheels_in("week3.tar") == ["django-4.2.16"]
        step("wheelhouse mirror week3.tar")
        assert "Removed 1 file" in step("--remove")

        for wanted, found in (("django<5", "4.2.16 4.9 0.4"), ("django>=5", "5.1 4.9 0.4")):
            shell(f"env/bin/pip install --no-compile -i http://127.0.0.1:{port}/simple/ '{wanted}' humanize")
            assert versions("django", "humanize", "sqlparse") == found
    assert "humanize" not in shell("wheelhouse wanted python") and next(page, None) is None
    shell("wheelhouse mirror week1.tar --into python && wheelhouse audit python")
