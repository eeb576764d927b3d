"""Checks SHA256SUMS against something that came by another way: a digest, or the signers' public keys."""

import base64
import hashlib
import os
import re
import shutil
import struct
import subprocess
import tempfile

from ..system.failure import Failure
from ..system.filenames import from_utf8

SIGNATURE = "SHA256SUMS.sig"
NAMESPACE = "wheelhouse"  # so that a signature made for git or for mail cannot pass
_DO_NOT = "Do not install it. Contact the sender."
_BLOCK = re.compile(b"-----BEGIN SSH SIGNATURE-----([^-]*)-----END SSH SIGNATURE-----")
_MAX_SIGNATURES = 100
_BARE_KEY = re.compile(r"((?:ssh-|ecdsa-|sk-)\S+)\s+(AAAA\S+)\s*([\w.@+-]*)")


def parse_digest(text):
    # type: (str) -> str
    """Parse a digest, as it is printed or as someone copied it by hand."""
    digest = re.sub(r"^sha-?256:|\s", "", text.strip().lower())
    if not re.match(r"[0-9a-f]{64}$", digest):
        raise ValueError("a digest is 64 hexadecimal digits, with or without sha256: before them")
    return digest


def check_digest(found, expected):
    # type: (str, str) -> None
    if found != expected:
        problems = ["expected sha256:" + expected, "found    sha256:" + found]
        raise Failure("the bundle's digest does not match --expect-digest", problems, _DO_NOT)


def ssh_keygen(arguments, given=b""):
    # type: (list[str], bytes) -> tuple[bool, list[str]]
    """Run ssh-keygen. Return whether it succeeded, and its output or its errors."""
    pipe = subprocess.PIPE
    hint = "Signatures need OpenSSH 8.2 or later. Without it, compare digests with --expect-digest."
    try:
        process = subprocess.Popen(["ssh-keygen", "-Y"] + arguments, stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        raise Failure("cannot run ssh-keygen: %s" % error.strerror, hint=hint)
    output, errors = process.communicate(given)
    if process.returncode and re.search(b"usage: ssh-keygen|Unsupported operation", errors):
        raise Failure("this machine's ssh-keygen is too old", hint=hint)
    said = (errors if process.returncode else output).splitlines()
    return not process.returncode, [from_utf8(line) for line in said]


def split_signatures(text):
    # type: (bytes) -> list[bytes]
    """Split a file into its signatures.

    The signatures follow each other in one file. ssh-keygen itself reads only the first.
    """
    found = [match.group(0) + b"\n" for match in _BLOCK.finditer(text)]
    if len(found) > _MAX_SIGNATURES:
        raise Failure("%s has more than the limit of %d signatures" % (SIGNATURE, _MAX_SIGNATURES), hint=_DO_NOT)
    return found


def fingerprint(signature):
    # type: (bytes) -> str
    """Return the key that a signature names, as `ssh-keygen -l` prints it. This verifies nothing."""
    try:
        raw = base64.b64decode(signature.split(b"-----")[2])
        (size,) = struct.unpack(">I", raw[10:14])  # after the magic word and the version
    except (ValueError, TypeError, struct.error):
        return "(damaged)"
    return "SHA256:" + str(base64.b64encode(hashlib.sha256(raw[14 : 14 + size]).digest()).decode("ascii")).rstrip("=")


def check_signatures(sums, text, signers):
    # type: (bytes, bytes | None, str) -> list[tuple[str, str]]
    """Return the key and the name of each of `signers` who signed. That is an allowed-signers file, or public keys."""
    allowed = _read_signers(signers)
    if text is None:
        raise Failure("the bundle is not signed: it has no " + SIGNATURE, hint=_DO_NOT)
    folder = tempfile.mkdtemp(prefix="wheelhouse-")
    found, said = [], []  # type: tuple[list[tuple[str, str]], list[str]]
    try:
        for signature in split_signatures(text):
            files = []
            for option, content in (("-f", allowed), ("-s", signature)):
                files += [option, os.path.join(folder, "signers" if option == "-f" else "signature")]
                with open(files[-1], "wb") as file:
                    file.write(content)
            known, said = ssh_keygen(["find-principals"] + files)
            if known:
                found.append((fingerprint(signature), _verified_principal(sums, said, files)))
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    if not found:
        raise Failure("the bundle is not signed by any key in " + signers, said, _DO_NOT)
    return found


def _verified_principal(sums, principals, files):
    # type: (bytes, list[str], list[str]) -> str
    said = []  # type: list[str]
    for principal in principals:
        good, said = ssh_keygen(["verify", "-n", NAMESPACE, "-I", principal] + files, sums)
        if good:
            return principal
    raise Failure("the signature does not match this bundle's SHA256SUMS", said, _DO_NOT)


def _read_signers(path):
    # type: (str) -> bytes
    try:
        with open(path, "rb") as file:
            raw = file.read()
    except EnvironmentError as error:
        raise Failure("cannot read the signers in %s: %s" % (path, error.strerror))
    text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    if "PRIVATE KEY" in text:
        raise Failure("%s is a private key" % path, hint="Use --signers with the public key, whose name ends in .pub.")
    lines = []
    for line in text.splitlines():
        bare = _BARE_KEY.match(line.strip())
        lines.append("%s %s %s" % (bare.group(3) or "signer", bare.group(1), bare.group(2)) if bare else line.strip())
    return ("\n".join(lines) + "\n").encode("utf-8")
