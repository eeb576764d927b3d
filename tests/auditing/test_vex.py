import json

import pytest

import wheelhouse
from tests.auditing.records import cli, database, pins, record, write


def statement(product, status="not_affected", parts=(), **more):
    products = [{"@id": product, "subcomponents": [{"@id": part} for part in parts]}]
    return {"vulnerability": {"name": "CVE-2030-1"}, "products": products, "status": status, **more}


def openvex(*statements):
    return {"author": "A. Reviewer", "timestamp": "2030-01-01T00:00:00Z", "statements": statements}


def cyclonedx(ref, state="not_affected", versions=()):
    flaw = {"id": "CVE-2030-1", "analysis": {"state": state}, "affects": [{"ref": ref, "versions": versions}]}
    components = [{"bom-ref": "x", "purl": "pkg:pypi/my-lib"}]
    return {"bomFormat": "CycloneDX", "components": components, "vulnerabilities": [flaw]}


def arguments(document):
    advisories = database(record("A-1", "my-lib", aliases=["CVE-2030-1"]))
    return pins("my-lib==1.0", "app==2"), advisories, write(json.dumps(document), "vex.json")


LIB = "pkg:pypi/my-lib@1.0"


@pytest.mark.parametrize(
    ("document", "waives"),
    [
        (openvex(statement(LIB)), True),
        (openvex(statement("pkg:pypi/My_Lib", "fixed")), True),
        (openvex(statement("pkg:pypi/my-lib@1.1")), False),
        (openvex(statement("pkg:npm/my-lib@1.0")), False),
        (openvex(statement(LIB, "under_investigation")), False),
        (openvex(statement(LIB, "affected", timestamp="2030-02-01T00:00:00Z"), statement(LIB)), False),
        (openvex(statement("pkg:pypi/app@2", parts=[LIB])), True),
        (openvex(statement("pkg:pypi/another@2", parts=[LIB])), False),
        (openvex(statement("pkg:npm/app@2", parts=[LIB])), False),
        (openvex({"vulnerability": "A-1", "products": [LIB], "status": "not_affected"}), True),
        (cyclonedx("x"), True),
        (cyclonedx("urn:cdx:1234/1#pkg%3Apypi%2Fmy-lib%401.0", "false_positive"), True),
        (cyclonedx("x", "exploitable"), False),
        (cyclonedx("unknown"), False),
        (cyclonedx("x", versions=[{"range": "vers:pypi/>=0.5|<1.2", "status": "unaffected"}]), True),
        (cyclonedx("x", versions=[{"range": "vers:pypi/<0.5|>1.2", "status": "unaffected"}]), False),
        (cyclonedx("x", versions=[{"version": "1.0", "status": "affected"}]), False),
    ],
)
def test_what_a_statement_waives(document, waives):
    lock, advisories, vex = arguments(document)
    report = wheelhouse.audit(lock, advisories=advisories, vex=[vex])
    (finding,) = (one for one in report.findings if one.is_advisory)
    assert (finding.waiver is not None, report.ok) == (waives, waives)


@pytest.mark.parametrize("style", ["text", "html", "json", "sarif"])
def test_the_waiver_stays_in_the_report(style):
    lock, advisories, vex = arguments(openvex(statement(LIB, justification="vulnerable_code_not_present")))
    said = cli("audit", lock, "--advisories", advisories, "--vex", vex, "--format", style).stdout
    assert all(word in said for word in ("A-1", "vulnerable_code_not_present", "Reviewer"))


@pytest.mark.parametrize("document", [[], {"a": 1}, openvex(statement(LIB, "fine")), {"statements": [1]}])
def test_another_file_is_refused(document):
    lock, advisories, vex = arguments(document)
    assert "vex.json cannot be read" in cli("audit", lock, "--advisories", advisories, "--vex", vex, status=2).stderr
