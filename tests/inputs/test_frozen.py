"""A laptop's `pip freeze` or conda environment works once what the error offers has been pasted."""

import shlex

import pytest

from tests.inputs.jobs import LINUX, locked, read, write
from tests.support.tools import wheelhouse
from wheelhouse.errors import ResolutionError
from wheelhouse.inputs.frozen import from_index

FREEZE = """\
certifi @ file:///C:/b/abs_1/croot/certifi_1671487778835/work/certifi
matrix @ file:///C:/Users/me/Downloads/matrix-1.2-cp311-cp311-win_amd64.whl#sha256=00
pywin32 @ file:///C:/ci_311/pywin32_1676420962/work
six @ file:///tmp/build/80754af9/six_1644875935023/work
web==1
"""


def pasted(*arguments):
    """Runs `lock`, which must fail, and then again with what it offered."""
    command = ["lock", *arguments, "-t", LINUX, "-o", "out"]
    offer = shlex.split(wheelhouse(*command, status=1).stderr.rpartition("add this to the command: ")[2])
    wheelhouse(*command, *offer)
    return offer


def test_paths_of_another_machine(index):
    for name, version in [("certifi", "7"), ("matrix", "1.2"), ("matrix", "2"), ("six", "1"), ("web", "1")]:
        index.add(name, version)
    offer = pasted("-r", write("freeze.txt", FREEZE))
    assert offer == ["certifi", "matrix==1.2", "--exclude", "pywin32", "six"]
    options = {"requirements": ["certifi", "six"], "overrides": ["matrix==1.2"], "exclude": ["pywin32"]}
    assert locked("freeze.txt", **options) == ["certifi-7 matrix-1.2 six-1 web-1"]


def test_an_environment_of_conda_packages_alone(index):
    for name, version in [("numpy", "1.26.4"), ("numpy", "2.0"), ("torch", "2.1.0")]:
        index.add(name, version)
    write("environment.yml", "dependencies:\n- python=3.11\n- numpy=1.26\n- pytorch::pytorch=2.1.0=cpu_0\n- cudnn=8\n")
    assert pasted("-r", "environment.yml") == ["numpy==1.26.*", "torch==2.1.0"]
    (warning,) = read("environment.yml", requirements=["numpy", "torch"], targets=[LINUX])[1]
    assert "not bundled: cudnn." in warning and "--conda environment.yml" in warning


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("scipy", "scipy"),
        ("scipy>=1.2,<=2", '"scipy>=1.2,<=2"'),
        ("scipy 1.2.*", '"scipy==1.2.*"'),
        ("scipy==1.2.3=py311_0", "scipy==1.2.3"),
        ("librosa", "librosa"),
        ("libgcc-ng=13", ""),
        ("tzdata=2026c=h151e31d_0", ""),
        ("python-tzdata=2026.3", '"tzdata==2026.3.*"'),
        ("pytz=2013b", "pytz"),
        ("scipy=1.2|1.4", "scipy"),
        ("scipy=1.2_3x", "scipy"),
    ],
)
def test_condas_specifiers(spec, words):
    assert from_index([spec]) == words


def test_a_model_of_spacys_is_on_no_index(index):
    with pytest.raises(ResolutionError, match="python -m spacy info en_core_web_sm --url"):
        locked(write("freeze.txt", "en-core-web-sm==3.7.1"))
