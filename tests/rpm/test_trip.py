"""From a repository on loopback, through a bundle, to the real dnf with no network."""

import json
import shutil
from pathlib import Path

import pytest

import wheelhouse
from wheelhouse.errors import ResolutionError

pytestmark = pytest.mark.full

VIEWER = {"viewer-2.x86_64", "libdraw-2.x86_64", "theme-2", "helper-1", "fonts-1"}


@pytest.fixture
def bundle(maker, web):
    def make(*rpm, target="rocky9", output="my $bundle", **options):
        options = {"rpm_repos": [f"{web}/base", f"{web}/streams"], "rpm_keys": [maker.key], **options}
        return wheelhouse.bundle(rpm=rpm, targets=[target], output=output, **options)

    return make


def carried(result):
    return {f"{item.name}-{item.version}" for item in result.cargo.items}


def test_each_kind_of_dependency_reaches_an_empty_server(bundle, server):
    made = bundle("viewer")
    assert len(made.warnings) == 1 and "has no probe" in made.warnings[0]
    assert {"post-1-1", "sendmail-1-1", "viewer-de-1-1"} < carried(made) and len(carried(made)) == 8
    assert "Would install 6" in server.install(made.path, "--dry-run") and not server.packages()
    assert "Installed 6 system packages" in server.install(made.path)
    assert server.packages() - {"post-1", "sendmail-1"} == VIEWER
    assert "Already installed" in server.install(made.path)


def test_the_server_makes_the_last_choice(bundle, server, maker):
    server.has(maker.folder / "base/german-1-1.noarch.rpm")
    server.install(bundle("viewer").path)
    assert server.packages() == VIEWER | {"german-1", "viewer-de-1", "sendmail-1"}


def test_dnf_can_use_the_repository_as_it_lies(bundle, server):
    (repomd,) = bundle("viewer", "node", output="b").path.rglob("repomd.xml")
    source = f"--repofrompath=b,{repomd.parents[1].absolute()}"
    server.run("dnf", source, "--repo=b", "--nogpgcheck", "-y", "install", "viewer", "node")
    assert VIEWER | {"node-18"} < server.packages()


@pytest.mark.parametrize("is_old_probe", [False, True])
def test_a_probe_spares_what_is_there_and_upgrades_in_step(bundle, server, maker, is_old_probe):
    names = ("libdraw-1-1.x86_64", "draw-tools-1-1.noarch", "theme-2-1.noarch", "helper-1-1.noarch", "post-1-1.noarch")
    server.has(*(maker.folder / f"base/{name}.rpm" for name in names))
    probe = Path(server.probe())
    if is_old_probe:
        record = json.loads(probe.read_bytes())
        record["system_packages"] = [[*row[:3], ""] for row in record["system_packages"]]
        del record["rpm_relations"]
        probe.write_text(json.dumps(record), encoding="utf-8")
    made = bundle("viewer", target=probe)
    assert carried(made) == {"viewer-1:2-1", "libdraw-2-1", "draw-tools-2-1", "fonts-1-1"} and not made.warnings
    server.install(made.path)
    assert server.packages() == VIEWER | {"draw-tools-2", "post-1"}


@pytest.mark.parametrize(
    ("words", "installed"),
    [
        (["node"], {"node-18"}),
        (["@node:20", "npm"], {"node-20", "npm-10"}),
        (["libdraw.so.1()(64bit), theme<3"], {"libdraw-1.x86_64", "theme-2"}),
        (["/usr/libexec/helper", "theme-2", "libdraw.i686"], {"helper-1", "theme-2", "libdraw-2.i686"}),
    ],
)
def test_ways_to_ask(bundle, server, words, installed):
    server.install(bundle(*words).path)
    assert server.packages() == installed


def test_a_vendors_unsigned_file_is_carried_with_a_warning(bundle, server, maker):
    made = bundle(maker.build("vendor", "jdk", "2000:21-1", Requires="fonts", signed=False))
    assert any("unsigned" in warning and warning.endswith("jdk") for warning in made.warnings)
    server.install(made.path)
    assert server.packages() == {"jdk-21", "fonts-1"}


def test_the_server_refuses_a_signature_that_it_cannot_check(bundle, server, maker):
    made = bundle(maker.build("vendor", "agent", Vendor="Acme"), rpm_keys=[])
    assert any("the key of Acme" in warning for warning in made.warnings)
    assert "--rpm-key" in server.install(made.path, status=1) and not server.packages()
    server.run("rpm", "--import", maker.key)
    server.install(made.path)
    assert server.packages() == {"agent-1"}


@pytest.mark.parametrize(("there", "wanted"), [("fonts", "new-fonts"), ("german", "post")])
def test_nothing_is_removed(bundle, server, maker, there, wanted):
    server.has(maker.folder / f"base/{there}-1-1.noarch.rpm")
    said = server.install(bundle(wanted).path, status=1)
    assert there in said and "nothing was changed" in said and server.packages() == {f"{there}-1"}
    with pytest.raises(ResolutionError, match=f"the server has {there}-1-1.noarch, which cannot be removed"):
        bundle(wanted, target=server.probe())


def test_a_damaged_rpm_stops_the_install(bundle, server):
    made = bundle("viewer")
    next(made.path.rglob("viewer-2*.rpm")).write_bytes(b"cut short")
    assert "viewer-2-1.x86_64.rpm" in server.install(made.path, status=1) and not server.packages()


def test_a_delta_in_volumes_carries_only_the_new_rpms(bundle, server):
    server.install(bundle("viewer", output="week1").path)
    made = bundle("viewer", "node", since="week1", output="week2.tar", split="100kB")
    shutil.rmtree("week1")
    server.run("sh", "-c", "mkdir week2 && cat week2.tar.* | tar x -C week2")
    assert [path.name for path in Path("week2").rglob("*.rpm")] == [
        "node-18-1.noarch.rpm"
    ] and made.shipment.volumes > 1
    server.install("week2")
    assert "node-18" in server.packages()


def test_another_release_is_refused(bundle, server):
    assert "it has them for rocky 8 on x86_64" in server.install(bundle("fonts", target="rocky8").path, status=1)


def test_all_that_is_missing_is_told_at_once(bundle):
    with pytest.raises(ResolutionError) as caught:
        bundle("veiwer", "npm", "theme>5")
    assert caught.value.problems == (
        "nothing provides veiwer; did you mean viewer?",
        "npm is in a module stream; add --rpm @node:20",
        "nothing provides theme > 5; there is 3-1, 2-1",
    )
    with pytest.raises(ResolutionError, match=r"(?s)(?=.*needs absent, which)(?=.*needs libgone\.so\.1, which)"):
        bundle("broken")


def test_the_same_inputs_give_the_same_bytes_and_work_offline(bundle):
    assert bundle("viewer", output="one").digest == bundle("viewer", output="two", offline=True).digest


def test_rpms_are_shown_listed_and_mirrored(bundle, server):
    bundle("fonts", output="week1")
    bundle("fonts", "node", since="week1", output="week2")
    assert [item.name for item in wheelhouse.show("week2").cargo.items] == ["fonts", "node"]
    purls = {component.get("purl") for component in wheelhouse.sbom("week1")["components"]}
    assert "pkg:rpm/rocky/fonts@1-1?arch=noarch&distro=rocky-9&upstream=fonts" in purls
    wheelhouse.mirror(["week1", "week2"], into="mirror")
    (repomd,) = Path("mirror").absolute().rglob("repomd.xml")
    server.run("dnf", f"--repofrompath=m,{repomd.parents[1]}", "--nogpgcheck", "-y", "install", "fonts", "node")
    assert server.packages() == {"fonts-1", "node-18"}


def test_adding_keeps_a_stream_and_a_vendors_file(bundle, server, maker):
    agent = Path(shutil.copy(maker.build("vendor", "agent", "1-1", signed=False), "."))
    bundle("@node:20", "npm", str(agent), output="week1")
    agent.unlink()
    bundle("fonts", since="week1", add=True, output="week2")
    server.install(wheelhouse.merge(["week1", "week2"], output="whole").path)
    assert server.packages() == {"node-20", "npm-10", "agent-1", "fonts-1"}


def test_what_the_servers_own_packages_need_and_forbid_counts(bundle, server, maker):
    """The repository has none of them in the installed version."""
    server.has(
        maker.build("before", "libold", "1-1", Provides="libold.so.1"),
        maker.build("before", "user", "1-1", Requires="libold.so.1, (user-policy if policy)", Obsoletes="ancient < 2"),
    )
    maker.build("after", "libold", "2-1", Provides="libold.so.2")
    maker.build("after", "user", "2-1", Requires="libold.so.2")
    maker.build("after", "newcomer", Requires="libold.so.2")
    for name in ("policy", "user-policy", "ancient"):
        maker.build("after", name)
    job = {"target": server.probe(), "rpm_repos": [str(maker.publish("after"))]}
    assert carried(bundle("policy", **job)) >= {"policy-1-1", "user-policy-1-1"}
    assert "user-2-1" in carried(bundle("ancient", **job))
    server.install(bundle("newcomer", **job).path)
    assert server.packages() == {"libold-2", "user-2", "newcomer-1"}


def test_a_stream_that_a_bundle_brought_holds_the_next_week(bundle, server):
    server.install(bundle("@node:20", "node").path)
    server.install(bundle("npm", target=server.probe(), output="week2").path)
    assert server.packages() == {"node-20", "npm-10"}
