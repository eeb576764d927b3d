"""Walks random weeks of bundles, installs, edits, failures and rollbacks, and compares the disk with a simple model."""

import copy
import dataclasses
import itertools
import json
import random
import shutil
import sys
from pathlib import Path

import pytest

from tests.assets.pythons import real_channel
from tests.assets.support import contents, write
from tests.auditing.records import database
from tests.support.tools import program, run, slow, target_of, wheelhouse

LOOK = """
import importlib.metadata, json, os, pathlib
cache = pathlib.Path(os.environ["HF_HUB_CACHE"], "models--acme--tiny")
weights = (cache / "snapshots" / (cache / "refs/main").read_text() / "model.safetensors").read_text()
packages = {one.name: one.version for one in importlib.metadata.distributions() if one.name != "pip"}
print(json.dumps([packages, weights, os.environ["APP_DATA"]]))
"""


@dataclasses.dataclass
class Server:
    """What the disk should hold."""

    packages: dict = dataclasses.field(default_factory=dict)
    weights: str = ""
    files: dict = dataclasses.field(default_factory=dict)
    placed: dict = dataclasses.field(default_factory=dict)  # what a bundle last put at each name

    def install(self, packages, weights, files, sync):
        self.packages, self.weights = (packages if sync else self.packages | packages).copy(), weights
        for name, text in files.items():
            if self.files.get(name, text) not in (text, self.placed.get(name)):
                copies = (f"{name}.edited-{number}" for number in itertools.count(1))
                self.files[next(free for free in copies if free not in self.files)] = self.files[name]
            self.files[name] = self.placed[name] = text
        for name in self.placed.keys() - files.keys() if sync else ():
            if self.files[name] == self.placed.pop(name):
                del self.files[name]


class Team:
    """Changes its job a little each week, and bundles it whole, as a delta, or with --add."""

    def __init__(self, rng, site, job):
        self.rng, self.site, self.job, self.bundles = rng, site, job, []
        self.packages, self.weights, self.files = {"app": "1"}, "w1", {"a": "1"}

    def next_bundle(self):
        rng, week = self.rng, str(len(self.bundles) + 1)
        form = rng.choice(["whole", "delta", "add"]) if self.bundles else "whole"
        changed = {name: week for name in ("app", "extra") if rng.random() < 0.4}
        if form != "add" and rng.random() < 0.3:
            self.packages.pop("extra", None)
        self.packages |= changed
        self.weights = rng.choice([self.weights, f"w{week}"])
        self.files = {name: text for name, text in self.files.items() if rng.random() < 0.7}
        self.files[rng.choice(["a", "b", "sub/c"])] = week
        shutil.rmtree("data", ignore_errors=True)
        write(self.files, "data")
        self.site.push("acme/tiny", {"model.safetensors": self.weights.encode()})
        for name, version in self.packages.items():
            self.site.add(name, version)
        words = [f"{name}=={version}" for name, version in (changed if form == "add" else self.packages).items()]
        words += ["--add"] if form == "add" else self.job
        words += ["--since", self.bundles[-1]] if form != "whole" else []
        wheelhouse("bundle", *words, "-U", "--refresh", "--sign", "key", "-o", f"week{week}")
        self.bundles.append(f"week{week}")


@pytest.mark.full
@pytest.mark.parametrize(("seed", "files_to", "has_python"), [(2, True, False), slow(3, False, True)])
def test_random_weeks(hub, python_cache, seed, files_to, has_python):
    rng = random.Random(seed)
    hub.add_tools()
    run(program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", "key")
    write({"wheelhouse.toml": 'models = ["acme/tiny"]\n[[files]]\npath = "data"\nvariable = "APP_DATA"\n'})
    job = ["-t", target_of(sys.executable), "-t", "windows-py3.12", "--only-binary", ":all:"]
    job = ["-t", "debian12", "--with-python", "3.12", "--python-from", real_channel()] if has_python else job
    team, server, before = Team(rng, hub, job), Server(), None

    def install(*more, status=0):
        start = (
            ["sh", f"{team.bundles[-1]}/install.sh"]
            if has_python
            else [sys.executable, f"{team.bundles[-1]}/install.py"]
        )
        words = [
            "--venv",
            "env",
            *(["--files-to", "out"] if files_to else []),
            *(f"--base={one}" for one in team.bundles),
        ]
        return json.loads(run(*start, *words, "--signers", "key.pub", "--format=json", *more, status=status).stdout)

    for number, step in enumerate(["week", *rng.choices(["week", "edit", "failure", "rollback"], [4, 2, 1, 2], k=13)]):
        if step == "week":
            team.next_bundle()
            before, sync = copy.deepcopy(server), rng.random() < 0.5
            server.install(team.packages, team.weights, team.files, sync)
            assert install(*["--sync"][:sync])["changed"] and not install(*["--sync"][:sync])["changed"]
            before = before if number else None
        elif step == "failure":
            team.next_bundle()
            assert not install("--sync", "--check-import", "absent", status=1)["changed"]
        elif step == "rollback" and before:
            install("--rollback")
            server, before = before, None
        packages, weights, folder = json.loads(run("env", "-i", "env/bin/python", "-c", LOOK).stdout)
        if step == "edit":
            name = rng.choice([*server.files, "notes"])
            write({name: f"edit {number}"}, folder)
            server.files[name], before = f"edit {number}", None  # other tests roll back over edits
        files = {name: content.decode() for name, content in contents(folder).items()}
        assert (packages, weights, files) == (server.packages, server.weights, server.files), (number, step)
    last_whole = max(number for number, one in enumerate(team.bundles) if not Path(one, "delta.json").exists())
    wheelhouse("merge", *team.bundles[last_whole:], "-o", "whole")
    wheelhouse("audit", "whole", "--signers", "key.pub", "--advisories", database())
