"""Damaged input ends in a message, never in a traceback. MUTANTS=20000 makes a long run, and -s prints its counts."""

import os
import random
import shutil
import traceback
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.mutation.formats import lay_out, seal
from tests.mutation.mutants import mutated
from wheelhouse.cli.dispatch import wheelhouse


@pytest.mark.full
def test_no_damaged_file_gives_a_traceback(monkeypatch):
    monkeypatch.setenv("PIP_CONFIG_FILE", "pip.conf")
    formats, statuses, crashes = sorted(lay_out().items()), Counter(), {}
    first = int(os.environ.get("FIRST_MUTANT", 0))
    for seed in range(first, first + int(os.environ.get("MUTANTS", 250))):
        chance, (name, commands) = random.Random(seed), formats[seed % len(formats)]
        command, sound = chance.choice(commands), Path(name).read_bytes()
        beside = {
            path: path.read_bytes() for path in Path(name).parent.iterdir() if path.name in ("SHA256SUMS", "repomd.xml")
        }
        Path(name).write_bytes(mutated(name, sound, chance))
        seal(name, sound)
        done = CliRunner().invoke(wheelhouse, command.split())
        if done.exception and not isinstance(done.exception, SystemExit):
            frames = traceback.extract_tb(done.exc_info[2])
            last = [frame for frame in frames if f"{os.sep}wheelhouse{os.sep}" in frame.filename][-1]
            place = f"{last.filename.rpartition('wheelhouse' + os.sep)[2]}:{last.lineno}"
            crashes.setdefault(place, f"{place}: {done.exception!r:.120} (mutant {seed} of {name}: {command})")
            statuses["traceback"] += 1
        else:
            statuses[f"exit {done.exit_code}"] += 1
        for path, content in {**beside, Path(name): sound}.items():
            path.write_bytes(content)
        seal(name, sound)
        shutil.rmtree("scratch", ignore_errors=True)
    print(f"{len(formats)} files: {dict(statuses)}", *crashes.values(), sep="\n")
    assert not crashes and statuses.keys() <= {"exit 0", "exit 1", "exit 2"}
