"""A log in each format, of the program in testdata/logs.

That program crashes on a function's first instruction and returns from each call to another line, so a wrong rule for
return addresses gives a wrong line. The layouts follow the source of the programs that print them.
"""

import json
import re
import struct

from logs import STACK, log
from stand_ins import LOGS, SYMBOLS

# These come from llvm-nm and llvm-objdump, through testdata/logs/build.sh.
USE, OUTER, MAIN = (int(text, 16) for text in re.findall(r"crash\+(0x\w+)", log("asan.log"))[:3])
OUTER, MAIN = OUTER + 1, MAIN + 1
BUILD_ID = re.search(r"BuildId: (\w+)", log("asan.log"))[1]
UUID = re.search(r"<([\dA-F-]+)>", log("apple.crash"))[1]
MAC_USE, MAC_OUTER, MAC_MAIN = map(int, re.findall(r"0x102230000 \+ (\d+)", log("apple.crash")))
BASE = 0x55F6BDA00000
MAC = 0x102230000
PLACES = [USE, OUTER, MAIN]
FILES = [LOGS / "crash", SYMBOLS / "linux.debug"]

MAPS = (f"{BASE:x}-{BASE + 0x1000:x} r--p 00000000 fe:00 1095    /opt/demo/crash\n"
        f"{BASE + 0x1000:x}-{BASE + 0x2000:x} r-xp 00000000 fe:00 1095    /opt/demo/crash\n")
IMAGES = f"\nBinary Images:\n  {MAC:#x} - {MAC + 0x3fff:#x} +My App (1.0) <{UUID}> /Applications/My App\n"
GUID_ORDER = bytes.fromhex(BUILD_ID)[:16]
BREAKPAD_ID = (struct.pack(">IHH", *struct.unpack("<IHH", GUID_ORDER[:8])) + GUID_ORDER[8:]).hex().upper() + "0"


def rows(pattern, base=0, step_back=0):
    return "".join(pattern.format(n=n, place=place - (step_back if n else 0), offset=place,
                                  address=base + place - (step_back if n else 0)) + "\n"
                   for n, place in enumerate(PLACES))


def callers(pattern):
    return "".join(rows(pattern, BASE).splitlines(True)[1:])


def mac_tree(pattern):
    return "".join(pattern.format(indent="  " * depth, offset=offset, address=MAC + offset) + "\n"
                   for depth, offset in enumerate([MAC_MAIN, MAC_OUTER, MAC_USE]))


def metrickit(offset_of=lambda offset: offset):
    frame = None
    for offset in MAC_MAIN, MAC_OUTER, MAC_USE:
        frame = {"binaryUUID": UUID, "binaryName": "My App", "sampleCount": 1, "address": MAC + offset,
                 "offsetIntoBinaryTextSegment": offset_of(offset), **({"subFrames": [frame]} if frame else {})}
    tree = {"callStackPerThread": True, "callStacks": [{"threadAttributed": True, "callStackRootFrames": [frame]}]}
    return json.dumps({"crashDiagnostics": [{"diagnosticMetaData": {"signal": 11}, "callStackTree": tree}]},
                      indent=2) + "\n"


def kscrash():
    frames = [{"object_name": "My App", "object_addr": MAC, "symbol_name": "_mh_execute_header", "symbol_addr": MAC,
               "instruction_addr": MAC + offset} for offset in (MAC_USE, MAC_OUTER, MAC_MAIN)]
    return {"binary_images": [{"image_addr": MAC, "image_size": 0x4000, "name": "/Applications/My App", "uuid": UUID}],
            "crash": {"error": {"type": "mach", "signal": {"name": "SIGSEGV"}},
                      "threads": [{"index": 0, "crashed": True, "backtrace": {"contents": frames}}]}}


CODE = f"crash[{BASE + 0x1000:x}+1000]"

# name: (log, the functions that it must name)
FORMATS = {
    "tombstone": (rows("  #{n:02} pc {place:016x}  /data/app/base.apk!libcrash.so (offset 0x4000) (BuildId: "
                       + BUILD_ID + ")", step_back=1), STACK),
    "coredumpctl": (f"Module crash with build-id {BUILD_ID}\nStack trace of thread 7:\n"
                    + rows("#{n:<2} {address:#018x} n/a (crash + {place:#x})", BASE), STACK),
    "eu-stack": (rows("#{n:<2} {address:#018x}\n    [" + BUILD_ID + f"]@{BASE:#x}" + "+{offset:#x}", BASE), STACK),
    "gdb": (rows("#{n:<2} {address:#018x} in ?? ()", BASE) + MAPS, STACK),
    "valgrind": (MAPS + rows("==7==    by {address:#x}: ??? (in /opt/demo/crash)", BASE, 1).replace("by", "at", 1),
                 STACK),
    "segfault": (f"crash[7]: segfault at 0 ip {BASE + USE:016x} sp 00007ffc00000010 error 4 in "
                 f"crash[{BASE + 0x1000:x}+1000] likely on CPU 1 (core 1, socket 0)\n", STACK[:2]),
    "trap": (f"traps: crash[7] trap invalid opcode ip:{BASE + USE:x} sp:7ffc00000010 error:0 in "
             f"crash[{USE - 0x1000:x},{BASE + 0x1000:x}+1000]\n", STACK[:2]),
    "PowerPC": (f"crash[7]: segfault (11) at 0 nip {BASE + USE:x} lr 7fff0 code 1 in {CODE}\n", STACK[:2]),
    "arm64": (f"crash[7]: unhandled exception: DABT (lower EL), ESR 0x92000006, level 2 translation fault in {CODE}\n"
              f"pstate: 60000000 (nZCv daif)\npc : {BASE + USE:016x}\n", STACK[:2]),
    "RISC-V": (f"crash[7]: unhandled signal 11 code 0x1 at 0x0000000000000000 in {CODE}\n"
               f"epc : {BASE + USE:016x} ra : 0000003f00000010 sp : 0000003fff000000\n", STACK[:2]),
    "s390": (f"User process fault: interruption code 003b ilc:3 in {CODE}\n"
             f"User PSW : 0705000180000000 {BASE + USE:016x}\n", STACK[:2]),
    "MIPS": (f"epc = {BASE + USE:016x} in {CODE}\n", STACK[:2]),
    "Flutter": (f"os: android arch: x64 comp: yes sim: no\nbuild_id: '{BUILD_ID}'\n" + rows(
        "    #{n:02} abs {address:016x} virt {place:016x} _kDartIsolateSnapshotInstructions+0x20", BASE, 1), STACK),
    "Python": (callers('  Binary file "/opt/demo/crash", at +{place:#x} [{address:#x}]'), STACK[2:]),
    "KSCrash": ("Thread 0 Crashed:\n" + "".join(
        f"{n}   My App   {MAC + offset:#018x} {MAC:#x} + {offset} (_mh_execute_header + {offset})\n"
        for n, offset in enumerate([MAC_USE, MAC_OUTER, MAC_MAIN])) + IMAGES, STACK),
    "KSCrash's JSON": (json.dumps(kscrash(), indent=2) + "\n", STACK),
    "rust": (callers("  {n:2}: {address:#18x} - <unknown>") + MAPS, STACK[2:]),
    "glog": (f"PC: @ {BASE + USE:#18x} (unknown)\n" + callers("    @ {address:#18x} (unknown)") + MAPS, STACK),
    "abseil": (callers("    @ {address:#18x}         32  (unknown)") + MAPS, STACK[2:]),
    "boost": (callers(" {n}# 0x{address:016X} in /opt/demo/crash") + MAPS, STACK[2:]),
    "node": (callers(" {n}: {address:#x}  [/opt/demo/crash]") + MAPS, STACK[2:]),
    "hs_err": ("Native frames: (J=compiled Java code)\n" + rows("C  [crash+{place:#x}]") + MAPS, STACK),
    "stackwalk": ("Thread 0 (crashed)\n" + rows(" {n}  app + {place:#x}\n    Found by: call frame info")
                  + f"Loaded modules:\n{BASE:#x} - {BASE + 0x3fff:#x}  app  ???  (main)  "
                  f"(WARNING: No symbols, app, {BREAKPAD_ID})\n", STACK),
    "watchOS": ("Thread 0 Crashed:\n" + "".join(f"{n}   My App   \t{0x4ca0000 + offset:#x} 0x4ca0000 + {offset}\n"
                                                for n, offset in enumerate([MAC_USE, MAC_OUTER, MAC_MAIN]))
                + IMAGES.replace(f"{MAC:#x}", "0x4ca0000").replace(f"{MAC + 0x3fff:#x}", "0x4ca3fff"), STACK),
    "signed": (f"Thread 0:\n1   (null) {0x3be3 << 40 | MAC + MAC_OUTER:#018x} 0x0 + 0\n" + IMAGES, ["outer"]),
    "sample": (mac_tree("    + {indent}12 ???  (in My App)  load address " + f"{MAC:#x}"
                        + " + {offset:#x}  [{address:#x}]") + IMAGES, STACK[::-1]),
    "spindump": (mac_tree("  {indent}12  ??? (My App + {offset}) [{address:#x}] 1-12") + IMAGES, STACK[::-1]),
    "MetricKit": (metrickit(), STACK),
    "MetricKit with load addresses": (metrickit(lambda offset: MAC), STACK),
}
