"""The command line of install.py."""

import argparse
import json
import os
import re
import signal
import sys

from .install.report import Report, history_lines
from .system.failure import Failure, failure_from
from .system.filenames import is_within, real_path, rebased

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any


def main(bundle, arguments, verb=None):
    # type: (str | None, list[str], str | None) -> int
    """Run as the install.py of `bundle` or, with the bundle among the arguments, as `wheelhouse <verb>`."""
    options = _options(_parser(verb), arguments)
    try:
        if not options.verify and options.history:
            return _history(options)
        return (_verify if options.verify else _install)(os.path.abspath(bundle or options.bundle), options)
    except Failure as raised:
        failure = raised
    except EnvironmentError as error:
        failure = failure_from(error)
    except KeyboardInterrupt:
        _write(sys.stderr, "Interrupted. Run the same command again to finish.")
        return 130
    _write(sys.stderr, "error: " + "\n".join(failure.lines()))
    if options.format == "json" and not options.verify:
        _write_json({"changed": failure.changed, "error": "\n".join(failure.lines())})
    return 1


def option_names(verb):
    # type: (str) -> list[str]
    return sorted(set(re.findall(r"(?m)^  (?:-\w, )?(--[a-z-]+)", _parser(verb).format_help())))


def _parser(verb):
    # type: (str | None) -> argparse.ArgumentParser
    verifying = verb == "verify"
    parser = argparse.ArgumentParser(
        prog="wheelhouse " + verb if verb else "install.py",
        usage="%(prog)s" + (" BUNDLE" if verb else "") + " [OPTION]...",
        description="Check a bundle's files against their hashes."
        if verifying
        else "Install a bundle without network access.",
        epilog="Example: %(prog)s" + (" bundle" if verb else "") + ("" if verifying else " --venv /opt/app/env"),
    )
    parser.set_defaults(verify=verifying)
    if verb:
        parser.add_argument("bundle", metavar="BUNDLE", help="a folder, a .tar, a .zip or the first volume")
    if not verifying:
        add = parser.add_argument_group("where").add_argument
        add("--venv", metavar="DIR", help="install into this virtual environment, new or not")
        add("--target", metavar="DIR", help="install into this plain folder")
        add("--python", metavar="EXE", help="install into this Python, or base the --venv on it")
        add("--user", action="store_true", help="install into the user's site-packages")
        add("--system-site-packages", action="store_true", help="let the --venv see the packages of its base Python")
        add("--relocatable", action="store_true", help="make the --venv work after it is moved")
        add("--break-system-packages", action="store_true", help="allow installing into an externally managed Python")
        add("--files-to", metavar="DIR", help="put the other files and Bazel's archives here")
        add("--models-to", metavar="DIR", help="put the models in this shared cache")
        add("--home", metavar="DIR", help="put captured files in this home folder")
        add("--system-packages", action="store_true", help="install the bundle's Debian packages or rpms (as root)")
        add = parser.add_argument_group("what").add_argument
        add("--sync", action="store_true", help="also remove packages and files not in the bundle")
        add(
            "--check-import",
            metavar="MODULE",
            nargs="+",
            action="append",
            help="undo the install if these modules cannot be imported",
        )
        add("--dry-run", action="store_true", help="show what would change, but change nothing")
        add("--rollback", action="store_true", help="undo the last install")
        add("--no-compile", action="store_true", help="do not compile .pyc files, which is faster")
        add("--history", action="store_true", help="list earlier installs and rollbacks, and exit")
        add("--verify", action="store_true", help="check the hashes of the bundle's files, and exit")
        add("--base", metavar="BUNDLE", action="append", default=[], help="the base bundle of a delta")
    add = parser.add_argument_group("trust").add_argument
    add("--expect-digest", metavar="SHA256", type=_digest, help="fail unless the bundle has this digest")
    add("--signers", metavar="FILE", help="fail unless one of these OpenSSH keys signed it")
    parser.add_argument("--format", choices=["text", "json"], default="text")
    parser.add_argument("-q", "--quiet", action="store_true", help="do not show progress")
    parser.add_argument("-v", "--verbose", action="store_true", help="show more")
    return parser


def _digest(text):
    # type: (str) -> str
    from .bundle.signature import parse_digest

    try:
        return parse_digest(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error))


def _options(parser, arguments):
    # type: (argparse.ArgumentParser, list[str]) -> argparse.Namespace
    options = parser.parse_args(arguments)
    if options.verify:
        names = (
            "home",
            "models_to",
            "venv",
            "target",
            "python",
            "user",
            "rollback",
            "sync",
            "history",
            "files_to",
            "system_packages",
        )
        if any(getattr(options, name, None) for name in names):
            parser.error(
                "--verify does not install, so it takes no destination; every install also verifies the bundle"
            )
        return options
    others = options.files_to or options.system_packages
    if not (options.venv or options.target or options.python or options.user) and (
        not others or options.check_import or (options.sync and not options.files_to)
    ):
        parser.error(
            "specify where to install, with --venv DIR, --python EXE, --user or --target DIR (or --files-to DIR)"
        )
    if options.history and (options.system_packages or options.rollback or options.sync or options.check_import):
        parser.error("--history changes nothing, so it takes only --venv DIR, --python EXE, --user or --files-to DIR")
    if options.rollback and options.system_packages:
        parser.error("--rollback cannot be used with --system-packages: only apt or dnf can remove those")
    if (options.home or options.models_to) and not (options.venv or options.target or options.python or options.user):
        parser.error("--home and --models-to need an environment; specify it with --venv DIR, --python EXE or --user")
    if options.venv and options.user:
        parser.error("--venv and --user cannot be used together")
    if options.target and (options.venv or options.user):
        parser.error("--target cannot be used with --venv or --user")
    if (options.relocatable or options.system_site_packages) and not options.venv:
        parser.error(
            "--relocatable and --system-site-packages are for a virtual environment; specify it with --venv DIR"
        )
    if options.relocatable and os.name == "nt":
        parser.error("--relocatable does not work on Windows, where an environment contains its own path; use --target")
    if options.rollback and options.sync:
        parser.error("--rollback cannot be used with --sync")
    words = [word for group in options.check_import or [] for word in group]
    options.check_import = [module for word in words for module in word.split(",") if module]
    _resolve_links(options)
    return options


def _resolve_links(options):
    # type: (argparse.Namespace) -> None
    """Resolve the links in the destination's path.

    Scripts get the environment's real path, so that they still run it after a link such as `current` moves.
    """
    options.files_to = options.files_to and os.path.abspath(options.files_to)
    options.target = options.target and os.path.realpath(options.target)
    if options.venv:
        given = os.path.abspath(options.venv)
        options.venv = real_path(given)
        while options.files_to and not is_within(options.files_to, given) and given != os.path.dirname(given):
            given = os.path.dirname(given)
        if options.files_to and is_within(options.files_to, given):  # it is named through the same link
            options.files_to = rebased(options.files_to, given, real_path(given))
    elif options.python and os.path.dirname(options.python):
        programs, name = os.path.split(os.path.abspath(options.python))
        if os.path.isfile(os.path.join(os.path.dirname(programs), "pyvenv.cfg")):
            options.python = os.path.join(real_path(programs), name)


def _verify(bundle, options):
    # type: (str, argparse.Namespace) -> int
    from .bundle.opening import Bundle

    try:
        with Bundle(bundle) as opened:
            signer = opened.authenticate(options.expect_digest, options.signers)
            found, signers = opened.check(), opened.signers()
    except Failure as failure:
        if options.format == "json":
            _write_json({"ok": False, "error": failure.summary, "problems": failure.problems})
        raise
    if options.format == "json":
        _write_json(
            dict(vars(found), ok=not found.problems(), signer=signer, signers=signers, delta=bool(opened.delta))
        )
    if found.problems():
        raise Failure("the bundle has changed since it was created", found.problems(), found.advice())
    for name in found.stray:
        _write(sys.stderr, "warning: not part of the bundle: " + name)
    if options.format == "text":
        _write(sys.stdout, "All %d files are intact.\nDigest: sha256:%s" % (found.files, found.digest))
        for each in signers:
            if each["name"]:
                _write(sys.stdout, "Signed by %s" % each["name"])
            else:
                why = "is not in %s" % options.signers if options.signers else "needs --signers FILE"
                _write(sys.stdout, "Signature not checked: the key %s %s" % (each["key"], why))
        if opened.delta:
            _write(sys.stdout, "This is a delta: %d more files are in earlier bundles." % len(opened.delta.omitted))
    return 0


def _install(bundle, options):
    # type: (str, argparse.Namespace) -> int
    from .install.progress import Progress
    from .install.running import install_all
    from .install.unpacking import opened

    def write(text, ending):
        # type: (str, str) -> None
        if not options.quiet:
            _write(sys.stderr, text, ending)

    def warn(text):
        # type: (str) -> None
        if options.quiet:
            _write(sys.stderr, "warning: " + text)
        progress.tell("warning: " + text)

    progress = Progress(write, sys.stderr.isatty())
    report = Report(options.dry_run, progress, warn)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up as after Ctrl-C
    try:
        with progress, opened(bundle, options, report) as (whole, absent):
            lines = install_all(whole, options, report, absent)
    finally:
        signal.signal(signal.SIGTERM, before)
    if options.format == "json":
        _write_json(report.facts)
    else:
        _write(sys.stdout, "\n".join(lines))
    return 0


def _history(options):
    # type: (argparse.Namespace) -> int
    from .environment.destination import STATE, Destination, target_state
    from .environment.history import read_history
    from .environment.pythons import locate
    from .placing.entry import folder_area

    if options.venv and not os.path.isdir(options.venv):
        raise Failure("there is no environment in " + options.venv)
    python = locate(options.python) if options.python else sys.executable
    if options.venv:
        state = os.path.join(options.venv, STATE)
    elif options.target:
        state = target_state(options.target)
    elif options.python or options.user:
        state = Destination(python, options.user).state
    else:
        state = folder_area(options.files_to, "").state
    events, damaged = read_history(state)
    if damaged:
        _write(sys.stderr, "warning: some lines (%d in all) of the history in %s cannot be read" % (damaged, state))
    if options.format == "json":
        _write_json({"history": events})
    else:
        _write(sys.stdout, "\n".join(history_lines(events) or ["No installs are recorded there."]))
    return 0


def _write_json(value):
    # type: (dict[str, Any]) -> None
    if sys.version_info[0] > 2:  # under LANG=C, the bytes of a path have not been decoded
        text = json.dumps(value, ensure_ascii=False).encode("utf-8", "surrogateescape")
    else:
        text = json.dumps(value, encoding="latin-1", ensure_ascii=False).encode("latin-1", "replace")
    value = json.loads(text.decode("utf-8", "replace"))
    _write(sys.stdout, json.dumps(value, indent=2, sort_keys=True, separators=(",", ": ")))


def _write(stream, text, ending="\n"):
    # type: (IO[str], str, str) -> None
    controls = r"[\x00-\x09\x0b-\x1f\x7f-\x9f]" if sys.version_info[0] > 2 else r"[\x00-\x09\x0b-\x1f\x7f]"
    text = re.sub(controls, "?", text) + ending
    if os.name == "posix" and hasattr(stream, "buffer") and sys.getfilesystemencoding() == "ascii":
        stream.buffer.write(text.encode("utf-8", "surrogateescape"))  # a path goes out as the bytes that it came as
    else:
        try:
            stream.write(text)
        except UnicodeError:
            stream.write(text.encode("ascii", "backslashreplace").decode("ascii"))
    stream.flush()
