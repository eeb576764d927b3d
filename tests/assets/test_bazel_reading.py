import base64
import contextlib
import hashlib
import random
import re
from pathlib import Path

import pytest

from tests.assets.support import write
from wheelhouse.assets.bazel.workspace import read_workspace
from wheelhouse.errors import InputError

SHA = "ab" * 32
HTTP = 'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive", "http_file", "http_jar")\n'
URL = "https://example.com/z-1.2.zip"


def read(workspace, **others):
    return read_workspace(write({"WORKSPACE": workspace, **{f"{name}.bzl": text for name, text in others.items()}}))


def urls(workspace):
    return {each.name: list(each.urls) for each in workspace.archives}


@pytest.mark.parametrize(
    "expression",
    [
        f'"{URL}"',
        f'" {URL} "',
        'BASE + "z-" + V + ".zip"',
        '"%sz-%s.zip" % (BASE, V)',
        'BASE + "z-%d.%d.zip" % (1, 2)',
        '"{}z-{}.zip".format(BASE, V)',
        '"{base}z-{0}.zip".format(V, base = BASE)',
        '"{base}z-{v}.zip".format(**dict(base = BASE, v = V))',
        'BASE + "z-" + ".".join([str(each) for each in range(3) if each]) + ".zip"',
        'BASE + "z-%s.zip" % "1_2".replace("_", ".")',
        '{"z": struct(url = BASE + "z-1.2.zip")}["z"].url',
        '(BASE if V.startswith("1") else "other") + "xz-1.2.zip"[1:]',
    ],
)
def test_a_url_is_worked_out(expression):
    found = read(
        f'BASE = "https://example.com/"\nV = "1.2"\nhttp_archive(name = "z", url = {expression}, sha256 = "{SHA}")'
    )
    assert (urls(found), found.gaps) == ({"z": [URL]}, ())


@pytest.mark.parametrize("rule", ["http_archive", "new_http_archive", "http_file", "http_jar"])
def test_the_style_of_2016(rule):
    macro = f'def deps(prefix = ""):\n  native.{rule}(\n    name = "z",\n    url = "{URL}",\n'
    macro += f'    sha256 = "{SHA}",\n    mode = 0755, re = "\\.",\n  )\n'
    found = read('load("//:deps.bzl", "deps")\ndeps()\n', deps=macro)
    assert [(each.name, each.origin, each.urls, each.hashes) for each in found.archives] == [
        ("z", "deps.bzl:2", (URL,), {"sha256": SHA})
    ]


def test_wrappers_are_followed_to_the_line_that_a_person_would_edit():
    repo = """
def tf_mirror_urls(url):
    if not url.startswith("https://"):
        return [url]
    return ["https://mirror.example.com/%s" % url[8:], url]

def _impl(ctx):
    if ctx.os.environ.get("SYSTEM_LIBS"):
        return
    ctx.download_and_extract(url = ctx.attr.urls, sha256 = ctx.attr.sha256, type = ctx.attr.type)

_archive = repository_rule(implementation = _impl, attrs = {"type": attr.string()})

def tf_http_archive(name, sha256, urls, **kwargs):
    if native.existing_rule(name):
        return
    _archive(name = name, sha256 = sha256, urls = urls, **kwargs)
"""
    found = read(
        f'workspace(name = "me")\nload("@me//:repo.bzl", fetch = "tf_http_archive", "tf_mirror_urls")\n'
        f'fetch(name = "z", sha256 = "{SHA}", urls = tf_mirror_urls("{URL}"))\n'
        f'fetch(name = "z", sha256 = "{SHA}", urls = ["https://example.com/shadowed.zip"])\n',
        repo=repo,
    )
    assert [(each.origin, each.urls) for each in found.archives] == [
        ("WORKSPACE:3", ("https://mirror.example.com/example.com/z-1.2.zip", URL))
    ]
    assert found.gaps == ()


def test_maybe_skips_what_is_declared():
    found = read(
        HTTP + 'load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")\n'
        f'[maybe(http_archive, name, urls = ["https://example.com/%s.zip" % v]) for name, v in [("a", 1), ("a", 2)]]\n'
        f'maybe(repo_rule = http_file, name = "b", url = "{URL}", urls = ["https://example.com/b"])\n'
    )
    assert urls(found) == {"a": ["https://example.com/1.zip"], "b": [URL, "https://example.com/b"]}
    assert found.gaps == ()


def test_a_rule_of_the_workspace_that_holds_its_own_urls():
    rule = f"""
def _impl(ctx):
    if ctx.os.name == "linux":
        ctx.download("https://example.com/%s-linux" % ctx.attr.version, "tool", "{SHA}")
    else:
        ctx.download("https://example.com/%s-mac" % ctx.attr.version, "tool", "{SHA}")
    ctx.download(ctx.os.environ["EXTRA"], "extra")
    ctx.execute(["curl", "-O", "x"])
tool = repository_rule(_impl, attrs = {{"version": attr.string(default = "7")}})
"""
    found = read('load(":rule.bzl", "tool")\ntool(name = "t")', rule=rule)
    assert [each.urls for each in found.archives] == [("https://example.com/7-linux",), ("https://example.com/7-mac",)]
    assert found.gaps == (
        "WORKSPACE:2: t runs curl, which may download more; t is not included: its URL is only known when Bazel runs",
    )


@pytest.mark.parametrize(
    "body",
    [
        'http_archive(name = "z", url = other())',
        'http_archive(name = "z", urls = ["https://example.com/%s" % other])',
        'http_archive(name = "z", urls = ["https://example.com/{}".format(other)])',
        'http_archive(name = "z", url = "https://example.com/" + str([other]))',
        'http_archive(name = "z", **other)',
        'v = "1"\n    if other:\n        v = "2"\n    http_archive(name = "z", url = "https://example.com/" + v)',
        'u = []\n    if other:\n        u.append("a")\n    else:\n        u.append("b")\n'
        '    http_archive(name = "z", urls = u)',
        'd = {"url": "a"}\n    if other:\n        d["url"] = "b"\n    http_archive(name = "z", **d)',
        'for each in other:\n        http_archive(name = "z", url = each)',
        '[http_archive(name = "z", url = each) for each in other]',
        'http_archive(name = "z", url = "{0.__class__}".format("a"))',
        'http_archive(name = "z", url = "a" * 999999999999)',
        'http_archive(name = "z", url = "%999999999999s" % "a")',
        'other(name = "z", urls = ["https://example.com/{}.zip"])',
        'other(name = "z", remote = "https://example.com/z", commit = "abcdef0")',
        'native.maven_jar(name = "z", artifact = "a:b:1")',
        'native.git_repository(name = "z", remote = "https://example.com/z", commit = "abcdef0", patch_cmds = ["ls"])',
    ],
)
def test_what_cannot_be_told_is_listed_and_never_guessed(body):
    found = read('load(":deps.bzl", "deps")\ndeps()', deps=f'load("@far//:a.bzl", "other")\ndef deps():\n    {body}\n')
    assert not found.archives and not found.checkouts
    assert found.gaps[0] == "deps.bzl:1: loads @far//:a.bzl from another repository, which may download more"
    assert found.gaps[1].startswith(f"deps.bzl:{3 + body.count(chr(10))}: z is not included")


def test_wrappers_from_other_repositories_are_read_by_their_keywords():
    found = read(
        'load("@far//:a.bzl", "tf_http_archive", "tf_mirror_urls", "java_import_external", "filegroup_external")\n'
        f'tf_http_archive(name = "a", sha256 = "{SHA}", urls = tf_mirror_urls("{URL}"))\n'
        f'java_import_external(name = "b", jar_sha256 = "{SHA}", jar_urls = ["{URL}"])\n'
        f'filegroup_external(name = "c", sha256_urls = {{"{SHA}": ["{URL}"]}})\n'
    )
    assert urls(found) == {"a": [URL], "b": [URL], "c": [URL]}
    assert {each.hashes["sha256"] for each in found.archives} == {SHA}
    assert len(found.gaps) == 1


def test_a_module_file():
    digest = hashlib.sha384(b"z")
    integrity = f"sha384-{base64.b64encode(digest.digest()).decode()}"
    module = f"""module(name = "me")
bazel_dep(name = "rules_x", version = "1")
archive_override(module_name = "rules_x", urls = ["{URL}"], integrity = "{integrity}")
extension = use_extension("@rules_x//:a.bzl", "a")
include("//sub:more.MODULE.bazel")
"""
    more = 'get = use_repo_rule("@bazel_tools//tools/build_defs/repo:http.bzl", "http_file")\n'
    more += f'get(name = "z", url = "{URL}")'
    found = read_workspace(write({"MODULE.bazel": module, "sub/more.MODULE.bazel": more}))
    assert [(each.name, each.hashes) for each in found.archives] == [
        ("rules_x", {"sha384": digest.hexdigest()}),
        ("z", {}),
    ]
    assert [gap.partition(" ")[0] for gap in found.gaps] == ["MODULE.bazel:2:", "MODULE.bazel:4:"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1", "utf-16"])
def test_files_as_people_save_them(encoding):
    text = f'# café (load("x", a = "b")\r\nhttp_archive(\r\n\tname = "z",\r\n\turl = "{URL}")\r\n'
    write({"WORKSPACE": "not read, since there is a WORKSPACE.bazel", "WORKSPACE.bazel": text.encode(encoding)})
    assert urls(read_workspace(Path())) == {"z": [URL]}


def test_loads_stay_inside_the_workspace_and_may_form_a_cycle():
    write({"secret.bzl": f'http_archive(name = "s", url = "{URL}")', "w/a/BUILD": ""})
    write({"w/a/one.bzl": 'load(":sub/two.bzl", "y")\nx = 1', "w/a/sub/two.bzl": 'load(":one.bzl", "x")\ny = 2'})
    found = read_workspace(
        write({"WORKSPACE": 'load("//a:one.bzl", "x")\nload("//:../secret.bzl", "s")\nload("//:no.bzl", "n")'}, "w")
    )
    assert not found.archives
    assert [gap.partition(" ")[0] for gap in found.gaps] == ["WORKSPACE:2:", "WORKSPACE:3:"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("x = 1\nhttp_archive(name = \n", "WORKSPACE:2: this is not Starlark"),
        ("[a for a in range(9999) for b in range(9999)]", "takes over 20,000 steps"),
        ("x = " + "1 + " * 5000 + "1", "nested too deeply|cannot be read as Starlark"),
    ],
)
def test_faults(text, complaint, monkeypatch):
    monkeypatch.setattr("wheelhouse.assets.bazel.evaluator.MAX_STEPS", 20_000)
    with pytest.raises(InputError, match=complaint):
        read(text)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (f'url = "{URL}", sha256 = "abc"', "its sha256 is not 64 hex"),
        (f'url = "{URL}", integrity = "md5-AAAA"', "its integrity"),
        ('url = "s3://bucket/z.zip"', "it has no http, https or file URL"),
    ],
)
def test_a_rule_that_bazel_would_refuse_is_listed_and_the_rest_is_read(arguments, reason):
    found = read(f'http_archive(name = "bad", {arguments})\nhttp_archive(name = "z", url = "{URL}")')
    assert urls(found) == {"z": [URL]}
    assert [gap.startswith(f"WORKSPACE:1: bad is not included: {reason}") for gap in found.gaps] == [True]


def test_rules_that_never_end_leave_steps_for_the_rest(monkeypatch):
    monkeypatch.setattr("wheelhouse.assets.bazel.evaluator.MAX_STEPS", 100_000)
    found = read(
        "def _probe(ctx):\n  [ctx.which(a) for a in range(9999) for b in range(9999)]\n"
        "probe = repository_rule(_probe)\n"
        '[probe(name = "p%d" % n) for n in range(10)]\n'
        f'http_archive(name = "z", url = "{URL}")'
    )
    assert urls(found) == {"z": [URL]}
    assert found.gaps == (
        "WORKSPACE:4: each of p0, p1, p2, p3, p4, p5, p6, p7 and 2 more is too long to read completely, and may "
        "download more",
    )


@pytest.mark.parametrize(
    "choice",
    [
        'ctx.os.environ.get("WHERE", ctx.attr.place)',
        'ctx.os.environ["WHERE"] if "WHERE" in ctx.os.environ else ctx.attr.place',
        'ctx.getenv("WHERE") or ctx.attr.place',
    ],
)
def test_what_a_variable_may_override_is_read_as_with_none_set(choice):
    rule = f'def _get(ctx):\n  ctx.download({choice}, sha256 = "{SHA}")\nget = repository_rule(_get)\n'
    found = read(f'{rule}get(name = "z", place = "{URL}")')
    assert (urls(found), found.gaps) == ({"z": [URL]}, ())


def test_a_url_that_only_a_variable_gives_is_listed():
    rule = 'def _get(ctx):\n  ctx.download(ctx.os.environ.get("MIRROR", "") + "/z.zip")\nget = repository_rule(_get)\n'
    found = read(f'{rule}get(name = "z")')
    assert (urls(found), found.gaps) == ({}, ("WORKSPACE:4: z is not included: its URL is only known when Bazel runs",))


def test_no_mixture_of_expressions_breaks_the_reader():
    chance = random.Random(1)
    atoms = [
        "1",
        "None",
        '"a%s{}"',
        f'"{URL}"',
        "[]",
        "{}",
        "far",
        "x",
        "y",
        "f",
        "rule",
        "struct(a = 1)",
        "dict",
        "maybe",
    ]
    forms = "[@, @]|{@: @}|@ + @|@ % @|@ * @|@ in @|not @|@ or @|@[@]|@[@:]|@(@, a = @)|@(*@, **@)|@ if @ else @"
    forms += "|[@ for x in @ if @]|{x: @ for x, y in @}|@.format(@, **@)|@.update(@)|@.get(@)|@.append(@)|@.join(@)"
    forms += "|http_archive(name = @, urls = @, sha256 = @, **@)|rule(name = @, url = @)"
    forms += "|maybe(@, name = @)|workspace(name = @)"
    forms += '|git_repository(name = @, remote = "r", commit = @, patches = @)|repository_rule(@, attrs = @)(name = @)'
    forms += (
        "|far(name = @, sha256_urls = @, integrity = @)|use_repo_rule(@, @)|native.existing_rule(@)|x.download(@, @, @)"
    )

    def expression(depth):
        if not depth:
            return chance.choice(atoms)
        return re.sub("@", lambda _: f"({expression(chance.randrange(depth))})", chance.choice(forms.split("|")))

    text = "def f(x, y = @):\n  for x in @:\n    if @:\n      y += @\n      return @\n  y[@] = @\n  return @\n"
    text += "rule = repository_rule(f)\nx = @\ny = @\nf(@)\nrule(name = @)\n"
    gaps = []
    for _ in range(100):
        with contextlib.suppress(InputError):
            gaps += read(re.sub("@", lambda _: expression(chance.randrange(4)), text)).gaps
    assert len(gaps) > 20 and all(re.match(r"WORKSPACE:\d+: ", gap) for gap in gaps)


def test_a_folder_with_no_workspace():
    with pytest.raises(InputError, match="has no WORKSPACE"):
        read_workspace(Path())
