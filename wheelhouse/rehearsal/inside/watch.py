"""Notes what a rehearsed program looks for in vain: hosts, programs and libraries. A .pth file loads it.

Each note is a line in the file that WHEELHOUSE_NOTES names: its kind, the name, and the packages' files that asked.
Modules are wrapped as the program imports them, so that it finds nothing imported that the server would lack.
"""

import errno
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_LOCAL = ("localhost", "127.", "::1", "0.0.0.0", "::")


def note(kind, name):
    # type: (str, Any) -> None
    frame, files = sys._getframe(), []  # type: Any, list[str]
    while frame:
        if frame.f_code.co_name == "find_library" and kind == "program":  # which tries gcc and ld
            return
        if "site-packages" in frame.f_code.co_filename:
            files.append(frame.f_code.co_filename)
        frame = frame.f_back
    try:
        text = name if isinstance(name, str) else name.decode() if isinstance(name, bytes) else str(name)
        with open(os.environ["WHEELHOUSE_NOTES"], "a") as notes:
            notes.write("\t".join([kind, " ".join(text.split())] + files) + "\n")
    except (KeyError, EnvironmentError, UnicodeError):
        pass


def wrap(owner, name, before=None, on_nothing=None, on_error=None):
    # type: (Any, str, Callable[..., None] | None, Callable[..., None] | None, Callable[..., None] | None) -> None
    original = getattr(owner, name, None)

    def watched(*arguments, **keywords):
        # type: (*Any, **Any) -> Any
        assert original
        if before and arguments:
            before(*arguments)
        try:
            result = original(*arguments, **keywords)
        except EnvironmentError as error:
            if on_error:
                on_error(error, *arguments)
            raise
        if on_nothing and arguments and result is None:
            on_nothing(arguments[0])
        return result

    if original:
        watched.__name__, watched.__doc__ = name, original.__doc__
        watched.__dict__["__wrapped__"] = original
        setattr(owner, name, watched)


def watch_socket(socket):
    # type: (Any) -> None
    def reach(host, port=None, *_):
        # type: (Any, Any, *Any) -> None
        name = host.decode("ascii", "replace") if isinstance(host, bytes) else host
        if name and not name.startswith(_LOCAL) and name != socket.gethostname():
            note("host", name)
            if os.environ.get("WHEELHOUSE_UNCONFINED"):
                raise socket.gaierror(socket.EAI_AGAIN, "there is no network in a rehearsal")
        elif name and port:
            note("local host", "%s:%s" % (name, port))

    for name in ("getaddrinfo", "gethostbyname"):
        wrap(socket, name, before=reach)


def watch_subprocess(subprocess):
    # type: (Any) -> None
    def failed(error, _process, words=None, *_):
        # type: (EnvironmentError, Any, Any, *Any) -> None
        if error.errno == errno.ENOENT and words:
            program = words[0] if isinstance(words, (list, tuple)) else words
            if error.filename in (None, program):  # and not its working folder
                note("program", program)

    wrap(subprocess.Popen, "_execute_child", on_error=failed)


def watch_shutil(shutil):
    # type: (Any) -> None
    wrap(shutil, "which", on_nothing=lambda name: note("program", name))


def watch_ctypes(ctypes):
    # type: (Any) -> None
    wrap(ctypes.CDLL, "__init__", on_error=lambda error, *_: note("loader", error))


def watch_ctypes_util(util):
    # type: (Any) -> None
    wrap(util, "find_library", on_nothing=lambda name: note("library", name))


WATCHERS = {
    "socket": watch_socket,
    "subprocess": watch_subprocess,
    "shutil": watch_shutil,
    "ctypes": watch_ctypes,
    "ctypes.util": watch_ctypes_util,
}


class Finder(object):
    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        if name not in WATCHERS:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)  # type: Any
        if spec and hasattr(spec.loader, "get_source") and spec.origin.startswith(os.path.dirname(os.__file__)):
            execute = spec.loader.exec_module

            def exec_module(module):
                # type: (Any) -> None
                execute(module)
                WATCHERS[name](module)

            spec.loader.exec_module = exec_module
        return spec


def start():
    # type: () -> None
    for name in sorted(WATCHERS):
        if name in sys.modules or sys.version_info[0] == 2:
            try:
                WATCHERS[name](__import__(name, fromlist=["__name__"]))
            except ImportError:
                continue
    if sys.version_info[0] > 2:
        sys.meta_path.insert(0, Finder())
