"""One requirements file, as people save, paste and mistype it."""

import contextlib
import random

import pytest

from tests.inputs.jobs import read, refusal, roots, write
from wheelhouse.errors import WheelhouseError

PLAIN = "alpha==1.0\nbeta>=2\ngamma\n"
MEANT = ["alpha==1.0", "beta>=2", "gamma"]
REST = "\nbeta>=2\ngamma\n"

UNREMARKABLE = {
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "crcrlf": PLAIN.replace("\n", "\r\r\n"),
    "line separator": PLAIN.replace("\n", "\u2028"),
    "no last line end": PLAIN.strip(),
    "ctrl-z": PLAIN + "\x1a",
    "indented": "  alpha == 1.0\t# why\n\n\tbeta >=2  \ngamma\n",
    "continued": "alpha\\\n==1.0 \\\n" + REST,
    "continued at the end": PLAIN.strip() + " \\",
    "comment ends in a backslash": "alpha==1.0  # C:\\wheels\\" + REST,
    "declared encoding": ("# -*- coding: koi8-r -*-\n# пакеты\n" + PLAIN).encode("koi8-r"),
    **{
        f"{codec} with mark": ("\ufeff# 上下 依赖上\r\n" + PLAIN).encode(codec)
        for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
    },
    **{codec: ("# 依赖\n" + PLAIN).encode(codec) for codec in ("utf-16-le", "utf-16-be", "utf-32-le", "gbk")},
    "Big5 with a backslash byte": ("alpha==1.0 # 許功" + REST).encode("big5"),
    "Shift JIS with a backslash byte": ("alpha==1.0 # 表" + REST).encode("shift_jis"),
}
IN_ANOTHER_ENCODING = {
    "cp1252": ("alpha\xa0==1.0 # café…" + REST).encode("cp1252"),
    "full width in GBK": ("alpha＝＝1.0　＃ 注释" + REST).encode("gbk"),
    "full width in Big5": ("alpha＝＝1.0" + REST).encode("big5"),
    "UTF-16 appended": b"alpha==1.0\r\n" + "beta>=2\r\ngamma\r\n".encode("utf-16-le"),
    "UTF-16 appended with its mark": b"alpha==1.0\r\n" + "\ufeffbeta>=2\r\ngamma\r\n".encode("utf-16-le"),
    "ASCII appended": "\ufeffalpha==1.0\r\n".encode("utf-16-le") + b"beta>=2 \r\ngamma \r\n",
    "a path in GBK": "-r 依赖/base.txt\n".encode("gbk"),
    "an index in cp1252": "-i https://example.com/café/\nalpha".encode("cp1252"),
}
REPAIRED = {
    "files joined with their marks": "\ufeffalpha==1.0\n\ufeffbeta>=2\ngamma",
    "invisible": "al\u200bpha==1.0\u200e\nbeta\u00ad≥2\n\u2060gamma",
    "colours": "\x1b[1malpha\x1b[0m==1.0" + REST,
    "full width": "ａlpha＝＝１。０" + REST,
    "single equals": "alpha = 1.0" + REST,
    "reversed and split operators": "alpha= =1.0\nbeta=>2\ngamma",
    "Python list": '"alpha==1.0",\n\'beta>=2\',\n"gamma"',
    "Markdown": "```text\n- alpha==1.0\n* `beta>=2`\n3. gamma\n```",
    "comment with no space": "alpha==1.0#why\nbeta>=2;\ngamma",
    "space after the backslash": "alpha \\ \n ==1.0" + REST,
    "Debian's artefact": PLAIN + "pkg_resources==0.0.0\n",
    "commands": "$ sudo pip3 install -U alpha==1.0\n!python -m pip install 'beta>=2' && uv pip install gamma",
    "Dockerfile": 'RUN pip install --no-cache-dir \\\n  alpha==1.0 "beta>=2" \\\n  gamma',
    "PowerShell": '(env) PS C:\\my app> py -3.11 -m pip install alpha==1.0 `\n "beta>=2" gamma',
    "headless table": "alpha (1.0)" + REST,
    "pip's notice": PLAIN + "\n[notice] A new release of pip is available: 23.0 -> 24.0\n",
}


@pytest.mark.parametrize("form", UNREMARKABLE)
def test_an_ordinary_form_is_read_in_silence(form):
    job, warnings = read(write("r.txt", UNREMARKABLE[form]))
    assert ([str(line.requirement) for line in job.request.roots], warnings) == (MEANT, ())


@pytest.mark.parametrize("form", IN_ANOTHER_ENCODING)
def test_what_cannot_be_decoded_is_refused(form):
    (problem,) = refusal(write("r.txt", IN_ANOTHER_ENCODING[form]))
    assert problem.startswith("r.txt")
    assert "save it as UTF-8" in problem


@pytest.mark.parametrize("form", REPAIRED)
def test_a_repair_is_told(form):
    job, warnings = read(write("r.txt", REPAIRED[form]))
    assert [str(line.requirement) for line in job.request.roots] == MEANT
    assert warnings[0].startswith("r.txt")


@pytest.mark.parametrize(
    "table",
    [
        "Package Version\n------- -------\nalpha   1.0\nbeta2   2.1\n",
        "$ pip list -o\nPackage Version Latest Type\n--- --- --- ---\nalpha 1.0 3.0 wheel\nbeta2 2.1 4 sdist\n",
        "Package Version Location Installer\n- - - -\nalpha 1.0 /env/lib pip\nbeta2 2.1 /env/lib pip\n",
        "| Name | Version |\n|---|---|\n| alpha | 1.0 |\n| beta2 | 2.1 |\n",
        '[{"name": "alpha", "version": "1.0"}, {"name": "beta2", "version": "2.1"}]',
        "alpha=1.0=pypi_0\nbeta2   2.1   pypi_0   pypi\n",
        "alpha\t1.0\nbeta2\t2.1\n",
    ],
)
def test_a_table_gives_the_installed_versions(table):
    assert roots(write("r.txt", table)) == ["alpha==1.0", "beta2==2.1"]


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("a; python_version ≥ “3.6”", 'a; python_version >= "3.6"'),
        ("a; python_version>=3.6 and os_name==posix", 'a; python_version >= "3.6" and os_name == "posix"'),
        ("urllib3>=1.2 <2", "urllib3<2,>=1.2"),
        ("a>=1.9.*", "a>=1.9"),
        ("a==1.2.x", "a==1.2.*"),
        ('a = ">=1"', "a>=1"),
        ('a = "*"', "a"),
        ("a=='1.0'", "a==1.0"),
        ("a==1.0[b]", "a[b]==1.0"),
        ("typing‑extensions", "typing-extensions"),
    ],
)
def test_a_slip_with_one_meaning(line, meant):
    assert roots(write("r.txt", line)) == [meant]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("alpha beta", "one requirement per line"),
        ("alpha==1, beta==2", "one requirement per line"),
        ("alpha==1.0 \\\nbeta==2", "one requirement per line"),
        ("alpha=1.0=py36_0", "conda package"),
        ("alpha @ file:///croot/alpha_1/work", "pip list --format=freeze"),
        ("alpha^1.2", "write a range"),
        ("alpha@1.2", "name==1.2"),
        ("1.2.3", "a version with no name"),
        ("Requirement already satisfied: a in /env", "the output of a program"),
        ("alpha==", "version is missing"),
        ("alpha==latest", "a version must be a number"),
        ("<<<<<<< HEAD", "merge"),
        ("<!DOCTYPE html>", "web page"),
        ("аlpha", "U+0430 CYRILLIC"),
        ("conda install alpha", "another package manager"),
        ("pip install alpha && rm x", "not a pip install command"),
        ("pip install alpha == 1.0", "cannot be split"),
        ("pip install --no-deps alpha", "pass --no-deps to wheelhouse"),
        ("alpha; os_name ~= 'x'", "cannot be evaluated"),
        ("--index-ur1 x", "try --index-url"),
        ("-i", "needs a value"),
        ("alpha --hash=sha256:abc", "not 64 hexadecimal"),
        ("alpha --hash=md5:" + "0" * 32, "--hash takes"),
        ("-r gone.txt", "does not exist"),
        ("hg+https://example.com/a#egg=a", "not supported"),
        ("https://example.com/a.git", "put git+"),
        ("beta @ https://example.com/alpha-1.0-py3-none-any.whl", "the wheel contains alpha"),
        ("alpha==${WHEELHOUSE_UNSET}", "WHEELHOUSE_UNSET is not set"),
    ],
)
def test_what_is_ambiguous_is_refused_with_line_and_cause(line, cause):
    (problem,) = refusal(write("r.txt", f"good\n\n{line}\n"))
    assert problem.startswith("r.txt:3: ")
    assert cause in problem


def test_an_editable_row_is_not_taken_from_an_index():
    (problem,) = refusal(write("r.txt", "Package Version Editable project location\n- - -\na 1\nmine 0.1 /src/mine\n"))
    assert problem.startswith("r.txt:4: ")


def test_all_bad_lines_of_all_files_are_named_at_once():
    write("more.txt", "fine\nb ~ 2\n")
    problems = refusal(write("r.txt", "a b\n-r more.txt\n--nonsense\n"), "gone.txt", requirements=["x y"])
    assert [each.partition(": ")[0] for each in problems] == [
        "gone.txt",
        "more.txt:2",
        "r.txt:1",
        "r.txt:3",
        "the command line",
    ]


def test_a_repair_on_every_line_is_counted():
    job, warnings = read(write("r.txt", "".join(f"p{n}=1\n" for n in range(100))))
    assert (len(job.request.roots), len(warnings)) == (100, 6)
    assert "95 more lines" in warnings[-1]


@pytest.mark.parametrize("content", [b"PK\x03\x04abc", b"{\\rtf1 alpha}", bytes(range(256)) * 4, b"\0" * 64])
def test_what_is_not_text_is_refused_once(content):
    (problem,) = refusal(write("r.txt", content))
    assert "save it as UTF-8" in problem


def test_damage_gives_an_error_of_ours_or_an_answer():
    generator = random.Random(1)
    forms = [
        each if isinstance(each, bytes) else each.encode() for each in (*UNREMARKABLE.values(), *REPAIRED.values())
    ]
    pieces = [
        *(bytes([each]) for each in b"\\#;@[]()'\"-=<\0\n /:$\xff"),
        b"-r ",
        b"-e ",
        b"-f ",
        b"://",
        b"${",
        b".whl",
    ]
    answers = 0
    for _ in range(600):
        data = bytearray(generator.choice(forms))
        for _ in range(generator.randint(1, 3)):
            place = generator.randrange(len(data))
            data[place : place + generator.randint(0, 1)] = generator.choice(pieces)
        with contextlib.suppress(WheelhouseError):
            answers += bool(roots(write("r.txt", bytes(data))))
    assert 0 < answers < 600
