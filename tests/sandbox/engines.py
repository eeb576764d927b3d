"""Real container engines, each with settings and storage of its own. None of them can reach a registry."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.tools import lacking, program, run

_CONTAINERS_CONF = """
[containers]
default_ulimits = []
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
tmp_dir = "{home}/tmp"
[network]
network_config_dir = "{home}/networks"
"""
_STORAGE_CONF = '[storage]\ndriver = "vfs"\ngraphroot = "{home}/graph"\nrunroot = "{home}/run"\n'


@contextlib.contextmanager
def started(name):
    """Yield the engine's program, and the variables that lead it to this instance."""
    if os.geteuid():
        lacking("root, to run a container engine")
    home = Path(tempfile.mkdtemp(dir="/tmp"))  # short: a socket's path must fit in 108 bytes
    try:
        with {"podman": _podman, "docker": _docker}[name](home) as env:
            yield program(name), env
    finally:
        shutil.rmtree(home, ignore_errors=True)


@contextlib.contextmanager
def _podman(home):
    (home / "containers.conf").write_text(_CONTAINERS_CONF.format(home=home), encoding="utf-8")
    (home / "storage.conf").write_text(_STORAGE_CONF.format(home=home), encoding="utf-8")
    yield {"CONTAINERS_CONF": f"{home}/containers.conf", "CONTAINERS_STORAGE_CONF": f"{home}/storage.conf"}


@contextlib.contextmanager
def _docker(home):
    env = {"DOCKER_HOST": f"unix://{home}/socket", "DOCKER_CONFIG": f"{home}/client"}
    (home / "daemon.json").write_text("{}", encoding="utf-8")
    places = {"data-root": "data", "exec-root": "exec", "pidfile": "pid", "config-file": "daemon.json"}
    command = ["unshare", "-nm", program("dockerd"), "--host", env["DOCKER_HOST"], "--storage-driver=vfs"]
    command += ["--bridge=none", "--iptables=false", *(f"--{flag}={home}/{place}" for flag, place in places.items())]
    with (home / "log").open("wb") as log, subprocess.Popen(command, stdout=log, stderr=log) as daemon:
        try:
            deadline = time.monotonic() + 60
            while run(program("docker"), "info", env=env, status=None).returncode:
                assert daemon.poll() is None and time.monotonic() < deadline, (home / "log").read_text("utf-8")
                time.sleep(0.3)
            yield env
        finally:
            daemon.terminate()
