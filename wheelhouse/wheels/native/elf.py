"""Reads an ELF file's headers."""

import functools
from collections.abc import Iterator
from typing import Any

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.structs import ELFStructs

from wheelhouse.targets.systems import cpu_of_elf
from wheelhouse.wheels.members import Reader
from wheelhouse.wheels.native.linkage import ELF_MAGIC, Linkage
from wheelhouse.wheels.native.sonames import LIBSTDCXX, is_glibc

_MAX_NAME, _MAX_SEGMENTS, _MAX_TAGS, _MAX_VERSIONS = 256, 64, 512, 512
_LARGEST_PAGE = 2**16
_EXECUTE, _WEAK = 1, 2
_STACK_EXECUTES_BY_DEFAULT = ("x86_64", "i686", "armv7l", "s390x")


def read_linkage(read: Reader) -> Linkage | None:
    """Read how an ELF file is linked. Return None if it is not ELF, or is too damaged to load."""
    ident = read(0, 64)
    if len(ident) < 64 or ident[:4] != ELF_MAGIC or ident[4] not in (1, 2) or ident[5] not in (1, 2):
        return None
    bits, is_little = 32 * ident[4], ident[5] == 1
    cpu = cpu_of_elf(int.from_bytes(ident[18:20], "little" if is_little else "big"), bits, is_little)
    try:
        return _File(read, bits, is_little).linkage(cpu) if cpu else None
    except (ELFError, ConstructError, LookupError, OverflowError):
        return None


@functools.cache
def _structs(bits: int, is_little: bool) -> Any:
    structs: Any = ELFStructs(little_endian=is_little, elfclass=bits)
    structs.create_basic_structs()
    structs.create_advanced_structs()
    return structs


class _File:
    # Not pyelftools' ELFFile: it goes by the section table, which the loader ignores and a file may lack.
    def __init__(self, read: Reader, bits: int, is_little: bool) -> None:
        self._read, self._structs = read, _structs(bits, is_little)
        self._header = header = self._structs.Elf_Ehdr.parse(read(0, 64))
        places = (header.e_phoff + n * header.e_phentsize for n in range(min(header.e_phnum, _MAX_SEGMENTS)))
        self._segments = [self._structs.Elf_Phdr.parse(read(place, 56)) for place in places]
        self._tag_size = bits // 4

    def linkage(self, cpu: str) -> Linkage | None:
        if self._header.e_type not in ("ET_DYN", "ET_EXEC"):
            return None
        stacks = self._of("PT_GNU_STACK")
        executes = bool(stacks[0].p_flags & _EXECUTE) if stacks else cpu in _STACK_EXECUTES_BY_DEFAULT
        offsets = _LARGEST_PAGE
        for segment in self._of("PT_LOAD"):
            offsets |= segment.p_align | abs(segment.p_vaddr - segment.p_offset)
        is_program = self._header.e_type == "ET_EXEC" or bool(self._of("PT_INTERP"))
        return Linkage(cpu, is_program, offsets & -offsets, executes, *self._links())

    def _links(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        tags = [tag for dynamic in self._of("PT_DYNAMIC")[:1] for tag in self._tags(dynamic)]
        values = dict(tags)
        if "DT_NEEDED" not in values:
            return (), ()
        needed = [value for tag, value in tags if tag == "DT_NEEDED"]
        versions = list(self._versions(values)) if "DT_VERNEED" in values else []
        # In ascending order, as going back in a compressed file is slow.
        table, places = self._offset(values["DT_STRTAB"]), sorted({*needed, *(at for pair in versions for at in pair)})
        names = {at: self._read(table + at, _MAX_NAME).partition(b"\0")[0].decode("utf-8", "replace") for at in places}
        from_system = (names[name] for file, name in versions if names[file] == LIBSTDCXX or is_glibc(names[file]))
        return tuple(names[at] for at in needed), tuple(dict.fromkeys(from_system))

    def _tags(self, dynamic: Any) -> Iterator[tuple[str, int]]:
        table = self._read(dynamic.p_offset, min(dynamic.p_filesz, _MAX_TAGS * self._tag_size))
        for at in range(0, len(table), self._tag_size):
            entry = self._structs.Elf_Dyn.parse(table[at : at + self._tag_size])
            if entry.d_tag == "DT_NULL":
                return
            yield entry.d_tag, entry.d_val

    def _versions(self, values: dict[str, int]) -> Iterator[tuple[int, int]]:
        """Yield each library and a version that is needed of it, as places in the string table.

        Weak ones do not count.
        """
        table, place, left = self._read(self._offset(values["DT_VERNEED"]), 32 * _MAX_VERSIONS), 0, _MAX_VERSIONS
        for _ in range(min(values["DT_VERNEEDNUM"], _MAX_VERSIONS)):
            need = self._structs.Elf_Verneed.parse(table[place : place + 16])
            at = place + need.vn_aux
            for _ in range(min(need.vn_cnt, left)):
                version = self._structs.Elf_Vernaux.parse(table[at : at + 16])
                if not version.vna_flags & _WEAK:
                    yield need.vn_file, version.vna_name
                at, left = at + version.vna_next, left - 1
            place += need.vn_next

    def _of(self, kind: str) -> list[Any]:
        return [segment for segment in self._segments if segment.p_type == kind]

    def _offset(self, address: int) -> int:
        for segment in self._of("PT_LOAD"):
            if segment.p_vaddr <= address < segment.p_vaddr + segment.p_filesz:
                return int(address - segment.p_vaddr + segment.p_offset)
        raise LookupError(address)
