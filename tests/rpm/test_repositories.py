"""Each way to name a repository, and each way in which one can be wrong."""

import bz2
import gzip
import lzma
import shutil
import ssl
from pathlib import Path

import pytest
import trustme

import wheelhouse
from tests.assets.support import write
from tests.rpm.generated import primary, record, write_repository
from tests.rpm.support import WebServer
from wheelhouse.assets.rpm.sources import release_of, sources_for
from wheelhouse.errors import FetchError, InputError, ResolutionError, UsageError
from wheelhouse.host.zstd import zstd
from wheelhouse.targets.reading import read_targets

LISTING = primary([record("app", "0:1-1", requires=["absent"])]).encode()


def bundle(*repositories, rpm="fonts", target="rocky9", **options):
    return wheelhouse.bundle(rpm=rpm, rpm_repos=repositories, targets=[target], output="out", retries=0, **options)


def names(result):
    return [item.name for item in result.cargo.items]


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [("", bytes), (".gz", gzip.compress), (".xz", lzma.compress), (".bz2", bz2.compress), (".zst", zstd.compress)],
)
def test_each_compression_is_read_and_its_damage_told(suffix, compress):
    write_repository("repo", compress(LISTING), f"primary.xml{suffix}")
    with pytest.raises(ResolutionError, match=r"app-1-1\.x86_64 needs absent, which nothing provides"):
        bundle("repo", rpm="app")
    write_repository("repo", compress(LISTING)[:-30], f"primary.xml{suffix}")
    with pytest.raises(FetchError, match="cannot read the list of packages of repo"):
        bundle("repo", rpm="app")


def test_a_listing_that_inflates_without_end_is_refused():
    write_repository("repo", gzip.compress(b"<metadata>" + b"x" * 2**26, 1), "primary.xml.gz")
    with pytest.raises(FetchError, match="over the limit"):
        bundle("repo")


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("rocky9", "/9/BaseOS/x86_64/"),
        ("almalinux8.10-aarch64", "almalinux/8/BaseOS/aarch64/"),
        ("centos7-py3.6", "/os/x86_64/"),
        ("oracle8", "/OL8/"),
        ("amazonlinux2023", "/x86_64/mirror.list"),
        ("openeuler22.03", "-22.03-LTS/"),
    ],
)
def test_a_free_distribution_knows_its_repositories(target, expected):
    first, *_ = sources_for(release_of(read_targets([target])[0]), ())
    assert expected in first.name and "$" not in first.name


def test_other_systems_are_told_what_to_give():
    for target in ("rhel9", "kylin10"):
        with pytest.raises(ResolutionError, match=r"has no public repository\. Specify one with --rpm-repo"):
            bundle(target=target)
    for target in ("debian12", "sles15", "windows-py3.12"):
        with pytest.raises(UsageError, match="known to use dnf or yum"):
            bundle(target=target)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("password=hunter2\n", r"my\.repo:1: this is not a valid"),
        ("[a]\nenabled=0\nbaseurl=x\n", "no enabled repository"),
        ("[a]\nname=A\n", "has no baseurl"),
        ("[a]\nbaseurl=x\nsslclientkey=/etc/pki/entitlement/1-key.pem\n", "copy it from the server"),
        ("[a]\nbaseurl=x/$region\n", "DNF_VAR_region"),
    ],
)
def test_a_wrong_repo_file_is_explained(text, problem):
    write({"my.repo": text})
    with pytest.raises((InputError, UsageError), match=problem) as caught:
        bundle("my.repo")
    assert "hunter2" not in str(caught.value)


@pytest.mark.full
@pytest.mark.parametrize("kind", ["mirrorlist", "metalink"])
def test_a_mirror_that_is_gone_or_wrong_is_skipped(maker, kind):
    for mirror in ("wrong", "right"):
        shutil.copytree(maker.folder / "base", f"web/{mirror}/9/x86_64")
    shutil.copy(maker.key, "web/key")
    Path("web/wrong/9/x86_64/fonts-1-1.noarch.rpm").write_bytes(
        Path("web/right/9/x86_64/post-1-1.noarch.rpm").read_bytes()
    )
    with WebServer("web") as web:
        urls = [f"{web.url}/{mirror}/$releasever/$basearch/" for mirror in ("gone", "wrong", "right")]
        links = "".join(f'<url protocol="http">{url}repodata/repomd.xml</url>' for url in urls)
        write(
            {"web/list": "# mirrors\n" + "\n".join(urls) if kind == "mirrorlist" else f"<metalink>{links}</metalink>"}
        )
        keys = f"gpgkey=file:///etc/pki/rpm-gpg/the-servers-own\n  {web.url}/key"
        write({"my.repo": f"[base]\r\n{kind}={web.url}/list?a=$basearch\r\n{keys}\n".encode("utf-16")})
        made = bundle("my.repo")
        assert names(made) == ["fonts"] and len(made.warnings) == 1
        assert [path.read_bytes() for path in made.path.rglob("*.asc")] == [maker.key.read_bytes()]
        with pytest.raises(FetchError, match="not match its expected hash"):
            bundle(urls[1], no_cache_dir=True)
        with pytest.raises(FetchError, match="is not an rpm repository"):
            bundle(urls[0])


@pytest.mark.full
def test_a_subscriptions_certificates_are_used(maker):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    own = authority.issue_cert("server.example.com")
    write({"ca.pem": authority.cert_pem.bytes(), "1.pem": own.cert_chain_pems[0].bytes()}, "copied")
    write({"1-key.pem": own.private_key_pem.bytes()}, "copied")
    with WebServer(maker.folder, context) as web:
        lines = [f"[rhel]\nbaseurl = {web.url}/base\nsslcacert = /etc/rhsm/ca/ca.pem\ngpgcheck = 0"]
        lines += ["sslclientcert = /etc/pki/entitlement/1.pem\nsslclientkey = /etc/pki/entitlement/1-key.pem"]
        write({"copied/redhat.repo": "\n".join(lines), "copied/bare.repo": lines[0]})
        made = bundle("copied/redhat.repo", target="rhel9")
        assert names(made) == ["fonts"] and "rhel has gpgcheck=0" in made.warnings[0]
        with pytest.raises(FetchError):
            bundle("copied/bare.repo", target="rhel9", no_cache_dir=True)


@pytest.mark.full
def test_a_dvd_and_a_plain_folder_of_rpms(maker):
    shutil.copytree(maker.folder / "base", "my dvd/BaseOS")
    shutil.copytree(maker.folder / "streams", "my dvd/AppStream")
    assert names(bundle("my dvd", rpm="fonts node", target="rhel9")) == ["fonts", "node"]
    shutil.rmtree("my dvd/BaseOS/repodata")
    assert "helper" in names(bundle("my dvd/BaseOS", rpm="viewer", target="rhel9"))


@pytest.mark.full
def test_each_cpu_gets_its_own_repository(maker):
    targets = ["rocky9", "rocky9-py3.12", "rocky9-aarch64"]
    made = wheelhouse.bundle(rpm="libdraw", rpm_repos=maker.folder / "base", targets=targets, output="out")
    assert sorted(path.relative_to("out/rpms").as_posix() for path in made.path.rglob("*.rpm")) == [
        "rocky9-aarch64/Packages/libdraw-2-1.aarch64.rpm",
        "rocky9-x86_64/Packages/libdraw-2-1.x86_64.rpm",
    ]


@pytest.mark.full
@pytest.mark.parametrize("kept", [0, 50, 200, 5000, -10])
def test_a_file_that_is_cut_short_is_refused(maker, kept):
    Path("jdk.rpm").write_bytes((maker.folder / "base/fonts-1-1.noarch.rpm").read_bytes()[:kept])
    with pytest.raises(InputError, match=r"jdk\.rpm is (not an rpm|damaged)"):
        bundle(rpm="jdk.rpm", target="rhel9")
