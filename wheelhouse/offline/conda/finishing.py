"""What follows from the packages of a prefix: bin/activate, conda's history, and the post-link scripts.

It is done after every install and rollback. Each step can be repeated, so a run that was cut short leaves no gap.
"""

import contextlib
import fnmatch
import json
import os
import re
import subprocess

from ..install.relocatable import HERE
from ..system import trees
from ..system.failure import Failure
from ..system.filenames import from_bytes, native, shell_word, to_bytes, utf8
from .packages import META, conda_packages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator

    from .packages import CondaPackage
    from .prefix import Prefix

_RAN = "post-link"  # in the state folder: the hash of each package whose script has run
_MARK = "# Written by wheelhouse."
_ACTIVATE = """\
%(mark)s Use it with: . bin/activate
if [ -n "${_WHEELHOUSE_PATH+set}" ] && command -v deactivate >/dev/null; then deactivate; fi

_wheelhouse_source() {
    [ -d "$CONDA_PREFIX/etc/conda/$1" ] || return 0
    for _wheelhouse_script in "$CONDA_PREFIX/etc/conda/$1"/*; do
        case $_wheelhouse_script in *.sh) . "$_wheelhouse_script" ;; esac
    done
    unset _wheelhouse_script
}

deactivate() {
    _wheelhouse_source deactivate.d
    PATH=$_WHEELHOUSE_PATH CONDA_PREFIX=$_WHEELHOUSE_PREFIX
    [ -n "$CONDA_PREFIX" ] || unset CONDA_PREFIX
    unset _WHEELHOUSE_PATH _WHEELHOUSE_PREFIX%(names)s
    unset -f deactivate _wheelhouse_source
    hash -r 2>/dev/null || true
}

_WHEELHOUSE_PATH=$PATH _WHEELHOUSE_PREFIX=${CONDA_PREFIX-}
CONDA_PREFIX=%(root)s
export CONDA_PREFIX
export PATH="$CONDA_PREFIX/bin:$PATH"
%(exports)s_wheelhouse_source activate.d
hash -r 2>/dev/null || true
"""


@contextlib.contextmanager
def finishing(prefix, say):
    # type: (Prefix, Callable[[str], None]) -> Iterator[None]
    """Finish the prefix before the block. If a script or the block fails, remove the files that the scripts made."""
    packages = conda_packages(prefix.root)
    history = os.path.join(prefix.root, META, "history")
    if packages and not os.path.exists(history):  # conda knows an environment by it
        trees.write_whole(history, b"", flushed=False)
    _write_activate(prefix, packages)
    path, made = os.path.join(prefix.state, _RAN), set()  # type: str, set[str]
    before = from_bytes(_read(path)).splitlines()
    try:
        ran = _run_post_link_scripts(prefix, packages, before, made, say)
        yield
    except Failure:
        for file in made:
            trees.remove(file)
        raise
    if ran != before:
        trees.write_whole(path, to_bytes("".join(line + "\n" for line in ran)), flushed=False)


def _write_activate(prefix, packages):
    # type: (Prefix, list[CondaPackage]) -> None
    """Write bin/activate, unless a package or the user has their own."""
    path, variables = os.path.join(prefix.scripts, "activate"), _variables(prefix.root)
    words = {"mark": _MARK, "root": from_bytes(HERE["activate"]) if prefix.relocatable else shell_word(prefix.root)}
    words["names"] = "".join(" " + name for name in sorted(variables))
    words["exports"] = "".join("export %s=%s\n" % (name, shell_word(variables[name])) for name in sorted(variables))
    content, present = to_bytes(_ACTIVATE % words), _read(path)
    if present and not present.startswith(utf8(_MARK)):
        return
    if not packages:
        trees.remove(path)
    elif present != content:
        trees.make_folder(prefix.scripts)
        trees.write_whole(path, content, flushed=False)


def _variables(root):
    # type: (str) -> dict[str, str]
    """Return the environment variables that packages set in etc/conda/env_vars.d."""
    folder, found = os.path.join(root, "etc", "conda", "env_vars.d"), {}
    for name in fnmatch.filter(sorted(os.listdir(folder)), "*.json") if os.path.isdir(folder) else []:
        try:
            found.update(native(json.loads(_read(os.path.join(folder, name)).decode("utf-8"))))
        except (ValueError, TypeError):
            raise Failure("%s is not a JSON object of variables" % os.path.join(folder, name))
    return {name: str(value) for name, value in found.items() if re.match(r"[A-Za-z_][A-Za-z0-9_]*\Z", name)}


def _run_post_link_scripts(prefix, packages, before, made, say):
    # type: (Prefix, list[CondaPackage], list[str], set[str], Callable[[str], None]) -> list[str]
    """Run each script that has not run `before`, dependencies first. Return all that have run by now.

    The files that they make are added to `made`.
    """
    scripts = [package for package in packages if package.sha256() and os.path.isfile(_script_of(package))]
    ran = [line for line in map(_identity, scripts) if line in before]
    for package in sorted(scripts, key=lambda package: package.notes.get("position", 0)):
        if _identity(package) not in ran:
            say("Running the post-link script of " + package.record["name"])
            present = _files_of(prefix)
            try:
                _run(prefix, package, say)
            finally:
                new = {path for path in _files_of(prefix) - present if os.path.islink(path) or os.path.isfile(path)}
                made.update(new)
            if new:
                package.add_generated(new)
            ran.append(_identity(package))
    return ran


def _files_of(prefix):
    # type: (Prefix) -> set[str]
    """List its files and links, without bytecode and without our own state."""
    found = set()  # type: set[str]
    for folder, inner, names in os.walk(prefix.root):
        inner[:] = [name for name in inner if name != "__pycache__" and os.path.join(folder, name) != prefix.state]
        links = [name for name in inner if os.path.islink(os.path.join(folder, name))]
        found.update(os.path.join(folder, name) for name in names + links)
    return found


def _identity(package):
    # type: (CondaPackage) -> str
    return "%s %s" % (package.sha256(), package.notes.get("linked", ""))


def _script_of(package):
    # type: (CondaPackage) -> str
    return os.path.join(package.root, "bin", ".%s-post-link.sh" % package.record["name"])


def _run(prefix, package, say):
    # type: (Prefix, CondaPackage, Callable[[str], None]) -> None
    """Run it as conda does: in the activated prefix, with bash if there is one."""
    record = package.record
    environment = dict(os.environ, PREFIX=prefix.root, ROOT_PREFIX=prefix.root, PKG_NAME=record["name"])
    environment.update(PKG_VERSION=package.version, PKG_BUILDNUM=str(record["build_number"]))
    shell = "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh"
    command = [shell, "-c", '. "$PREFIX/bin/activate"; . "$0"', _script_of(package)]
    with open(os.devnull, "rb") as nothing:
        process = subprocess.Popen(
            command, stdin=nothing, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment, cwd=prefix.root
        )
        output = process.communicate()[0]
    notes = os.path.join(prefix.root, ".messages.txt")  # where a script leaves words for the user
    message = _read(notes)
    trees.remove(notes)
    if process.returncode:
        summary = "the post-link script of the conda package %s failed" % record["name"]
        hint = "If it needs the network, bundle again without %s." % record["name"]
        raise Failure(summary, from_bytes(output + message).splitlines()[-20:], hint)
    if message.strip():
        say(from_bytes(message.strip()))


def _read(path):
    # type: (str) -> bytes
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read()
