"""Which keys the server's dnf gets, and which unsigned packages are refused."""

import tempfile
from pathlib import Path

import pytest

import wheelhouse
from tests.assets.support import write
from tests.rpm.support import Maker
from tests.support.tools import ROOT, python, run
from wheelhouse.assets.rpm.sources import RpmRelease, filled
from wheelhouse.errors import FetchError


def bundle(repository, **options):
    return wheelhouse.bundle(rpm=["fonts"], rpm_repos=[repository], targets=["rocky9"], output="out", **options)


@pytest.fixture(scope="module")
def other_key():
    with tempfile.TemporaryDirectory() as folder:
        other = Maker(Path(folder))
        other.close()
        return other.key.read_text(encoding="utf-8")


@pytest.mark.full
def test_only_the_key_that_signed_a_package_is_imported(maker, server, other_key):
    broken = "-----BEGIN PGP PUBLIC KEY BLOCK-----\n\nx\n-----END PGP PUBLIC KEY BLOCK-----\n"
    write({"keys.asc": broken + other_key + maker.key.read_text(encoding="utf-8")})
    server.install(bundle(str(maker.folder / "base"), rpm_keys=["keys.asc"]).path)
    assert server.packages() == {"fonts-1"}
    assert server.run("rpm", "-qa", "gpg-pubkey").count("gpg-pubkey") == 1


@pytest.mark.full
def test_python_2_finds_the_same_key(maker):
    code = "import sys; sys.path.append(sys.argv[1]); from offline.assets import rpm_keys as k\n"
    code += "sys.stdout.write(b''.join(k.keys_in(sys.argv[2], k.signers(sys.argv[3]))))"
    found = run(
        python("2.7"), "-B", "-c", code, ROOT / "wheelhouse", maker.key, maker.folder / "base/fonts-1-1.noarch.rpm"
    )
    assert found.stdout == maker.key.read_text(encoding="utf-8")


@pytest.mark.full
def test_an_unsigned_package_is_refused_only_where_a_check_is_asked_for(maker):
    maker.build("unsigned", "fonts", signed=False)
    section = f"[acme]\nbaseurl={maker.publish('unsigned').as_uri()}\n"
    write({"own.repo": f"{section}gpgcheck=1\n", "main.repo": f"[main]\ngpgcheck=yes\n{section}"})
    for name in ("own.repo", "main.repo"):
        with pytest.raises(FetchError, match=r"(?s)gpgcheck=1.*fonts-1-1\.noarch, from acme"):
            bundle(name)
    assert "unsigned" in bundle(str(maker.folder / "unsigned")).warnings[0]


@pytest.mark.parametrize(
    ("distribution", "version", "path", "expected"),
    [
        ("rhel", "7", "el", "7Server"),
        ("centos", "7", "dist/rhel/server/7", "7Server"),
        ("rhel", "7", "dist/rhel/workstation/7", "7Workstation"),
        ("rhel", "7", "centos", "7"),
        ("centos", "7", "el", "7"),
        ("rhel", "8", "el", "8"),
    ],
)
def test_releasever(distribution, version, path, expected):
    address = f"https://example.com/{path}/"
    assert filled(f"{address}$releasever", RpmRelease(distribution, version, "x86_64")) == address + expected
