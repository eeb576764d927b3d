#!/usr/bin/env bash
# Poetry, PDM and Pipenv, which write the locks that tests/inputs reads.
set -euo pipefail
stamp=$(cksum < lockfiles/lockers.txt)
[ "$(cat .venv/lockers/stamp 2>/dev/null)" != "$stamp" ] || exit 0
rm -rf .venv/lockers
.venv/bin/python -m venv --without-pip .venv/lockers
.venv/bin/python -m pip -q --disable-pip-version-check --python .venv/lockers/bin/python \
    install --no-compile --no-deps --require-hashes -r lockfiles/lockers.txt
echo "$stamp" > .venv/lockers/stamp
