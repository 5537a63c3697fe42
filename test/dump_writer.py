"""Writes minidumps and cores from their parts, for the systems and the damage that no program here can produce."""

import struct
import uuid
from dataclasses import dataclass, field

PROCESSORS = {"i386": 0, "arm": 5, "x86_64": 9, "arm64": 12}
PLATFORMS = {"windows": 2, "apple": 0x8101, "linux": 0x8201}
MACHINES = {"x86_64": 62, "arm64": 183, "riscv64": 243, "loongarch64": 258}
ARM64 = [f"x{number}" for number in range(31)] + ["sp", "pc"]
# For each CONTEXT: its size, where its integer registers start, and their order.
CONTEXTS = {"i386": (716, 0x9c, "edi esi ebx edx ecx eax ebp eip cs eflags esp".split()),
            "x86_64": (1232, 0x78, "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 rip".split()),
            "arm64": (912, 8, ARM64),
            "arm": (368, 4, [f"r{number}" for number in range(13)] + ["sp", "lr", "pc", "cpsr"])}
CONTEXT_FLAGS = {"i386": 0x10003, "x86_64": 0x100003, "arm64": 0x400003, "arm": 0x40000002}
RISCV = "pc ra sp gp tp t0 t1 t2 fp s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6".split()
CORE_REGISTERS = {"x86_64": "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax "
                            "rip cs eflags rsp".split(),
                  "arm64": ARM64, "riscv64": RISCV, "loongarch64": []}


@dataclass
class Thread:
    id: int
    registers: dict
    stack_address: int = 0
    stack: bytes = b""
    name: str = ""
    # Windows' TEB, and the code segment of x86-64.
    environment: int = 0
    segment: int = 0


@dataclass
class Module:
    path: str
    base: int
    size: int
    code_view: bytes = b""
    timestamp: int = 0


@dataclass
class Crash:
    thread: Thread
    code: int
    flags: int = 0
    address: int = 0
    parameters: list = field(default_factory=list)


def words(*values, size=8):
    return b"".join(value.to_bytes(size, "little") for value in values)


def guid_record(digits, age=0, name=""):
    return b"RSDS" + uuid.UUID(digits).bytes_le + struct.pack("<I", age) + name.encode() + b"\0"


def build_id_record(digits):
    return b"LEpB" + bytes.fromhex(digits)


def minidump(arch, system, threads, modules, crash=None, memory=(), writer=None, more_streams=None):
    """`memory` is [(address, bytes)], and is stored as a dump of all memory stores it. `writer` is a thread's ID.
    `more_streams(store, text)` gives {type: bytes}; `store` gives the location of bytes, and `text` a name's offset."""
    body = bytearray(32)

    def store(data):
        body.extend(data)
        return struct.pack("<II", len(data), len(body) - len(data))

    def text(value):
        encoded = value.encode("utf-16-le")
        return store(struct.pack("<I", len(encoded)) + encoded + b"\0\0")[4:]

    def context(thread):
        size, start, names = CONTEXTS[arch]
        values = words(*(thread.registers.get(name, 0) for name in names), size=4 if arch in ("i386", "arm") else 8)
        flags = words(CONTEXT_FLAGS[arch], size=4)
        if arch == "x86_64":
            flags = bytes(0x30) + flags + words(0, thread.segment, size=4)
        return store((flags.ljust(start, b"\0") + values).ljust(size, b"\0"))

    def counted(records):
        return struct.pack("<I", len(records)) + b"".join(records)

    streams = {
        7: struct.pack("<H18xI32x", PROCESSORS[arch], PLATFORMS[system]),
        3: counted([struct.pack("<I12xQQ", t.id, t.environment, t.stack_address) + store(t.stack) + context(t)
                    for t in threads]),
        4: counted([struct.pack("<QIII", m.base, m.size, 0,
                                m.timestamp) + text(m.path) + bytes(52) + store(m.code_view) +
                    bytes(24) for m in modules]),
        24: counted([struct.pack("<I", t.id) + text(t.name) + bytes(4) for t in threads if t.name])}
    if crash:
        streams[6] = (struct.pack("<I4xII8xQI4x", crash.thread.id, crash.code, crash.flags, crash.address,
                                  len(crash.parameters)) + words(*crash.parameters).ljust(120, b"\0")
                      + context(crash.thread))
    if more_streams:
        streams |= more_streams(store, text)
    if writer:
        streams[0x47670001] = words(1, writer, 0, size=4)
    if memory:
        start = struct.unpack("<II", store(b"".join(data for _, data in memory)))[1]
        streams[9] = words(len(memory), start) + b"".join(words(address, len(data)) for address, data in memory)
    directory = store(b"".join([struct.pack("<I", kind) + store(data) for kind, data in streams.items()]))
    body[:16] = b"MDMP" + struct.pack("<II", 0xa793, len(streams)) + directory[4:]
    return bytes(body)


def core(arch, threads, path, base, size, first_page, signal=11, memory=(), code=()):
    """As the kernel writes one, of a process that has one image. `memory` and `code` are [(address, bytes)]."""
    def note(kind, value):
        return struct.pack("<III8s", 5, len(value), kind, b"CORE") + value + bytes(-len(value) % 4)

    notes = b"".join(note(1, struct.pack("<12xH18xI76x", signal, thread.id) +
                          words(*(thread.registers.get(name, 0) for name in CORE_REGISTERS[arch])).ljust(280, b"\0"))
                     for thread in threads)
    notes += note(3, struct.pack("<24xI12x16s80s", threads[0].id, b"process", path.encode()))
    notes += note(0x46494c45, words(1, 4096, base, base + size, 0) + path.encode() + b"\0")
    segments = [(4, 0, 0, 0, notes), (1, 5, base, size, first_page)]
    segments += [(1, 6, address, len(data), data) for address, data in memory]
    segments += [(1, 5, address, len(data), data) for address, data in code]
    segments += [(1, 6, thread.stack_address, len(thread.stack), thread.stack) for thread in threads]
    headers = b"\x7fELF\2\1\1" + struct.pack("<9xHHIQQQIHHH6x", 4, MACHINES[arch], 1, 0, 64, 0, 0, 64, 56,
                                             min(len(segments), 0xffff))
    table, offset = [], 64 + 56 * len(segments)
    for kind, flags, address, extent, data in segments:
        table.append(struct.pack("<II6Q", kind, flags, offset, address, 0, len(data), extent, 1))
        offset += len(data)
    tail = b""
    if len(segments) >= 0xffff:
        headers = headers[:40] + words(offset) + headers[48:58] + struct.pack("<HHH", 64, 1, 0)
        tail = struct.pack("<32xQII16x", 1, 0, len(segments))
    return headers + b"".join(table) + b"".join(segment[-1] for segment in segments) + tail


def microdump(thread, modules, prefix="F/google-breakpad( 4120): ", signal=(11, 0x7f0012345678)):
    """For x86-64, as lines of a log. `modules` have build IDs."""
    size, start, names = CONTEXTS["x86_64"]
    context = (bytes(start) + words(*(thread.registers.get(name, 0) for name in names))).ljust(size, b"\0")
    rows = ["-----BEGIN BREAKPAD MICRODUMP-----", "V Oven:1.0", "O A x86_64 08 x86_64 example/phone",
            f"R {signal[0]:08X} SIGNAL {signal[1]:016X}",
            f"S 0 {thread.stack_address:016X} {thread.stack_address:016X} {len(thread.stack):016X}"]
    rows += [f"S {thread.stack_address + offset:016X} {thread.stack[offset:offset + 16].hex().upper()}"
             for offset in range(0, len(thread.stack), 16)]
    rows.append(f"C {context.hex().upper()}")
    rows += [f"M {m.base:016X} {0:016X} {m.size:016X} {uuid.UUID(bytes_le=m.code_view[4:20]).hex.upper()}0 {m.path}"
             for m in modules]
    return [prefix + row for row in rows + ["-----END BREAKPAD MICRODUMP-----"]]


def macho_core(thread, memory, notes=(), exception=(0, 0)):
    """For arm64. `memory` is [(address, protection, bytes)], `notes` is [(owner, payload(offset))], and `exception` is
    the thread's fault address and syndrome."""
    registers = words(*(thread.registers.get(name, 0) for name in ARM64), 0)
    state = struct.pack("<II", 6, 68) + registers + struct.pack("<IIQI4x", 7, 4, *exception)
    commands, body = struct.pack("<II", 4, 8 + len(state)) + state, b""
    start = 32 + len(commands) + 72 * len(memory) + 40 * len(notes)
    for address, protection, data in memory:
        commands += struct.pack("<II16x4QII8x", 0x19, 72, address, len(data), start + len(body), len(data), 7,
                                protection)
        body += data
    for owner, payload in notes:
        data = payload(start + len(body))
        commands += struct.pack("<II16sQQ", 0x31, 40, owner.encode(), start + len(body), len(data))
        body += data
    count = 1 + len(memory) + len(notes)
    return struct.pack("<6I8x", 0xfeedfacf, 0x100000c, 0, 4, count, len(commands)) + commands + body


def riscv32_core(thread, entry):
    """As the kernel writes one, with only the stack in it."""
    def note(kind, value):
        return struct.pack("<III8s", 5, len(value), kind, b"CORE") + value

    notes = (note(1, struct.pack("<12xH10xI44x", 11, thread.id) +
                  words(*(thread.registers[name] % 2**32 for name in RISCV), 0, size=4)) +
             note(3, struct.pack("<16xI12x16s80s", thread.id, b"program", b"./program")) +
             note(6, words(3, 0x10034, 9, entry, 0, 0, size=4)))
    header = b"\x7fELF\1\1\1" + struct.pack("<9xHHIIIIIHHH6x", 4, 243, 1, 0, 52, 0, 0, 52, 32, 2)
    size = len(thread.stack)
    return (header + words(4, 116, 0, 0, len(notes), 0, 0, 4, size=4) +
            words(1, 116 + len(notes), thread.stack_address, 0, size, size, 6, 1, size=4) + notes + thread.stack)
