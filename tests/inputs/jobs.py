"""Short ways to read a job, and to say what it holds."""

from pathlib import Path

import pytest

import wheelhouse
from wheelhouse.errors import InputError
from wheelhouse.job.options import BundleOptions
from wheelhouse.observer import Recorder
from wheelhouse.planning.job import read_job

LINUX, WINDOWS, OLD_LINUX = "cp311-manylinux_2_28_x86_64", "cp311-win_amd64", "cp39-manylinux_2_28_x86_64"


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def read(*files, requirements=(), output="out", **options):
    """The job and its warnings."""
    recorder = Recorder(None)
    options = {"requirement_files": files, **options} if files else options
    return read_job(
        BundleOptions, {**options, "requirements": requirements or None, "output": output}, recorder, Path()
    ), recorder.warnings


def roots(*files, **options):
    return [str(line.requirement) for line in read(*files, **options)[0].request.roots]


def refusal(*files, **options):
    with pytest.raises(InputError) as caught:
        read(*files, **options)
    return caught.value.problems


def locked(*files, targets=(LINUX,), requirements=(), **options):
    """For each target, its packages as one string: "a-1.0 b-2.0"."""
    files = [str(each) for each in files]
    result = wheelhouse.lock(
        requirements, requirement_files=files, targets=targets, output="out", upgrade=True, **options
    )
    return [" ".join(sorted(f"{each.name}-{each.version}" for each in closure.packages)) for closure in result.closures]
