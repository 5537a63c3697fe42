"""The cache of downloads, and the client for `DEBUGINFOD_URLS`, against servers on the loopback interface."""

import hashlib
import os
import shutil
import threading
import time

import pytest

from homes import HOMES, INLINED, verdicts, where
from stores import add, alone, code_addresses
from support import frames, report, symbolize, xinspect
from web_servers import running_server, serve_store

LINKED = HOMES / "linked"
ID = report("info", LINKED)["files"][0]["id"]
DEBUG_FILE = (HOMES / "linked.debug").read_bytes()
GREET = symbolize(LINKED, ["greet"])[0]["address"]
DAY = 24 * 3600

pytestmark = pytest.mark.usefixtures("cache")


@pytest.fixture
def shipped(tmp_path):
    return alone(LINKED, tmp_path / "bin")


def publish(server, store, *arguments, status=0):
    """Serves a new store of the files, with a tag for each. Returns the statuses that the server goes on to give."""
    shutil.rmtree(store, ignore_errors=True)
    add(store, *arguments, status=status)
    server.files, statuses = {}, []
    serve_store(server, store)

    def tagged(contents):
        def reply(handler):
            tag = f'"{hashlib.sha1(contents).hexdigest()}"'
            statuses.append(304 if handler.headers["If-None-Match"] == tag else 200)
            handler.reply(statuses[-1], contents if statuses[-1] == 200 else b"", ETag=tag)
        return reply

    server.files = {path: tagged(contents) for path, contents in server.files.items()}
    return statuses


def age(folder, seconds):
    then = time.time() - seconds
    for path in folder.rglob("*"):
        os.utime(path, (then, then), follow_symlinks=False)


def file_of_greet(binary, *servers):
    found = frames(symbolize(binary, [GREET], *(f"--symbol-server={one.url}" for one in servers))[0])
    return found[-1][1] if found else None


def moved_copy(folder):
    """The same build, with its lines in another file."""
    copy = alone(LINKED, folder)
    (folder / "linked.debug").write_bytes(DEBUG_FILE.replace(b"greet.c", b"moved.c"))
    return copy


def test_a_download_is_checked_again_after_an_hour(server, shipped, cache, tmp_path):
    statuses = publish(server, tmp_path / "store", LINKED)
    assert file_of_greet(shipped, server) == "greet.c"
    age(cache, 1800)
    assert file_of_greet(shipped, server) == "greet.c" and statuses == [200]
    age(cache, 3700)
    assert [file_of_greet(shipped, server) for _ in range(2)] == ["greet.c"] * 2 and statuses == [200, 304]


@pytest.mark.parametrize("flags", [[], ["--index-only"]])
def test_a_build_that_was_replaced_replaces_all_of_its_downloads(flags, server, shipped, cache, tmp_path):
    publish(server, tmp_path / "store", LINKED)
    for more in [], ["--no-index"]:
        assert frames(symbolize(shipped, ["greet"], "--symbol-server", server.url, *more)[0])[-1][1] == "greet.c"
    publish(server, tmp_path / "store", *flags, moved_copy(tmp_path / "rebuilt"))
    age(cache, DAY)
    assert [file_of_greet(shipped, server) for _ in range(2)] == ["moved.c"] * 2
    assert xinspect("store", "verify", cache).returncode == 0


def test_a_build_that_was_withdrawn_is_let_go(server, shipped, cache, tmp_path):
    publish(server, tmp_path / "store", LINKED)
    assert file_of_greet(shipped, server) == "greet.c"
    server.files = {}
    age(cache, DAY)
    assert file_of_greet(shipped, server) is None


def test_downloads_work_offline_with_a_warning(shipped, cache, tmp_path):
    with running_server() as server:
        publish(server, tmp_path / "store", LINKED)
        assert file_of_greet(shipped, server) == "greet.c"
        server.files, server.otherwise = {}, lambda handler: handler.connection.close()
        age(cache, DAY)
        result = xinspect("symbolize", shipped, "greet", "--symbol-server", server.url)
    assert result.returncode == 0 and "greet.c" in result.stdout and result.stderr.count("used unchecked") == 1


def test_an_incomplete_download_is_checked_at_once(server, shipped, tmp_path):
    publish(server, tmp_path / "store", "--index-only", shipped, status=1)
    assert file_of_greet(shipped, server) is None
    publish(server, tmp_path / "store", "--index-only", LINKED)
    assert file_of_greet(shipped, server) == "greet.c"


@pytest.mark.parametrize("keeps_its_date", [False, True])
def test_a_damaged_download_is_fetched_again(keeps_its_date, server, shipped, cache, tmp_path):
    publish(server, tmp_path / "store", "--index-only", LINKED)
    assert file_of_greet(shipped, server) == "greet.c"
    index = cache / "buildid" / ID / "index"
    then, contents = index.stat(), bytearray(index.read_bytes())
    contents[contents.index(b"shout")] ^= 1
    index.write_bytes(contents)
    os.utime(index, ns=(then.st_atime_ns, then.st_mtime_ns + (0 if keeps_its_date else 10**9)))
    if keeps_its_date:
        assert "damaged" in xinspect("symbolize", shipped, "greet", "--symbol-server", server.url).stderr
    assert file_of_greet(shipped, server) == "greet.c"


def test_the_most_complete_index_among_servers_wins(server, shipped, tmp_path):
    with running_server() as good:
        publish(server, tmp_path / "poor", "--index-only", shipped, status=1)
        publish(good, tmp_path / "good", "--index-only", LINKED)
        assert [file_of_greet(shipped, server, good) for _ in range(2)] == ["greet.c"] * 2
        assert len(good.asked) == 1


@pytest.mark.parametrize("unused, megabytes, stays", [(29 * DAY, "", True), (31 * DAY, "", False), (60, "0", False)])
def test_the_cache_is_bounded(unused, megabytes, stays, server, shipped, cache, tmp_path, monkeypatch):
    monkeypatch.setenv("XINSPECT_CACHE_MB", megabytes)
    publish(server, tmp_path / "store", LINKED, HOMES / "split")
    assert file_of_greet(shipped, server) == "greet.c"
    age(cache, unused)
    other = alone(HOMES / "split", tmp_path / "bin")
    log = f"    #0 0x1000  (/opt/split+0x1) (BuildId: {report('info', other)['files'][0]['id']})\n"
    xinspect("symbolize", "--log", "-", "--symbol-server", server.url, input=log)
    assert len(list(cache.glob("buildid/*/index"))) == 1 + stays and (cache / "buildid" / ID).exists() == stays


@pytest.fixture
def debuginfod(server, monkeypatch):
    server.files[f"/buildid/{ID}/debuginfo"] = DEBUG_FILE
    monkeypatch.setenv("DEBUGINFOD_URLS", server.url)
    return server


def test_debuginfod_is_asked_once_with_the_users_headers(debuginfod, shipped, tmp_path, monkeypatch):
    (tmp_path / "headers").write_text("X-Team: ovens\r\n\r\n")
    monkeypatch.setenv("DEBUGINFOD_HEADERS_FILE", str(tmp_path / "headers"))
    monkeypatch.setenv("DEBUGINFOD_URLS", f" ima:ignore {debuginfod.url.removeprefix('http://')}/ ")
    for _ in range(2):
        assert INLINED in map(frames, symbolize(shipped, code_addresses(LINKED)))
    assert debuginfod.asked == [f"/buildid/{ID}/debuginfo"] and debuginfod.last_headers["X-Team"] == "ovens"
    assert (tmp_path / "cache/debuginfod_client" / ID / "debuginfo").read_bytes() == DEBUG_FILE


def test_debuginfod_remembers_a_miss_for_ten_minutes(debuginfod, shipped, tmp_path):
    files, debuginfod.files = debuginfod.files, {}
    assert verdicts(where(shipped, status=1), "debuginfod") == ["missing"]
    debuginfod.files = files
    assert verdicts(where(shipped, status=1), "debuginfod") == ["missing"] and len(debuginfod.asked) == 1
    age(tmp_path / "cache", 601)
    assert verdicts(where(shipped), "debuginfod") == ["found"]


@pytest.mark.parametrize("variable, value, reply, said, requests", [
    ("DEBUGINFOD_MAXSIZE", "100", DEBUG_FILE, "over 100 bytes", 1),
    ("DEBUGINFOD_RETRY_LIMIT", "4", 500, "HTTP 500", 5),
    ("DEBUGINFOD_TIMEOUT", "1", lambda handler: time.sleep(8), "timed out", 1),
    ("DEBUGINFOD_TIMEOUT", "", (HOMES / "another.debug").read_bytes(), "another build", 1),
], ids=["size", "retries", "timeout", "another build"])
def test_debuginfods_failures(variable, value, reply, said, requests, debuginfod, shipped, tmp_path, monkeypatch):
    monkeypatch.setenv(variable, value)
    debuginfod.files[f"/buildid/{ID}/debuginfo"] = reply
    assert said in symbolize(shipped, [GREET])[0]["reason"] and len(debuginfod.asked) == requests
    assert not list(tmp_path.glob("cache/debuginfod_client/*/debuginfo"))


def test_a_stalled_debuginfod_server_holds_up_no_other(debuginfod, shipped, monkeypatch):
    done = threading.Event()
    with running_server() as stalled:
        stalled.otherwise = lambda handler: done.wait()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"{stalled.url} {debuginfod.url}")
        monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "0")
        try:
            assert verdicts(where(shipped), "debuginfod") == ["found"]
        finally:
            done.set()


def test_debuginfods_cache_lets_unused_files_go(debuginfod, shipped, tmp_path):
    folder = tmp_path / "cache/debuginfod_client"
    for name in "00aa", "00bb":
        (folder / name).mkdir(parents=True)
        (folder / name / "debuginfo").write_text("old")
    age(folder, 8 * DAY)
    os.utime(folder / "00bb/debuginfo", (time.time(), 0))
    where(shipped)
    assert {path.parent.name for path in folder.glob("*/debuginfo")} == {"00bb", ID}
