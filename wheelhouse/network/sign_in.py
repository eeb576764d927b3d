"""Tells the page that a gateway sends with status 200 from what was asked for."""

import re

HINT = "It may be a sign-in page: check the URL, the credentials and the proxy."

_WEB_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s++|<\?xml[^>]*+>|<!--.*?-->)*+<(?:!doctype\s+html|html|head|body|title|meta|script|form)\b",
    re.IGNORECASE | re.DOTALL,
)
_LEADS_ON = re.compile(
    rb"<(?:form|input|script|i?frame)\b|http-equiv\s*+=\W{0,3}refresh|\bonload\s*+=|\b(?:sign|log)[ -]?[io]n\b",
    re.IGNORECASE,
)


def is_web_page(head: bytes) -> bool:
    """Return whether a body that begins like this is an HTML document."""
    return _WEB_PAGE.match(head) is not None


def looks_like_sign_in(page: bytes) -> bool:
    """Return whether it asks for a login, or sends a browser on by a form, a script or a refresh."""
    return _LEADS_ON.search(page) is not None


def is_sign_in_address(reached: str, asked: str) -> bool:
    """Return whether a redirect has left the name that was asked for behind, and gone where people sign in."""
    name = asked.partition("?")[0].rstrip("/").rpartition("/")[2]
    return name not in reached.split("/") and re.search(r"(?i)log-?[io]n|sign-?in|sso|saml|auth", reached) is not None
