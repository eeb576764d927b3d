"""What one ELF file asks of the machine that loads it."""

import msgspec

ELF_MAGIC = b"\x7fELF"


class Linkage(msgspec.Struct, frozen=True):
    cpu: str  # as wheel tags spell it
    is_program: bool
    page_size: int  # the largest that its segments are aligned for
    wants_executable_stack: bool
    needed: tuple[str, ...] = ()
    versions: tuple[str, ...] = ()  # of the symbols that it takes from glibc and libstdc++, as "GLIBC_2.28"
