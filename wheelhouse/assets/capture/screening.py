"""Which of the files that a run wrote must not be included: by-products, and anything that holds a secret."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

_BY_PRODUCT = re.compile(
    r"""
    (.*/)?(__pycache__|\.locks)/.*
    | .*(\.py[co]|\.lock|\.lck|\.pid|\.log(\.\d+)?|\.tmp|\.temp|\.part|\.partial|\.incomplete|\.crdownload|\.swp)
    | (.*/)?(tmp[a-z0-9_]{8}|LOCK|CACHEDIR\.TAG|\.nfs[0-9a-f]+)
    | home/(\.wget-hsts|\.\w+_history|\.cache/(pip|uv|huggingface/xet)/.*|\.cache/huggingface/\.[^/]*)
    """,
    re.VERBOSE | re.DOTALL,
)
_CREDENTIALS = re.compile(
    r"""
    (.*/)?([._]netrc|\.git-credentials|\.pypirc|\.npmrc|\.pgpass|\.my\.cnf|\.boto|\.s3cfg|\.vault-token|\.env)
    | (.*/)?(kaggle\.json|id_(rsa|dsa|ecdsa|ed25519)|\.?huggingface/(token|stored_tokens))
    | home/(\.ssh|\.gnupg|\.aws|\.azure|\.kube|\.config/(gcloud|gh|rclone|pip)|\.local/share/(python_)?keyrings?)/.*
    | home/(\.docker/config\.json|\.databrickscfg|\.config/git/credentials|\.modelscope/credentials/.*)
    """,
    re.VERBOSE | re.DOTALL,
)
_CHUNK = 2**20


def is_by_product(name: str) -> bool:
    """Return whether it is bytecode, a lock, a log or a temporary file. `name` starts with the folder of the run."""
    return bool(_BY_PRODUCT.fullmatch(name))


def is_credentials(name: str) -> bool:
    return bool(_CREDENTIALS.fullmatch(name))


def secret_in(name: str, path: Path, spellings: Mapping[bytes, str]) -> str:
    """Return the variable whose value is in the file or in its name, if any."""
    if not spellings:
        return ""
    overlap, window = max(map(len, spellings)), os.fsencode(name) + b"\0"
    with path.open("rb") as file:
        while True:
            chunk = file.read(_CHUNK)
            window += chunk
            for spelling, variable in spellings.items():
                if spelling in window:
                    return variable
            if not chunk:
                return ""
            window = window[-overlap:]
