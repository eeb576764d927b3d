"""A filter under which changing a file's owner succeeds and does nothing.

A user who is not root has one id in the sandbox. dpkg and rpm give files to other ids, and would stop there.
"""

import platform
import struct

# For each CPU: its AUDIT_ARCH value, and the numbers of chown, fchown, lchown and fchownat.
_CALLS = {"x86_64": (0xC000003E, (92, 93, 94, 260)), "aarch64": (0xC00000B7, (54, 55))}
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_NUMBER_AT, _ARCH_AT = 0, 4
_ALLOW, _ERRNO_ZERO = 0x7FFF0000, 0x00050000


def ignore_chown() -> bytes:
    """Return the BPF program. On other CPUs it allows everything."""
    arch, calls = _CALLS.get(platform.machine(), (0, ()))
    program = [
        (_LOAD, 0, 0, _ARCH_AT),
        (_JUMP_IF_EQUAL, 0, len(calls) + 1, arch),
        (_LOAD, 0, 0, _NUMBER_AT),
        *((_JUMP_IF_EQUAL, len(calls) - n, 0, call) for n, call in enumerate(calls)),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _ERRNO_ZERO),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
