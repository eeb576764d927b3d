#!/usr/bin/env bash
# nginx and an old pip, to read a mirror; ssh-keygen, to sign; unzip, to read what wheelhouse writes.
set -euo pipefail
missing=()
PATH=$PATH:/usr/sbin command -v nginx >/dev/null || missing+=(nginx-light)
command -v ssh-keygen >/dev/null || missing+=(openssh-client)
command -v unzip >/dev/null || missing+=(unzip)
if [ ${#missing[@]} -gt 0 ]; then
    as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    apt() { "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 "$@" >/dev/null; }
    apt install -y --no-install-recommends "${missing[@]}" ||
        { apt update && apt install -y --no-install-recommends "${missing[@]}"; }
fi
[ -d .venv/old-pip/pip ] ||
    .venv/bin/python -m pip -q --disable-pip-version-check install --require-hashes --no-deps --no-compile \
        --only-binary :all: -r lockfiles/old-pip.txt --target .venv/old-pip

# The wheels from which a test bundles wheelhouse itself.
stamp=$(cat lockfiles/runtime.txt lockfiles/serving.txt | cksum)
if [ "$(cat .venv/own-wheels/stamp 2>/dev/null)" != "$stamp" ]; then
    rm -rf .venv/own-wheels
    for lock in runtime serving; do
        .venv/bin/python -m pip -q --disable-pip-version-check download --require-hashes --no-deps \
            --only-binary :all: -r "lockfiles/$lock.txt" -d .venv/own-wheels
    done
    echo "$stamp" > .venv/own-wheels/stamp
fi
