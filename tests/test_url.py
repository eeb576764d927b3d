import pytest

from wheelhouse.model.url import Url, redact, without_logins


@pytest.mark.parametrize(
    "written",
    [
        "https://me:hunter2@example.com/simple/",
        "https://hunter2@example.com/simple/",
        "https://me:a@hunter2@example.com/simple/",
        "https://me:a/hunter2@example.com/simple/",
        "https://me:a#hunter2@example.com/simple/",
        "https://example.com/simple/?token=hunter2",
    ],
)
def test_no_way_to_print_a_url_shows_its_secret(written):
    url = Url(written)
    assert f"{url}" == "https://example.com/simple/"
    assert "hunter2" not in f"{url!r} {[url]} " + redact(f"cannot get {written} today")


@pytest.mark.parametrize(
    "written",
    ["git+https://example.com:8443/a.git@v1", "https://[::1]:80/a@b", "C:\\a@b", "a#b?.txt"],
)
def test_what_is_no_secret_stays(written):
    assert str(Url(written)) == without_logins(written) == written


def test_an_objects_name_may_have_any_character():
    assert str(Url("hf://gpt2@main/a?.bin")) == "hf://gpt2@main/a?.bin"


def test_a_login_is_decoded_and_kept_out_of_what_is_recorded():
    url = Url("https://me:p%40ss@example.com/a?b=1")
    assert (url.login, url.plain) == (("me", "p@ss"), "https://example.com/a?b=1")
