#!/bin/sh
# Installs this bundle with no network, on the Python that it carries. Run: sh install.sh --venv DIR
# It takes every option of install.py.

say() { [ -n "$quiet" ] || printf '%s\n' "$1" >&2; }
fail() {
    printf 'error: %s\n' "$1" >&2
    [ -z "$2" ] || printf '%s\n' "$2" >&2
    exit 1
}

# Sets archive, sha256, name and made_for.
choose_python() {
    case $(uname -s 2>/dev/null)-$(ldd --version 2>&1) in
        Darwin-*) system=macos ;;
        *musl*) system=musl ;;
        *) system=glibc ;;
    esac
    case $system-$(uname -m 2>/dev/null) in
@PYTHONS@
        *) fail "this bundle has no Python for $system on $(uname -m)" "Bundle again, and specify this server with -t." ;;
    esac
}

# Sets found to the archive, taken from this bundle or else from a base of this delta.
find_archive() {
    found=$bundle/$archive
    [ -s "$found" ] || [ -z "$is_starter" ] || found=$venv/.wheelhouse/tools/${archive##*/}
    while [ $# -gt 0 ] && [ ! -s "$found" ]; do
        case $1 in
            --ba*=*) base=${1#*=} ;;
            --ba*) base=$2 ;;
            *) base= ;;
        esac
        shift
        [ -n "$base" ] || continue
        found=$work/archive
        case $base in
            *.zip) unzip -p "$base" "$archive" ;;
            *.[0-9][0-9][0-9]) cat "${base%.*}".[0-9][0-9][0-9] | tar -xOf - "$archive" "./$archive" ;;
            *) tar -xOf - "$archive" "./$archive" <"$base" ;;
        esac >"$found" 2>/dev/null
        [ ! -d "$base" ] || found=$base/$archive
    done
}

unpack() {
    find_archive "$@"
    if [ ! -s "$found" ] && [ -n "$for_now" ] && python=$(command -v python3 || command -v python); then
        "$python" -E -s "$bundle/install.py" "$@" # what makes no environment needs no particular Python
        exit
    fi
    [ -s "$found" ] || fail "$archive is not in the bundle" \
        "Copy it again. If it is a delta, pass the bundle that contains its Python to --base."
    sum=$(sha256sum <"$found" 2>/dev/null || shasum -a 256 <"$found" 2>/dev/null) || fail "sha256sum cannot read $found"
    [ "${sum%% *}" = "$sha256" ] || fail "$archive is damaged; nothing was changed" "Copy it again."
    # Whoever may use the environment must be able to read its Python.
    (umask 022 && cd "$work" && gzip -dc | tar -xf -) <"$found" || fail "cannot unpack Python in $place" "Is its disk full?"
    "$work/python/bin/python" -E -s -B -c "" ||
        fail "the bundled Python does not run in $place" "It needs $made_for, and a disk that is not mounted noexec."
    [ -z "$is_starter" ] || return 0
    (umask 022 && "$work/python/bin/python" -E -s -B -c "@SETTLE@" "$bundle" "$work/python" "$home") || exit 1
}

unset CDPATH PYTHONHOME
case $0 in */*) bundle=${0%/*}/ ;; *) bundle=. ;; esac
bundle=$(cd -- "$bundle" && pwd) || exit 1
# A conda environment has its Python among its packages. The starter only runs the installer, and is then deleted.
is_starter=@IS_STARTER@
venv= user= inside= quiet= for_now= previous= found= work=
for word; do
    case $previous in --ven | --venv) venv=$word ;; esac
    case $word in
        --ven=* | --venv=*) venv=${word#*=} ;;
        --u | --us*) user=1 ;;
        --rel*) inside=1 ;;
        -q* | --q*) quiet=1 ;;
        -h | --he* | --hi* | --dr* | --p | --p=* | --py* | --ro* | --veri*) for_now=1 ;;
    esac
    previous=$word
done
choose_python

# Its lasting place is beside the environment, or inside one that is all that this user may write.
place=${user:+${XDG_DATA_HOME:-$HOME/.local/share}}
if [ -n "$venv" ]; then
    [ ! -d "$venv" ] || venv=$(cd -- "$venv" && pwd -P) || exit 1
    place=$(dirname -- "$venv")
    [ ! -f "$venv/.wheelhouse/relocatable" ] || inside=1
    if [ -n "$inside" ] || [ -d "$venv/$name" ] || { [ -d "$venv" ] && [ ! -d "$place/$name" ] && [ ! -w "$place" ]; }; then place=$venv; fi
    config=$venv/pyvenv.cfg
    [ -f "$config" ] || config=/dev/null
    # An environment that was copied here still runs on the Python of the original.
    while [ -z "$inside" ] && [ ! -d "$place/$name" ] && [ ! -s "$bundle/$archive" ] && read -r line; do
        case $line in "home = "*/"$name"/bin) line=${line#home = } && [ -d "$line" ] && place=${line%/*/bin} ;; esac
    done <"$config"
fi
if [ -n "$is_starter" ]; then
    place=$(dirname -- "$venv") home= # not the temporary folder if that can be avoided: it is often mounted noexec
    while [ ! -d "$place" ]; do place=$(dirname -- "$place"); done
    { [ -n "$venv" ] && [ -w "$place" ] && place=$(cd -- "$place" && pwd -P); } || place=${TMPDIR:-/tmp}
elif [ -z "$place" ] || { [ -n "$for_now" ] && [ ! -d "$place/$name" ]; }; then
    place=${TMPDIR:-/tmp} home=
else
    mkdir -p -- "$place" && place=$(cd -- "$place" && pwd -P) || fail "cannot create $place" "Choose another folder."
    home=$place/$name
fi

make_work_folder() {
    for left in "$place"/.wheelhouse-unpacking.*; do # by a run that was killed
        [ -d "/proc/${left##*.}" ] || kill -0 "${left##*.}" 2>/dev/null || rm -rf "$left" 2>/dev/null
    done
    work=$place/.wheelhouse-unpacking.$$
    rm -rf "$work"
    mkdir -m 700 "$work" || fail "cannot write in $place" "Install into a folder that you own."
    trap 'rm -rf "$work"' EXIT
    trap 'exit 130' INT
    trap 'exit 143' TERM HUP
}

# A virus scanner may have taken a file. A Python that an older release unpacked has no list, and is compared once.
repair() {
    [ -z "$for_now" ] && [ -w "$home" ] && [ -w "$place" ] && make_work_folder && find_archive "$@"
    if [ -s "$found" ]; then
        say "Checking the Python in $home against the bundle"
        unpack "$@"
    elif [ -f "$home/.wheelhouse/files" ]; then
        printf 'warning: %s has lost files. %s\n' "$home" \
            "To repair it, install as its owner, and name the bundle that carried it with --base." >&2
    fi
    [ -z "$work" ] || rm -rf "$work"
}

if [ ! -d "$home" ]; then
    make_work_folder
    if [ -z "$home" ]; then
        home=$work/python
        unpack "$@"
        WHEELHOUSE_PASSING_PYTHON=$name "$home/bin/python" -E -s "$bundle/install.py" "$@"
        exit
    fi
    say "Unpacking Python into $home"
    unpack "$@"
    rm -rf "$work"
fi
read -r fitted_to 2>/dev/null <"$home/.wheelhouse/home"
[ "$fitted_to" = "$home" ] || [ -n "$inside" ] ||
    fail "$home was moved, and works only where it was unpacked" "Delete it, and run this again."
"$home/bin/python" -E -s -S -B -c "@IS_WHOLE@" "$home" 2>/dev/null || repair "$@"
exec "$home/bin/python" -E -s "$bundle/install.py" "$@"
