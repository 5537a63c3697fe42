"""Writes PDBs with the records that only Microsoft's tools produce. Layouts follow cvinfo.h and dbi.h in
github.com/microsoft/microsoft-pdb. As a program, it writes the sample with an OMAP to the path that it is given.

The sample's code is one section at RVA 0x1000. By offset in it:

    0x000-0x080  outer, with inlined calls; its separated code is at 0x400-0x420 and 0x440-0x460
    0x100-0x120  first_twin and second_twin, folded
    0x200-0x205  an incremental link's jump to outer
    0x300-0x340  a compiland with only the public `bare`, at 0x310
"""

import sys
from struct import pack, unpack_from

MAGIC = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"
GUID = bytes(range(16))
NAMES = b"\0main.c\0table.inc\0util.h\0LIB.OBJ\0"
MAIN_C, TABLE_INC, UTIL_H = 0, 8, 16  # offsets among a compiland's checksums
HELPER, NESTED, FOREIGN = 0x1001, 0x1002, 0x1003  # in the ID stream
IMPORTED = 0x80000000  # FOREIGN, as the compiland that inlined it knows it
SET_PART, CODE, LENGTH, FILE, LINE, CODE_AND_LINE, LENGTH_AND_CODE = 2, 3, 4, 5, 6, 11, 12


def words(*values):
    return pack(f"<{len(values)}I", *values)


def padded(data, unit=4):
    return data + bytes(-len(data) % unit)


def write_msf(streams, block_size=512, scatter=False):
    """With `scatter`, each stream's blocks lie in reverse order, so that no read across two of them is contiguous."""
    blocks = [b""] * 3

    def store(data):
        pieces = [data[start:start + block_size] for start in range(0, len(data), block_size)]
        order = -1 if scatter else 1
        blocks.extend(pieces[::order])
        return words(*range(len(blocks) - len(pieces), len(blocks))[::order])

    directory = words(len(streams), *map(len, streams)) + b"".join(map(store, streams))
    list_blocks = store(store(directory))
    blocks[0] = MAGIC + words(block_size, 1, len(blocks), len(directory), 0) + list_blocks
    return b"".join(block.ljust(block_size, b"\0") for block in blocks)


def read_msf(data):
    block_size, _, _, directory_size, _, list_block = unpack_from("<6I", data, len(MAGIC))

    def load(numbers, size):
        found = unpack_from(f"<{-(-size // block_size)}I", numbers)
        return b"".join(data[n * block_size:(n + 1) * block_size] for n in found)[:size], numbers[4 * len(found):]

    directory, _ = load(data[list_block * block_size:], directory_size)
    (count,) = unpack_from("<I", directory)
    streams, numbers = [], directory[4 + 4 * count:]
    for size in unpack_from(f"<{count}I", directory, 4):
        stream, numbers = load(numbers, size)
        streams.append(stream)
    return streams


def record(kind, body=b""):
    return pack("<HH", len(padded(body)) + 2, kind) + padded(body)


def add_procedure(symbols, name, offset, size, inner=b"", kind=0x1110):
    def head(end):
        return record(kind, words(0, end, 0, size, 0, 0, 0, offset) + pack("<HB", 1, 0) + name + b"\0")

    return symbols + head(len(symbols) + len(head(0)) + len(inner)) + inner + record(6)


def site(inlinee, annotations, inner=b""):
    numbers = b"".join(bytes([n]) if n < 0x80 else pack(">H", 0x8000 | n) for n in annotations)
    return record(0x114D, words(0, 0, inlinee) + numbers) + inner + record(0x114E)


def separated_code(offset, size, parent):
    return record(0x1132, words(0, 0, size, 0, offset, parent) + pack("<HH", 1, 1)) + record(6)


def subsection(kind, body):
    return words(kind, len(body)) + padded(body)


def lines(offset, size, *blocks):
    """Each block is a file and its (offset, line) rows."""
    body = words(offset, 1, size)
    for file, rows in blocks:
        body += words(file, len(rows), 12 + 8 * len(rows)) + b"".join(words(at, 1 << 31 | line) for at, line in rows)
    return subsection(0xF2, body)


def main_compiland(first_site):
    # MSVC gives a length only to the last run before a gap, and counts the next offset from that run's start.
    nested = site(NESTED, [LINE, 2, LENGTH_AND_CODE, 4, 0x14])
    helper = [LINE, 2, CODE, 0x10, CODE_AND_LINE, 0x28, LINE, 4, LENGTH_AND_CODE, 4, 4, LINE, 3,
              LENGTH_AND_CODE, 8, 0x14, FILE, MAIN_C, LINE, 400, LENGTH_AND_CODE, 4, 8]
    sites = first_site + site(HELPER, helper, nested) + site(IMPORTED, [CODE, 0x40, LENGTH, 4, CODE, 4, LENGTH, 4])
    sites += site(NESTED, [SET_PART, 2, LINE, 6, LENGTH_AND_CODE, 8, 0x10])
    symbols = add_procedure(words(4), b"outer", 0, 0x80, sites)
    symbols += separated_code(0x400, 0x20, 0) + separated_code(0x440, 0x20, 0)
    symbols = add_procedure(symbols, b"second_twin", 0x100, 0x20, kind=0x110F)
    symbols = add_procedure(symbols, b"first_twin", 0x100, 0x20)
    symbols += record(0x112C, pack("<HHIIHH", 0, 5, 0x200, 0, 1, 1))

    rows = [(0, 10), (0, 11), (0x10, 12), (0x40, 13), (0x50, 0xFEEFEE), (0x58, 0xF00F00), (0x70, 14)]
    tables = lines(0, 0x80, (MAIN_C, rows), (TABLE_INC, [(0x60, 500)]))
    tables += lines(0x400, 0x20, (MAIN_C, [(0, 20)])) + lines(0x440, 0x20, (MAIN_C, [(0, 21)]))
    tables += lines(0x100, 0x20, (MAIN_C, [(0, 40)])) + lines(0x100, 0x20, (MAIN_C, [(0, 30)]))
    tables += subsection(0xF4, b"".join(words(NAMES.index(name), 0) for name in (b"main.c", b"table.inc", b"util.h")))
    tables += subsection(0xF6, words(0, HELPER, UTIL_H, 100, NESTED, UTIL_H, 200, IMPORTED, UTIL_H, 300))
    return symbols, tables + subsection(0xF7, words(NAMES.index(b"LIB.OBJ"), 1, 0x80001234))


def type_stream(*records):
    body = b"".join(records)
    return words(20040203, 56, 0x1000, 0x1000 + len(records), len(body), 0xFFFFFFFF).ljust(56, b"\0") + body


def section_header(rva, size):
    return b".text\0\0\0" + words(size, rva, 0, 0, 0, 0, 0, 0x60000020)


def dbi_stream(compilands, debug_streams):
    entries = b"".join(padded(bytes(34) + pack("<HIII", 10 + number, len(symbols), 0, len(tables)) + bytes(16) + name)
                       for number, (name, symbols, tables) in enumerate(compilands))
    extents = [(0, 0x80, 0), (0x100, 0x20, 0), (0x100, 0, 1), (0x200, 5, 0), (0x300, 0x40, 1), (0x400, 0x60, 0)]
    contributions = words(0xEFFE0000 + 19970605)
    contributions += b"".join(words(1, offset, size, 0x60000020, owner, 0, 0) for offset, size, owner in extents)
    optional = pack("<11H", *(debug_streams.get(slot, 0xFFFF) for slot in range(11)))
    sizes = [len(entries), len(contributions), 0, 0, 0, 0, len(optional), 0]
    header = words(0xFFFFFFFF, 19990903, 1, 0xFFFF, 6, 7, *sizes)
    return header + pack("<HHI", 0, 0x8664, 0) + entries + contributions + optional


def sample(omap=False, features=b"", first_site=b"", scope=b"util"):
    """With `omap`, outer was moved after the link to RVA 0x5000, and its bytes 0x10-0x20 on to 0x5800."""
    compilands = [(b"main.obj\0\0", *main_compiland(first_site)),
                  (b"lib.obj\0\0", words(4), subsection(0xF8, words(0x80001234, FOREIGN)))]
    public_names = [(0, b"outer"), (0x100, b"first_twin"), (0x310, b"bare")]
    publics = [record(0x110E, words(2, offset) + pack("<H", 1) + name + b"\0") for offset, name in public_names]
    public_offsets = words(*(len(b"".join(publics[:index])) for index in range(len(publics))))
    ids = [record(0x1605, words(0) + scope + b"\0"), record(0x1601, words(0x1000, 0) + b"helper\0"),
           record(0x1601, words(0, 0) + b"nested\0"), record(0x1601, words(0, 0) + b"foreign\0")]
    info = words(20000404, 0, 5) + GUID + words(7) + b"/names\0" + words(1, 1, 1, 1, 0, 0, 5, 0) + features
    return [b"", info, type_stream(), dbi_stream(compilands, {3: 12, 4: 13, 5: 9, 10: 8} if omap else {5: 8}),
            type_stream(*ids), words(0xEFFEEFFE, 1, len(NAMES)) + NAMES,
            words(0, len(public_offsets), 0, 0, 0, 0, 0) + public_offsets, b"".join(publics),
            section_header(0x1000, 0x500), section_header(0x5000, 0x1000),
            *(symbols + tables for _, symbols, tables in compilands),
            words(0x5000, 0x1000, 0x5010, 0x1020, 0x5070, 0, 0x5800, 0x1010, 0x5810, 0),
            words(0x1000, 0x5000, 0x1010, 0x5800, 0x1020, 0x5010, 0x1080, 0)]


if __name__ == "__main__":
    with open(sys.argv[1], "wb") as output:
        output.write(write_msf(sample(omap=True)))
