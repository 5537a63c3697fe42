"""A URL's password or token is never printed or put in a path, wherever the URL was typed."""

import os

import pytest

from support import TESTDATA, xinspect

URL = "http://anna:hunter2@127.0.0.1:1/symbols?token=sesame"
LINKED = str(TESTDATA / "homes/linked")


def assert_secret_is_kept(result, folder):
    written = [path.read_bytes().decode("latin-1") + str(path) if path.is_file() else str(path)
               for path in folder.rglob("*")]
    everything = result.stdout + result.stderr + "".join(written)
    assert everything and not any(secret in everything for secret in ("anna", "hunter2", "sesame"))


@pytest.mark.parametrize("command", [
    "URL", "info URL", "info --json -- URL", "info FILE --symbol-server=URL", "info FILE --symbol-server URL",
    "symbolize FILE greet --symbol-servers=URL", "symbolize FILE greet --debug-file URL", "symbolize --json FILE URL",
    "symbolize FILE greet --prefix-map /src=URL", "symbolize --log URL", "symbolize --log - --output-dir URL",
    "where-is-dwarf --json FILE --debug-dir URL", "stack URL", "llvm-symbolizer --debug-file-directory=URL -e URL 0",
    "store list URL", "store add --json URL FILE", "store add --json store URL", "store add store FILE --label URL"])
def test_in_an_argument(command, tmp_path):
    words = [LINKED if word == "FILE" else word.replace("URL", URL) for word in command.split()]
    assert_secret_is_kept(xinspect(*words, cwd=tmp_path), tmp_path)


@pytest.mark.parametrize("variable", ["XINSPECT_DEBUG_DIRS", "XINSPECT_SYMBOL_SERVERS", "DEBUGINFOD_URLS"])
def test_in_a_variable(variable, tmp_path):
    env = dict(os.environ, XDG_CACHE_HOME=str(tmp_path), no_proxy="*", **{variable: URL})
    assert_secret_is_kept(xinspect("where-is-dwarf", "--json", TESTDATA / "homes/mini", env=env), tmp_path)


def test_a_url_is_no_store(tmp_path):
    result = xinspect("store", "add", URL, LINKED, cwd=tmp_path)
    assert result.returncode == 2 and "is a URL" in result.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", ["team/9f86d081884c7dsesame/symbols", "token/sesame", "XyzzyPlughsesameOpen/"])
@pytest.mark.parametrize("flag", ["--symbol-server", "--debug-dir"])
def test_in_the_urls_path(flag, path, tmp_path):
    env = dict(os.environ, XDG_CACHE_HOME=str(tmp_path), no_proxy="*")
    result = xinspect("where-is-dwarf", TESTDATA / "homes/mini", flag, f"http://127.0.0.1:1/{path}", env=env)
    assert "127.0.0.1:1/" in result.stdout + result.stderr
    assert_secret_is_kept(result, tmp_path)


def test_a_label_keeps_its_link_to_a_commit(tmp_path):
    link = "https://example.com/commit/" + "0123456789abcdef" * 2
    xinspect("store", "add", tmp_path, LINKED, "--label", link)
    assert link in xinspect("store", "list", "--json", tmp_path).stdout
