"""Runs from a .pth file, when an environment's Python starts."""

import os
import sys

MARK, OWNER = "WHEELHOUSE_SET_", "WHEELHOUSE_ENVIRONMENT"


def set_variable(name, value, yields_to, is_of_base):
    # type: (str, str, list[str], bool) -> None
    """Set a variable, unless the user has set it. Its mark tells a child's Python that the value is not the user's."""
    env = os.environ
    stale = [] if is_of_base else [name]  # an environment's own value comes before that of its base
    if env.get(OWNER) != sys.prefix:
        stale += [key[len(MARK) :] for key in env if key.startswith(MARK)]
    for key in stale:
        if key in env and env[key] == env.get(MARK + key):
            del env[key]
        env.pop(MARK + key, None)
    env[OWNER] = sys.prefix
    if not any(key in env for key in [name] + yields_to):
        env[name] = env[MARK + name] = value
