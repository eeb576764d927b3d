#!/usr/bin/env bash
# Two more environments for .ci/other-versions: the lowest declared dependencies, and conda-forge's newest Python.
set -euo pipefail
python3 -m venv .venv/lowest
.venv/lowest/bin/python -m pip -q --disable-pip-version-check install --require-hashes -r lockfiles/lowest.txt
[ -x .venv/newest/bin/python ] || micromamba create -q -y -p "$PWD/.venv/newest" --override-channels -c conda-forge python pip

for name in lowest newest; do
    .venv/$name/bin/python -m pip -q --disable-pip-version-check install -e . "pip>=26.1" \
        pytest pytest-xdist jsonschema setuptools trustme wheel
    for shared in carried sarif-schema; do ln -sfn "../$shared" ".venv/$name/$shared"; done
done
