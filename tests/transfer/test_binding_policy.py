"""The policy binds `lock`, `bundle`, `stock`, `mirror` and `publish`."""

from pathlib import Path

import pytest

import wheelhouse
from tests.auditing.records import database, record
from tests.support.wheels import write_wheel

JOBS = [wheelhouse.lock, wheelhouse.bundle, wheelhouse.stock]
WAIVER = '\n[[audit.waivers]]\nid = "{}"\npackage = "lib"\nexpires = {}\nreason = "reviewed"'


def policy(text):
    Path("wheelhouse.toml").write_text(f"[audit]\n{text}\n", "utf-8")


def malicious():
    return f"advisories = '{database(record('MAL-1', 'lib', 'introduced=2.0'))}'"


@pytest.fixture
def offered(index):
    index.add("pip", "24.0")
    index.add("app", "1.0", ["lib"], headers=["License-Expression: MIT"])
    index.add("lib", "1.0", headers=["License-Expression: MIT"])
    index.add("lib", "2.0", headers=["License-Expression: GPL-3.0-only"])
    return index


def chosen(result):
    return next(package.version for package in result.closures[0].packages if package.name == "lib")


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    ("rule", "named"),
    [
        (lambda: 'deny-packages = ["li*>=2"]', r"denies li\*>=2"),
        (lambda: 'allow-packages = ["app", "lib<2"]', "allows"),
        (malicious, "MAL-1"),
    ],
)
def test_a_job_resolves_around_a_refused_version_or_names_the_rule(offered, job, rule, named):
    policy(rule())
    assert chosen(job(["app"], output="out")) == "1.0"
    with pytest.raises(wheelhouse.WheelhouseError, match=named):
        job(["lib==2.0"], output="refused")
    assert not Path("refused").exists()


@pytest.mark.parametrize("job", JOBS)
def test_a_denied_licence_is_refused(offered, job):
    policy('deny-licences = ["GPL"]')
    with pytest.raises(wheelhouse.WheelhouseError, match=r"lib 2\.0.*GPL"):
        job(["app"], output="out")


@pytest.mark.parametrize(("expires", "version"), [("2999-01-01", "2.0"), ("2001-01-01", "1.0")])
def test_a_waiver_applies_until_it_expires(offered, expires, version):
    policy('deny-packages = ["lib>=2"]' + WAIVER.format("package", expires))
    assert chosen(wheelhouse.lock(["app"], output="out")) == version


@pytest.mark.parametrize(
    ("rule", "name"),
    [
        (lambda: 'deny-packages = ["lib"]', "package"),
        (lambda: 'deny-licences = ["GPL"]', "licence"),
        (malicious, "MAL-1"),
    ],
)
def test_mirror_and_publish_refuse_before_any_change(offered, cli, rule, name):
    wheelhouse.bundle(["app"], output="b.tar")
    policy(rule())
    for command in (["mirror", "--into", "m"], ["publish", "--to", offered.url]):
        said = cli(*command, "b.tar", status=1).stderr
        assert "lib 2.0" in said and name in said and not Path("m").exists()
    policy(rule() + WAIVER.format(name, "2999-01-01"))
    assert len(wheelhouse.mirror("b.tar", into="m").added) == 3


def test_a_mirror_uses_the_last_fetched_advisories_and_can_always_be_pruned(cli):
    write_wheel(Path("old"), "lib", "2.0")
    wheelhouse.mirror("old", into="m")
    cli("advisories", "update", "--url", database(record("MAL-1", "lib", "introduced=0")))
    assert "MAL-1" in cli("mirror", "old", "--into", "m2", status=1).stderr
    assert wheelhouse.mirror(into="m", remove=["lib"]).removed


def test_a_denied_file_is_not_bundled(offered):
    Path("secret.key").write_text("x", "ascii")
    policy('deny-packages = ["secret*"]')
    with pytest.raises(wheelhouse.WheelhouseError, match="denies secret"):
        wheelhouse.bundle(["app"], files=["secret.key"], output="out")
