"""What the readers take from each writer's records. The dumps are written here, from the writers' own layouts."""

import gzip
import struct
import uuid

import pytest

import dump_writer
from dump_samples import AFTER_SELF, AFTER_TURN, BASE, BUILD_ID, FOLDER, TURN, under_bake
from dump_writer import Crash, Module, Thread, words
from support import report, xinspect

OVEN = FOLDER / "oven"
IN_TURN = under_bake(TURN, AFTER_SELF, AFTER_TURN)
TURN_FRAMES = ["turn", "turn", "bake", "_start"]
OVEN_MODULE = Module("/gone/oven", BASE, 0x3000, dump_writer.build_id_record(BUILD_ID))


def info(dump):
    return report("info", dump)["files"][0]


def functions(*arguments):
    return [frame["function"] for frame in report("stack", *arguments)["threads"][0]["frames"]]


def known(crash):
    return crash and {key: value for key, value in crash.items() if value is not None and key != "detail"}


def process_id(number):
    return lambda store, text: {15: struct.pack("<III12x", 24, 1, number)}


RECORDS = {
    "windows write": ("windows", (0xc0000005, 0, 0x1000, [1, 0x45000]),
                      {"cause": "EXCEPTION_ACCESS_VIOLATION", "address": "0x45000", "access": "write"}),
    "windows data execution": ("windows", (0xc0000005, 0, 0x45000, [8, 0x45000]),
                               {"cause": "EXCEPTION_ACCESS_VIOLATION", "address": "0x45000", "access": "execute"}),
    "windows protection fault": ("windows", (0xc0000005, 0, 0x1000, [0, 2**64 - 1]),
                                 {"cause": "EXCEPTION_ACCESS_VIOLATION"}),
    "windows abort": ("windows", (0xc0000409, 1, 0x1000, [7]),
                      {"cause": "STATUS_STACK_BUFFER_OVERRUN", "address": "0x1000",
                       "code": "FAST_FAIL_FATAL_APP_EXIT"}),
    "breakpad asked on windows": ("windows", (0xc0000025, 0, 0, []), None),
    "breakpad pure call": ("windows", (0xc0000025, 0, 0, [1, 2, 3]),
                           {"cause": "EXCEPTION_NONCONTINUABLE_EXCEPTION", "kind": "pure-virtual-call"}),
    "crashpad asked on windows": ("windows", (0x0517a7ed, 0, 0x1000, []), None),
    "crashpad abort on macos": ("apple", (0, 0, 0x1000, [10, 6 << 24, 0]), {"cause": "SIGABRT"}),
    "crashpad bus signal on ios": ("apple", (0x10003, 10, 0x5000, []), {"cause": "SIGBUS", "address": "0x5000"}),
    "crashpad bad access": ("apple", (1, 1, 0x5000, [10, 11 << 24 | 1 << 20 | 1, 0x5000]),
                            {"cause": "EXC_BAD_ACCESS", "address": "0x5000", "code": "KERN_INVALID_ADDRESS"}),
    "crashpad protection fault": ("apple", (1, 13, 0x1000, [10, 11 << 24 | 1 << 20 | 13, 0]),
                                  {"cause": "EXC_BAD_ACCESS", "code": "EXC_I386_GPFLT"}),
    "crashpad asked on macos": ("apple", (0x43507378, 0, 0x1000, [0x43507378, 0, 0]), None),
    "breakpad abort on macos": ("apple", (5, 0x10002, 0, []), {"cause": "SIGABRT"}),
    "linux fault": ("linux", (11, 2, 0x5000, []), {"cause": "SIGSEGV", "address": "0x5000", "code": "SEGV_ACCERR"}),
    "breakpad sent": ("linux", (11, 0, 1000 << 32 | 77, []),
                      {"cause": "SIGSEGV", "code": "SI_USER", "kind": "sent", "sender": 77}),
    "older breakpad": ("linux", (11, 0, 0x7f0012345678, []), {"cause": "SIGSEGV", "address": "0x7f0012345678"}),
    "an address, or sent by root": ("linux", (11, 0, 0x45, []), {"cause": "SIGSEGV"}),
    "an address, or sent by nobody": ("linux", (11, 0, 65534 << 32 | 77, []), {"cause": "SIGSEGV"}),
    "crashpad abort on linux": ("linux", (6, 2**32 - 6, 0, [4121, 1000, 0]),
                                {"cause": "SIGABRT", "code": "SI_TKILL", "sender": 4121}),
    "breakpad asked on linux": ("linux", (0xffffffff, 0, 0x1000, []), None)}


@pytest.mark.parametrize("name", RECORDS)
def test_exception_records(saved, name):
    system, record, expected = RECORDS[name]
    item = info(saved(dump_writer.minidump("x86_64", system, [IN_TURN], [OVEN_MODULE], Crash(IN_TURN, *record),
                                           more_streams=process_id(4121))))
    assert (known(item["crash"]), item["threads"][0]["crashed"]) == (expected, expected is not None)


@pytest.mark.parametrize("code, expected", [
    ("0f05 8907", ("null-pointer", "0x45", None)), ("0f05 4885c0", ("sent", None, 0x45)),
    ("9090 4885c0", (None, None, None))], ids=["a store", "after a system call", "neither"])
def test_the_instruction_tells_an_address_from_a_senders_id(saved, code, expected):
    thread = Thread(1, {"rip": 0x5000, "rsp": 0x9000, "rdi": 0x45}, 0x9000, bytes(8))
    dump = saved(dump_writer.minidump("x86_64", "linux", [thread], [], Crash(thread, 11, 0, 0x45),
                                      [(0x4ffe, bytes.fromhex(code))]))
    found = report("stack", dump, status=1)["crash"]
    assert (found["kind"], found["address"], found["sender"]) == expected


def test_no_sender_is_named_where_the_instruction_cannot_be_decoded(saved):
    """As without Capstone: 0x06 is no instruction of x86-64."""
    thread = Thread(1, {"rip": 0x5000, "rsp": 0x9000}, 0x9000, bytes(8))
    dump = saved(dump_writer.minidump("x86_64", "linux", [thread], [], Crash(thread, 11, 0, 0x45),
                                      [(0x4ffe, bytes.fromhex("0f05 06"))]))
    found = report("stack", dump, status=1)["crash"]
    assert known(found) == {"cause": "SIGSEGV"} and "0x45 as either its address or its sender" in found["detail"]


@pytest.mark.parametrize("streams, address, expected", [
    ({0x43500001: words(1, size=4) + bytes(48)}, 77, (77, None)),
    ({0x47670004: b"Uid:\t65534\t65534\n"}, 65534 << 32 | 77, (77, None)),
    ({0x47670004: b"Uid:\t1000\t1000\n"}, 1 << 32 | 8, (None, "0x100000008"))],
    ids=["Crashpad always has the code", "its own user", "a user who could not have sent it"])
def test_other_streams_tell_an_address_from_a_senders_id(saved, streams, address, expected):
    found = info(saved(dump_writer.minidump("x86_64", "linux", [IN_TURN], [], Crash(IN_TURN, 11, 0, address),
                                            more_streams=lambda store, text: streams)))["crash"]
    assert (found["sender"], found["address"]) == expected


@pytest.mark.parametrize("image, is_crash", [("/usr/lib/system/libsystem_kernel.dylib", False), ("/Apps/Oven", True)])
def test_breakpads_request_on_macos_is_no_breakpoint(saved, image, is_crash):
    item = info(saved(dump_writer.minidump("x86_64", "apple", [IN_TURN], [Module(image, BASE, 0x3000)],
                                           Crash(IN_TURN, 6, 2, TURN))))
    assert (item["crash"] is not None, item["threads"][0]["crashed"]) == (is_crash, is_crash)


def test_a_64_bit_dump_of_a_32_bit_process(saved):
    """One thread runs the program, one is in the emulator, and the dump lacks the TEB of the third."""
    threads = [Thread(1, {"rip": 0x401234, "rsp": 0x19ff00, "rax": 7}, segment=0x23),
               Thread(2, {"rip": 0x77001cfc}, segment=0x33, environment=0x300000), Thread(3, {}, segment=0x33)]
    saved_context = bytes(4 + 0xb8) + words(0x402345, size=4).ljust(716 - 0xb8, b"\0")
    dump = dump_writer.minidump("x86_64", "windows", threads, [Module("C:\\Windows\\wow64cpu.dll", 0x77000000, 0x9000)],
                                memory=[(0x301488, words(0x9f000)), (0x9f000, saved_context)])
    document = report("stack", saved(dump), status=1)
    running, waiting, lost = document["threads"]
    assert (document["arch"], running["registers"]["eip"], running["registers"]["eax"]) == ("i386", "0x401234", "0x7")
    assert waiting["frames"][0]["address"] == "0x402345" and "WOW64" in lost["stopped"]


def test_breakpads_record_of_an_invalid_parameter(saved):
    record = b"".join(text.encode("utf-16-le").ljust(256, b"\0") for text in ("format != nullptr", "print", "out.c"))
    dump = dump_writer.minidump("x86_64", "windows", [IN_TURN], [], Crash(IN_TURN, 0xc000000d),
                                more_streams=lambda store, text: {0x47670002: record + words(32, 1, size=4)})
    assert info(saved(dump))["crash"]["message"] == "out.c:32: print: format != nullptr is false"


def annotation_stream(pairs=(), messages=(), objects=()):
    def streams(store, _):
        def text(value):
            return store(struct.pack("<I", len(value)) + value.encode() + b"\0")[4:]

        def counted(records):
            return store(struct.pack("<I", len(records)) + b"".join(records))

        module = store(words(1, size=4) + counted([text(message) for message in messages]) + counted([]) +
                       counted([text(key) + words(1, size=4) + text(value) for key, value in objects]))
        return {0x43500001: words(1, size=4) + bytes(32) + counted([text(key) + text(value) for key, value in pairs]) +
                counted([bytes(4) + module])}
    return streams


@pytest.mark.parametrize("system, record, stream, line", [
    ("linux", (6, 2**32 - 6), annotation_stream(pairs=[("token", "secret"), ("abort_message", "too hot")]),
     "SIGABRT: too hot"),
    ("apple", (0, 0, 0, [10, 6 << 24]),
     annotation_stream(messages=["Assertion failed: (heat < 9)\n", "abort() called"]),
     "SIGABRT: Assertion failed: (heat < 9) | abort() called"),
    ("apple", (0x43506e78,),
     annotation_stream(objects=[("exceptionName", "NSRangeException"), ("exceptionReason", "index 3"),
                                ("x", "secret")]),
     ": an uncaught NSRangeException: index 3")])
def test_crashpads_annotations(saved, system, record, stream, line):
    dump = saved(dump_writer.minidump("x86_64", system, [IN_TURN], [OVEN_MODULE], Crash(IN_TURN, *record),
                                      more_streams=stream))
    assert xinspect("stack", dump).stdout.splitlines()[0].endswith(line)
    assert "secret" not in xinspect("stack", "--json", dump).stdout


def maps(*rows):
    return "".join(f"{start:x}-{end:x} {mode} {offset:08x} 08:01 5 {path}\n"
                   for start, end, mode, offset, path in rows).encode()


def loader_list(store, *addresses):
    entries = store(b"".join(words(address, 0, 0) for address in addresses))
    return words(1, size=4) + entries[4:] + words(len(addresses), 0, 0, 0)


OVEN_MAPS = [(BASE, BASE + 0x1000, "r--p", 0, "/gone/oven"), (BASE + 0x1000, BASE + 0x2000, "r-xp", 0, "/gone/oven")]
MODULE_LISTS = {
    "split, and the second has no ID": (
        [Module("/gone/oven", BASE, 0x1000, OVEN_MODULE.code_view), Module("/gone/oven", BASE + 0x1000, 0x2000)], None),
    "split, with one ID twice": (
        [Module("/gone/oven", BASE + start, 0x1000, OVEN_MODULE.code_view) for start in (0, 0x1000)],
        lambda store, text: {0x47670009: maps(*OVEN_MAPS)}),
    "split again at its data": (
        [Module("/gone/oven", BASE + start, 0x1000, OVEN_MODULE.code_view) for start in (0, 0x1000, 0x2000)],
        lambda store, text: {0x47670009: maps(*OVEN_MAPS, (BASE + 0x2000, BASE + 0x3000, "rw-p", 0, "/gone/oven"))}),
    "joined to its file mapped as data": (
        [Module("/gone/oven (deleted)", BASE - 0x4000, 0x7000, OVEN_MODULE.code_view)],
        lambda store, text: {0x47670009: maps((BASE - 0x4000, BASE, "r--p", 0, "/gone/oven"), *OVEN_MAPS),
                             0x4767000a: loader_list(store, 0, BASE)})}


@pytest.mark.parametrize("name", MODULE_LISTS)
def test_breakpads_modules_are_mended(saved, name):
    modules, streams = MODULE_LISTS[name]
    dump = saved(dump_writer.minidump("x86_64", "linux", [IN_TURN], modules, more_streams=streams))
    assert [(image["path"], image["start"]) for image in info(dump)["images"]] == [("/gone/oven", hex(BASE))]
    assert functions(dump, OVEN) == TURN_FRAMES


def test_a_module_in_anothers_gap_leaves_it_the_rest(saved):
    modules = [OVEN_MODULE, Module("linux-gate.so", BASE + 0x800, 0x100)]
    assert functions(saved(dump_writer.minidump("x86_64", "linux", [IN_TURN], modules)), OVEN) == TURN_FRAMES


def oven_core_with(memory, thread=IN_TURN):
    return dump_writer.core("x86_64", [thread], "/gone/oven", BASE, 0x3000, OVEN.read_bytes()[:4096], memory=memory)


@pytest.mark.parametrize("change", [bytes, lambda core: gzip.compress(core, 1), lambda core: core[:-64]])
def test_more_segments_than_the_header_can_count(saved, change):
    core = oven_core_with([(0x10000000 + 0x2000 * index, b"") for index in range(66000)])
    assert functions(saved(change(core)), OVEN) == TURN_FRAMES


def test_a_compressed_core_is_read_again_for_a_stack_inside_its_heap(saved):
    """As a goroutine's or a fiber's is. The first pass keeps only the heap's start."""
    start, half = 0x10000000, b"\1" * (24 << 20)
    thread = Thread(7, {"rip": TURN, "rsp": start + len(half), "rbp": start + len(half) + 16})
    core = oven_core_with([(start, half + IN_TURN.stack + half)], thread)
    assert functions(saved(gzip.compress(core, 1)), OVEN) == TURN_FRAMES


@pytest.mark.parametrize("prefix", ["", "F/google-breakpad( 4120): ",
                                    "12-26 10:15:00.123  4120  4121 F google-breakpad: "])
@pytest.mark.parametrize("ending, encoding", [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_a_microdump_in_a_log(saved, prefix, ending, encoding):
    lines = dump_writer.microdump(IN_TURN, [Module("oven", BASE, 0x3000, OVEN_MODULE.code_view)], prefix)
    lines[6] = lines[6].replace(".123", ".124")
    lines[6:6] = ["I/chatty( 77): S 1 is not a row"]
    document = report("stack", saved(ending.join(["starting up", *lines, "bye"]).encode(encoding)), OVEN)
    assert [frame["function"] for frame in document["threads"][0]["frames"]] == TURN_FRAMES
    assert (document["crash"]["cause"], document["crash"]["address"]) == ("SIGSEGV", "0x7f0012345678")
    assert document["problems"] == []


def test_a_microdump_from_before_they_had_a_signal_is_a_crash(saved):
    lines = [line for line in dump_writer.microdump(IN_TURN, [OVEN_MODULE], "") if not line.startswith("R ")]
    assert report("stack", saved("\n".join(lines).encode()), OVEN)["threads"][0]["crashed"]


def test_a_return_address_of_zero_below_frames_that_cannot_be_checked(saved):
    """A thread that writes its own dump has gone on to overwrite the top of its stack."""
    thread = Thread(1, {"eip": 0x401000, "esp": 0x9000}, 0x9000, words(0, 7, 0x402345, size=4))
    dump = dump_writer.minidump("i386", "windows", [thread], [Module("app.exe", 0x400000, 0x9000)],
                                memory=[(0x401000, b"\xc3"), (0x8ff0, bytes(16))])
    assert report("stack", saved(dump), status=1)["threads"][0]["stopped"]


def test_a_microdump_that_lost_a_row(saved):
    lines = dump_writer.microdump(IN_TURN, [Module("oven", BASE, 0x3000, OVEN_MODULE.code_view)])
    del lines[6], lines[-1]
    document = report("stack", saved("\n".join(lines).encode()), OVEN, status=1)
    assert (document["threads"][0]["stopped_code"], document["problems"]) == ("memory-missing",
                                                                              ["its microdump is cut off"])


def test_an_unloaded_module_is_named_unless_another_was_there_too(saved):
    def crash_in(*unloaded):
        def streams(store, text):
            records = [struct.pack("<QIII", base, 0x5000, 0, 9) + text(name) for name, base in unloaded]
            return {14: words(12, 24, len(records), size=4) + b"".join(records)}

        thread = Thread(1, {"rip": 0x180001040, "rsp": 0x9000}, 0x9000, bytes(8))
        crash = Crash(thread, 0xc0000005, 0, 0x180001040, [8, 0x180001040])
        dump = saved(dump_writer.minidump("x86_64", "windows", [thread], [], crash, more_streams=streams))
        document = report("stack", dump, status=1)
        frame = document["threads"][0]["frames"][0]
        return document["crash"]["kind"], frame["image"], frame["offset"]

    assert crash_in(("timer.dll", 0x180000000), ("timer.dll", 0x180000000)) == ("unloaded-image", "timer.dll", "0x1040")
    assert crash_in(("timer.dll", 0x180000000), ("other.dll", 0x180001000)) == (None, None, None)


def test_the_type_and_text_that_msvcs_runtime_threw(saved):
    image, heap = 0x140000000, 0x500000
    tables = b"".join(part.ljust(0x40, b"\0") for part in [
        b"", words(0, 0, 0, 0x80, size=4), words(2, 0xc0, 0x100, size=4),
        words(0, 0x140, 0, 2**32 - 1, size=4), words(0, 0x180, 0, 2**32 - 1, size=4),
        bytes(16) + b".?AVout_of_range@std@@", bytes(16) + b".?AVexception@std@@"])
    crash = Crash(IN_TURN, 0xe06d7363, 1, 0x7ff01000, [0x19930520, heap, image + 0x40, image])
    memory = [(image, tables), (heap, words(0, heap + 16) + b"no price for rye\0")]
    dump = saved(dump_writer.minidump("x86_64", "windows", [IN_TURN], [], crash, memory))
    found = report("stack", dump, status=1)["crash"]
    assert (found["exception"], found["message"]) == ("std::out_of_range", "no price for rye")


def test_androids_abort_message_in_a_core(saved):
    record = words(0xb18e40886ac388f0, 0xc6dfba755a1de0b5, 32) + b"too hot\0"
    core = dump_writer.core("x86_64", [IN_TURN], "/system/lib64/libc.so", BASE, 0x3000, OVEN.read_bytes()[:4096], 6,
                            [(0x10000000, record)])
    assert report("stack", saved(core), OVEN)["crash"]["message"] == "too hot"


APP = FOLDER / "frames-arm64-apple"
APP_BASE = 0x104000000


def app_identity():
    return report("info", APP)["files"][0]["id"]


def image_list(offset):
    entry = words(offset + 104) + uuid.UUID(app_identity()).bytes + words(2**64 - 1, offset + 72) + words(1, 1, size=4)
    return struct.pack("<IIQI4x", 1, 1, offset + 24, 48) + entry + struct.pack("<16sQ8x", b"__TEXT",
                                                                               APP_BASE) + b"/Apps/Oven\0"


def loaded_binary(_):
    return words(1, size=4) + uuid.UUID(app_identity()).bytes + words(APP_BASE, 0) + b"/Apps/Oven\0"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("note, path", [(("all image infos", image_list), "/Apps/Oven"),
                                        (("load binary", loaded_binary), "/Apps/Oven"), (None, None)])
def test_the_images_of_a_mach_o_core(saved, note, path, pack):
    text = APP.read_bytes()[:0x4000]
    memory = [(0x200000000, 1, text)] + ([] if note else [(APP_BASE, 5, text)])
    notes = [("process metadata", lambda _: b'{"threads": [{"thread_id": 99}]}\0')] + ([note] if note else [])
    item = info(saved(pack(dump_writer.macho_core(Thread(0, {"pc": APP_BASE + 0x400}), memory, notes))))
    assert [(image["path"], image["id"], image["start"]) for image in item["images"]] == [(path, app_identity(),
                                                                                           hex(APP_BASE))]
    assert (item["system"], item["crash"]) == ("apple", None)
    assert [(thread["id"], thread["address"]) for thread in item["threads"]] == [(99, hex(APP_BASE + 0x400))]


@pytest.mark.parametrize("exception, expected", [
    ((0x18, 0x92000046), {"cause": "EXC_BAD_ACCESS", "address": "0x18", "access": "write"}),
    ((0x9008, 0x92000046), None), ((0, 0x56000080), None)], ids=["fault", "page that is there", "system call"])
def test_the_crash_of_a_mach_o_core(saved, exception, expected):
    core = dump_writer.macho_core(Thread(0, {"pc": 0x1000}), [(0x9000, 3, bytes(64))], exception=exception)
    assert known(info(saved(core))["crash"]) == expected


@pytest.mark.parametrize("trap, expected", [(14, {"cause": "EXC_BAD_ACCESS", "address": "0x18", "access": "write"}),
                                            (0x80, None)], ids=["fault", "system call"])
def test_the_crash_of_a_mach_o_core_of_x86_64(saved, trap, expected):
    """Apple's kernel wraps each state in the flavour that holds either word size."""
    state = (struct.pack("<4I", 7, 44, 4, 42) + words(*[0] * 16, 0x1000, 0, 0, 0, 0) +
             struct.pack("<4IHHIQ", 9, 6, 6, 4, trap, 0, 6, 0x18))
    core = struct.pack("<6I8xII", 0xfeedfacf, 0x1000007, 3, 4, 1, 8 + len(state), 4, 8 + len(state)) + state
    item = info(saved(core))
    assert (known(item["crash"]), item["threads"][0]["address"]) == (expected, "0x1000")


def test_an_address_in_a_core_is_sent_to_stack():
    said = xinspect("symbolize", FOLDER / "oven.core", "0x401136")
    assert said.returncode == 2 and "is a core; run `xinspect stack " in said.stderr
