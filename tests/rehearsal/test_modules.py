"""Which modules stand for a package, and how a failure's text is read."""

import json

import pytest

from wheelhouse.contents.layout import BundledTarget
from wheelhouse.model.records import Closure, DistFile, Package
from wheelhouse.rehearsal.causes import Attempt, Explainer
from wheelhouse.rehearsal.installed import Installed, RehearsedPackage
from wheelhouse.targets.names import parse_target


def record(name, files, requires=()):
    return {"folder": f"{name}-1.0.dist-info", "files": files.split(), "entry_points": "", "requires": list(requires)}


def package(name, requires=(), requested=True):
    file = DistFile(f"{name}-1.0-py3-none-any.whl", "")
    return Package(name, "1.0", file, 0, requires=dict.fromkeys(requires, ""), requested=(name,) * requested)


@pytest.mark.parametrize(
    ("name", "files", "modules"),
    [
        ("PyYAML", "yaml/__init__.py yaml/error.py _yaml/__init__.py", "yaml"),
        ("attrs", "attr/__init__.py attrs/__init__.py", "attrs"),
        ("pyodbc", "pyodbc.cpython-311-x86_64-linux-gnu.so ../../../bin/tool.py", "pyodbc"),
        ("protobuf", "google/protobuf/__init__.py google/_upb/_message.abi3.so", "google.protobuf"),
        ("zope.interface", "zope/interface/__init__.py zope/interface/adapter.py", "zope.interface"),
        ("ruamel.yaml", "ruamel/__init__.py ruamel/yaml/__init__.py", "ruamel.yaml"),
        ("sloppy", "real/__init__.py tests/__init__.py setup.py docs/conf.py", "real"),
        ("nvidia-cublas", "nvidia/cublas/lib/libcublas.so libtop.so", ""),
    ],
)
def test_the_modules_of_a_package(name, files, modules):
    assert RehearsedPackage(**record(name, files)).modules() == modules.split()


def test_a_package_that_only_gathers_others_has_theirs_tried():
    installed = Installed(json.dumps([record("suite", ""), record("part", "part.py")]).encode())
    closure = Closure(parse_target("rhel9"), (package("part", requested=False), package("suite", ["part"])), ())
    assert [(entry.module, entry.is_required) for entry in installed.imports_for(closure)] == [("part", False)]


@pytest.mark.parametrize(
    ("said", "causes"),
    [
        ("ImportError: libGL.so.1: cannot open shared object file", [("libGL.so.1", "--rpm mesa-libGL")]),
        ("ImportError: Error loading shared library libgomp.so.1: No such file", [("libgomp.so.1", "--rpm libgomp")]),
        ("ImportError: /lib64/libm.so.6: version `GLIBC_2.35' not found (required by a.so)", [("GLIBC_2.35", "")]),
        ("E   ModuleNotFoundError: No module named 'sklearn'", [("sklearn", "scikit-learn")]),
        ("ImportError: No module named strangers_name", [("strangers_name", "")]),
        ("ModuleNotFoundError: No module named 'imp'", [("imp", "")]),
        ("/bin/sh: line 1: git: command not found", [("git", "--rpm git")]),
        ("curl: (6) Could not resolve host: data.example.com", [("data.example.com", "")]),
        ("ImportError: tried a, which gave No module named 'a_c'", []),
        (
            "W libcudart.so.12: cannot open shared object file\nTraceback (most recent call last):\nValueError: other",
            [],
        ),
    ],
)
def test_causes_in_what_a_program_printed(said, causes):
    target = parse_target("rhel9")
    explainer = Explainer(BundledTarget(Closure(target, (package("app"),), ())), target, Installed(b"[]"))
    failure = explainer.explain("command", "job", "app", Attempt(1, said))
    assert [(cause.name, cause.add) for cause in failure.causes] == causes


@pytest.mark.parametrize(("programs", "is_excused"), [(["uwsgi"], True), (["other"], False)])
def test_a_module_that_lives_inside_its_packages_program(programs, is_excused):
    target = parse_target("rhel9")
    installed = Installed(json.dumps([{**record("uwsgi", "uwsgidecorators.py"), "programs": programs}]).encode())
    explainer = Explainer(BundledTarget(Closure(target, (package("uwsgi"),), ())), target, installed)
    attempt = Attempt(1, "ModuleNotFoundError: No module named 'uwsgi'")
    assert explainer.is_for_its_program(explainer.explain("import", "uwsgidecorators", "uwsgi", attempt)) == is_excused


def test_an_extra_for_tests_is_not_the_cure():
    target = parse_target("rhel9")
    installed = Installed(json.dumps([record("app", "app.py", ["matplotlib; extra == 'test'"])]).encode())
    explainer = Explainer(BundledTarget(Closure(target, (package("app"),), ())), target, installed)
    failure = explainer.explain("import", "app", "app", Attempt(1, "ImportError: No module named matplotlib"))
    assert [cause.add for cause in failure.causes] == ["matplotlib"]
