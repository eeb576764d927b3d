"""The job record, and what --add inherits from it."""

import json
import re
import shlex
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import wheelhouse
from tests.auditing.records import cli, database, digest, record, write
from tests.support.index import Index
from tests.support.tools import program, run
from tests.support.wheels import wheel_bytes, wheel_name, write_wheel
from wheelhouse.job.declaring import Scope, options_of
from wheelhouse.job.options import BundleOptions

TOKEN = "Zq7madeUpToken91xK4mW2pR8"


@pytest.fixture(autouse=True)
def releases(index):
    index.add_tools()
    index.add("app", "1.0", ["lib"])
    index.add("lib", "1.0")
    index.add("extra", "1.0")
    return index


def first(*requirements, output="w1", **options):
    return wheelhouse.bundle(requirements or ["app"], output=output, targets=["debian12"], **options)


def add(*requirements, since="w1", output="w2", **options):
    return wheelhouse.bundle(requirements, since=since, add=True, output=output, refresh=True, **options)


def pinned(result):
    return {package.name: package.version for package in result.closures[0].packages}


def holders(text, folder):
    return [path for path in Path(folder).rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def edit_job(**changes):
    manifest = json.loads(Path("w1/manifest.json").read_bytes())
    manifest["job"] |= changes
    return write(json.dumps(manifest), "theirs.json")


def with_token(index):
    def drop_token(request):
        request.path = re.sub(r"^/t/\w+", "", request.path)

    index.intercept = drop_token
    return f"{index.root}/t/{TOKEN}/simple/"


def hashed(name, version, requires=()):
    return f"{name}=={version} --hash={digest(wheel_bytes(name, version, requires))}\n"


def test_what_grants_trust_or_moves_versions_is_never_inherited():
    scopes = {key: option.scope for key, option in options_of(BundleOptions).items()}
    never = "upgrade upgrade_packages fix refresh trusted_hosts trust_setup cert proxy apt_keyrings rpm_keys like"
    assert {scopes[key] for key in never.split()} == {Scope.UNRECORDED}
    assert Scope.INHERITED not in {scopes[key] for key in ("files", "bazel", "build_in", "sign", "models")}


def test_show_prints_the_job_of_a_bundle_and_of_a_lock():
    write("app\n"), write("lib<2\n", "limits/c.txt")
    for verb in ("bundle", "lock"):
        cli(verb, "-r", "requirements.txt", "-c", "limits/c.txt", "--only-binary", ":all:", "-t", "rhel9", "-o", verb)
        assert "constraints: lib<2\n  input files: c.txt, requirements.txt" in cli("show", verb).stdout
        job = json.loads(cli("show", verb, "--format", "json").stdout)["job"]
        assert (job["options"], job["targets"]) == ({"only_binary": [":all:"]}, ["rhel9"])


@pytest.mark.parametrize("base", ["w1", "w1/manifest.json", "w1/pylock.debian12.toml"])
def test_a_private_name_stays_on_its_index(releases, base):
    releases.add("acme-auth", "99")
    with Index() as private:
        private.add("acme-auth", "1.0")
        first(index_for=[f"acme-*={private.url}"])
        add("extra", since=base)
        assert pinned(add("acme-auth", since="w2", output="w3"))["acme-auth"] == "1.0"


@pytest.mark.parametrize("secret", [False, True])
def test_a_project_whose_place_is_not_recorded_is_refused_until_it_is_named(releases, secret, tmp_path):
    with Index() as private:
        for name in ("acme-auth", "acme-log"):
            releases.add(name, "99")
            private.add(name, "1.0")
            wheel = write_wheel(Path("private", name), name, "1.0")
            write(f'<a href="{wheel.name}">{wheel.name}</a>', wheel.with_name("index.html"))
        place = with_token(private) if secret else "private"
        first("acme-auth", index_for=[f"acme-*={place}"])
        assert not holders(TOKEN, "w1") and not holders(str(tmp_path), "w1")
        assert pinned(add("extra"))["acme-auth"] == "1.0"
        with pytest.raises(wheelhouse.WheelhouseError, match=r"(?s)acme-log from a path or URL.*--index-for"):
            add("acme-log", since=["w1", "w2"], output="w3")
        again = add("acme-log", since="w2", output="w3", index_for=[f"acme-*={place}"])
        assert pinned(again)["acme-log"] == "1.0"


@pytest.mark.parametrize("key", ["index_url", "extra_index_urls"])
def test_an_index_with_a_secret_must_be_named_again(releases, key):
    place = with_token(releases)
    first(**{key: place})
    with pytest.raises(wheelhouse.WheelhouseError, match=r"(?s)index-url http://127.*Pass these options again"):
        add("extra")
    assert "extra" in pinned(add("extra", **{key: place.replace("Zq7", "Yp6")}))


def test_constraints_and_only_binary_hold_with_none_of_the_files(releases):
    releases.add("lib", "2.0")
    releases.add_file("wish", "wish-1.0.tar.gz", b"never opened")
    first(constraint_files=[write("lib<2\n", "c.txt")], only_binary=[":all:"])
    Path("c.txt").unlink()
    assert pinned(add(upgrade=True))["lib"] == "1.0"
    for asked, said in (("wish", "only-binary"), ("lib>=2", "lib<2")):
        with pytest.raises(wheelhouse.WheelhouseError, match=said):
            add(asked)
    result = add(constraint_files=[write("lib>=2\n", "c.txt")])
    assert pinned(result)["lib"] == "2.0" and result.inherited.replaced == ("-c lib<2 by -c lib>=2",)


def test_a_cooldown_stays_relative_and_a_new_one_replaces_it(releases):
    releases.add("extra", "2.0", uploaded=(datetime.now(UTC) - timedelta(days=3)).strftime("%Y-%m-%dT%H:%M:%SZ"))
    first(exclude_newer="P7D")
    assert pinned(add("extra"))["extra"] == "1.0" and wheelhouse.show("w2").job.options["exclude_newer"] == "P7D"
    said = cli("bundle", "extra", "--add", "--since", "w1", "--exclude-newer", "P1D", "-o", "w3").stdout
    assert "Inherited from the base bundle: app\nReplaced: --exclude-newer P7D by --exclude-newer P1D" in said
    assert pinned(wheelhouse.show("w3"))["extra"] == "2.0"


def test_a_repeatable_option_adds_and_replaces_only_its_namesake():
    first(
        index_not_for=["a=http://127.0.0.1:1/"],
        no_binary=["x,y"],
        index_for=["p=http://127.0.0.1:1/", "q=http://127.0.0.1:1/"],
    )
    add(only_binary=["x"], index_for=["q=http://127.0.0.1:2/"])
    options = wheelhouse.show("w2").job.options
    assert options["index_for"] == ("p=http://127.0.0.1:1/", "q=http://127.0.0.1:2/")
    assert (options["no_binary"], options["only_binary"], len(options["index_not_for"])) == (("y",), ("x",), 1)
    add(only_binary=[":all:"])
    assert "no_binary" not in wheelhouse.show("w2").job.options


def test_hashes_hold_until_a_version_replaces_their_requirement(releases):
    wheelhouse.bundle(requirement_files=[write(hashed("lib", "1.0"))], output="w1", targets=["debian12"])
    releases.add("lib", "2.0")
    assert pinned(add("lib", upgrade=True))["lib"] == "1.0" and wheelhouse.show("w2").job.requirements[1].hashes
    assert pinned(add("lib==2.0"))["lib"] == "2.0"
    assert [(line.text, line.hashes) for line in wheelhouse.show("w2").job.requirements] == [("lib==2.0", ())]


def test_the_same_job_gives_the_same_bytes_in_any_folder_and_by_any_way(tmp_path, monkeypatch):
    digests = set()
    for name in ("here", "some/where else"):
        write_wheel(tmp_path / name / "own", "ledger", "1.0")
        monkeypatch.chdir(tmp_path / name)
        write("1", "data/a.csv")
        job = {"find_links": [Path("own").absolute()], "files": [Path("data").absolute()]}
        first("ledger", **job)
        digests.add(first("app", "ledger", output="whole", **job).digest)
        first("app", "ledger", output="w2", since="w1", **job)
        add("app", output="added", find_links=["own"])
        digests |= {wheelhouse.merge(["w1", delta], output="merged").digest for delta in ("w2", "added")}
    assert len(digests) == 1


def test_a_base_cannot_ask_for_a_secret_a_local_file_or_trust(releases, monkeypatch):
    first()
    monkeypatch.setenv("SECRET", TOKEN)
    monkeypatch.setenv("NETRC", write(f"default login me password {TOKEN}\n", "netrc"))
    write(TOKEN, "private.txt")
    write_wheel(Path("mine"), "extra", "5.0")
    with Index() as theirs:
        options = {
            "supplemental_index_urls": [theirs.root + "/${SECRET}/"],
            "extra_index_urls": [theirs.url],
            "find_links": ["mine", Path("mine").absolute().as_uri()],
            "files": ["private.txt"],
            "trust_setup": ["extra"],
        }
        lines = [{"text": "app"}, {"text": f"extra @ {Path('mine', wheel_name('extra', '5.0')).absolute().as_uri()}"}]
        result = add(since=edit_job(options=options, requirements=lines))
        assert theirs.log and not any(TOKEN in path or headers.get("Authorization") for path, headers in theirs.log)
    assert pinned(result)["extra"] == "1.0" and not result.cargo and not holders(TOKEN, "w2")
    assert "trust_setup" not in wheelhouse.show("w2").job.options


def test_an_option_of_a_newer_release_is_refused():
    first()
    with pytest.raises(wheelhouse.WheelhouseError, match=r"(?s)unknown options.*only_blue.*newer"):
        add(since=edit_job(options={"only_blue": True}))


@pytest.mark.parametrize(("part", "kept"), [(TOKEN, False), ("9f86d081884c7d659a2feaa0c55ad015a3bf4f1b", True)])
def test_a_token_in_a_path_is_left_out_and_a_commit_is_not(releases, part, kept):
    releases.intercept = lambda request: part in request.path and (request.answer(200, wheel_bytes("own", "1")) or True)
    wheel = f"{releases.root}/{part}/{wheel_name('own', '1')}"
    first(wheel, files=[f"{releases.root}/{part}/table.bin"])
    wheelhouse.lock([wheel], output="locks")
    assert (bool(holders(part, "w1")), bool(holders(part, "locks"))) == (kept, kept)


@pytest.mark.parametrize("options", [{}, {"upgrade": True}, {"since": "w1", "output": "w2"}])
def test_a_pinned_wheel_whose_bytes_changed_needs_its_name(releases, options):
    old = first().closures[0].packages[0].file.sha256
    releases.add("lib", "1.0", files={"lib/more.py": ""})
    with pytest.raises(wheelhouse.WheelhouseError, match=rf"(?s)has sha256:\w{{64}}.*sha256:{old}.*-P lib"):
        first(refresh=True, **options)
    assert first(refresh=True, upgrade_packages=["lib"], **options).closures[0].packages[0].file.sha256 != old


def test_a_fix_names_the_lock_and_is_not_undone_in_silence(releases):
    job = {"requirement_files": [write(hashed("app", "1.0", ["lib"]) + hashed("lib", "1.0"))], "targets": ["debian12"]}
    wheelhouse.bundle(output="w1", **job)
    releases.add("lib", "1.1")
    advisories = database(record("FLAW-1", "lib", "introduced=0 fixed=1.1"))
    (fix,) = wheelhouse.bundle(output="w0", fix=True, advisories=advisories, refresh=True, **job).closures[0].fixes
    assert "requirements.txt pins it" in fix.reason and "--upgrade-package lib" in fix.reason
    words = shlex.split(wheelhouse.audit("w1", advisories=advisories).fix_command)[1:]
    assert "requirements.txt pins lib==1.0, but this run selects 1.1" in cli(*words, "--refresh").stderr
    assert pinned(add("extra", since=words[-1], output="w3"))["lib"] == "1.1"
    (warning,) = wheelhouse.bundle(since=words[-1], output="w4", **job).warnings
    assert "lib is downgraded from 1.1 in the base bundle to 1.0" in warning


def test_the_fix_for_a_lock_keeps_its_constraints(releases):
    wheelhouse.lock(["app"], constraint_files=[write("lib<2\n", "c.txt")], targets=["debian12"], output="locks")
    releases.add("lib", "2.0")
    advisories = database(record("FLAW-1", "lib", "introduced=0 fixed=2.0"))
    said = cli(*shlex.split(wheelhouse.audit("locks", advisories=advisories).fix_command)[1:], "--refresh")
    assert "lib<2" in said.stdout and pinned(wheelhouse.show("locks"))["lib"] == "1.0"


@pytest.mark.parametrize("base", ["w1", "w1/manifest.json", "later"])
def test_an_unsigned_delta_on_a_signed_base_is_told(base):
    run(program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", "key")
    first(sign="key")
    wheelhouse.merge(first(output="plain").path, output="later", sign="key")
    assert "is signed, and this delta is not" in add(since=base).warnings[0]
    assert not add(since=base, sign="key").warnings


def test_a_folder_that_is_named_again_replaces_its_record_and_keeps_its_variable():
    for name in ("data/a", "data/copy", "data/gone", "other"):
        write("old", name)
    first(files=[{"path": "data", "variable": "DATA"}, {"path": "other", "destination": "data/beside"}])
    shutil.rmtree("data")
    write("new", "data/a"), write("old", "data/copy")
    items = {item.destination: item for item in add(files=["data"]).cargo.items}
    assert sorted(items) == ["data/a", "data/beside", "data/copy"] and items["data/a"].variable == "DATA"
    wheelhouse.merge(["w1", "w2"], output="whole")
    assert {name: Path("whole", item.path).read_text("utf-8") for name, item in items.items()} == {
        "data/a": "new",
        "data/beside": "old",
        "data/copy": "old",
    }


def test_new_files_are_checked_together_with_the_old():
    first(files=[write("1", "data")])
    with pytest.raises(wheelhouse.WheelhouseError, match="data would be both a file and a folder"):
        add(files=[{"path": write("2", "x"), "destination": "data/x"}])


def test_upgrade_is_offered_only_for_what_the_target_can_take():
    write_wheel(Path("own"), "ledger", "1.0")
    first("ledger", find_links=["own"])
    write_wheel(Path("own"), "ledger", "2.0", python=">=3.13")
    assert [one.kind for one in first("ledger", find_links=["own"]).closures[0].passed_over] == ["python"]
