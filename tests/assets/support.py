"""A web site, git repositories and a signed apt archive, all made on the spot."""

import argparse
import hashlib
import io
import json
import os
import shutil
import tarfile
from pathlib import Path

from tests.support.index import Index
from tests.support.tools import program, run
from wheelhouse.assets.asset_set import AssetSet
from wheelhouse.assets.carrier import AssetCarrier
from wheelhouse.assets.kind import AssetJob
from wheelhouse.assets.kinds import by_kind
from wheelhouse.contents.assets import Assets
from wheelhouse.index.repository import Repository
from wheelhouse.job.options import BundleOptions
from wheelhouse.job.precedence import read_options
from wheelhouse.observer import Recorder
from wheelhouse.offline.bundle.opening import Bundle
from wheelhouse.offline.install.progress import Progress
from wheelhouse.offline.install.report import Report
from wheelhouse.offline.install.running import install_all
from wheelhouse.targets.reading import read_targets


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def write(files, folder="."):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder)


def contents(folder):
    return {
        each.relative_to(folder).as_posix(): each.read_bytes()
        for each in Path(folder).rglob("*")
        if each.is_file() and ".wheelhouse-files" not in each.parts
    }


def tarball(name):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in {"BUILD": 'filegroup(name = "it", srcs = ["name.txt"])\n', "name.txt": name}.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


class Site(Index):
    """An index that also serves `pages`, by path."""

    def __init__(self):
        super().__init__()
        self.pages = {}
        self.intercept = self.serve

    def serve(self, request):
        if request.path in self.pages:
            request._file(self.pages[request.path])
            return True
        return False

    def put(self, path, content):
        self.pages[f"/{path}"] = content
        return f"{self.root}/{path}"


def load(targets=("debian12",), *, earlier=None, cache="cache", **options):
    """Returns the assets and the warnings."""
    recorder = Recorder(None)
    targets = [read_targets([each])[0] if isinstance(each, str) else each for each in targets]
    options = read_options(BundleOptions, {"cache_dir": cache, "retries": 0, "no_index": True, **options}, recorder)
    loader = AssetCarrier(AssetJob(options, tuple(targets), recorder, Path()))
    with Repository(options, recorder, wants_wheels=True) as repository:
        assets, records = loader.fetch(repository, earlier or Assets(), AssetSet())
    assets.texts |= {name: text for kind, own in by_kind(records) for name, text in kind.texts(own, targets)}
    return assets, recorder.warnings


def lay_out(assets, targets=("debian12",), folder="bundle"):
    """The assets in a bundle's folder."""
    shutil.rmtree(folder, ignore_errors=True)
    members = {
        **{name: each.path.read_bytes() for name, each in assets.files.items()},
        **{name: text.encode() for name, text in assets.texts.items()},
    }
    manifest = {"format": "wheelhouse-bundle", "format_version": 1, "cargo": assets.cargo.record()}
    members["manifest.json"] = json.dumps({**manifest, "targets": [{"name": name} for name in targets]}).encode()
    write({**members, "SHA256SUMS": "".join(f"{sha256(each)}  {name}\n" for name, each in members.items())}, folder)
    return os.path.abspath(folder)


def deliver(folder, files_to=None, *, system_packages=False, dry_run=False):
    """The installer's facts, for a bundle with no environment."""
    options = argparse.Namespace(files_to=files_to and os.path.abspath(files_to), system_packages=system_packages)
    vars(options).update(
        dict.fromkeys(["venv", "target", "python", "user", "sync", "rollback", "verbose"]), dry_run=dry_run
    )
    report = Report(dry_run, Progress(lambda *_: None, False), lambda _: None)
    report.facts.update(digest=None, signer=None)
    with Bundle(folder) as bundle:
        install_all(bundle, options, report)
    return report.facts


def git(folder, *arguments):
    settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]
    return run(program("git"), *settings, *arguments, cwd=folder, env={"GIT_CONFIG_GLOBAL": os.devnull}).stdout.strip()


def commit(folder, files):
    write(files, folder)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "-m", "Change")
    return git(folder, "rev-parse", "HEAD")


class AptArchive:
    def __init__(self, folder):
        self.folder, self.keyring = folder / "archive", folder / "keyring.asc"
        self._work, self._stanzas = folder, {}
        (folder / "gnupg").mkdir(mode=0o700)
        self.gpg("--passphrase", "", "--quick-generate-key", "archive@example.com", "ed25519", "sign", "never")
        self.keyring.write_text(self.gpg("--armor", "--export"), encoding="utf-8")

    def gpg(self, *arguments):
        return run(program("gpg"), "--homedir", self._work / "gnupg", "--batch", "--yes", *arguments).stdout

    def close(self):
        run(program("gpgconf"), "--homedir", self._work / "gnupg", "--kill", "gpg-agent")

    def build(self, name, version, architecture="all", **relations):
        control = f"Package: {name}\nVersion: {version}\nArchitecture: {architecture}\n"
        control += "".join(f"{key.replace('_', '-')}: {value}\n" for key, value in relations.items())
        control += "Maintainer: Test <test@example.com>\nDescription: for a test\n"
        tree = write(
            {"DEBIAN/control": control, f"usr/share/{name}": version}, self._work / f"{name}-{version}-{architecture}"
        )
        (tree / "DEBIAN").chmod(0o755)
        deb = self.folder / f"pool/{name}_{version.rpartition(':')[2]}_{architecture}.deb"
        deb.parent.mkdir(parents=True, exist_ok=True)
        run(program("dpkg-deb"), "--root-owner-group", "-Zgzip", "--build", tree, deb)
        return deb, control

    def add(self, name, version, architecture="all", **relations):
        self.list(*self.build(name, version, architecture, **relations), architecture)

    def list(self, deb, control, architecture):
        measures = f"Filename: pool/{deb.name}\nSize: {deb.stat().st_size}\nSHA256: {sha256(deb.read_bytes())}\n"
        self._stanzas.setdefault(architecture, []).append(control + measures)

    def publish(self, suite="bookworm", origin=""):
        indexes = {
            f"main/binary-{each}/Packages": "\n".join(
                [*self._stanzas.get("all", ()), *self._stanzas.get(each, ())]
            ).encode()
            for each in ("amd64", "arm64")
        }
        release = f"Suite: {suite}\nCodename: {suite}\nDate: Mon, 01 Jan 2024 00:00:00 UTC\n"
        if origin:
            release += f"Origin: {origin}\n"
        release += "Architectures: amd64 arm64\nComponents: main\nSHA256:\n"
        release += "".join(f" {sha256(content)} {len(content)} {name}\n" for name, content in indexes.items())
        folder = write({**indexes, "Release": release}, self.folder / "dists" / suite)
        self.gpg("--output", folder / "InRelease", "--clearsign", folder / "Release")
