"""The .pth files that set variables when an environment's Python starts: their text, and what an existing one says."""

import json
import os
import re

from ..placing.entry import FOLDER_STATE
from ..system.filenames import from_portable, from_utf8, is_within, path_expression

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..environment.destination import Destination

# With any of these, the user has chosen a cache of their own, or a hub that can be reached.
CACHES = ["HF_HOME", "HUGGINGFACE_HUB_CACHE", "TRANSFORMERS_CACHE"]
YIELDS_TO = {"HF_HUB_CACHE": CACHES, "HF_HUB_OFFLINE": ["HF_ENDPOINT", "TRANSFORMERS_OFFLINE"]}
HOME_VARIABLE = "WHEELHOUSE_CAPTURED_HOME"  # the folder that --home named, or empty
_SCRIPTS = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "scripts")
# Python runs a line of a .pth file with `sitedir` set to that file's folder. setuptools relies on this too.
_START = "import os, sys; site_folder = locals().get('sitedir', sys.prefix + os.sep)"
# The hook runs in another environment, which sees the packages of the hook's own.
_IS_OF_BASE = "not site_folder.startswith(sys.prefix + os.sep)"
_SPELT = re.compile(r"(sys\.prefix, |\(site_folder, )?getattr\(os, 'fsdecode', str\)\(b'([^']*)'\)")


def hook_path(name, destination):
    # type: (str, Destination) -> str
    return os.path.join(destination.sites[0], "wheelhouse-%s.pth" % name)


def hook_text(name, value, is_flat=False):
    # type: (str, str, bool) -> str
    """Return the text of a hook that sets a variable.

    `value` is an expression. auditing/subjects/usual_hooks.py must recognise the result.
    """
    # A program adds a --target folder itself, so its hooks always replace the environment's values.
    is_of_base = "False" if is_flat else _IS_OF_BASE
    arguments = "%r, %s, %r, %s" % (name, value, YIELDS_TO.get(name, []), is_of_base)
    text = _line("set_variable.py", "set_variable", arguments)
    if name == "HF_HUB_CACHE":
        text += _line("model_caches.py", "add_cache", "%s, %s" % (value, json.dumps(YIELDS_TO, sort_keys=True)))
    return text


def _line(script, function, arguments):
    # type: (str, str, str) -> str
    """Return the line of a .pth file that runs a script.

    The script is part of the line, so that deleting the one file undoes it, and no bytecode is left behind.
    """
    with open(os.path.join(_SCRIPTS, script), "rb") as file:
        source = json.dumps(from_utf8(file.read()))
    return "%s; hook = {}; exec(%s, hook); hook[%r](%s)\n" % (_START, source, function, arguments)


def spelt(folder, destination):
    # type: (str, Destination) -> str
    """Write a path for a .pth file. One inside an environment or a --target folder is relative, to move with it."""
    if not ((destination.virtual or destination.is_flat) and is_within(folder, destination.root)):
        return path_expression(folder)
    relative = path_expression(os.path.relpath(folder, destination.root))
    if destination.is_flat:
        return "os.path.join(site_folder, %s)" % relative
    way_up = str(os.path.relpath(destination.root, destination.sites[0]))
    root = "os.path.normpath(os.path.join(site_folder, %r)) if %s else sys.prefix" % (way_up, _IS_OF_BASE)
    return "os.path.join(%s, %s)" % (root, relative)


def folder_of(name, destination):
    # type: (str, Destination) -> str
    """Return the folder that an earlier install pointed this variable at, if any."""
    try:
        with open(hook_path(name, destination), "rb") as file:
            match = _SPELT.search(from_utf8(file.read()))
    except EnvironmentError:
        return ""
    if not match:
        return ""
    raw = bytearray(match.group(2).encode("ascii", "replace"))
    path = from_portable(raw.decode("unicode_escape"))
    return os.path.join(destination.root, path) if match.group(1) else path


def folder_of_models(destination):
    # type: (Destination) -> str
    """Return the cache that an earlier --models-to named.

    A `variable` of the user's files may have set the same name.
    """
    folder = folder_of("HF_HUB_CACHE", destination)
    return folder if folder and os.path.isdir(os.path.join(folder, FOLDER_STATE)) else ""
