"""Downloads from elfutils' own server, which the tests start and reach on the loopback interface."""

import json
import os
import pty
import socket
import subprocess
import time
import urllib.request

import pytest
from homes import SOURCE, answers_in_greet, has_inlined_call, home, verdicts, where
from private_network import PORT, private_server
from support import XINSPECT, build, symbols, tool, xinspect


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("debuginfod")
    build(folder, {"greet.c": SOURCE}, "mkdir served", "gcc -g -O1 greet.c -o full", "cp full twin",
          "dwz -m served/common -M /usr/lib/debug/.dwz/greet.debug full twin",
          "objcopy --only-keep-debug full served/symbols", "objcopy -S full prog", "gcc -s greet.c -o unknown")
    return folder


@pytest.fixture(scope="module")
def server(folder):
    # debuginfod 0.188 cannot be told to listen on loopback alone.
    with private_server("debuginfod", "-p", PORT, "-d", ":memory:", "-F", folder / "served") as url:
        wait_until_indexed(url)
        yield url


def wait_until_indexed(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(300):
        try:
            metrics = direct.open(url + "/metrics").read().decode()
            if 'scanned_files_total{source="file"} 2' in metrics and 'thread_busy{role="scan"} 0' in metrics:
                return
        except OSError:
            pass
        time.sleep(0.1)
    pytest.fail("debuginfod did not index its files")


def client(url, cache):
    return dict(os.environ, DEBUGINFOD_URLS=url, DEBUGINFOD_CACHE_PATH=str(cache), no_proxy="127.0.0.1")


def test_a_debug_file_and_its_dwz_file_are_downloaded(folder, server, tmp_path):
    env = client(server, tmp_path)
    assert has_inlined_call(answers_in_greet(folder / "prog", symbols(folder / "full")["greet"], env=env))
    item = where(folder / "prog", "--strict", env=env)
    assert verdicts(item, "debuginfod") == ["found"] and verdicts(item, "dwz")[-1] == "found"


def test_an_id_that_the_server_lacks(folder, server, tmp_path):
    assert verdicts(where(folder / "unknown", status=1, env=client(server, tmp_path)), "debuginfod") == ["missing"]


def test_a_server_that_is_down(folder, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        item = where(folder / "prog", status=1, env=client(f"http://user:secret@{host}", tmp_path))
    assert home(item, "debuginfod", "unreadable")["path"] == f"http://{host}"


def test_a_cached_file_from_another_build_is_fetched_again(folder, server, tmp_path):
    env = client(server, tmp_path)
    cached = home(where(folder / "prog", env=env), "debuginfod", "found")["path"]
    os.remove(cached)
    build(folder, {}, f"gcc -g -DANOTHER_BUILD greet.c -o {cached}")
    assert verdicts(where(folder / "prog", env=env), "debuginfod") == ["found"]
    assert open(cached, "rb").read() == (folder / "served/symbols").read_bytes()


@pytest.mark.parametrize("first", ["xinspect", "elfutils"])
def test_the_cache_is_shared_with_elfutils_client(first, folder, server, tmp_path):
    online, offline = client(server, tmp_path), client(f"file://{tmp_path}/nothing", tmp_path)
    if first == "xinspect":
        path = home(where(folder / "prog", env=online), "debuginfod", "found")["path"]
        assert tool("debuginfod-find", "debuginfo", folder / "prog", env=offline).strip() == path
    else:
        path = tool("debuginfod-find", "debuginfo", folder / "prog", env=online).strip()
        item = json.loads(xinspect("where-is-dwarf", "--json", folder / "prog", env=offline).stdout)["files"][0]
        assert home(item, "debuginfod", "found")["path"] == path


def test_as_a_symbol_server_it_has_files_and_misses(folder, server, tmp_path):
    env = dict(os.environ, XDG_CACHE_HOME=str(tmp_path), no_proxy="127.0.0.1")
    assert verdicts(where(folder / "prog", "--symbol-server", server, env=env), "symbol-server") == ["found"] * 2
    item = where(folder / "unknown", "--symbol-server", server, status=1, env=env)
    assert verdicts(item, "symbol-server") == ["missing"]


def test_libcurl_is_loaded_only_when_it_is_needed(folder, server, tmp_path):
    def loads_libcurl(env, *flags):
        result = subprocess.run([XINSPECT, "where-is-dwarf", *flags, folder / "prog"], capture_output=True,
                                env=dict(env, LD_DEBUG="files"))
        assert b"file=libdebuginfod" not in result.stderr
        return b"file=libcurl" in result.stderr
    assert not loads_libcurl(os.environ)
    assert not loads_libcurl(client(server, tmp_path), "--debug-dir", folder / "served")
    assert loads_libcurl(client(server, tmp_path))


def test_progress_is_shown_on_a_terminal(folder, server, tmp_path):
    screen, terminal = pty.openpty()
    subprocess.run([XINSPECT, "where-is-dwarf", folder / "prog"], stdout=subprocess.DEVNULL, stderr=terminal,
                   env=client(server, tmp_path), check=True)
    os.close(terminal)
    assert b"downloading debug info" in os.read(screen, 4096)
    os.close(screen)
