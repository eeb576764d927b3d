import shutil
from pathlib import Path

import pytest

from tests.installer.servers import install, make_bundle, write_family


@pytest.fixture(scope="session")
def family(tmp_path_factory):
    folder = tmp_path_factory.mktemp("family")
    write_family(folder)
    return folder


@pytest.fixture(scope="session")
def old(family, tmp_path_factory):
    return make_bundle(tmp_path_factory.mktemp("old") / "bundle", family, "app==1.0")


@pytest.fixture(scope="session")
def new(family, tmp_path_factory):
    return make_bundle(tmp_path_factory.mktemp("new") / "bundle", family, "app==2.0")


@pytest.fixture(scope="session")
def _installed(old, tmp_path_factory):
    venv = tmp_path_factory.mktemp("installed") / "env"
    install(old, "--venv", venv)
    return venv


@pytest.fixture
def env(_installed):
    """./env holds the old set. As it is a copy, its scripts still start the original."""
    return Path(shutil.copytree(_installed, "env", symlinks=True))
