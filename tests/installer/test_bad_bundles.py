"""What a gate, a disc or a bad hand has changed is named, at a cost in step with its size."""

import json
import lzma
import os
import random
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.installer.servers import edit_target, install
from wheelhouse.offline.command import main


@pytest.fixture
def bundle(old):
    return Path(shutil.copytree(old, "bundle")).absolute()


def refusal(path, capsys, *arguments):
    assert main(str(path), list(arguments or ["--verify"])) == 1
    return capsys.readouterr().err


@pytest.mark.parametrize("name", ["README.txt", "manifest.json", "SHA256SUMS"])
def test_converted_line_ends(bundle, name, capsys):
    (bundle / name).write_bytes((bundle / name).read_bytes().replace(b"\n", b"\r\n"))
    for arguments in (["--verify"], ["--venv", "env"], ["--venv", "env", "--expect-digest", "0" * 64]):
        said = refusal(bundle, capsys, *arguments)
        if name == "SHA256SUMS" or len(arguments) < 3:
            assert f"changed: {name} (its line endings were converted)" in said and "-o NAME.tar" in said


@pytest.mark.parametrize(("change", "pattern"), [(str.lower, "*"), (str.upper, "*"), (str.upper, "*.whl")])
def test_names_in_another_case(bundle, change, pattern):
    for path in sorted(bundle.rglob(pattern), reverse=True):
        path.rename(path.with_name(path.name if path.name == "install.py" else change(path.name)))
    said = install(bundle, "--venv", "env", status=1).stderr
    assert "the case of" in said and "-o NAME.tar" in said


@pytest.mark.parametrize("form", ["", "tar"])
def test_what_windows_or_a_disc_adds_passes_even_a_digest(bundle, form, capsys):
    assert main(str(bundle), ["--verify", "--format=json"]) == 0
    digest = json.loads(capsys.readouterr().out)["digest"]
    litter = [
        "install.py:Zone.Identifier",
        "wheels/a.whl\uf03aZone.Identifier",
        "tools/trans.tbl",
        "$RECYCLE.BIN/S-1/a",
    ]
    for name in litter:
        (bundle / name).parent.mkdir(parents=True, exist_ok=True)
        (bundle / name).touch()
    path = shutil.make_archive("packed", form, bundle) if form else bundle
    assert (main(str(path), ["--verify", "--expect-digest", digest]), capsys.readouterr().err) == (0, "")


def test_a_manifest_is_not_read_before_its_hash_is_checked(bundle, capsys):
    (bundle / "manifest.json").write_bytes(b'{"format_version": 99}')
    assert "changed: manifest.json" in refusal(bundle, capsys, "--files-to", "place")


@pytest.mark.parametrize("depth", [200, 990])
def test_a_deep_manifest(bundle, depth, capsys):
    edit_target(bundle, lambda target: target.update(more="@"), ('"@"', "[" * depth + "]" * depth))
    assert "manifest.json is damaged" in refusal(bundle, capsys, "--venv", "env")


@pytest.mark.full
def test_no_mistyped_field_gives_a_traceback(bundle, env, capsys):
    chance, sound = random.Random(1), (bundle / "manifest.json").read_bytes()

    def spoil(target):
        holder, key = target, chance.choice([*target])
        while isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.8:
            holder = holder[key]
            key = chance.choice([*holder] if isinstance(holder, dict) else range(len(holder)))
        holder[key] = chance.choice([None, 7, "x", "\0", "\ud800", [], [None], {}, {"a": 1}, True, 1.5])
        if isinstance(holder, dict) and chance.random() < 0.2:
            del holder[key]

    statuses = set()
    for _ in range(int(os.environ.get("MUTATIONS", "60"))):
        (bundle / "manifest.json").write_bytes(sound)
        edit_target(bundle, spoil)
        statuses.add(main(str(bundle), ["--venv", "new", "--dry-run"]))
    assert statuses == {0, 1}


@pytest.mark.parametrize("name", ["journal.json", "previous/change.json"])
@pytest.mark.parametrize("wrong", [{"leaving": ["../x"], "installed": [7]}, {"work": "..", "installed": "a"}])
def test_a_damaged_install_record_is_named(old, env, name, wrong, capsys):
    record = {"format": "wheelhouse-journal" if name == "journal.json" else "wheelhouse-change", "format_version": 1}
    record |= {"work": "~1", "purpose": "install", "done": False, "leaving": [], "arriving": [], **wrong}
    (env / ".wheelhouse" / name).write_text(json.dumps(record), encoding="utf-8")
    assert f"{name} is damaged" in refusal(old, capsys, "--venv", "env", "--rollback")


@pytest.mark.parametrize("form", ["zip", "gztar", "bztar", "xztar"])
def test_damaged_compression(bundle, form, capsys):
    for wheel in bundle.glob("tools/*.whl"):
        wheel.unlink()
    path, chance = Path(shutil.make_archive("packed", form, bundle)), random.Random(1)
    sound = path.read_bytes()
    for _ in range(10):
        at = chance.randrange(len(sound))
        path.write_bytes(sound[:at] + chance.randbytes(4) + sound[at + 4 :])
        assert refusal(path, capsys).startswith("error: ")


def header(name, size, kind=tarfile.REGTYPE):
    entry = tarfile.TarInfo(name)
    entry.size, entry.type = size, kind
    return entry.tobuf(tarfile.GNU_FORMAT)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (header("a", 2**40, tarfile.XHDTYPE), "is damaged"),
        (header("a", 0) + header("b", 2**40), "unpacks to much more"),
        (header("a", 0) * 12_000, "unpacks to much more"),
    ],
    ids=["header", "size", "members"],
)
def test_tar_bombs(content, complaint, capsys):
    Path("bomb.tar.xz").write_bytes(lzma.compress(content, preset=0))
    assert complaint in refusal("bomb.tar.xz", capsys)


@pytest.mark.parametrize(
    ("method", "complaint"), [(zipfile.ZIP_DEFLATED, "limit of 8 MiB"), (zipfile.ZIP_BZIP2, "Deflate")]
)
def test_zip_bombs(method, complaint, capsys):
    with zipfile.ZipFile("bomb.zip", "w", method) as archive:
        archive.writestr("manifest.json", "{}")
        archive.writestr("SHA256SUMS", b"\n" * 9 * 2**20)
    assert complaint in refusal("bomb.zip", capsys)
