"""Downloads from servers that each test starts on the loopback interface."""

import base64
import gzip
import json
import os
import pty
import socket
import struct
import subprocess
import time

import pytest

import dump_writer
from dump_samples import AFTER_SELF, AFTER_TURN, BUILD_ID, TURN, oven_core, under_bake
from homes import HOMES, where
from stores import add, alone, real_files
from support import TESTDATA, XINSPECT, frames, marked_line, report, symbolize, xinspect
from web_servers import serve_store

TILL = TESTDATA / "pdb/till.exe"
PDB = TILL.with_suffix(".pdb").read_bytes()
GUID = report("info", TILL)["files"][0]["id"]
FOLDER = f"/till.pdb/{GUID}"
(COUNT,) = symbolize(TILL, ["count+4"])
ADDRESS = int(COUNT["address"], 16)
RIGHT = [("count", "till.cpp", marked_line(TILL.with_suffix(".cpp"), "count"))]

pytestmark = pytest.mark.usefixtures("cache")


@pytest.fixture
def till(tmp_path):
    return alone(TILL, tmp_path / "bin")


def ask(binary, url):
    return symbolize(binary, [ADDRESS], "--symbol-server", url)[0]


def cabinet(name, contents):
    """One folder of uncompressed blocks, with no checksums."""
    blocks = [contents[start:start + 32768] for start in range(0, len(contents), 32768)]
    entry = struct.pack("<IIHHHH", len(contents), 0, 0, 0x21, 0, 0x20) + name + b"\0"
    data = b"".join(struct.pack("<IHH", 0, len(block), len(block)) + block for block in blocks)
    start = 44 + len(entry)
    return (struct.pack("<4sIIIIIBBHHHHH", b"MSCF", 0, start + len(data), 0, 44, 0, 3, 1, 1, 1, 0, 0, 0)
            + struct.pack("<IHH", start, len(blocks), 0) + entry + data)


@pytest.mark.parametrize("files", [
    {f"{FOLDER}/till.pdb": PDB},
    {f"{FOLDER.lower()}/till.pdb": PDB},
    {f"{FOLDER}/till.pd_": cabinet(b"../../till.pdb", PDB)},
    {f"{FOLDER}/till.pdb": lambda handler: handler.reply(302, b"moved", Location="/blob"), "/blob": PDB},
    {f"{FOLDER}/till.pdb": lambda handler: handler.reply(200, gzip.compress(PDB), Content_Encoding="gzip")},
    {f"{FOLDER}/till.pdb": 403, f"{FOLDER.lower()}/till.pdb": PDB},
    {"/index2.txt": b"", f"/ti{FOLDER}/till.pdb": PDB},
], ids=["plain", "lower case", "cabinet", "redirect", "gzip", "object store", "two tiers"])
def test_a_pdb_is_downloaded_once(files, server, till, cache):
    server.files = files
    assert frames(ask(till, server.url)) == RIGHT
    assert real_files(cache)[f"till.pdb/{GUID}/till.pdb"] == PDB and list(real_files(cache).values()).count(PDB) == 1
    server.asked.clear()
    assert frames(ask(till, server.url)) == RIGHT and server.asked == []
    assert xinspect("store", "verify", cache).returncode == 0
    assert frames(symbolize(till, [ADDRESS])[0]) != RIGHT


def test_a_pointer_leads_only_to_a_file_here(server, till):
    pointer = f"{FOLDER}/file.ptr"
    server.files = {pointer: b"PATH:\\\\builds\\out\\till.pdb\r\n", "/elsewhere": PDB}
    moved = symbolize(till, [ADDRESS], "--symbol-server", server.url, "--prefix-map", f"\\\\builds\\out={TILL.parent}")
    assert frames(moved[0]) == RIGHT
    for text, said in ("MSG: retired in May", "retired in May"), (f"PATH:{server.url}/elsewhere", "only a pointer"):
        server.files[pointer] = text.encode()
        assert said in str(where(till, "--symbol-server", server.url, status=1)["homes"])
    assert "/elsewhere" not in server.asked


def test_a_redirect_cannot_lead_to_a_local_file(server, till):
    server.otherwise = lambda handler: handler.reply(302, b"", Location=TILL.with_suffix(".pdb").as_uri())
    assert "protocol" in ask(till, server.url)["reason"]


@pytest.mark.parametrize("reply, code, said", [
    (404, "debug-file-missing", "was not found"),
    (401, "server-failed", "401"),
    (403, "server-failed", "403"),
    (500, "server-failed", "500"),
    (lambda handler: time.sleep(4), "server-failed", "timed out"),
    (lambda handler: handler.reply(200, PDB[:9000], Content_Length=len(PDB)), "server-failed", "partial"),
    (b"<html>Sign in</html>", "server-failed", "cannot be read"),
    (PDB[:9000], "server-failed", "cannot be read"),
    ((TESTDATA / "pdb/rearranged.pdb").read_bytes(), "other-build", "another build"),
], ids=["404", "401", "403", "500", "timeout", "cut off", "web page", "short file", "another build"])
def test_each_failure_is_told_apart_and_keeps_nothing(reply, code, said, server, till, cache, monkeypatch):
    monkeypatch.setenv("XINSPECT_SERVER_TIMEOUT", "1")
    url = server.url.replace("//", "//anna:hunter2@") + "/?token=sesame"
    server.files[f"{FOLDER}/till.pdb?token=sesame"] = reply
    result = xinspect("symbolize", "--json", "--symbol-server", url, till, hex(ADDRESS))
    assert f'"reason_code":"{code}"' in result.stdout and said in result.stdout
    assert not any(secret in result.stdout + result.stderr for secret in ("anna", "hunter2", "sesame"))
    assert real_files(cache) == {}


def test_credentials_are_sent_and_never_shown(server, till):
    def guarded(handler):
        is_right = handler.headers["Authorization"] == "Basic " + base64.b64encode(b"anna:hunter2").decode()
        handler.reply(*((200, PDB) if is_right else (401, b"")))

    server.files[f"{FOLDER}/till.pdb"] = guarded
    item = where(till, "--symbol-server", server.url.replace("//", "//anna:hunter2@"))
    assert [(home["path"], home["status"]) for home in item["homes"] if home["kind"] == "symbol-server"] == [
        (server.url, "found")]
    result = xinspect("symbolize", "--symbol-server", "anna:hunter2@nowhere", till, "0")
    assert result.returncode == 2 and "hunter2" not in result.stderr


def test_the_next_server_is_asked_when_one_is_down(server, till, monkeypatch):
    server.files[f"{FOLDER}/till.pdb"] = PDB
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("XINSPECT_SYMBOL_SERVERS", f"http://127.0.0.1:{deaf.getsockname()[1]} {server.url}")
        result = xinspect("llvm-symbolizer", "-e", till, hex(ADDRESS))
    assert "till.cpp" in result.stdout and result.stderr.count("could not be asked") == 1


def test_nt_symbol_path_is_for_windows_files(server, till, tmp_path, monkeypatch):
    server.files[f"{FOLDER}/till.pdb"] = PDB
    monkeypatch.setenv("_NT_SYMBOL_PATH", rf"C:\none;cache*C:\cache;SRV*{tmp_path}/downstream*{server.url}")
    symbolize(alone(HOMES / "linked", tmp_path / "bin"), ["0x40010c"])
    assert server.asked == []
    assert frames(symbolize(till, [ADDRESS])[0]) == RIGHT and not (tmp_path / "downstream").exists()


@pytest.mark.parametrize("path", ["till.pdb", f"ti{FOLDER}/till.pd_"])
def test_nt_symbol_path_may_name_folders(path, till, tmp_path, cache, monkeypatch):
    (tmp_path / "share" / path).parent.mkdir(parents=True)
    (tmp_path / "share" / path).write_bytes(cabinet(b"till.pdb", PDB) if path.endswith("_") else PDB)
    monkeypatch.setenv("_NT_SYMBOL_PATH", f"symsrv*symsrv.dll*{tmp_path}/share")
    assert frames(symbolize(till, [ADDRESS])[0]) == RIGHT and not cache.exists()


def test_no_server_is_asked_for_what_is_at_hand(server, cache):
    assert frames(ask(TILL, server.url)) == RIGHT and server.asked == [] and not cache.exists()


def test_only_the_index_is_fetched_until_more_is_needed(server, tmp_path):
    add(tmp_path / "store", HOMES / "linked")
    serve_store(server, tmp_path / "store")
    copy = alone(HOMES / "linked", tmp_path / "bin")
    assert symbolize(copy, ["greet+4"], "--symbol-server", server.url) == symbolize(HOMES / "linked", ["greet+4"])
    assert [os.path.basename(path) for path in server.asked] == ["index"]
    assert frames(symbolize(copy, ["sink"], "--data", "--symbol-server", server.url)[0]) == [("sink", "greet.c", 2)]


def test_a_damaged_index_is_not_kept(server, till, tmp_path, cache):
    add(tmp_path / "store", TILL)
    serve_store(server, tmp_path / "store")
    path = f"/buildid/{GUID.lower()}/index"
    server.files[path] = server.files[path][:-1] + bytes([server.files[path][-1] ^ 1])
    assert frames(ask(till, server.url)) == RIGHT and not list(cache.glob("buildid/*/index"))


@pytest.mark.parametrize("log", ["asan.log", "apple.ips"])
@pytest.mark.parametrize("flags", [[], ["--no-index"]])
def test_a_crash_is_named_with_no_file_here(log, flags, server, tmp_path):
    add(tmp_path / "store", TESTDATA / "logs")
    serve_store(server, tmp_path / "store")
    fetched, direct = (xinspect("symbolize", "--log", TESTDATA / "logs" / log, *place).stdout for place in (
        ["--symbol-server", server.url, *flags], ["--debug-dir", TESTDATA / "logs/symbols"]))
    assert fetched == direct and "crash.c:" in direct


def test_a_breakpad_file_is_downloaded(server, till, tmp_path):
    text = f"MODULE windows x86_64 {GUID} till.pdb\nFILE 0 sym.cpp\nFUNC 1000 400 0 whole\n1000 400 77 0\n"
    server.files[f"{FOLDER}/till.sym"] = text.encode()
    assert frames(ask(till, server.url)) == [("whole", "sym.cpp", 77)]

    (tmp_path / "upload.sym").write_text(text)
    add(tmp_path / "store", tmp_path / "upload.sym")
    assert (tmp_path / f"store{FOLDER}/till.sym").read_text() == text
    assert frames(symbolize(till, [ADDRESS], "--debug-dir", tmp_path / "store")[0]) == [("whole", "sym.cpp", 77)]


def test_an_elf_debug_file_under_microsofts_key(server, tmp_path):
    build_id = report("info", HOMES / "linked")["files"][0]["id"]
    server.files[f"/_.debug/elf-buildid-sym-{build_id}/_.debug"] = (HOMES / "linked.debug").read_bytes()
    copy = alone(HOMES / "linked", tmp_path / "bin")
    assert symbolize(copy, ["greet"], "--symbol-server", server.url) == symbolize(HOMES / "linked", ["greet"])


def test_a_terminal_shows_progress(server, till):
    server.files[f"{FOLDER}/till.pdb"] = PDB
    ours, theirs = pty.openpty()
    subprocess.run([XINSPECT, "symbolize", "--symbol-server", server.url, till, hex(ADDRESS)], stderr=theirs,
                   stdout=subprocess.DEVNULL, check=True)
    os.close(theirs)
    assert b"downloading" in os.read(ours, 4096)
    os.close(ours)


@pytest.mark.parametrize("key", ["{guid}1a", "{guid}1A", "{lower}1A", "{lower}1a"])
def test_an_age_with_a_letter_is_asked_for_in_each_clients_spelling(key, server, till):
    """Microsoft's debuggers and Breakpad spell the first, and the Simple Symbol Query Protocol the third."""
    image = till.read_bytes()
    age = image.index(b"RSDS") + 20
    till.write_bytes(image[:age] + struct.pack("<I", 26) + image[age + 4:])
    key = key.format(guid=GUID[:32], lower=GUID[:32].lower())
    ask(till, server.url)
    assert f"/till.pdb/{key}/till.pdb" in server.asked
    assert [path for path in server.asked if path.endswith(".sym")][0] == f"/till.pdb/{GUID[:32]}1a/till.sym"


def asan_log(count):
    return "".join(f"    #{n} 0x7fa293227240  (/opt/lib{n}.so+0x27240) (BuildId: {n + 1:040x})\n" for n in range(count))


@pytest.mark.parametrize("status, wait", [(429, "120"), (503, "120"), (429, "Fri, 31 Dec 2100 23:59:59 GMT")])
def test_a_server_that_asks_for_a_long_pause_is_left_alone(status, wait, server):
    server.otherwise = lambda handler: handler.reply(status, b"", Retry_After=wait)
    result = xinspect("symbolize", "--log", "-", "--symbol-server", server.url, input=asan_log(5))
    assert len(server.asked) == 1 and f"HTTP {status}" in result.stderr and result.returncode == 1


def test_a_short_pause_is_waited_out(server, till):
    def busy_once(handler):
        server.files[f"{FOLDER}/till.pdb"] = PDB
        handler.reply(429, b"", Retry_After=1)

    server.files[f"{FOLDER}/till.pdb"] = busy_once
    start = time.monotonic()
    assert frames(ask(till, server.url)) == RIGHT and time.monotonic() - start >= 1


def test_a_miss_on_a_debuginfod_server_is_a_miss(server):
    def as_debuginfod(handler):
        is_of_protocol = handler.path.startswith("/buildid/") and handler.path.endswith(("/debuginfo", "/executable"))
        handler.reply(404 if is_of_protocol else 503, b"")

    server.otherwise = as_debuginfod
    said = xinspect("symbolize", "--log", "-", "--symbol-server", server.url, input=asan_log(3)).stderr
    assert "503" not in said and sum(path.endswith("/index") for path in server.asked) == 1
    server.otherwise = 503
    assert "HTTP 503" in xinspect("symbolize", "--log", "-", "--symbol-server", server.url, input=asan_log(3)).stderr


@pytest.mark.parametrize("status", [401, 403, 429, 500, 503, 200])
def test_a_failure_to_get_the_index_is_the_reason(status, server, tmp_path, monkeypatch):
    add(tmp_path / "store", "--index-only", HOMES / "linked")
    serve_store(server, tmp_path / "store")
    (index,) = (path for path in server.files if path.endswith("/index"))
    if status == 200:
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "store/xinspect-store/cache"))
    else:
        server.files[index] = status
    shipped = alone(HOMES / "linked", tmp_path / "bin")
    for answer in symbolize(shipped, ["0x40010c", "greet"], "--symbol-server", server.url):
        assert answer["reason_code"] == "server-failed"
        assert ("cache of downloads cannot be written" if status == 200 else f"HTTP {status}") in answer["reason"]


@pytest.mark.parametrize("place", ["folder", "web server", "Microsoft's layout"])
@pytest.mark.parametrize("flags", [[], ["--index-only"]])
def test_a_timestamp_and_size_find_a_build(place, flags, server, tmp_path):
    """Wine's minidumps have no CodeView records."""
    image = TILL.read_bytes()
    header = struct.unpack_from("<I", image, 0x3c)[0]
    (timestamp,), (size,) = struct.unpack_from("<I", image, header + 8), struct.unpack_from("<I", image, header + 80)
    add(tmp_path / "store", *flags, TILL)
    if place == "web server":
        serve_store(server, tmp_path / "store")
    else:
        server.files = {f"/till.exe/{timestamp:08X}{size:x}/till.exe": image, f"{FOLDER}/till.pdb": PDB}
    where_to_look = ["--debug-dir", tmp_path / "store"] if place == "folder" else ["--symbol-server", server.url]

    def first_frame(stamp):
        thread = dump_writer.Thread(1, {"rip": ADDRESS})
        (tmp_path / "dump").write_bytes(dump_writer.minidump(
            "x86_64", "windows", [thread], [dump_writer.Module("C:\\till.exe", 0x140000000, size, b"", stamp)],
            dump_writer.Crash(thread, 0xc0000005)))
        said = xinspect("stack", "--json", tmp_path / "dump", *where_to_look).stdout
        return json.loads(said)["threads"][0]["frames"][0]

    frame = first_frame(timestamp)
    assert (frame["function"], frame["line"], frame["match"]) == ("count", RIGHT[0][2], "proven")
    assert first_frame(timestamp + 1)["function"] is None


def test_debuginfod_sends_the_binary_for_unwinding(server, tmp_path, monkeypatch):
    oven = TESTDATA / "dumps/oven"
    (tmp_path / "core").write_bytes(oven_core(under_bake(TURN, AFTER_SELF, AFTER_TURN)))
    server.files[f"/buildid/{BUILD_ID}/executable"] = oven.read_bytes()
    monkeypatch.setenv("DEBUGINFOD_URLS", server.url)
    thread = report("stack", tmp_path / "core")["threads"][0]
    assert [frame["function"] for frame in thread["frames"]] == ["turn", "turn", "bake", "_start"]


def test_a_library_in_an_apk_is_asked_for_under_its_own_name(server):
    key = "33221100554477668899AABBCCDDEEFF0"
    server.files[f"/liboven.so/{key}/liboven.so.sym"] = (
        f"MODULE Linux arm64 {key} liboven.so\nFILE 1 oven.c\nFUNC 1000 10 0 scorch\n1000 10 2 1\n").encode()
    log = f"      #00 pc 0000000000001004  /data/app/base.apk!liboven.so (offset 0x4000) (BuildId: {BUILD_ID})\n"
    assert "oven.c:2" in xinspect("symbolize", "--log", "-", "--symbol-server", server.url, input=log).stdout
