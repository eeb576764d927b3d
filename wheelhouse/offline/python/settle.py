"""Fits a Python that has just been unpacked to the place where it will stay. It is run by that Python.

Usage: settle.py FOLDER [HOME]. This file imports nothing of its package, so that it also runs alone.
"""

import json
import os
import re
import shutil
import subprocess
import sys

PREFIXES = ".wheelhouse/prefixes.json"  # each file that names the folder it was built in, that folder, and its mode
HOME = ".wheelhouse/home"  # written last: the path that it was fitted to
FILES = ".wheelhouse/files"  # each of its files, so that a lost one is noticed
RESTORED = ".wheelhouse/restored"  # those that were put back, until the installer has told of them

# Read at each use, so that an authority that the company adds later counts too.
_TRUST = b"""

# Added by wheelhouse: the server's own certificate authorities are trusted as well.
def _set_default_verify_paths(self, _own=SSLContext.set_default_verify_paths):
    _own(self)
    if "SSL_CERT_FILE" not in os.environ and os.path.isfile(_OWN_CERTIFICATES):
        self.load_verify_locations(_OWN_CERTIFICATES)
    for path in () if "SSL_CERT_FILE" in os.environ else (
        "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
    ):
        try:
            return self.load_verify_locations(path)
        except EnvironmentError:
            pass

SSLContext.set_default_verify_paths = _set_default_verify_paths


# OpenSSL looks where this Python was unpacked, and a relocatable environment may have moved since.
_OWN_CERTIFICATES = os.path.abspath(__file__ + "/../../../ssl/cacert.pem")


def get_default_verify_paths(_own=get_default_verify_paths):
    paths = _own()
    if paths.cafile is None and "SSL_CERT_FILE" not in os.environ and os.path.isfile(_OWN_CERTIFICATES):
        return paths._replace(cafile=_OWN_CERTIFICATES)
    return paths
"""

_TCL = b"""

# Added by wheelhouse: Tcl does not find its own scripts from an environment, or below a name that is not ASCII.
__import__("os").environ.setdefault("TCL_LIBRARY", __file__.rsplit("/", 3)[0] + "/%s")
"""

_ZONES = b"""

# Added by wheelhouse: the time zones are in this Python's own folder, not in the environment's.
if "PYTHONTZPATH" not in _tzpath.os.environ:
    reset_tzpath([_tzpath.os.path.abspath(__file__ + "/../../../share/zoneinfo")])
"""

_MOVED = b"""

# Added by wheelhouse: these paths, such as that of the time zones, follow a relocatable environment.
_old, _new = build_time_vars.get("prefix"), __file__.rsplit("/", 3)[0]
if _old and _old != _new and __import__("os").path.isfile(_new + "/.wheelhouse/home"):
    for _key, _value in build_time_vars.items():
        if isinstance(_value, str):
            build_time_vars[_key] = _value.replace(_old, _new)
"""
_FLAGS = b"""

# Added by wheelhouse: these are split into words as a shell would, and this Python's path may not be one word.
for _key, _value in build_time_vars.items():
    if isinstance(_value, str) and (_key in ("CC", "CXX", "LINKCC", "OPT") or "FLAGS" in _key or "SHARED" in _key):
        _home = build_time_vars["prefix"]
        build_time_vars[_key] = _value.replace(_home, __import__("shlex").quote(_home))
"""


def settle(folder, home):
    # type: (str, str) -> None
    prefix = os.fsencode(home.replace(os.sep, "/")) if hasattr(os, "fsencode") else home.encode()
    with open(os.path.join(folder, PREFIXES), "rb") as file:
        listed = json.loads(file.read().decode("utf-8"))
    for name, placeholder, mode in listed:
        path, old = os.path.join(folder, str(name)), placeholder.encode("utf-8")
        if os.path.islink(path) or not os.path.isfile(path) or (mode == "binary" and os.name == "nt"):
            continue
        if mode == "binary" and len(prefix) > len(old):
            sys.exit("error: the path of this Python must not be longer than %d bytes: %s" % (len(old), home))
        put_prefix(path, old, prefix, mode == "binary")
    if os.name == "nt":
        append_code(os.path.join(folder, "Lib", "zoneinfo", "__init__.py"), _ZONES)
    else:
        lib, python = os.path.join(folder, "lib"), os.path.basename(os.path.dirname(os.__file__))
        append_code(os.path.join(lib, python, "ssl.py"), _TRUST)
        for name in os.listdir(os.path.join(lib, python)):
            if name.startswith("_sysconfigdata") and name.endswith(".py"):
                append_code(os.path.join(lib, python, name), _MOVED + _FLAGS)
        for tcl in (name for name in os.listdir(lib) if os.path.isfile(os.path.join(lib, name, "init.tcl"))):
            append_code(os.path.join(lib, python, "tkinter", "__init__.py"), _TCL % tcl.encode())
    _write_names(os.path.join(folder, FILES), _files_in(folder))
    with open(os.path.join(folder, HOME), "wb") as marker:
        marker.write(prefix + b"\n")


def put_prefix(path, placeholder, prefix, is_binary):
    # type: (str, bytes, bytes, bool) -> None
    """Write the prefix into a file, in place of the folder that its package was built in."""
    if not is_binary:
        _rewrite(path, _in_text(path, placeholder, prefix))
        return
    _rewrite(path, _in_binary(_read(path), placeholder, prefix))
    if sys.platform == "darwin":  # which kills a program whose signature no longer fits
        subprocess.Popen(["codesign", "-f", "-s", "-", path], stderr=subprocess.PIPE).communicate()


def code_to_follow_a_move(name):
    # type: (str) -> bytes
    """Return what a file of a relocatable conda prefix needs added, so that certificates and time zones are found."""
    module = re.match(r"lib/python\d\.\d+t?/(ssl|_sysconfigdata[^/]*)\.py$", name)
    if not module:
        return b""
    return _TRUST if module.group(1) == "ssl" else _MOVED.replace(HOME.encode(), b".wheelhouse/relocatable")


def restore(folder, home):
    # type: (str, str) -> None
    """Move each file that the Python at `home` has lost there, from a new copy in `folder`."""
    lost = [name for name in _files_in(folder) if not os.path.lexists(os.path.join(home, name))]
    if lost:
        _write_names(os.path.join(home, RESTORED), lost)
    for name in lost + ([] if os.path.exists(os.path.join(home, FILES)) else [FILES]):
        if not os.path.isdir(os.path.dirname(os.path.join(home, name))):
            os.makedirs(os.path.dirname(os.path.join(home, name)))
        if os.name == "nt":  # where a running program's files cannot be moved
            shutil.copy2(os.path.join(folder, name), os.path.join(home, name))
        else:
            os.rename(os.path.join(folder, name), os.path.join(home, name))


def _files_in(folder):
    # type: (str) -> list[str]
    """List the files, except bytecode, which Python writes again, and our own notes."""
    found = []
    for parent, folders, files in os.walk(folder):
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        found += [os.path.relpath(os.path.join(parent, name), folder) for name in files + links]
        folders[:] = [name for name in folders if name not in ("__pycache__", ".wheelhouse")]
    return sorted(name for name in found if not name.endswith(".pyc"))


def _write_names(path, names):
    # type: (str, list[str]) -> None
    with open(path, "wb") as file:
        text = "".join(name + "\n" for name in names)
        file.write(text if isinstance(text, bytes) else os.fsencode(text))


def _in_text(path, old, new):
    # type: (str, bytes, bytes) -> bytes
    if path.endswith(".py"):  # it stands inside quotes there
        new = re.sub(b"(['\"\\\\])", b"\\\\\\1", new)
    return _read(path).replace(old, new)


def _in_binary(content, old, new):
    # type: (bytes, bytes, bytes) -> bytes
    """Replace the prefix in a binary file. Each C string keeps its length."""
    return re.sub(
        re.escape(old) + b"[^\0]*", lambda m: m.group().replace(old, new).ljust(len(m.group()), b"\0"), content
    )


def _read(path):
    # type: (str) -> bytes
    with open(path, "rb") as file:
        return file.read()


def append_code(path, code):
    # type: (str, bytes) -> None
    if os.path.isfile(path):
        _rewrite(path, _read(path) + code)


def _rewrite(path, content):
    # type: (str, bytes) -> None
    """Write the new file beside the old one, which this process may be running, and then replace it."""
    with open(path + ".new", "wb") as file:
        file.write(content)
    shutil.copymode(path, path + ".new")
    getattr(os, "replace", os.rename)(path + ".new", path)
    cache, stem = os.path.join(os.path.dirname(path), "__pycache__"), os.path.basename(path)[: -len("py")]
    for name in os.listdir(cache) if path.endswith(".py") and os.path.isdir(cache) else []:
        if name.startswith(stem):  # some bytecode is never checked against its source
            os.remove(os.path.join(cache, name))


def main(folder, home=""):
    # type: (str, str) -> None
    """Adapt the unpacked Python to its final path.

    Windows cannot move a running program, so there the caller moves it.
    """
    folder, home = os.path.abspath(folder), os.path.abspath(home or folder)
    is_repair = os.path.isfile(os.path.join(home, HOME))
    try:
        settle(folder, home)
        if is_repair:
            restore(folder, home)
        elif os.name != "nt":
            os.rename(folder, home)
    except EnvironmentError as error:
        if is_repair or folder == home or not os.path.isfile(os.path.join(home, HOME)):  # or another run was quicker
            sys.exit("error: cannot put Python in %s: %s" % (home, error))


if __name__ == "__main__":
    main(*sys.argv[1:])
