from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.auditing.records import HIGH, LOW, cli, database, found, pins, record, write
from tests.support.wheels import write_wheel
from wheelhouse.api.audit import audit
from wheelhouse.auditing.licences import third_party_files

OSI = "Classifier: License :: OSI Approved :: "
TODAY = datetime.now(UTC).date()


def licensed(*headers):
    return write_wheel(Path("wheels"), "lib", "1.0", headers=headers)


@pytest.mark.parametrize(
    ("headers", "text", "source", "spdx"),
    [
        (
            ["License-Expression: mit or apache-2.0", OSI + "BSD License"],
            "MIT OR Apache-2.0",
            "expression",
            "MIT OR Apache-2.0",
        ),
        ([OSI + "MIT License", "License: other"], "MIT License", "classifiers", "MIT"),
        ([OSI + "BSD License"], "BSD License", "classifiers", None),
        ([OSI + "BSD License", "License: New BSD"], "BSD License", "classifiers", "BSD-3-Clause"),
        (["Classifier: License :: OSI Approved", "License: Apache 2.0"], "Apache 2.0", "text", "Apache-2.0"),
        (["License: MIT License\n  \n  " + "Permission is granted. " * 20], "MIT License", "text", "MIT"),
        (["License: " + "All rights reserved. " * 20], "unknown", "none", None),
        (["License: UNKNOWN"], "unknown", "none", None),
        ([], "unknown", "none", None),
    ],
)
def test_a_licence_and_its_source(headers, text, source, spdx):
    licence = audit(licensed(*headers)).packages[0].licence
    assert (licence.text, licence.source, licence.spdx) == (text, source, spdx)


@pytest.mark.parametrize(
    ("header", "allow", "deny", "ok"),
    [
        ("License-Expression: MIT OR GPL-3.0-only", [], ["GPL"], True),
        ("License-Expression: MIT AND GPL-3.0-only", [], ["GPL-3.0"], False),
        ("License-Expression: (MIT OR ISC) AND Zlib", ["ISC", "zlib"], [], True),
        ("License-Expression: (MIT OR ISC) AND Zlib", ["MIT"], [], False),
        ("License-Expression: MIT OR ISC AND Zlib", ["MIT"], [], True),
        ("License-Expression: LGPL-3.0-only", [], ["GPL"], True),
        ("License-Expression: AGPL-3.0-only", [], ["*GPL*"], False),
        ("License-Expression: Apache-2.0 WITH LLVM-exception", ["Apache-2.0"], [], True),
        ("License-Expression: MIT", [], ["MIT-0"], True),
        ("License-Expression: MIT-CMU", ["MIT"], [], False),
        (OSI + "GNU General Public License v3 or later (GPLv3+)", [], ["GPL-3.0-or-later"], False),
        (OSI + "GNU General Public License v3 (GPLv3)", [], ["GPL-3.0-only"], False),
        (OSI + "GNU General Public License (GPL)", [], ["GPL-2.0-only"], False),
        (OSI + "GNU Library or Lesser General Public License (LGPL)", [], ["GPL"], True),
        (OSI + "GNU Lesser General Public License v2 (LGPLv2)", [], ["LGPL-2.1-only"], False),
        (OSI + "GNU Affero General Public License v3", [], ["AGPL"], False),
        (OSI + "BSD License", ["BSD-3-Clause"], [], False),
        (OSI + "BSD License", ["BSD"], [], True),
        (OSI + "MIT License", ["MIT"], [], True),
        ("License: free for you, else GPLv2", [], ["GPL"], False),
        ("License: Acme terms", ["Acme terms"], [], True),
        ("License: (", ["MIT"], [], False),
        ("License: UNKNOWN", ["MIT"], [], False),
        ("License: UNKNOWN", [], ["GPL"], True),
        ("License: UNKNOWN", [], ["unknown"], False),
    ],
)
def test_allowed_and_denied_licences(header, allow, deny, ok):
    assert audit(licensed(header), allow_licences=allow, deny_licences=deny).ok == ok


def test_a_licence_policy_with_no_wheel_at_hand_is_not_a_pass():
    assert audit(pins("lib==1"), deny_licences=["GPL"]).exit_status == 2


def test_third_party_licence_files():
    own = ["a-1.dist-info/LICENSE", "a-1.dist-info/licenses/LICENSE.APACHE", "a/LICENSE.txt", "a/licenses_app.py"]
    others = [
        "a-1.dist-info/LICENSES_bundled.txt",
        "a-1.dist-info/licenses/vendor/b/COPYING",
        "a/ThirdPartyNotices.txt",
    ]
    assert third_party_files([*own, *others]) == tuple(others)


def test_allowed_and_denied_packages():
    pins("acme-core==1", "flask==1.1", "six==1")
    assert found(audit("requirements.txt", deny_packages=["Acme_*", "flask>=2"])) == [("package", "acme-core")]
    assert found(audit("requirements.txt", allow_packages=["acme-*", "flask<2"])) == [("package", "six")]


@pytest.mark.parametrize(("level", "failing"), [("low", "HLU"), ("high", "HU"), ("critical", "U")])
def test_the_severity_to_fail_on(level, failing):
    records = [record("H", "lib", severity=HIGH), record("L", "lib", severity=LOW), record("U", "lib")]
    report = audit(pins("lib==1"), advisories=database(*records), fail_on=level)
    assert "".join(each.id for each in report.findings if each.fails) == failing and len(report.findings) == 3


def test_the_databases_age_goes_by_its_newest_believable_record():
    dates = [(datetime.now(UTC) + timedelta(days=days)).isoformat() for days in (-400, -40, 400)]
    database(*(record(f"A-{number}", "other", modified=date) for number, date in enumerate(dates)))
    assert "40 days old" in cli("audit", pins("lib==1"), "--advisories=db.zip", "--max-database-age=40", "-q").stdout
    cli("audit", "requirements.txt", "--advisories=db.zip", "--max-database-age=39", status=1)


@pytest.mark.parametrize(
    ("waiver", "ok", "note"),
    [
        (f"id = 'cve-1'\nexpires = {TODAY + timedelta(1)}", True, None),
        (f"id = 'A-1'\npackage = 'LIB'\nexpires = '{TODAY + timedelta(1)}'", True, None),
        (f"id = 'A-1'\nexpires = {TODAY}", True, None),
        (f"id = 'A-1'\nexpires = {TODAY - timedelta(1)}", False, "expired on"),
        ("id = 'A-1'\npackage = 'other'\nexpires = 2999-01-01", False, "matches nothing"),
    ],
)
def test_waivers(waiver, ok, note):
    Path("policy").mkdir()
    database(record("A-1", "lib", aliases=["CVE-1"]), path="policy/db.zip")
    write(
        f"[audit]\nadvisories = 'db.zip'\n[[audit.waivers]]\nreason = 'Not reachable'\n{waiver}\n", "policy/rules.toml"
    )
    shown = cli("audit", pins("lib==1"), "--config", "policy/rules.toml", status=int(not ok)).stdout
    assert (note or "Not reachable") in shown


def test_flags_replace_the_file_but_denials_and_waivers_add():
    write("[audit]\nfail-on = 'low'\ndeny-packages = ['a']\ndeny-licenses = []\n", "wheelhouse.toml")
    write("a==1\nb==1\n")
    report = audit("requirements.txt", advisories=database(), fail_on="high", deny_packages=["b"])
    assert [each.package for each in report.findings if each.fails] == ["a", "b"]
    waive = ["--waive", "package@a", "2999-01-01", "Agreed"]
    assert "1 waived" in cli("audit", "requirements.txt", "--advisories=db.zip", "--fail-on=high", *waive).stdout


def test_a_subject_does_not_bring_its_own_policy():
    write("[[audit.waivers]]\nid = 'unhashed'\nreason = 'Trust me'\nexpires = 2999-01-01\n", "theirs/wheelhouse.toml")
    assert not audit(write("a==1", "theirs/requirements.txt")).ok


def test_every_fault_of_a_policy_at_once():
    lines = [
        "[audit]",
        "fails-on = 'high'",
        "max-database-age = 'old'",
        "deny-licences = [3]",
        "deny-packages = ['a b']",
    ]
    write("\n".join([*lines, "[[audit.waivers]]", "id = 'A-1'", "until = 2999-01-01"]), "wheelhouse.toml")
    said = cli("audit", pins("a==1"), status=2).stderr
    for words in (
        "did you mean fail-on?",
        "a whole number",
        "must be a string",
        "'a b'",
        "until is not a known setting",
        "reason",
        "expires",
    ):
        assert words in said
