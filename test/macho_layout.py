"""Reads a 64-bit Mach-O image with none of xinspect's code, and holds it to the rules of dyld and of code signing."""

import hashlib
import struct
from dataclasses import dataclass

SEGMENT, SIGNATURE, UUID, CHAINED_FIXUPS = 0x19, 0x1D, 0x1B, 0x80000034


@dataclass
class Segment:
    name: str
    address: int
    memory_size: int
    offset: int
    size: int
    protection: int


class Image:
    def __init__(self, data):
        self.data, self.commands, self.segments, self.sections = data, {}, [], {}
        at = 32
        for _ in range(struct.unpack_from("<I", data, 16)[0]):
            kind, size = struct.unpack_from("<II", data, at)
            self.commands[kind] = at
            if kind == SEGMENT:
                name, *place, _, protection, count = struct.unpack_from("<16s4Q3I", data, at + 8)
                self.segments.append(Segment(name.rstrip(b"\0").decode(), *place, protection))
                for number in range(count):
                    name, _, address, length, offset = struct.unpack_from("<16s16s2QI", data, at + 72 + 80 * number)
                    contents = data[offset:offset + length] if offset else b""
                    self.sections[name.rstrip(b"\0").decode()] = address, contents
            at += size

    def segment(self, name):
        (found,) = [segment for segment in self.segments if segment.name == name]
        return found

    def table(self, kind):
        offset, size = struct.unpack_from("<II", self.data, self.commands[kind] + 8)
        return offset, self.data[offset:offset + size]

    def uuid(self):
        return self.data[self.commands[UUID] + 8:][:16] if UUID in self.commands else None

    def blobs(self):
        """{slot: bytes} of the signature."""
        signature = self.table(SIGNATURE)[1]
        places = [struct.unpack_from(">II", signature, 12 + 8 * n)
                  for n in range(struct.unpack_from(">I", signature, 8)[0])]
        return {slot: signature[at:at + struct.unpack_from(">I", signature, at + 4)[0]] for slot, at in places}

    def signature_holds(self):
        end, directory = self.table(SIGNATURE)[0], self.blobs()[0]
        hashes, _, _, pages, limit, _, _, _, shift = struct.unpack_from(">5I4B", directory, 16)
        wanted = [hashlib.sha256(self.data[at:min(at + (1 << shift), end)]).digest()
                  for at in range(0, end, 1 << shift)]
        return limit == end and pages == len(wanted) and directory[hashes:] == b"".join(wanted)


def check_copy(original, copy):
    before, after = Image(original), Image(copy)
    dwarf, linkedit = after.segment("__DWARF"), after.segment("__LINKEDIT")
    assert dwarf.memory_size == dwarf.protection == 0 and dwarf.offset % 0x4000 == linkedit.offset % 0x4000 == 0
    assert dwarf.offset + dwarf.size <= linkedit.offset and linkedit.offset + linkedit.size == len(copy)
    assert linkedit.size <= linkedit.memory_size
    assert "__debug_info" in after.sections and not any(name.startswith("__z") for name in after.sections)
    # dyld wants all segments but the last in the order of their addresses and offsets.
    ordered = after.segments[:-1]
    assert ordered == sorted(ordered, key=lambda segment: segment.address)
    stored = [segment.offset for segment in ordered if segment.size]
    assert stored == sorted(stored)
    if CHAINED_FIXUPS in after.commands:
        fixups = after.table(CHAINED_FIXUPS)[1]
        (count,) = struct.unpack_from("<I", fixups, struct.unpack_from("<I", fixups, 4)[0])
        assert fixups == before.table(CHAINED_FIXUPS)[1] and count == after.segments.index(linkedit) + 1
    assert before.uuid() == after.uuid()
    assert all(after.sections[name] == section for name, section in before.sections.items() if "debug_" not in name)
    assert (SIGNATURE in before.commands) == (SIGNATURE in after.commands)
    assert SIGNATURE not in after.commands or after.signature_holds()
