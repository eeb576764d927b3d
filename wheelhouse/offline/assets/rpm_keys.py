"""Finds the OpenPGP keys that signed some rpms. It only matches key IDs (RFC 9580); rpm checks the signatures."""

import base64
import binascii
import hashlib
import re
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

_LEAD_BYTES, _MAX_BYTES = 96, 2**22
_BINARY_SIGNATURES = (267, 268, 1002, 1005)  # tags of an rpm's signature header
_TEXT_SIGNATURES = 278  # rpm 6's, in base64
_SIGNATURE, _KEY, _SUBKEY = 2, 6, 14  # types of packet
_ISSUER, _ISSUER_FINGERPRINT = 16, 33  # types of subpacket
_BEGIN, _END = b"-----BEGIN PGP PUBLIC KEY BLOCK-----", b"-----END PGP PUBLIC KEY BLOCK-----"
_DAMAGE = (IndexError, TypeError, ValueError, binascii.Error, struct.error)


def signers(path):
    # type: (str) -> set[bytes]
    """Return the IDs of the keys that signed an rpm. A damaged rpm has none, and dnf then refuses it."""
    try:
        packets = [body for data in _signatures(path) for kind, body, _ in _packets(data) if kind == _SIGNATURE]
        return {issuer for body in packets for issuer in _issuers(body)}
    except _DAMAGE:
        return set()


def keys_in(path, wanted):
    # type: (str, set[bytes]) -> Iterator[bytes]
    """Yield each wanted key of a file as a text of its own. One file may hold several keys."""
    with open(path, "rb") as file:
        text = file.read(_MAX_BYTES)
    for block in text.split(_BEGIN)[1:]:
        lines = [line.strip() for line in block.partition(_END)[0].splitlines()]
        try:
            data = base64.b64decode(b"".join(line for line in lines if re.match(b"[A-Za-z0-9+/]+=*$", line)))
            keys = list(_keys(data))
        except _DAMAGE:
            continue
        for ids, packets in keys:
            if ids & wanted:
                yield _armoured(packets)


def _signatures(path):
    # type: (str) -> Iterator[bytes]
    with open(path, "rb") as file:
        count, size = struct.unpack(">8xII", file.read(_LEAD_BYTES + 16)[_LEAD_BYTES:])
        header = file.read(min(16 * count + size, _MAX_BYTES))
    store = header[16 * count :]
    for row in range(min(count, 256)):
        tag, _, offset, length = struct.unpack_from(">IIII", header, 16 * row)
        if tag in _BINARY_SIGNATURES:
            yield store[offset : offset + length]
        elif tag == _TEXT_SIGNATURES:
            for text in store[offset:].split(b"\0")[:length]:
                yield base64.b64decode(text)


def _packets(data):
    # type: (bytes) -> Iterator[tuple[int, bytes, bytes]]
    """Yield the type, the body and the whole of each."""
    start = 0
    while start < len(data):
        first = _number(data, start, 1)
        if first & 0x40:
            kind, (length, body) = first & 0x3F, _length(data, start + 1)
        else:
            width = (1, 2, 4)[first & 3]
            kind, length, body = (first >> 2) & 0xF, _number(data, start + 1, width), start + 1 + width
        yield kind, data[body : body + length], data[start : body + length]
        start = body + length


def _length(data, start):
    # type: (bytes, int) -> tuple[int, int]
    """Return a packet's or subpacket's length, and where its body starts."""
    first = _number(data, start, 1)
    if first < 192:
        return first, start + 1
    if first < 255:
        return ((first - 192) << 8) + _number(data, start + 1, 1) + 192, start + 2
    return _number(data, start + 1, 4), start + 5


def _number(data, start, width):
    # type: (bytes, int, int) -> int
    return int(binascii.hexlify(data[start : start + width]), 16)


def _issuers(signature):
    # type: (bytes) -> Iterator[bytes]
    version = _number(signature, 0, 1)
    if version == 3:  # RHEL 7 and 8
        yield signature[7:15]
        return
    position, width = 4, (4 if version == 6 else 2)
    for _ in ("hashed", "unhashed"):
        end = position + width + _number(signature, position, width)
        position += width
        while position < end:
            length, start = _length(signature, position)
            kind, value = _number(signature, start, 1) & 0x7F, signature[start + 1 : start + length]
            if kind == _ISSUER:
                yield value
            elif kind == _ISSUER_FINGERPRINT:
                yield value[-8:] if value[:1] == b"\x04" else value[1:9]
            position = start + length


def _keys(data):
    # type: (bytes) -> list[tuple[set[bytes], bytes]]
    """Return each key's IDs, with those of its subkeys, and all of its packets."""
    keys = []  # type: list[tuple[set[bytes], list[bytes]]]
    for kind, body, whole in _packets(data):
        if kind == _KEY:
            keys.append((set(), []))
        if kind in (_KEY, _SUBKEY):
            keys[-1][0].add(_key_id(body))
        keys[-1][1].append(whole)
    return [(ids, b"".join(packets)) for ids, packets in keys]


def _key_id(key):
    # type: (bytes) -> bytes
    if key[:1] == b"\x06":
        return hashlib.sha256(b"\x9b" + struct.pack(">I", len(key)) + key).digest()[:8]
    return hashlib.sha1(b"\x99" + struct.pack(">H", len(key)) + key).digest()[-8:]


def _armoured(packets):
    # type: (bytes) -> bytes
    checksum = 0xB704CE  # CRC-24, without which older rpms refuse a key
    for byte in bytearray(packets):
        checksum ^= byte << 16
        for _ in range(8):
            checksum <<= 1
            if checksum & 0x1000000:
                checksum ^= 0x1864CFB
    text = base64.b64encode(packets)
    lines = [text[start : start + 64] for start in range(0, len(text), 64)]
    last = b"=" + base64.b64encode(struct.pack(">I", checksum)[1:])
    return b"\n".join([_BEGIN, b""] + lines + [last, _END, b""])
