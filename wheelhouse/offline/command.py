"""The command line of install.py."""

import argparse
import json
import os
import re
import sys

from . import integrity
from .failure import Failure
from .installation import install
from .manifest import files_of, read_manifest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO


def main(bundle, arguments, verb=None):
    # type: (str | None, list[str], str | None) -> int
    """Run as the install.py of `bundle` or, with the bundle among the arguments, as `wheelhouse <verb>`."""
    parser = _parser(verb)
    options = parser.parse_args(arguments)
    if not (options.verify or options.venv or options.python):
        parser.error("say where to install, with --venv DIR or --python EXE")
    try:
        return (_verify if options.verify else _install)(os.path.abspath(bundle or options.bundle), options)
    except Failure as failure:
        _write(sys.stderr, "error: " + "\n".join(failure.lines()))
    except EnvironmentError as error:
        _write(sys.stderr, "error: %s" % error)
    except KeyboardInterrupt:
        return 130
    return 1


def _parser(verb):
    # type: (str | None) -> argparse.ArgumentParser
    verifying = verb == "verify"
    parser = argparse.ArgumentParser(
        prog="wheelhouse " + verb if verb else "install.py",
        description="Check a bundle's files against their hashes." if verifying else "Install with no network.",
        epilog="Example: %(prog)s" + (" bundle" if verb else "") + ("" if verifying else " --venv /opt/app/env"),
    )
    parser.set_defaults(verify=verifying)
    if verb:
        parser.add_argument("bundle", metavar="BUNDLE")
    if not verifying:
        parser.add_argument("--venv", metavar="DIR", help="install into this virtual environment, new or not")
        parser.add_argument("--python", metavar="EXE", help="install into this Python; with --venv, make DIR from it")
        parser.add_argument("--verify", action="store_true", help="only check the bundle's files")
    parser.add_argument("--format", choices=["text", "json"], default="text")
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    parser.add_argument("-v", "--verbose", action="store_true", help="show more")
    return parser


def _verify(bundle, options):
    # type: (str, argparse.Namespace) -> int
    found = integrity.check(bundle, files_of(read_manifest(bundle)["targets"]))
    if options.format == "json":
        _write(sys.stdout, json.dumps(dict(vars(found), ok=not found.problems()), indent=2, sort_keys=True))
    if found.problems():
        raise Failure("the bundle is not as it was made", found.problems(), "Copy it again.")
    for name in found.stray:
        _write(sys.stderr, "warning: not part of the bundle: " + name)
    if options.format == "text":
        _write(sys.stdout, "All %d files are intact.\nDigest: sha256:%s" % (found.files, found.digest))
    return 0


def _install(bundle, options):
    # type: (str, argparse.Namespace) -> int
    def say(text):
        # type: (str) -> None
        if not options.quiet:
            _write(sys.stderr, text)

    done = install(bundle, options.python or sys.executable, options.venv and os.path.abspath(options.venv), say)
    if options.format == "json":
        _write(sys.stdout, json.dumps(done, indent=2, sort_keys=True))
    else:
        _write(sys.stdout, "Installed %(packages)d packages for %(target)s. Use them with %(python)s" % done)
    return 0


def _write(stream, text):
    # type: (IO[str], str) -> None
    text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f]", "?", text) + "\n"
    try:
        stream.write(text)
    except UnicodeError:
        stream.write(text.encode("ascii", "backslashreplace").decode("ascii"))
    stream.flush()
