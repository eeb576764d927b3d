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
_SPELT = re.compile(r"(os\.path\.join\(sys\.prefix, )?getattr\(os, 'fsdecode', str\)\(b'([^']*)'\)")


def hook_path(name, destination):
    # type: (str, Destination) -> str
    return os.path.join(destination.sites[0], "wheelhouse-%s.pth" % name)


def hook_text(name, value):
    # type: (str, str) -> str
    """Return the text of a hook that sets a variable.

    `value` is an expression.
    """
    text = _line("set_variable.py", "set_variable", "%r, %s, %r" % (name, value, YIELDS_TO.get(name, [])))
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
    return "import os, sys; hook = {}; exec(%s, hook); hook[%r](%s)\n" % (source, function, arguments)


def spelt(folder, destination):
    # type: (str, Destination) -> str
    """Write a path for a .pth file. A path inside an environment is relative to it."""
    is_inside = destination.virtual and is_within(folder, destination.root)
    path = os.path.relpath(folder, destination.root) if is_inside else folder
    text = path_expression(path)
    return "os.path.join(sys.prefix, %s)" % text if is_inside else text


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
