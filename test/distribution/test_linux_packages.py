"""The tarball and the wheel that tools/package.sh made, away from the checkout."""

import os
import re
import shutil
import ssl
import sys
import threading

import pytest

from distribution.bare_root import SYSROOT, root_with_tarball, root_with_wheel, unpack_tarball
from installed import LINUX, TWICE, address
from support import ROOT, TESTDATA, marked_line, run, tool
from web_servers import Server, serve_store

NOTICES = "share/doc/xinspect/licenses"
GLIBC = {path.name for path in (SYSROOT / "lib64").iterdir()}


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    return root_with_tarball(tmp_path_factory.mktemp("tarball"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return root_with_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(params=["tarball", "wheel"])
def root(request):
    return request.getfixturevalue(request.param)


def elf_files(root):
    files = [path for path in root.installed.rglob("*") if path.is_file() and not path.is_symlink()]
    return [path for path in files if path.read_bytes()[:4] == b"\x7fELF"]


def test_the_root_has_glibc_2_28(tarball):
    assert "version 2.28." in tarball.output("/lib64/libc.so.6")


@pytest.mark.parametrize("binary", ["hello-linux", "hello-macos", "hello-windows.exe"])
def test_a_frame_is_named(root, binary):
    assert TWICE in root.output("xinspect", "symbolize", f"hello/{binary}", "greet+4")


def test_a_lookup_loads_only_glibc(root):
    log = root.run("xinspect", "symbolize", "hello/hello-linux", "greet+4", LD_DEBUG="files").stderr
    loaded = set(re.findall(r"calling init: \S*/(\S+)", log))
    assert "libc.so.6" in loaded and loaded <= GLIBC


LINK = "gc-sections --linker ld64 -- ld -arch arm64 -u _puts debugmap/main.o debugmap/area.o debugmap/libscale.a"


@pytest.mark.parametrize("library, command, expected", [
    ("zstd", "symbolize formats/elf-zstd greet+4", TWICE),
    ("lzma", "symbolize homes/mini greet", "greet"),
    ("dwarf", "dwarf hello/hello-linux", "/src/hello.c"),
    ("archive", "stack dumps/oven.core.gz --debug-dir dumps", "bake"),
    ("capstone", "stack dumps/oven.dmp --debug-dir dumps", "call 0x401040"),
    ("crypto", "symbolize hello/hello-linux greet+4 --source 0 --prefix-map /src=/data/hello", "*value *= 2"),
    ("yaml", f"{LINK} debugmap/libSystem.tbd", "No table loses an entry")])
def test_a_bundled_library_is_used(root, library, command, expected):
    result = root.run("xinspect", *command.split(), LD_DEBUG="files")
    assert expected in result.stdout
    assert re.search(rf"calling init: {root.prefix}/.*/xinspect-lib{library}\b", result.stderr)


@pytest.mark.parametrize("packer", ["gzip", "xz", "zstd", "lz4", "bzip2"])
def test_each_compression_is_read(root, packer):
    root.outside("/data/packed").write_bytes(tool(packer, "-c", LINUX, text=False))
    assert TWICE in root.output("xinspect", "symbolize", "packed", "greet+4")


@pytest.fixture
def https(tarball, tmp_path):
    """A symbol server on loopback that has the debug info of hello-linux, and the file of its certificate."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    tool("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
         "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate)
    tool(tarball.installed / "bin/xinspect", "store", "add", tmp_path / "store", LINUX)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with Server() as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        serve_store(server, tmp_path / "store")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server.url.replace("http:", "https:"), certificate
        server.shutdown()


@pytest.mark.parametrize("place, variables", [
    ("/etc/ssl/certs/ca-certificates.crt", {}), ("/etc/pki/tls/certs/ca-bundle.crt", {}),
    ("/etc/ssl/ca-bundle.pem", {}), ("/etc/own.pem", {"SSL_CERT_FILE": "/etc/own.pem"})])
def test_https_trusts_the_hosts_certificates(root, https, place, variables):
    def fetch():
        return root.run("xinspect", "symbolize", "stripped", address(), "--symbol-server", url,
                        loopback=True, **variables)

    url, certificate = https
    tool("strip", LINUX, "-o", root.outside("/data/stripped"))
    shutil.rmtree(root.outside("/etc"), ignore_errors=True)
    refused = fetch()
    assert TWICE not in refused.stdout and "cert" in refused.stdout + refused.stderr
    root.outside(place).parent.mkdir(parents=True)
    shutil.copy(certificate, root.outside(place))
    assert TWICE in fetch().stdout


def test_nothing_needs_more_than_glibc_2_28(root):
    files = elf_files(root)
    assert len(files) > 10
    offered = GLIBC | {path.name for path in files} | {"libgcc_s.so.1"} & set(os.listdir(root.folder / "lib64"))
    for path in files:
        listing = tool("readelf", "--wide", "--dynamic", "--version-info", path)
        assert set(re.findall(r"\(NEEDED\).*\[(.*)\]", listing)) <= offered, path
        assert max(int(minor) for minor in re.findall(r"Name: GLIBC_2\.(\d+)", listing)) <= 28, path
        assert not re.search(r"Name: (GLIBCXX|CXXABI|GLIBC_[A-Z])", listing), path
        assert all(each.startswith("$ORIGIN") for each in re.findall(r"\(R\w*PATH\).*\[(.*)\]", listing)), path


def test_no_file_names_a_folder_of_the_build(tarball):
    for path in tarball.installed.rglob("*"):
        if path.is_file():
            contents = path.read_bytes()
            assert b".cache/xinspect-tools/" not in contents or path.suffix == ".md", path
            assert os.fsencode(ROOT / "build-packages") not in contents, path


# Each piece of code that is built in, and words of its notice.
BUILT_IN = {"cli11": "University of Cincinnati", "fmt": "Victor Zverovich", "nlohmann_json": "Niels Lohmann",
            "libdeflate": "Eric Biggers", "llvm": "LLVM Exception", "libiberty": "GNU LESSER GENERAL PUBLIC LICENSE",
            "librust-symbolic-demangle": "Runtime Library Exception", "libstdcxx": "GCC RUNTIME LIBRARY EXCEPTION"}


def notice(root, name):
    paths = [path for folder in (root.installed / NOTICES).glob(f"{name}*") for path in folder.rglob("*")]
    return "".join(path.read_text(errors="replace") for path in paths if path.is_file())


def test_each_library_has_its_notice(root):
    rows = [line.split("\t") for line in (root.installed / NOTICES / "index.tsv").read_text().splitlines()]
    owners = {file: name for name, _, _, files in rows for file in files.split()}
    for path in elf_files(root):
        if path.name != "xinspect" and not path.name.startswith("libinspect."):
            assert re.search("copyright|public domain", notice(root, owners[path.name]), re.IGNORECASE), path
    for name, words in BUILT_IN.items():
        assert words.lower() in notice(root, name).lower(), name
    # The LGPL gives a right to the source, so the notice must say which it is.
    assert re.search(r"url: \S*libdwarf\S*\s+sha256: \w{64}", notice(root, "libdwarf"))


def test_packaging_stops_at_a_library_with_no_notice(tmp_path):
    prefix = unpack_tarball(tmp_path / "prefix")
    check = [sys.executable, ROOT / "tools/package/notices.py", prefix, "check"]
    assert run(*check).returncode == 0
    shutil.copy(SYSROOT / "lib64/libm.so.6", prefix / "libexec/xinspect/lib/libstranger.so.1")
    shutil.rmtree(prefix / NOTICES / "yaml")
    result = run(*check)
    assert result.returncode == 1 and "libstranger.so.1" in result.stderr and "libyaml" in result.stderr


def test_the_stand_ins_and_man_pages(tarball):
    assert TWICE in tarball.output(f"{tarball.prefix}/libexec/xinspect/addr2line", "-e", "hello/hello-linux", address())
    assert set(os.listdir(tarball.installed / "share/man/man1")) == {path.name for path in ROOT.glob("man/*.1")}


@pytest.mark.parametrize("style, name", [
    ("gnu-v3", "_ZN4shop4Till4ringIiEEvT_"), ("dlang", "_D3std5stdio__T7writelnTAyaZQnFNfQjZv"),
    ("dlang", "_D6kettle__T4boilVAyaa3_61620aZ4boilFZv"), ("gnat", "shop__till__ring2")])
def test_the_cut_down_libiberty_agrees_with_binutils(tarball, style, name):
    renamed = tarball.outside("/data/renamed")
    tool("objcopy", "--strip-debug", f"--redefine-sym=greet={name}", LINUX, renamed)
    flags = ["-f", f"--demangle={style}", address(), "-e"]
    expected = tool("addr2line", *flags, renamed).splitlines()[0]
    ours = tarball.output(f"{tarball.prefix}/libexec/xinspect/addr2line", *flags, "renamed").splitlines()[0]
    assert ours == expected != name


CLIENT = """#include <inspect/symbolizer.h>
#include <exception>
#include <iostream>
int main(int, char** argv) {
  try {
    inspect::Symbolizer("/no/such/file").lookup(0);
  } catch (const inspect::Error& error) {
    std::cout << error.what() << "\\n";
  }
  std::cout << std::uncaught_exceptions() << " uncaught\\n";
  const auto frame = inspect::Symbolizer(argv[1]).lookup(std::stoull(argv[2], nullptr, 16)).frames.at(0);
  std::cout << frame.file << ":" << frame.line << "\\n";
}
"""


def test_a_client_with_the_hosts_runtime_catches_an_error(tarball, tmp_path):
    (tmp_path / "client.cpp").write_text(CLIENT)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(client CXX)\nfind_package(inspect REQUIRED)\n"
        "add_executable(client client.cpp)\ntarget_link_libraries(client inspect::shared)\n")
    tool("cmake", "-S", tmp_path, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={tarball.installed}")
    tool("cmake", "--build", tmp_path)
    error, uncaught, line = tool(tmp_path / "client", TESTDATA / "formats/elf-zstd", address()).splitlines()
    assert "/no/such/file" in error and (uncaught, line) == ("0 uncaught", TWICE)


def test_the_shared_library_loads_in_the_bare_root(tarball):
    listing = tarball.output("/lib64/ld-linux-x86-64.so.2", "--list", f"{tarball.prefix}/lib/libinspect.so.1")
    assert "/libexec/xinspect/lib/libgcc_s.so.1" in listing


def test_the_wheels_command_is_the_program_itself(wheel):
    assert wheel.installed / "bin/xinspect" in elf_files(wheel)


def test_the_wheel_works_from_a_target_folder(wheel):
    (file,) = wheel.folder.glob("*.whl")
    wheel.output("/python/bin/python", "-m", "pip", "install", "--no-index", "--target", "/target", f"/{file.name}")
    script = f"import xinspect; print(xinspect.Symbolizer('formats/elf-zstd').lookup({address()}).frames[0].function)"
    assert wheel.output("/python/bin/python", "-c", script, PYTHONPATH="/target") == "twice\n"


def test_python_names_a_frame_and_keeps_its_own_openssl(wheel, https):
    script = """if True:
        import sys, xinspect
        frame = xinspect.Symbolizer("formats/elf-zstd").lookup(int(sys.argv[1], 16)).frames[0]
        print(f"{frame.file}:{frame.line}")
        session = xinspect.Session(symbol_servers=[sys.argv[2]])
        found = session.find(xinspect.Symbolizer("hello/hello-linux").identity)
        print(found.lookup(found.address_of("greet") + 4).frames[-1].line)
        import ssl
        print({line.split()[-1] for line in open("/proc/self/maps") if "libssl" in line})
    """
    url, certificate = https
    shutil.copy(certificate, wheel.outside("/data/own.pem"))
    output = wheel.output("python", "-c", script, address(), url, loopback=True, SSL_CERT_FILE="/data/own.pem")
    twice, greet, libraries = output.splitlines()
    assert (twice, int(greet)) == (TWICE, marked_line(TESTDATA / "hello/hello.c", "greet"))
    assert "/python/lib/libssl" in libraries and "/xinspect-libssl" in libraries


def test_the_conda_recipe_has_the_projects_version():
    version = re.search(r"project\(xinspect VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert f"\n  version: {version}\n" in (ROOT / "tools/package/conda/recipe.yaml").read_text()
