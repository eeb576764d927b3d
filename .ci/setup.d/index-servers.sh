#!/usr/bin/env bash
# The real servers that tests/index/test_real_servers.py starts on loopback: pypiserver, devpi-server and nginx.
set -euo pipefail
stamp=$(cksum < lockfiles/servers.txt)
if [ "$(cat .venv/servers/stamp 2>/dev/null)" != "$stamp" ]; then
    .venv/bin/python -m venv --clear --without-pip .venv/servers
    .venv/bin/python -m pip --python .venv/servers/bin/python -q --disable-pip-version-check \
        install --no-compile --require-hashes -r lockfiles/servers.txt
    echo "$stamp" > .venv/servers/stamp
fi
if ! PATH=$PATH:/usr/sbin command -v nginx > /dev/null; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends nginx-light > /dev/null
fi
