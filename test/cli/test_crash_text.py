"""A log in which no frame is read passes only on evidence, and each frame's place in its report."""

import gzip
import json
import uuid

import pytest
from logs import STACK, log, named, rewrite
from stand_ins import SYMBOLS
from support import TESTDATA, xinspect
from log_samples import BASE, BUILD_ID, FILES, FORMATS, MAIN, MAPS, OUTER, USE, UUID, kscrash

OVEN = TESTDATA / "dumps/oven"

SERVER_LOG = "".join(
    f"2026-01-05T10:00:{n % 60:02}.{n:06}Z DEBUG: [worker-{n % 8}] request={uuid.UUID(int=n * 7919 << 70)} "
    f"GET /orders/{n * 4099} 200 {4198400 + n} bytes, flags {0x1000 + n * 256:#x}, buffer {0x7fa293227000 + 64 * n:#x} "
    f"commit {n * 104729 << 130:040x}\n" for n in range(1, 300)) + """\
Installing a handler for SIGSEGV and SIGBUS
Received SIGTERM (signal 15); shutting down
Health Check failed: timeout; recovered from panic: no rye
[Warning] Aborted connection 41 to db: 'shop'
Traceback (most recent call last):
  File "app.py", line 3, in <module>
KeyError: 'rye'
 PSYoungGen total 2560K, used 1K [0x00000000ffd00000, 0x0000000100000000, 0x0000000100000000)
"Finalizer" daemon prio=8 tid=0x00007f3c0c0d1000 nid=0x1a in Object.wait() [0x00007f3bf9a2b000]
session 0x7fa293227000 unknown command; display at :0; send of 9 bytes failed (Missing key)
SQLSTATE[42000]: Syntax error or access violation
java.lang.IllegalStateException: no rye
\tat shop.Till.ring(Till.java:12)
"""


@pytest.mark.parametrize("files", [[], FILES, [OVEN]], ids=["folder", "position-independent", "fixed"])
def test_an_ordinary_log_passes(files):
    result = rewrite(SERVER_LOG, *files)
    assert (result.returncode, result.stdout) == (0, SERVER_LOG), result.stderr


@pytest.mark.parametrize("line, why", [
    ("Segmentation fault (core dumped)", "reports a crash"),
    ("worker 7 exited on signal 11", "reports a crash"),
    ("app.service: Main process exited, code=dumped, status=11/SEGV", "reports a crash"),
    ("shop-web-1 exited with code 139", "reports a crash"),
    ("free(): invalid pointer", "reports a crash"),
    ("F1231 10:00:00.000000  1234 till.cc:7] Check failed: open", "reports a crash"),
    ("1/1 Test #1: till ....***Exception: SegFault  0.01 sec", "reports a crash"),
    ("Process finished with exit code -1073741819 (0xC0000005)", "reports a crash"),
    ("panic: the oven is cold", "reports a crash"),
    ("Speicherzugriffsfehler (Speicherabzug geschrieben)", "reports a crash"),
    ("Please report this as a GHC bug:", "reports a crash"),
    ("Error: unhandled exception: index 3 not in 0 .. 2 [IndexDefect]", "reports a crash"),
    ('{"msg":"Frame","attr":{"frame":{"a":"55D0C0A0B0C2"}}}', "reports a crash"),
    ("zsh: trace trap  ./oven", "reports a crash"),
    ("Fatal error. System.AccessViolationException: Attempted to read", "reports a crash"),
    ("*** Program crashed: Bad pointer dereference at 0x4 ***", "reports a crash"),
    ("0x55d0c0de1189 0x55d0c0de1289", "may be one"),
    ("??:? [0x55d0c0de1189]", "may be one"),
    ("1: 100 [1: 100] @ 0x55d0c0de1189 0x55d0c0de1289 0x7f3c1a2b3c4d", "may be one"),
    ("till;0x55d0c0de1189;0x55d0c0de1289 12", "may be one"),
    ("till   000055D0C0DE1189  Unknown    Unknown  Unknown", "may be one"),
    ("till.exe!00007ff6a1b2c3d4()", "may be one"),
    ("> /usr/bin/till() [0x9189]", "may be one"),
    ("0  Till   0x9189 (Missing)", "may be one"),
    ("Aborted", "reports a crash"),
    ("terminate called after throwing an instance of 'int'", "reports a crash"),
    ('{"frames": [{"instruction_addr": 4331}]}', "reports a crash"),
    ("F/google-breakpad( 41): -----BEGIN BREAKPAD MICRODUMP-----", "xinspect stack"),
    ("died near 0x401019", "points into"),
    ("where=0000000000401019", "points into"),
    (f"returned to {OUTER:#06x}", "points into"),
    (f'{{"debug_id": "{BUILD_ID}"}}', "identity of a known image"),
    (f"slice {UUID}", "identity of a known image"),
])
def test_a_sign_of_a_crash_fails_and_is_quoted(line, why):
    result = rewrite(f"{SERVER_LOG}{line}\n", OVEN, *FILES)
    assert result.returncode == 1 and why in result.stderr
    assert line in result.stderr or "MICRODUMP" in line


@pytest.mark.parametrize("prefix", ["[2026-01-05 10:00:00.000012][7] till.h:117]", "01-05 10:00:00.000012 till.h:117",
                                    "1767607200 till.h:117"])
@pytest.mark.parametrize("lines", [["started at 0000", "Segmentation fault"], ["#0 0x91782b (unknown)"],
                                   ["#1: [0x55d0c0de1189]", "#2: [0x55d0c0de1289]"],
                                   ["frame 0: 0x55d0c0de1189", "frame 1: 0x55d0c0de1289"]])
def test_a_loggers_date_and_source_line_are_no_part_of_a_frame(prefix, lines):
    assert rewrite("".join(f"{prefix} {line}\n" for line in lines)).returncode == 1


@pytest.mark.parametrize("frame", ["(EE) 0: /usr/lib/xorg/Xorg (?+0x0) [0x55d0c0de1189]",
                                   "#0 0x000055d0c0de1189 at ./till",
                                   "0    libtill.so    0x00007f3c1a2b3c4d <unavailable> + 4489",
                                   "0    Till    0x0000000102230400 <redacted> + 12"])
def test_a_word_for_the_lack_of_a_name_is_no_name(frame):
    assert rewrite(f"Backtrace:\n{frame}\n").returncode == 1


def test_the_x_server_gives_an_images_start_and_an_offset():
    text = "".join(f"(EE) 1: {FILES[0]} ({BASE:#x}+{place:#x}) [{BASE + place:#x}]\n" for place in (OUTER, MAIN))
    assert named(rewrite(text).stdout) == STACK[-2:]


def test_a_number_in_a_memory_map_is_a_sign():
    assert rewrite(MAPS + f'{{"pc": {BASE + USE}}}\n').returncode == 1
    assert rewrite(MAPS + f'{{"pc": {BASE - 1}}}\n').returncode == 0


def test_a_report_whose_frames_are_all_named_passes():
    text = "".join(line for line in rewrite(log("asan.log")).stdout.splitlines(True) if "+0x" not in line)
    result = rewrite(text)
    assert "SEGV" in text and (result.returncode, result.stdout) == (0, text)
    assert rewrite("panic: SIGSEGV\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:12 +0x1d\n").returncode == 0


@pytest.mark.parametrize("name", ["gdb", "rust", "glog", "abseil", "boost", "node", "hs_err", "valgrind"])
def test_a_memory_map_may_come_before_or_after_the_frames(name):
    text, stack = FORMATS[name]
    frames = text.replace(MAPS, "")
    for whole in MAPS + frames, frames + MAPS, MAPS + "Some text.\n" * 2000 + frames:
        assert named(rewrite(whole, *FILES).stdout) == stack


def positions(text, *files):
    answers = [json.loads(line) for line in rewrite(text, *files, "--json").stdout.splitlines()]
    return [(each["thread"], each["number"], each["signal"]) for each in answers]


def test_json_gives_each_frames_thread_number_and_signal():
    frames = FORMATS["gdb"][0].replace(MAPS, "")
    text = (f"Program terminated with signal SIGSEGV, Segmentation fault.\nThread 2 (Thread 0x7f (LWP 42)):\n{frames}"
            f"Thread 1 (Thread 0x7e (LWP 41)):\n{frames}{MAPS}")
    assert positions(text, *FILES) == [(thread, n, "SIGSEGV") for thread in ("42", "41") for n in range(3)]
    text = "pid: 7, tid: 9, name: baker  >>> oven <<<\nsignal 6 (SIGABRT), code -1\n" + FORMATS["tombstone"][0]
    assert positions(text) == [("9", n, "SIGABRT") for n in range(3)]
    assert positions(log("glibc.log") * 2 + "\nnext\nline\nsignal 8\n" + log("glibc.log"))[6:] == [
        (None, n, "SIGFPE") for n in range(3)]
    assert positions(json.dumps(kscrash()) + "\n") == [("0", n, "SIGSEGV") for n in range(3)]


def test_kscrash_sends_a_list_of_reports_on_one_line():
    assert named(rewrite(json.dumps([kscrash()] * 3) + "\n").stdout) == STACK * 3


def field(number, value):
    """One field of a protocol buffer."""
    def varint(n):
        return bytes([n & 0x7f | 0x80]) + varint(n >> 7) if n > 0x7f else bytes([n])
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def tombstone():
    frames = [field(4, field(1, place) + field(6, "/data/app/libcrash.so") + field(8, BUILD_ID))
              for place in (USE, OUTER - 1, MAIN - 1)]
    threads = [field(16, field(1, id) + field(2, field(1, id) + field(2, name) + b"".join(stack)))
               for id, name, stack in [(7, "oven", []), (10, "baker", frames)]]
    return (field(1, 3) + field(2, "example/phone/phone:14/A/1:user/keys") + field(5, 7) + field(6, 10)
            + field(10, field(1, 6) + field(2, "SIGABRT")) + field(14, "too hot\033[2J") + b"".join(threads))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_tombstone_in_protobuf(pack, tmp_path):
    (tmp_path / "tombstone_00.pb").write_bytes(pack(tombstone()))
    result = xinspect("symbolize", "--log", tmp_path / "tombstone_00.pb", "--debug-dir", SYMBOLS)
    assert (named(result.stdout), result.returncode) == (STACK, 0), result.stderr
    assert "tid: 10, name: baker" in result.stdout.split("---")[0] and "signal 6 (SIGABRT)" in result.stdout
    assert "Abort message: 'too hot" in result.stdout and "\033" not in result.stdout


def test_a_tombstone_that_is_cut_off_fails(tmp_path):
    (tmp_path / "cut.pb").write_bytes(tombstone()[:-20])
    result = xinspect("symbolize", "--log", tmp_path / "cut.pb", "--debug-dir", SYMBOLS)
    assert result.returncode == 1 and "SIGABRT" in result.stdout and "tombstone" in result.stderr
