"""`triage` on the sample dumps and logs."""

import json
import shutil
from collections import Counter

import pytest
from dump_samples import AFTER_TURN, FOLDER, TURN, oven_minidump, under_bake
from logs import log, rewrite
from stand_ins import LOGS, SYMBOLS
from support import not_on_windows, report, xinspect
from log_samples import FORMATS

FLAGS = ["--debug-dir", SYMBOLS, "--debug-dir", FOLDER]


def signature(text, tmp_path):
    (tmp_path / "crash.log").write_text(text)
    (group,) = report("triage", tmp_path / "crash.log", *FLAGS)["groups"]
    return group["signature"]


@pytest.fixture
def crashes(tmp_path):
    for name in "asan.log", "apple.crash", "apple.ips", "crash":
        shutil.copy(LOGS / name, tmp_path)
    (tmp_path / "named.log").write_text(rewrite(log("asan.log")).stdout * 2)
    (tmp_path / "server.log").write_text("listening on port 80\n")
    for number in range(2):
        (tmp_path / f"{number}.dmp").write_bytes(oven_minidump(under_bake(TURN, AFTER_TURN, id=7 + number)))
    return tmp_path


def test_each_bug_is_given_once(crashes):
    found = report("triage", crashes, *FLAGS)
    assert [(group["function"], group["count"]) for group in found["groups"]][0] == ("peek", 5)
    assert found["groups"][0]["signature"] == "fault: peek < use < outer"
    assert [group["count"] for group in found["groups"] if group["function"] == "turn"] == [2]
    assert (found["unread"], found["without_crash"]) == ([], 2)
    assert "    5  fault: peek < use < outer" in xinspect("triage", crashes, *FLAGS).stdout


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "xztar"])
def test_an_archive_of_crashes_is_not_passed_over(crashes, form, tmp_path_factory):
    archive = shutil.make_archive(tmp_path_factory.mktemp("sent") / "crashes", form, crashes)
    (unread,) = report("triage", archive, *FLAGS, status=1)["unread"]
    assert "unpack it first" in unread["reason"]


def test_a_named_stack_in_another_layout_is_not_passed_over(tmp_path):
    (tmp_path / "lldb.log").write_text(log("asan.log") + """\
* thread #1, name = 'oven', stop reason = signal SIGSEGV: invalid address (fault address: 0x0)
  * frame #0: 0x0000555555555139 oven`bake(tray=0x0000000000000000) at oven.c:6:46
""")
    found = report("triage", tmp_path, *FLAGS, status=1)
    assert len(found["groups"]) == 1 and "oven`bake" in found["unread"][0]["reason"]


def test_a_frame_whose_argument_has_several_lines(tmp_path):
    text = '#0  0x555555555139 in bake (note=0x4020 "at 0x10\\nagain\\n") at a.c:6\n'
    text += '#1  0x555555555160 in main () at a.c:7\n'
    assert signature("Program received signal SIGSEGV\n" + text, tmp_path) == "fault: bake < main"


@not_on_windows("Wine shows a Unix link as the folder that it leads to")
def test_hidden_files_and_linked_folders_are_read_once(tmp_path):
    for name in "crashes/today/a.log", "crashes/.b.log", "elsewhere/c.log", "beside.log":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(LOGS / "asan.log", tmp_path / name)
    (tmp_path / "crashes/.DS_Store").write_bytes(bytes(range(256)))
    for name, target in {"latest": "today", "more": "../elsewhere", "up": "..", "more/again": "."}.items():
        (tmp_path / "crashes" / name).symlink_to(target)
    (group,) = report("triage", "crashes", *FLAGS, cwd=tmp_path)["groups"]
    assert group["inputs"] == ["crashes/.b.log", "crashes/more/c.log", "crashes/today/a.log"]


@pytest.mark.parametrize("name, contents", [
    ("MEMORY.DMP", b"PAGEDU64" + bytes(9000)), ("core.12", bytes(9000)), ("a.dmp", b"<html>403 Forbidden</html>\n"),
    ("upload", b'Content-Disposition: form-data; name="upload_file_minidump"\r\n\r\nMDMP' + bytes(99))],
    ids=["kernel", "zeros", "page", "upload"])
def test_what_should_be_a_dump_is_not_passed_over(name, contents, tmp_path):
    (tmp_path / name).write_bytes(contents)
    (tmp_path / "core.log").write_text("started\n")
    found = report("triage", tmp_path, status=1)
    assert (len(found["unread"]), found["without_crash"]) == (1, 1)


def test_each_microdump_of_a_log_is_a_crash(tmp_path):
    thread = under_bake(TURN, AFTER_TURN)
    (tmp_path / "dump").write_bytes(oven_minidump(thread))
    rows = (FOLDER / "oven.microdump").read_text().splitlines()
    lines = ["starting", *rows, "starting again", *rows, *rows[:4], *log("asan.log").splitlines()]
    (tmp_path / "logcat").write_text("\r\n".join(lines), encoding="utf-16")
    found = report("triage", tmp_path, *FLAGS, status=1)
    assert [(group["function"], group["count"]) for group in found["groups"]] == [("turn", 3), ("peek", 1)]
    assert ["microdump" in each["reason"] for each in found["unread"]] == [True]


def test_shards_add_up_to_the_whole(crashes):
    files = sorted(crashes.iterdir())
    lines = [json.loads(line) for shard in range(3)
             for line in xinspect("triage", "--each", *files[shard::3], *FLAGS).stdout.splitlines()]
    whole = report("triage", crashes, *FLAGS)["groups"]
    assert Counter(line["signature"] for line in lines) == {group["signature"]: group["count"] for group in whole}


@pytest.mark.parametrize("name", ["tombstone", "coredumpctl", "eu-stack", "stackwalk", "MetricKit", "KSCrash's JSON"])
def test_a_signature_holds_across_kinds_of_report(name, tmp_path):
    assert signature(FORMATS[name][0], tmp_path) == "fault: peek < use < outer"


@pytest.mark.parametrize("names, expected", [
    (["on_signal", "__restore_rt", "charge", "order"], "fault: charge < order < main"),
    (["raise", "abort", "malloc_printerr", "munmap_chunk", "free", "charge"], "abort: charge < main"),
    (["abort", "on_signal", "__restore_rt", "strlen", "charge"], "fault: charge < main"),
    (["abort", "std::terminate()", "__cxa_throw", "std::vector<int, std::allocator<int> >::at(unsigned long)",
      "int shop::price<char>(char const*) const"], "exception: shop::price < main"),
    (["(anonymous namespace)::weigh[abi:cxx11](int) [clone .cold]", "scale.isra.0"], "fault: weigh < scale < main"),
    (["Till::ring()::{lambda(int)#2}::operator()(int) const"], "fault: Till::ring::lambda < main"),
    (["`anonymous namespace'::weigh", "shop::`anonymous namespace'::scale"], "fault: weigh < shop::scale < main"),
    (["Till::ring()::$_0::operator()(int) const"], "fault: Till::ring::lambda < main"),
    (["__32-[Till(UI) ring]_block_invoke", "__libc_start"], "fault: __32-[Till(UI) ring]_block_invoke < main"),
    (["Coin::operator<(Coin const&) const", "walk", "walk", "walk"], "fault: Coin::operator< < walk < main"),
])
def test_what_a_signature_passes_over(names, expected, tmp_path):
    text = "".join(f"#{n} 0x401000 in {name} /src/shop.cpp:{n + 1}\n" for n, name in enumerate([*names, "main"]))
    assert signature(text, tmp_path) == expected


@pytest.mark.parametrize("first", range(3))
def test_an_overflow_is_known_by_its_cycle(first, tmp_path):
    names = (["parse", "expect", "descend"] * 30)[first:]
    text = "".join(f"#{n} 0x401000 in {name} /src/shop.c:1\n" for n, name in enumerate(names))
    assert signature(text, tmp_path) == "stack overflow: descend, expect, parse"


def test_with_no_names_it_falls_back_on_offsets_and_says_so():
    (group,) = report("triage", LOGS / "asan.log")["groups"]
    assert group["uses_offsets"] and group["function"].startswith(log("asan.log").split("BuildId: ")[1][:16])
    assert "identities and offsets" in xinspect("triage", LOGS / "asan.log").stdout


def test_what_cannot_be_grouped_fails(tmp_path):
    (tmp_path / "cut.dmp").write_bytes((FOLDER / "oven.dmp").read_bytes()[:40])
    (tmp_path / "bare.log").write_text("Segmentation fault (core dumped)\n")
    shutil.copy(LOGS / "asan.log", tmp_path)
    found = report("triage", tmp_path, *FLAGS, status=1)
    assert len(found["groups"]) == 1
    assert [each["path"] for each in found["unread"]] == [str(tmp_path / "bare.log"), str(tmp_path / "cut.dmp")]
    assert xinspect("triage", tmp_path / "absent").returncode == 2
