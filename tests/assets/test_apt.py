import dataclasses
import os
import shutil
from pathlib import Path

import pytest

from tests.assets.support import contents, deliver, lay_out, load, write
from tests.support.tools import run
from wheelhouse.assets.apt import sources
from wheelhouse.errors import FetchError, ResolutionError, UsageError, WheelhouseError
from wheelhouse.offline.system.failure import Failure
from wheelhouse.targets.facts import Probe, SystemPackage
from wheelhouse.targets.reading import read_targets

HERE = "debian12-aarch64" if os.uname().machine == "aarch64" else "debian12"


def load_apt(archive, *names, targets=(HERE,), **options):
    return load(
        targets, **{"apt": names, "apt_sources": [archive.folder], "apt_keyrings": [archive.keyring], **options}
    )


def probed(*packages):
    probe = Probe(
        "debian",
        "12",
        "bookworm",
        package_manager="dpkg",
        system_packages=tuple(SystemPackage(*each) for each in packages),
    )
    return dataclasses.replace(read_targets([HERE])[0], preset=None, probe=probe)


def install(assets, **options):
    return deliver(lay_out(assets, [HERE], "my bundle"), system_packages=True, **options)["system_packages"]


def preinstall(archive, root, *packages):
    debs = [archive.build(name, version, **relations)[0] for name, version, relations in packages]
    run(
        "dpkg",
        f"--root={root}",
        f"--log={root}/dpkg.log",
        "--force-not-root",
        "-i",
        *debs,
        env={"PATH": f"{os.environ['PATH']}:/sbin"},
    )


@pytest.mark.full
def test_the_closure_for_each_cpu_over_http_and_then_from_the_cache(archive, site):
    site.pages.update({f"/debian/{name}": content for name, content in contents(archive.folder).items()})
    options = {
        "targets": ["debian12", "debian12-aarch64", "rhel9"],
        "apt_sources": [f"{site.root}/debian {{codename}} main"],
    }
    assets, warnings = load_apt(archive, "viewer", **options)
    shared = ["base_1.0_all.deb", "mailer_1.0_all.deb", "viewer_2.0_all.deb"]
    for target, architecture in [("debian12", "amd64"), ("debian12-aarch64", "arm64")]:
        assert {item.path for item in assets.cargo.for_target(target).items} == {
            f"debs/{name}" for name in [*shared, f"libdraw_2.0_{architecture}.deb"]
        }
    assert "rhel9 is not known to be Debian or Ubuntu" in warnings[0]
    assert len(site.asked_for(".deb")) == 5


@pytest.mark.full
def test_what_a_probe_shows_is_left_out(archive):
    target = probed(("base", "0.9", "all"), ("libdraw", "2.5"), ("postbox", "1", "all", "sender"), ("manual", "0.1"))
    assets, warnings = load_apt(archive, "viewer", "manual", targets=[target])
    assert ([item.name for item in assets.items], warnings) == (["viewer"], ())


@pytest.mark.full
def test_an_upgrade_brings_the_packages_that_move_in_step(archive, root):
    preinstall(archive, root, ("libdraw", "1.0", {}), ("libdraw-dev", "1.0", {"Depends": "libdraw (= 1.0)"}))
    before = contents(root / "usr")
    with pytest.raises(Failure, match="nothing was changed") as caught:
        install(load_apt(archive, "viewer")[0])
    assert "probe" in caught.value.hint and contents(root / "usr") == before
    install(load_apt(archive, "viewer", targets=[probed(("libdraw", "1.0", "all"), ("libdraw-dev", "1.0", "all"))])[0])
    assert (
        contents(root / "usr/share").items() >= {"libdraw": b"2.0", "libdraw-dev": b"2.0", "viewer": b"1:2.0"}.items()
    )


@pytest.mark.full
def test_the_server_takes_only_what_it_lacks(archive, root):
    preinstall(archive, root, ("base", "0.5", {}))
    assets, _ = load_apt(archive, "viewer")
    assert install(assets, dry_run=True)["installed"] == ["libdraw", "mailer", "viewer"]
    assert contents(root / "usr/share") == {"base": b"0.5"}
    assert install(assets)["changed"]
    assert contents(root / "usr/share") == {"base": b"0.5", "libdraw": b"2.0", "mailer": b"1.0", "viewer": b"1:2.0"}
    assert not install(assets)["changed"]


@pytest.mark.full
def test_the_server_refuses_another_release_and_a_changed_package(archive, root):
    assets, _ = load_apt(archive, "mailer")
    bundle = lay_out(assets, [HERE])
    write({"bundle/debs/mailer_1.0_all.deb": "other"})
    with pytest.raises(Failure, match="missing or changed"):
        deliver(bundle, system_packages=True)
    write({"etc/os-release": "ID=ubuntu\nVERSION_ID=24.04\n"}, root)
    with pytest.raises(Failure, match=r"no system packages for ubuntu 24\.04"):
        install(assets)
    assert not (root / "usr").exists()


@pytest.mark.full
@pytest.mark.parametrize("fault", ["unknown key", "unsigned", "changed index", "changed package"])
def test_the_chain_from_signature_to_package_is_checked(archive, fault):
    shutil.copytree(archive.folder, "copy")
    options = {"apt_sources": [f"deb [trusted=yes] {Path('copy').absolute().as_uri()} bookworm main"]}
    if fault == "unknown key":
        options["apt_keyrings"] = []
    elif fault == "unsigned":
        os.remove("copy/dists/bookworm/InRelease")
    for path in Path("copy").rglob({"changed index": "Packages", "changed package": "mailer*"}.get(fault, "none")):
        path.write_bytes(path.read_bytes()[:-2] + b"?\n")
    with pytest.raises(FetchError, match="--apt-keyring" if fault.startswith("un") else "Hash Sum mismatch"):
        load_apt(archive, "mailer", **options)


@pytest.mark.full
def test_packages_that_cannot_be_had(archive):
    with pytest.raises(ResolutionError, match=r"(?s)locate package nonesuch.*locate package vie\.er"):
        load_apt(archive, "nonesuch", "vie.er")
    with pytest.raises(ResolutionError, match="broken : Depends: absent"):
        load_apt(archive, "broken")


@pytest.mark.full
def test_the_hosts_hooks_do_not_run(archive, root):
    write({"etc/apt/apt.conf.d/hook": f'APT::Update::Pre-Invoke {{ "touch {root}/ran"; }};\n'}, root)
    before = contents(root)
    load_apt(archive, "mailer")
    assert contents(root) == before


@pytest.mark.full
def test_with_no_target_the_release_is_the_hosts(archive, monkeypatch):
    host = {"ID": "debian", "VERSION_ID": "12", "VERSION_CODENAME": "bookworm"}
    monkeypatch.setattr("platform.freedesktop_os_release", lambda: host)
    (system,) = load_apt(archive, "mailer", targets=read_targets(()))[0].systems
    assert (system.distribution, system.release) == ("debian", "12")


def test_a_host_with_no_apt_and_a_target_with_none(monkeypatch):
    with pytest.raises(UsageError, match="For rpms, use --rpm"):
        load(["rhel9"], apt=["a1"])
    monkeypatch.setenv("PATH", "")
    with pytest.raises(WheelhouseError, match="needs apt on this machine"):
        load(apt=["a1"])


def test_the_hosts_own_archives_are_turned_to_the_targets_release(monkeypatch):
    files = {
        "sources.list": "deb http://a.example.com/d bookworm main non-free-firmware # note\n"
        "deb-src http://s.example.com/d bookworm main\n"
        "deb [signed-by=/k/vendor.gpg] http://vendor.example.com/d bookworm main\n"
        "deb http://a.example.com/d bookworm-backports main\n",
        "sources.list.d/d.sources": "Types: deb\n# note\nURIs: http://b.example.com/s\n"
        "Suites: bookworm-security\nComponents: main\n"
        "Signed-By: /k/debian-archive-keyring.gpg\n\n"
        "Types: deb\nEnabled: no\nURIs: http://off.example.com\nSuites: bookworm\nComponents: main\n",
        "trusted.gpg.d/one.asc": "",
    }
    monkeypatch.setattr(sources, "HOST_APT", write(files, "etc"))
    monkeypatch.setattr(sources, "HOST_KEYRINGS", Path("none"))
    monkeypatch.setattr("platform.freedesktop_os_release", lambda: {"ID": "debian", "VERSION_CODENAME": "bookworm"})
    bullseye, noble = (sources.release_of(target) for target in read_targets(["debian11", "ubuntu24.04"]))
    assert sources.sources_for(bullseye, [], []) == [
        sources.AptSource("http://a.example.com/d", "bullseye", ("main",), ("etc/trusted.gpg.d/one.asc",)),
        sources.AptSource("http://b.example.com/s", "bullseye-security", ("main",), ("/k/debian-archive-keyring.gpg",)),
    ]
    with pytest.raises(UsageError, match=r"(?s)no repository for ubuntu 24\.04.*--apt-source"):
        sources.sources_for(noble, [], [])


@pytest.mark.parametrize(
    ("own", "cpu", "expected"),
    [
        ("de.archive.ubuntu.example.com/ubuntu/", "aarch64", "ports.ubuntu.example.com/ubuntu-ports"),
        ("mirror.example.com/ubuntu", "s390x", "mirror.example.com/ubuntu-ports"),
        ("ports.ubuntu.example.com/ubuntu-ports", "x86_64", "archive.ubuntu.example.com/ubuntu"),
        ("mirror.example.com/ubuntu", "x86_64", "mirror.example.com/ubuntu"),
    ],
)
def test_ubuntu_has_another_archive_for_other_cpus(monkeypatch, own, cpu, expected):
    monkeypatch.setattr(sources, "HOST_APT", write({"sources.list": f"deb http://{own} noble main\n"}, "etc"))
    monkeypatch.setattr("platform.freedesktop_os_release", lambda: {"ID": "ubuntu", "VERSION_CODENAME": "noble"})
    release = sources.release_of(read_targets([f"ubuntu26.04-{cpu}"])[0])
    assert {(source.url, source.suite) for source in sources.sources_for(release, [], [])} == {
        (f"http://{expected}", "resolute")
    }
    vendor = "http://vendor.example.com/ubuntu"
    assert {source.url for source in sources.sources_for(release, [vendor], [])} == {vendor}
