"""One test for each format of log."""

import gzip
import json
import re
import shutil
import time
import zipfile

import pytest
from log_samples import BASE, BREAKPAD_ID, BUILD_ID, FILES, FORMATS, MAC, MAC_OUTER, MAPS, OUTER, USE, UUID, rows
from logs import PASTES, STACK, each_line, log, named, rewrite
from stand_ins import LOGS, SYMBOLS, Client, line_of
from support import SLOWDOWN, TESTDATA, XINSPECT, not_on_windows, xinspect


@pytest.mark.parametrize("name", FORMATS)
def test_each_format(name):
    text, stack = FORMATS[name]
    result = rewrite(text, *FILES)
    assert (named(result.stdout), result.returncode) == (stack, 0), result.stdout + result.stderr
    assert "doubtful" not in result.stdout


@pytest.mark.parametrize("paste", PASTES)
def test_each_format_as_it_is_pasted(paste):
    # A payload has no header that shows how many words a prefix has, unless its first line does.
    for name, (text, stack) in FORMATS.items():
        if text.startswith("{") and paste not in ("crlf", "cr", "bom", "indented", "colour", "blank lines"):
            text = json.dumps(json.loads(text)) + "\n"
        assert named(rewrite(PASTES[paste](text), *FILES).stdout) == stack, name


TEXT_FORMATS = {name: sample for name, sample in FORMATS.items() if not sample[0].startswith(("{\"", "{\n"))}


def record(text):
    return json.dumps({"level": "fatal", "stack": text, "host": "till"}).replace("/", "\\/") + "\n"


def test_each_format_in_a_json_record():
    for name, (text, stack) in TEXT_FORMATS.items():
        result = rewrite(record(text), *FILES)
        stacks = "".join(json.loads(line)["stack"] for line in result.stdout.splitlines())
        assert (named(stacks), result.returncode) == (stack, 0), name


def test_each_format_with_a_record_for_each_line():
    """As Docker writes them."""
    for name, (text, stack) in TEXT_FORMATS.items():
        records = "".join(json.dumps({"log": line, "stream": "stderr", "time": "2026-12-25T10:00:01.25Z"}) + "\n"
                          for line in text.splitlines(True)).replace("<", "\\u003c")
        result = rewrite(records, *FILES)
        messages = "".join(json.loads(line)["log"] for line in result.stdout.splitlines())
        assert (named(messages), result.returncode) == (stack, 0), name


@pytest.mark.parametrize("pattern", ["| {} |", '"{}",7', "<p>{}</p>", "{} [pid 7]", "{} file=a.go"])
def test_frames_with_text_after_them_are_named_or_fail(pattern):
    for name, (text, stack) in TEXT_FORMATS.items():
        result = rewrite(each_line(pattern)(text), *FILES)
        assert named(result.stdout) == stack or result.returncode == 1, name


def test_a_record_in_a_record_and_an_array_of_frames():
    text, stack = FORMATS["Python"]
    assert named(json.loads(json.loads(rewrite(record(record(text)), *FILES).stdout)["stack"])["stack"]) == stack
    frames = [line for line in log("glibc.log").splitlines() if line.startswith("./")]
    assert named("\n".join(json.loads(rewrite(json.dumps(frames), *FILES).stdout))) == ["outer", "main"]


@pytest.mark.parametrize("separator", ["#012", "\\n", "<br>", " ", " | "])
def test_a_stack_on_one_line_is_named_or_fails(separator):
    read = set()
    for name, (text, stack) in TEXT_FORMATS.items():
        result = rewrite(text.replace("\n", separator) + "\n", *FILES)
        found = named(result.stdout.replace(separator, "\n") if " " not in separator else result.stdout)
        assert found == stack or result.returncode == 1, name
        assert found or result.stdout == text.replace("\n", separator) + "\n", name
        read |= {name} if found == stack else set()
    assert "tombstone" in read and (" " in separator or {"gdb", "glog", "rust"} <= read)


def test_a_record_with_no_frames_stays_as_it_was():
    text = record("caf\u00e9 at 0x7f0012345678\nand 0x7f0012345999\n")
    text += "C:\\new\\net 0x7f0012345678 1: 0x1234567 2: 0x1234568\n"
    result = rewrite(text, *FILES)
    assert (result.stdout, result.returncode) == (text, 0)


@pytest.mark.parametrize("name", FORMATS)
def test_with_no_symbols_a_format_fails_and_loses_nothing(name, tmp_path):
    text, _ = FORMATS[name]
    result = rewrite(text, symbols=None, cwd=tmp_path)
    assert result.returncode == 1 and "left with no name" in result.stderr
    assert result.stdout == text or text.startswith("{")


def test_formats_do_not_disturb_each_other():
    text = "".join(f"{text}Process:  next [1]\n" for text, _ in FORMATS.values())
    assert named(rewrite(text, *FILES).stdout) == [name for _, stack in FORMATS.values() for name in stack]


def test_json_keeps_the_order_of_frames_that_are_held():
    text = FORMATS["rust"][0].replace(MAPS, FORMATS["segfault"][0] + MAPS)
    answers = [json.loads(line) for line in rewrite(text, *FILES, "--json").stdout.splitlines()]
    assert [answer["frames"][-1]["function"] for answer in answers] == ["outer", "main", "use"]


def test_bare_addresses_are_placed_by_a_flag_or_not_at_all(tmp_path):
    text = FORMATS["gdb"][0].replace(MAPS, "")
    (tmp_path / "maps").write_text(MAPS.replace("\n", "\r\n"), encoding="utf-16")
    assert named(rewrite(text, *FILES, "--maps", tmp_path / "maps").stdout) == STACK
    assert named(rewrite(text, *FILES, "--load-address", hex(BASE)).stdout) == STACK
    too_few = rewrite(text, *FILES)
    assert (too_few.stdout, too_few.returncode) == (text, 1) and "--load-address" in too_few.stderr
    wrong = rewrite(text, *FILES, "--load-address", hex(BASE - 2))
    assert wrong.returncode == 1 and "another build" in wrong.stderr


def test_valgrinds_own_base_places_a_program():
    for base in 0x108000, 0x4000000:
        text = rows("==7==    by {address:#x}: ??? (in /opt/demo/crash)", base, 1).replace("by", "at", 1)
        assert named(rewrite(text.splitlines(True)[0], *FILES).stdout) == STACK[:2]
        assert named(rewrite(text, *FILES).stdout) == STACK


def test_a_map_places_frames_in_a_debug_file_alone(tmp_path):
    shutil.copy(SYMBOLS / "linux.debug", tmp_path / "crash.debug")
    assert named(rewrite(FORMATS["gdb"][0], tmp_path / "crash.debug").stdout) == STACK


def test_the_frame_below_a_signal_handler_is_not_stepped_back():
    text = f"#1  <signal handler called>\n#2  {BASE + USE:#018x} in ?? ()\n" + MAPS
    assert named(rewrite(text, *FILES).stdout) == STACK[:2]


@pytest.mark.parametrize("name, old, new", [
    ("segfault", "+1000]", "+5000]"), ("stackwalk", BREAKPAD_ID, "1" * 33), ("tombstone", BUILD_ID, "1" * 40),
    ("coredumpctl", BUILD_ID, "1" * 40), ("eu-stack", BUILD_ID, "1" * 40)])
def test_what_a_format_knows_of_the_build_is_checked(name, old, new):
    result = rewrite(FORMATS[name][0].replace(old, new).replace("app", "crash"), *FILES)
    assert (named(result.stdout), result.returncode) == ([], 1)


def test_a_library_inside_an_apk(tmp_path):
    with zipfile.ZipFile(tmp_path / "base.apk", "w") as package:
        package.write(SYMBOLS / "linux.debug", "lib/x86_64/libcrash.so")
    text = FORMATS["tombstone"][0]
    for log_text in text, re.sub(r" \(BuildId.*", "", text):
        assert named(rewrite(log_text, tmp_path / "base.apk", symbols=None).stdout) == STACK
        assert named(rewrite(log_text, "--prefix-map", f"/data/app={tmp_path}", symbols=None).stdout) == STACK


def test_a_console_trace_has_only_symbols():
    (offset,) = re.findall(r"outer \+ (\d+)", rewrite(log("apple.crash")).stdout)[:1]
    text = f"\t1   My App     {MAC + MAC_OUTER:#018x} outer + {offset}\n"
    assert named(rewrite(text, SYMBOLS / "Release.dSYM", "--arch", "arm64").stdout) == ["outer"]
    assert "name their files" in rewrite(text).stderr


def ips_with(**frame_members):
    header, body = log("apple.ips").split("\n", 1)
    report = json.loads(body)
    report["threads"][0]["frames"][1].update(frame_members)
    return header, report


def test_apples_own_name_is_kept():
    header, report = ips_with(symbol="Oven.outer(heat:)")
    text = rewrite(f"{header}\n{json.dumps(report)}\n").stdout
    assert re.search(rf"Oven.outer\(heat:\) \+ \d+ \(crash.c:{line_of('outer')}\)", text)
    header, report = ips_with(symbol="nearest_export", symbolLocation=9000)
    assert "[reported as nearest_export]" in rewrite(f"{header}\n{json.dumps(report)}\n").stdout


def test_an_ips_report_keeps_recursion_triage_and_notes():
    header, report = ips_with()
    report["threads"][0]["recursionInfoArray"] = [{"hottestElided": 2, "coldestElided": 5001, "depth": 5004}]
    report.update(ktriageinfo="VM - no memory\n", reportNotes=["dyld took too long"])
    text = rewrite(f"{header}\n{json.dumps(report)}\n").stdout
    assert re.search(r"5000 frames elided.*5004.*\n5002 +My App.* main ", text)
    assert "VM - no memory" in text and "dyld took too long" in text


def test_a_report_over_the_ceilings_is_kept_and_said_to_be():
    text = '{"bug_type":"309"}\n{"threads":[],"usedImages":[],"x":[' + "{}," * 1_100_000 + "{}]}\n"
    result = rewrite(text)
    assert (result.stdout == text, result.returncode) == (True, 1) and "ceilings" in result.stderr


def test_a_deep_metrickit_stack():
    frame = f'{{"binaryUUID":"{UUID}","offsetIntoBinaryTextSegment":{MAC_OUTER},"subFrames":['
    text = '{"callStacks":[{"callStackRootFrames":[' + frame * 3000 + "]}" * 3000 + "]}]}\n"
    assert rewrite(text).stdout.count(f"(crash.c:{line_of('outer')})") == 2999


@pytest.mark.parametrize("text", [
    "stack of worker 7:\n  frame 0 => 0x55f6bda012a0\n  frame 1 => 0x55f6bda012bc\n",
    "  * frame #0: 0x0000000100003f2c a.out`___lldb_unnamed_symbol1 + 12\n",
    "Backtrace:\n  0x4f1a2b\n  0x4f1c00\n",
    "backtrace: 0x4011d6 0x401200 0x7fa293227249\n",
    "0x55f6bda012a0\n0x55f6bda012bc\n0x7fa293227249\n",
    "crashed in libfoo.so+0x1234\n",
    "Call Trace:\n [<ffffffff81234567>]\n",
    "[0] 0x55f6bda012a0 ?\n[1] 0x55f6bda012bc ?\n[2] 0x55f6bda012c9 ?\n",
    "thread 'main' panicked\nstack backtrace:\n   0: <unknown>\n",
])
def test_frames_that_are_not_understood_fail(text):
    result = rewrite(text)
    assert (result.stdout, result.returncode) == (text, 1)
    assert "holds no frame" not in result.stderr
    assert any(line.strip() in result.stderr for line in text.splitlines()) or "RUST_BACKTRACE=full" in result.stderr


@pytest.mark.parametrize("text", [
    "flags 0x1f, served 12 requests\n",
    "allocated buffer at 0x7fa293227000\nfreed buffer at 0x7fa293227000\nallocated buffer at 0x7fa293228000\n",
    "rax 0x7fa293227000 rbx 0x7fa293227008 rcx 0x7fa293227010\n" * 4,
    "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nValueError: 3\n",
    "goroutine 1 [running]:\nmain.main()\n\t/src/main.go:5 +0x1d\n",
    "    #0 0x55f6bda012a0 in use /src/crash.c:11:10\n    #1 0x55f6bda012bc in outer /src/crash.c:15:3\n",
    "commit 0000aa3bc1d2e3f405162738495a6b7c8d9e0f10\nthe PC: is off\n",
    "peer: db.example, address: 10.0.0.1, id: 0xdeadbeef, seq: 0x00000001, ack: 0x00000002\n",
])
def test_a_log_with_no_frames_to_name_passes(text):
    result = rewrite(text)
    assert (result.stdout, result.returncode) == (text, 0), result.stderr


@pytest.mark.parametrize("name", FORMATS)
def test_our_own_output_is_not_taken_for_unknown_frames(name):
    assert "not read" not in rewrite(rewrite(FORMATS[name][0], *FILES).stdout, *FILES).stderr


@pytest.mark.parametrize("content, kind", [
    ((LOGS / "crash").read_bytes(), "an ELF file"), ((TESTDATA / "hello/hello-macos").read_bytes(), "a Mach-O file"),
    ((TESTDATA / "hello/hello-windows.exe").read_bytes(), "a PE file"), (log("asan.log").encode("utf-16-le"), "UTF-16"),
    *(((TESTDATA / f"dumps/oven.{name}").read_bytes(), "xinspect stack") for name in ("core", "macho-core", "dmp")),
    (bytes(range(1, 256)) * 20, "binary data")],
    ids=["elf", "macho", "pe", "utf-16", "core", "macho core", "minidump", "junk"])
def test_a_binary_file_is_named_for_what_it_is(content, kind):
    result = xinspect("symbolize", "--log", "-", input=content, text=False)
    assert result.returncode != 0 and kind in result.stderr.decode()


@pytest.mark.parametrize("save", [lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode())],
                         ids=["utf-16", "gzip"])
def test_a_log_as_it_is_saved(save):
    result = xinspect("symbolize", "--log", "-", "--debug-dir", SYMBOLS, input=save(log("apple.crash")), text=False)
    assert result.stdout.decode().lstrip("\ufeff") == rewrite(log("apple.crash")).stdout


@pytest.mark.parametrize("flags", [["--data"], ["--return-address"], ["--format", "atos"]])
def test_an_ignored_flag_is_mentioned(flags):
    assert f"{flags[0]} is ignored" in rewrite(log("asan.log"), *flags).stderr


@pytest.mark.parametrize("name", ["asan.log", "apple.crash", "apple.ips"])
def test_source_text(name):
    text = rewrite(log(name), "--source", "0", "--prefix-map", f"/src={LOGS}").stdout
    assert re.search(rf"outer.*\n +> +{line_of('outer')} +use\(nowhere\);", text)


def test_a_report_given_without_the_flag_gets_the_command():
    for words in [LOGS / "apple.ips"], [LOGS / "crash", LOGS / "apple.ips"]:
        result = xinspect("symbolize", *words)
        assert result.returncode == 2 and f"symbolize --log {LOGS}/apple.ips" in result.stderr


def test_a_folder_of_reports(tmp_path):
    (tmp_path / "in/old").mkdir(parents=True)
    (tmp_path / "in/a.ips").write_text(log("apple.ips"))
    (tmp_path / "in/old/b.log.gz").write_bytes(gzip.compress(FORMATS["tombstone"][0].encode()))
    command = ["symbolize", "--log", tmp_path / "in", "--debug-dir", SYMBOLS, "--output-dir"]
    result = xinspect(*command, tmp_path / "out")
    assert result.returncode == 1 and "a.ips: 1 of" in result.stderr and "b.log" not in result.stderr
    assert (tmp_path / "out/a.ips.txt").read_text() == rewrite(log("apple.ips")).stdout
    assert named((tmp_path / "out/old/b.log").read_text()) == STACK
    assert xinspect(*command, tmp_path / "in").returncode == 2
    assert (tmp_path / "in/a.ips").read_text() == log("apple.ips")


def test_a_report_is_written_whole_or_not_at_all(tmp_path):
    for folder in "in", "out":
        (tmp_path / folder).mkdir()
    shutil.copy(LOGS / "crash", tmp_path / "in/refused")
    shutil.copy(LOGS / "crash", tmp_path / "in/new")
    (tmp_path / "in/cut.gz").write_bytes(gzip.compress(b"a line\n" * 100_000)[:-20])
    (tmp_path / "in/good").write_text("a line\n")
    for name in "refused", "cut", "good":
        (tmp_path / "out" / name).write_text("earlier\n")
    result = xinspect("symbolize", "--log", tmp_path / "in", "--output-dir", tmp_path / "out")
    assert result.returncode == 2 and "wrote 1 report to" in result.stderr and "3 files left out" in result.stderr
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {
        "refused": "earlier\n", "cut": "earlier\n", "good": "a line\n"}


@not_on_windows("Wine shows a Unix link as the file that it leads to")
def test_a_link_in_the_output_folder_never_changes_an_input(tmp_path):
    for folder in "in/old", "out":
        (tmp_path / folder).mkdir(parents=True)
    for name in "a", "old/b":
        (tmp_path / "in" / name).write_text(log("asan.log"))
    for name in "a", "old":
        (tmp_path / "out" / name).symlink_to(tmp_path / "in" / name)
    result = xinspect("symbolize", "--log", tmp_path / "in", "--debug-dir", SYMBOLS, "--output-dir", tmp_path / "out")
    assert result.returncode == 2 and "leads into" in result.stderr and named((tmp_path / "out/a").read_text())
    assert (tmp_path / "in/a").read_text() == (tmp_path / "in/old/b").read_text() == log("asan.log")


@not_on_windows("Wine shows a Unix link as the folder that it leads to")
def test_hidden_reports_and_linked_folders_are_copied(tmp_path):
    for name in "in/.a", "in/.DS_Store", "elsewhere/b":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(log("asan.log"))
    (tmp_path / "in/more").symlink_to("../elsewhere")
    command = "symbolize", "--log", "in", "--debug-dir", SYMBOLS, "--output-dir"
    assert "wrote 2 reports" in xinspect(*command, "out", cwd=tmp_path).stderr
    assert named((tmp_path / "out/.a").read_text()) and named((tmp_path / "out/more/b").read_text())

    (tmp_path / "back").mkdir()
    (tmp_path / "back/more").symlink_to("../elsewhere")
    for output, cause in ("elsewhere", "overlaps in/more/b"), ("back", "leads into"):
        result = xinspect(*command, output, cwd=tmp_path)
        assert result.returncode == 2 and cause in result.stderr
        assert (tmp_path / "elsewhere/b").read_text() == log("asan.log")


def ask_until_named(client, line):
    deadline = time.monotonic() + 10 * SLOWDOWN
    while not (found := named(client.ask(line, "\n"))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return found


@pytest.mark.parametrize("has_binary", [False, True])
def test_symbols_that_come_after_a_frame_are_found(tmp_path, has_binary):
    line = log("asan.log").splitlines(True)[2]
    if has_binary:
        shutil.copy(LOGS / "crash", tmp_path)
    with Client(XINSPECT, "symbolize", "--log", "-", "--debug-dir", tmp_path) as client:
        assert named(client.ask(line, "\n")) == []
        shutil.copy(SYMBOLS / "linux.debug", tmp_path)
        assert ask_until_named(client, line) == ["outer"]


@pytest.mark.parametrize("has_identity", [False, True])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_deployment_never_gives_the_other_builds_names(tmp_path, has_identity, in_place):
    shutil.copy(SYMBOLS / "linux.debug", tmp_path / "app")
    other = (tmp_path / "app").read_bytes().replace(b"outer", b"wrong").replace(bytes.fromhex(BUILD_ID), b"1" * 20)
    line = f"#1 0x1 ({tmp_path}/app+{OUTER - 1:#x})" + (f" (BuildId: {BUILD_ID})\n" if has_identity else "\n")
    with Client(XINSPECT, "symbolize", "--log", "-") as client:
        assert named(client.ask(line, "\n")) == ["outer"]
        time.sleep(0.05)
        (tmp_path / ("app" if in_place else "new")).write_bytes(other)
        if not in_place:
            (tmp_path / "new").rename(tmp_path / "app")
        for _ in range(3):
            time.sleep(0.12)
            reply = client.ask(line, "\n")
            assert reply == line or named(reply) == ["outer"]
        assert (reply != line) == (has_identity and not in_place)
