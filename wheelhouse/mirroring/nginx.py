"""The nginx configuration for a mirror."""

import re
from pathlib import Path

from wheelhouse.errors import UsageError


def render_nginx(root: Path, listen: str) -> str:
    if not re.fullmatch(r"([\w.*-]+:|\[[0-9a-fA-F:]+\]:)?[0-9]{1,5}", listen):
        raise UsageError(f"--listen {listen} is not a valid address", hint="Write it as 8080 or 192.0.2.1:8080.")
    folder = root.absolute().as_posix()
    if re.search(r"[$\x00-\x1f]", folder):
        raise UsageError(f"nginx cannot serve {root}: the path contains a $ or a control character")
    values = {"LISTEN": listen, "ROOT": re.sub(r'["\\]', r"\\\g<0>", folder)}
    template = Path(__file__).with_name("nginx.conf").read_text(encoding="utf-8")
    return re.sub(r"@(LISTEN|ROOT)@", lambda match: values[match[1]], template)
