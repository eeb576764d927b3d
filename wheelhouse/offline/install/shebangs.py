"""Reads and writes the first lines of a script, which name its Python."""

import os
import re

from ..system.filenames import from_bytes, to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..environment.destination import Destination

LONGEST = 125  # after "#!", before Linux 5.1
_HEAD = re.compile(
    b"#!/bin/sh\n(?P<coding>#.*\n)?(?:\f# 2>/dev/null; exec|'''exec') (?P<quoted>.*) \"\\$0\" \"\\$@\"\n(?:' '''\r?\n)?"
    b"|#! ?(?P<plain>.*?)\r?\n"
)
_COMMAND = re.compile(b"(.*?)((?: +-[^/]*)?)$")
_CODING = re.compile(b"[ \t]*#.*coding[:=].*\n")
_LAUNCHER = re.compile(b'#!"?([^"\r\n\0]+\\.exe)"?[\r\n]+PK\3\4')
_LARGEST_LAUNCHER = 2**18


def needs_shell(destination):
    # type: (Destination) -> bool
    """Return whether a script must start through a shell.

    The kernel ends the path at a space, and Python 2 refuses a first line that is not ASCII.
    """
    path = to_bytes(destination.python)
    awkward = b" " in path or len(path) > LONGEST or (destination.major == 2 and re.search(b"[\x80-\xff]", path))
    return os.name == "posix" and bool(awkward)


def interpreter_of(script):
    # type: (str) -> str
    """Return the interpreter in a script's first line, or an empty string."""
    with open(script, "rb") as file:
        if script.endswith(".exe"):  # pip's launchers for Windows have the line between the program and a zip
            found = _LAUNCHER.search(file.read(_LARGEST_LAUNCHER))
            return from_bytes(found.group(1)) if found else ""
        head = _HEAD.match(file.read(8192))
    return from_bytes(_command(head)[0].strip(b"\"'").replace(b"'\"'\"'", b"'")) if head else ""


def started_by(script, destination):
    # type: (str, Destination) -> bytes
    """Return what a script has to hold for the destination's Python to run it."""
    path = to_bytes(destination.python)
    with open(script, "rb") as file:
        content = file.read()
    head = _HEAD.match(content)
    if not head:
        return _LAUNCHER.sub(lambda _: b'#!"' + path + b'"\nPK\3\4', content, count=1)
    if not needs_shell(destination):
        return b"#!" + path + _command(head)[1] + b"\n" + content[head.end() :]
    return _through_shell(head, _quoted(path))


def started_beside(script, python):
    # type: (str, str) -> bytes
    """Give the script so that the Python of this name in its own folder runs it, also through a link."""
    folder = b'"$(dirname -- "$(readlink -f -- "$0" 2>/dev/null || echo "$0")")"/'
    return _through_shell(_head_of(script), folder + _quoted(to_bytes(python)))


def started_from_path(script, python):
    # type: (str, str) -> bytes
    """Give the script so that the Python of this name on PATH runs it. A launcher for Windows stays as it is."""
    head = _head_of(script)
    if not head.group():
        return head.string
    return b"#!/usr/bin/env " + to_bytes(python) + b"\n" + head.string[head.end() :]


def _head_of(script):
    # type: (str) -> re.Match[bytes]
    """Match a script's first lines. The match is empty if they name no program."""
    with open(script, "rb") as file:
        content = file.read()
    head = _HEAD.match(content) or re.match(b"", content)
    assert head
    return head


def _quoted(word):
    # type: (bytes) -> bytes
    return b"'" + word.replace(b"'", b"'\"'\"'") + b"'"


def _through_shell(head, python):
    # type: (re.Match[bytes], bytes) -> bytes
    body = head.string[head.end() :]
    own = _CODING.match(body)
    coding = head.group("coding") or (own.group() if own else b"# -*- coding: utf-8 -*-\n")
    # Python skips a form feed, so for it the third line is a comment, and the script keeps its docstring and its
    # __future__ imports. The shell looks for a command of that name, finds none, and goes on to exec.
    return b"#!/bin/sh\n" + coding + b"\f# 2>/dev/null; exec " + python + _command(head)[1] + b' "$0" "$@"\n' + body


def _command(head):
    # type: (re.Match[bytes]) -> tuple[bytes, ...]
    """Return the Python, and its options."""
    match = _COMMAND.match(head.group("quoted") or head.group("plain") or b"")
    return match.groups() if match else (b"", b"")
