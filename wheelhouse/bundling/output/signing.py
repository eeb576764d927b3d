"""Signs SHA256SUMS with OpenSSH."""

import tempfile
from pathlib import Path

from wheelhouse.contents.paths import as_bundle_error
from wheelhouse.errors import BundleError, UsageError
from wheelhouse.offline.bundle.signature import NAMESPACE, fingerprint, split_signatures, ssh_keygen

_NEW_KEY = "--sign needs an OpenSSH private key. To create one: ssh-keygen -t ed25519 -f KEY"
# A delta's own signatures cover its own list. Those that a reviewer adds for the whole bundle get another label,
# because ssh-keygen must not try them on the delta, and delta.json cannot change once it is signed.
_OWN, _WHOLE = b" SSH SIGNATURE-----", b" WHOLE BUNDLE SIGNATURE-----"


def joined(*texts: bytes) -> bytes:
    """Return one file with all of these signatures, in their order.

    A key's later signature replaces its earlier one.
    """
    return b"".join({fingerprint(one): one for text in texts for one in split_signatures(text)}.values())


def labelled_as_whole(text: bytes) -> bytes:
    return text.replace(_OWN, _WHOLE)


def whole_signatures(text: bytes) -> bytes:
    """Return those in a delta's signature file that are for the whole bundle."""
    return joined(text.replace(_OWN, b"").replace(_WHOLE, _OWN))


def find_key(given: Path) -> Path:
    """Refuse, before any download, what cannot be a key. A public key stands for one in the agent."""
    key = given.absolute()
    if not key.is_file():
        raise UsageError(f"there is no key at {given}", hint=_NEW_KEY)
    with key.open("rb") as file:
        start = file.read(4096)
    if b"PRIVATE KEY-----" not in start and not start.startswith((b"ssh-", b"ecdsa-", b"sk-")):
        raise UsageError(f"{given} is not an OpenSSH key", hint=_NEW_KEY)
    return key


def sign(sums: bytes, key: Path) -> bytes:
    # Through a file: with the text on its input, ssh-keygen would not ask for a passphrase as it usually does.
    with tempfile.TemporaryDirectory(prefix="wheelhouse-") as folder, as_bundle_error():
        path = Path(folder, "SHA256SUMS")
        path.write_bytes(sums)
        done, said = ssh_keygen(["sign", "-q", "-n", NAMESPACE, "-f", str(key), str(path)])
        if not done:
            raise BundleError(f"cannot sign with {key}", filter(None, (line.strip("@ ") for line in said)), _NEW_KEY)
        return path.with_suffix(".sig").read_bytes()
