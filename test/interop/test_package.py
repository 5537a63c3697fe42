"""What `cmake --install` and CPack give, used from outside the source and build trees."""

import re
import sys
from pathlib import Path

import pytest

from installed import BUILD, LINUX, TWICE, address, install
from support import ROOT, tool


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("prefix"))


def test_the_stand_ins_are_installed_off_the_path(prefix):
    assert [path.name for path in (prefix / "bin").iterdir()] == ["xinspect"]
    links = prefix / "libexec/xinspect"
    assert tool(links / "addr2line", "-e", LINUX, address()) == f"{TWICE}\n"
    assert TWICE in tool(links / "llvm-symbolizer", "-e", LINUX, address())
    assert tool(links / "llvm-addr2line", "-e", LINUX, address()) == f"{TWICE}\n"
    assert "greet (in hello-linux)" in tool(links / "atos", "-o", LINUX, address())


def test_the_manual_is_installed(prefix):
    assert {path.name for path in (prefix / "share/man/man1").iterdir()} == {
        path.name for path in (ROOT / "man").iterdir()}


@pytest.mark.parametrize("words, expected", [(["xinspect", "sym"], ["symbolize"]),
                                             (["xinspect", "symbolize", "--no-d"], ["--no-demangle"]),
                                             (["xinspect", "symbolize", "--format", "j"], ["json"])])
def test_bash_completion(prefix, words, expected):
    script = ('. "$1"; shift; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2)); '
              '_xinspect "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
    completions = prefix / "share/bash-completion/completions/xinspect"
    assert tool("bash", "-c", script, "bash", completions, prefix / "bin/xinspect", *words).split() == expected


def test_zsh_completion(prefix):
    script = 'compadd() { print -l -- ${(P)2} }; words=($2 symbolize --); CURRENT=3; PREFIX=--; () { . $1 } $1'
    offered = tool("zsh", "-f", "-c", script, "zsh", prefix / "share/zsh/vendor-completions/_xinspect",
                   prefix / "bin/xinspect")
    assert {"--load-address", "--json"} <= set(offered.split())


def test_the_deb_runs_has_its_notices_and_depends_on_what_it_links(tmp_path):
    tool("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("*.deb")
    tool("dpkg-deb", "--extract", package, tmp_path / "root")
    program = tmp_path / "root/usr/bin/xinspect"
    assert TWICE in tool(program, "symbolize", LINUX, address())
    assert (tmp_path / "root/usr/libexec/xinspect/atos").resolve() == program
    script = "import sys, xinspect; print(xinspect.Symbolizer(sys.argv[1]).address_of('greet') + 4)"
    packages = tmp_path / "root/usr/lib/python3/dist-packages"
    assert hex(int(tool(sys.executable, "-c", script, LINUX, cwd=packages))) == address()

    notices = tmp_path / "root/usr/share/doc/xinspect/licenses"
    for name in "libcli11-dev", "libfmt-dev", "nlohmann-json3-dev", "libdeflate0", "libiberty-dev":
        assert (notices / name / "copyright").read_bytes() == Path("/usr/share/doc", name, "copyright").read_bytes()
    assert list(notices.glob("llvm-*-dev/copyright"))
    assert "Runtime Library Exception" in (notices / "librust-symbolic-demangle-dev/LICENSE.txt").read_text()

    depends = set(re.findall(r"(?:^|, )([\w.+-]+)", tool("dpkg-deb", "--field", package, "Depends")))
    libraries = re.findall(r"NEEDED.*\[(.*)\]", tool("readelf", "-d", program))
    assert libraries
    for library in libraries:
        owners = {line.split(":")[0] for line in tool("dpkg-query", "--search", f"*/{library}").splitlines()}
        assert owners & depends, library
