"""Each kind of unwind info at every instruction of a program, prologues and epilogues included. An emulator runs the
program, and the calls that it has made and not returned from are the right frames."""

import functools
import importlib
import json
import re
import shutil

import pytest

import dump_writer
from dump_samples import build_frames
from dump_writer import Module, Thread
from support import missing, need, report, run, symbols, tool, xinspect

STACK_SIZE = 0x4000
NAMES = {"i386": ("eip", "esp"), "x86_64": ("rip", "rsp"), "arm64": ("pc", "sp"), "arm": ("pc", "sp")}


class Emulator:
    def __init__(self, program, arch):
        try:
            unicorn = self.unicorn = importlib.import_module("unicorn")
        except ImportError:
            missing("python3-unicorn is not installed")
        self.arch = arch
        (self.info,) = report("info", program)["files"]
        self.base = int(self.info["image_base"], 16)
        self.family = "x86" if arch in ("i386", "x86_64") else arch
        mode = {"i386": unicorn.UC_MODE_32, "x86_64": unicorn.UC_MODE_64}.get(arch, unicorn.UC_MODE_ARM)
        self.cpu = unicorn.Uc(getattr(unicorn, f"UC_ARCH_{self.family.upper()}"), mode)
        self.cpu.mem_map(self.base, 0x100000)
        self.contents = {}
        for line in tool("llvm-objdump-22", "-s", program).splitlines():
            if line.startswith(" ") and int(line.split()[0], 16) >= self.base:
                address, _, rest = line[1:].partition(" ")
                self.contents[int(address, 16)] = bytes.fromhex(rest[:35])
        for address, data in self.contents.items():
            self.cpu.mem_write(address, data)
        self.entry = self.find_entry(program)
        self.cpu.hook_add(unicorn.UC_HOOK_CODE, self.note_instruction)

    def find_entry(self, program):
        if self.info["format"] == "mach-o":
            return symbols(program)["__start"]
        start = int(re.search(r"Entry(?:Point)?: (\w+)", tool("llvm-readobj-22", "--file-headers", program))[1], 16)
        return start + (self.base if self.info["format"] == "pe" else 0)

    def register(self, name):
        return getattr(getattr(self.unicorn, f"{self.family}_const"), f"UC_{self.family.upper()}_REG_{name.upper()}")

    def is_call(self, code):
        if self.arch == "arm":
            is_thumb = self.entry & 1
            return len(code) == 4 and (code[1] >> 3 == 0x1e and code[3] >= 0xc0 if is_thumb else code[3] == 0xeb)
        return code[3] >> 2 == 0x25 if self.arch == "arm64" else code[0] == 0xe8

    def note_instruction(self, cpu, address, size, _):
        # Arm returns in many ways, and comes to the instruction after a call in no other.
        if address == self.calls[-1] if self.arch == "arm" else self.has_returned:
            self.calls.pop()
        if self.steps_left == 0 or not self.calls:
            return cpu.emu_stop()
        self.steps_left -= 1
        code = cpu.mem_read(address, size)
        self.has_returned = code in (b"\xc3", b"\xc0\x03\x5f\xd6")
        if self.is_call(code):
            self.calls.append(address + size)

    def thread_after(self, steps):
        """Each run has a stack of its own, so that all can go in one dump. None once the program has ended."""
        pc, sp = NAMES[self.arch]
        bottom = 0x10000000 + steps * STACK_SIZE
        self.cpu.mem_map(bottom, STACK_SIZE)
        self.cpu.mem_write(self.data, bytes(self.data_size))
        names = [name for name in dump_writer.CONTEXTS[self.arch][2] if name not in ("cs", "eflags")]
        for name in set(names) - {"cpsr"}:
            self.cpu.reg_write(self.register(name), 0)
        self.cpu.reg_write(self.register(sp), bottom + STACK_SIZE - (120 if self.family == "x86" else 128))
        self.calls, self.steps_left, self.has_returned = [0], steps, False
        self.cpu.emu_start(self.entry, 0)
        registers = {name: self.cpu.reg_read(self.register(name)) for name in names}
        if registers[pc] == 0:
            return None
        low = registers[sp] - 128
        thread = Thread(steps + 1, registers, low, bytes(self.cpu.mem_read(low, bottom + STACK_SIZE - low)))
        return thread, [registers[pc], *reversed(self.calls[1:])]

    def every_step(self):
        sections = [s for s in self.info["sections"] if s["name"] in (".data", ".bss", "__common", "__bss")]
        self.data, self.data_size = int(sections[0]["address"], 16), sections[0]["size"]
        steps = []
        while step := self.thread_after(len(steps)):
            steps.append(step)
        return steps

    def module(self, program, system):
        identity = self.info["id"].replace("-", "")
        name = program.stem + ".pdb" if system == "windows" else program.name
        record = (dump_writer.build_id_record(identity) if system == "linux" else
                  dump_writer.guid_record(identity[:32], int(identity[32:] or "0", 16), name))
        return Module(program.name, self.base, 0x100000, record)


@functools.cache
def emulated(root, arch, system, *flags):
    """The program, a dump with a thread for each step of it, and the right addresses for each thread."""
    folder = root / "-".join([arch, system, *flags])
    folder.mkdir(exist_ok=True)
    program = build_frames(folder, arch, system, *flags)
    emulator = Emulator(program, arch)
    steps = emulator.every_step()
    assert len(steps) > 150
    (folder / "dump").write_bytes(
        dump_writer.minidump(arch, system, [thread for thread, _ in steps], [emulator.module(program, system)]))
    return program, folder / "dump", [[hex(address) for address in right] for _, right in steps]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("frames")


def threads_of(*arguments):
    return json.loads(xinspect("stack", "--json", *arguments).stdout)["threads"]


def unwound(root, arch, system, *flags):
    """[(the right addresses, the thread as xinspect gives it)]."""
    _, dump, right = emulated(root, arch, system, *flags)
    return list(zip(right, threads_of(dump), strict=True))


def addresses(thread):
    return [frame["address"] for frame in thread["frames"] if not frame["inlined"]]


FRAME_POINTERS = ["-fomit-frame-pointer", "-fno-omit-frame-pointer"]
KINDS = [(arch, system, frame_pointer) for arch in ("x86_64", "arm64") for system in ("windows", "apple", "linux")
         for frame_pointer in FRAME_POINTERS] + [("arm", "linux", "-marm"), ("arm", "linux", "-mthumb")]


@pytest.mark.parametrize("arch, system, flag", KINDS)
def test_every_instruction(root, arch, system, flag):
    for right, thread in unwound(root, arch, system, flag):
        assert (addresses(thread), thread["stopped"]) == (right, None)
        assert {frame["found_by"] for frame in thread["frames"]} <= {"context", "unwind-info"}, right


@pytest.mark.parametrize("frame_pointer", FRAME_POINTERS)
def test_x86_frame_data(root, frame_pointer):
    """It says nothing of arguments that are being pushed, so there a thread may stop, or skip to a frame pointer."""
    threads = unwound(root, "i386", "windows", frame_pointer)
    for right, thread in threads:
        by_rules = [frame["found_by"] != "frame-pointer" for frame in thread["frames"]] + [False]
        assert addresses(thread)[:by_rules.index(False)] == right[:by_rules.index(False)]
    assert sum(addresses(thread) == right for right, thread in threads) > 0.8 * len(threads)


def exported(tmp_path, program, dump):
    """A copy of the dump, with only a tree of symbols beside it."""
    result = xinspect("export", "--format", "sym", program, "-o", tmp_path / "exported")
    assert result.returncode in (0, 1), result.stderr
    _, _, _, identity, name = (tmp_path / "exported").read_text().splitlines()[0].split()
    folder = tmp_path / "symbols" / name / identity
    folder.mkdir(parents=True)
    (tmp_path / "exported").rename(folder / (name.removesuffix(".pdb") + ".sym"))
    return shutil.copy(dump, tmp_path)


@pytest.mark.parametrize("arch, system, flag", KINDS)
def test_every_instruction_by_exported_records(root, tmp_path, arch, system, flag):
    program, dump, right = emulated(root, arch, system, flag)
    threads = threads_of(exported(tmp_path, program, dump), "--debug-dir", tmp_path / "symbols")
    assert [addresses(thread) for thread in threads] == right


@pytest.mark.parametrize("arch, system, flag", KINDS + [("i386", "windows", flag) for flag in FRAME_POINTERS])
def test_breakpad_unwinds_by_exported_records(root, tmp_path, arch, system, flag):
    """Its walker prints the registers of each frame. Those after the outermost come from its scan."""
    need("minidump_stackwalk")
    program, dump, right = emulated(root, arch, system, flag)
    said = run("minidump_stackwalk", exported(tmp_path, program, dump), tmp_path / "symbols").stdout
    agree = []
    for thread, expected in zip(said.split("\nThread ")[1:], right, strict=True):
        found = re.findall(r" (?:pc|[er]ip) = (\w+).*?Found by: (.*?)\n", thread + "\n", re.S)[:len(expected)]
        agree.append([hex(int(address, 16) & ~(arch == "arm")) for address, _ in found] == expected and
                     all(method == "call frame info" for _, method in found[1:]))
        assert agree[-1] or arch == "i386", (expected, found)
    assert sum(agree) > 0.8 * len(agree)
