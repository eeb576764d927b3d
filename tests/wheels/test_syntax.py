"""What is known of each Python's syntax and standard library, against the real interpreters."""

import json
import sys

import pytest

from tests.support.tools import python, run
from wheelhouse.wheels.modules import ADDED_IN, REMOVED_IN, is_standard
from wheelhouse.wheels.syntax import oldest_python

SAMPLES = [
    *("a = f'{b}'", "a = f'{b=}'", "a = f'b={b!r}'", "a = '{b=}'", "a = (b := 1)", "a = ':='", "a: int = 1"),
    *("def f(a: int): pass", "def f() -> int: pass", "def f(*, a): pass", "def f(a, /): pass", "f = lambda a, /: 1"),
    *("def f(a, *b, **c): pass", "async def f(): pass", "def f():\n yield from a", "raise a from b", "a @ b"),
    *("def f():\n return *a, b", "def f():\n return (*a, b)", "class A(metaclass=B): pass", "a, *b = c", "{**a}"),
    *("f(*a, b=1, **c)", "f(*a, b)", "f(**a, **b)", "print(a, end='')", "print(a, b)", "a = ...", "a[..., 1]"),
    *("from __future__ import print_function\nprint(a, end='')", "from __future__ import annotations", "1_000"),
    *("1 .real_", "rb''", "br''", "with (a as b, c as d): pass", "with (a) as b: pass", "with a as (b, c): pass"),
    *("with (\n a as b,\n c,\n): pass", "match a:\n case 1: pass", "match = 1", "try: pass\nexcept* A: pass"),
    *("def f[T](a): pass", "type A = int", "type (a)", "a[*b]", "a[(*b, c)]", "for a in *b, c: pass", "f'{a['b']}'"),
    *("@a[0].b\ndef f(): pass", "@a.b(c[0])\ndef f(): pass", "def f(*a,): pass", "def f(a,): pass", "f(a, b=1,)"),
    *("f(\n **a,\n)", "f(*a,)", "g(f(*a),)", "# coding: utf-8\na = '\xe9'"),
]
COMPILES = """import json, sys
def compiles(text):
    try:
        return bool(compile((text + "\\n").encode("utf-8"), "sample", "exec", 0, True))
    except SyntaxError:
        return False
print(json.dumps([compiles(text) for text in json.loads(sys.argv[1])]))"""
MODULES = """import os, pkgutil, sys
top = os.path.dirname(os.__file__)
found = [module[1] for module in pkgutil.iter_modules([top, top + "/lib-dynload", top + "/lib-tk"])]
print(" ".join(found + list(sys.builtin_module_names)))"""
VERSIONS = ["2.7", "3.6", "3.7", "3.8", "3.9", "3.10", "3.11", "3.12", "3.13"]


@pytest.mark.full
@pytest.mark.parametrize("version", VERSIONS)
def test_syntax_is_judged_as_the_real_python_does(version):
    real = json.loads(run(python(version), "-c", COMPILES, json.dumps(SAMPLES)).stdout)
    target = tuple(map(int, version.split(".")))
    ours = [oldest_python(text.encode(), claims_python_2=version == "2.7")[0] <= target for text in SAMPLES]
    assert [text for text, one, other in zip(SAMPLES, real, ours, strict=True) if one != other] == []


@pytest.mark.full
@pytest.mark.skipif(sys.platform != "linux", reason="lists the folders of a Linux Python")
@pytest.mark.parametrize("version", VERSIONS)
def test_no_module_of_a_real_python_is_taken_for_missing(version):
    target = tuple(map(int, version.split(".")))
    for name in run(python(version), "-c", MODULES).stdout.split():
        if not name.startswith(("_", "xx", "test")):
            assert is_standard(name) and ADDED_IN.get(name, ()) <= target < REMOVED_IN.get(name, (4,)), name
