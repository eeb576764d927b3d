#!/usr/bin/env bash
# podman, to run stand-ins in a real container engine. The tests give it settings and storage of their own.
set -euo pipefail
packages=(podman runc)
dpkg -s "${packages[@]}" >/dev/null 2>&1 && exit 0
as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
apt() { "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 "$@" >/dev/null; }
apt update && apt install -y --no-install-recommends "${packages[@]}"
