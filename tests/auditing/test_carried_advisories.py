import json
from pathlib import Path

from tests.auditing.records import cli, database, found, record, write
from wheelhouse.api.audit import audit
from wheelhouse.api.verify import verify


def test_a_bundle_carries_the_last_fetched_and_an_audit_uses_it(bundled):
    cli("advisories", "update", "--url", database(record("A-1", "lib")))
    cli("bundle", "--with-advisories", "app", "-o", "out")
    Path("cache/advisories.zip").unlink()
    report = audit("out")
    assert (found(report), report.database.path) == ([("A-1", "lib")], Path("out/advisories.zip"))
    assert verify("out").ok

    database(path="out/advisories.zip")
    report = audit("out")
    assert (found(report), report.database, verify("out").ok) == ([("changed-file", "")], None, False)


def test_a_folder_is_zipped_and_a_newer_database_goes_before_the_bundles(bundled):
    write(json.dumps(record("A-1", "lib", modified="2020-01-01T00:00:00Z")), "db/lib/A-1.json")
    assert "out of date" in cli("bundle", "app", "--advisories", "db", "-o", "out").stderr
    assert found(audit("out")) == [("A-1", "lib")]
    cli("advisories", "update", "--url", database(record("A-2", "mid")))
    assert found(audit("out")) == [("A-2", "mid")]


def test_with_no_database_nothing_is_downloaded(index):
    assert "advisories update" in cli("bundle", "app", "--with-advisories", "-o", "out", status=2).stderr
    assert not index.log and not Path("out").exists()
