"""`symbolize --log` on what real programs print, and on the layouts of systems whose binaries can be built here."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import build, marked_line, missing, need, run, symbols, tool, xinspect

DEPTH = 8
# Each call returns to another line, and there are enough of them to show a load address.
CHAIN = "volatile int heat;\nint* volatile nowhere;\n" + """
__attribute__((noinline)) void step0(void) {
  REPORT;  // @report
  *nowhere = 1;  // @step0
}
""" + "".join(f"""
__attribute__((noinline)) void step{n}(void) {{
  step{n - 1}();  // @step{n}
  heat = {n};
}}
""" for n in range(1, DEPTH + 1))
MAIN = f"int main(int count, char** words) {{ SET_UP; step{DEPTH}(); return heat; }}\n"
CALLERS = [f"step{n}" for n in range(1, DEPTH + 1)]


def make(folder, flags="", prelude="", report="", set_up="", compiler="g++ -x c++"):
    source = f"{prelude}\n#define REPORT {report}\n#define SET_UP {set_up}\n" + CHAIN + MAIN
    build(folder, {"oven.c": source}, f"{compiler} -g -O1 oven.c -o oven.full {flags}", "strip oven.full -o oven")
    return folder / "oven.full"


def steps_in(text, folder):
    """The marks of the lines that the frames point at."""
    source = (folder / "oven.c").read_text()
    marks = {marked_line(source, mark): mark for mark in re.findall(r"@(\w+)", source)}
    return [marks.get(int(line), line) for line in re.findall(r"step\d.*oven\.c:(\d+)", text)]


def rewrite(text, *words, **options):
    result = xinspect("symbolize", "--log", "-", *words, input=text, **options)
    assert result.returncode in (0, 1) and "doubtful" not in result.stdout, result.stdout + result.stderr
    return result


def need_file(path):
    if not Path(path).exists():
        missing(f"{path} is not installed")


@pytest.fixture(scope="module")
def oven(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oven")
    make(folder)
    return folder


@pytest.fixture(scope="module")
def gdb_output(oven):
    return tool("gdb", "-q", "-batch", "-nx", "-ex", "run", "-ex", "bt", "-ex", "info proc mappings",
                "-ex", "gcore core", "./oven", cwd=oven)


def test_gdb_with_and_without_its_map(oven, gdb_output):
    with_map = rewrite(gdb_output, oven / "oven.full")
    assert steps_in(with_map.stdout, oven) == ["step0", *CALLERS] and "inferred" not in with_map.stderr
    without = rewrite(gdb_output.split("Mapped address")[0], oven / "oven.full")
    assert steps_in(without.stdout, oven) == ["step0", *CALLERS]
    base = re.search(r"(0x\w+) .*/oven *$", gdb_output, re.M)[1]
    assert f"{int(base, 16):#x} was inferred" in without.stderr


@pytest.mark.parametrize("flags", [[], ["-a", "-m"], ["-b"], ["-l"]])
def test_eu_stack(oven, gdb_output, flags):
    need("eu-stack")
    text = run("eu-stack", *flags, "--core", "core", "-e", "oven", cwd=oven).stdout
    assert steps_in(rewrite(text, oven / "oven.full").stdout, oven) == ["step0", *CALLERS]


def test_valgrind(oven):
    need("valgrind")
    text = run("valgrind", "-q", "./oven", cwd=oven).stderr.split("Process terminating")[0]
    assert steps_in(rewrite(text, oven / "oven.full").stdout, oven) == ["step0", *CALLERS]


@pytest.mark.parametrize("pie", ["-pie", "-no-pie"])
def test_a_wrong_binary_gets_no_names(tmp_path, pie):
    make(tmp_path, pie)
    text = tool("gdb", "-q", "-batch", "-nx", "-ex", "run", "-ex", "bt", "./oven", cwd=tmp_path)
    assert steps_in(rewrite(text, tmp_path / "oven.full").stdout, tmp_path) == ["step0", *CALLERS]
    for wrong in make(tmp_path, pie, report="heat = 7"), shutil.which("gdb"):
        result = rewrite(text, wrong)
        assert (result.stdout, result.returncode) == (text, 1)


def test_glog_through_a_signal(tmp_path):
    need_file("/usr/include/glog/logging.h")
    make(tmp_path, "-lglog", "#include <glog/logging.h>",
         set_up="google::InitGoogleLogging(words[0]); google::InstallFailureSignalHandler()")
    steps = steps_in(rewrite(run("./oven", cwd=tmp_path).stderr, tmp_path / "oven.full").stdout, tmp_path)
    assert steps[-DEPTH - 1:] == ["step0", *CALLERS]


def test_abseil(tmp_path):
    need_file("/usr/include/absl/debugging/failure_signal_handler.h")
    make(tmp_path, "-fno-omit-frame-pointer -no-pie -labsl_failure_signal_handler",
         "#include <absl/debugging/failure_signal_handler.h>", set_up="absl::InstallFailureSignalHandler({})")
    steps = steps_in(rewrite(run("./oven", cwd=tmp_path).stderr, tmp_path / "oven.full").stdout, tmp_path)
    # A distribution's Abseil may be built without frame pointers, and then prints only the first frame.
    assert steps[0] == "step0" and set(steps) <= {"step0", *CALLERS}


def test_boost(tmp_path):
    need_file("/usr/include/boost/stacktrace.hpp")
    make(tmp_path, prelude="#include <boost/stacktrace.hpp>\n#include <iostream>",
         report="std::cerr << boost::stacktrace::stacktrace()")
    steps = steps_in(rewrite(run("./oven", cwd=tmp_path).stderr, tmp_path / "oven.full").stdout, tmp_path)
    assert steps == ["report", *CALLERS]


def test_rust(tmp_path):
    source = '#[inline(never)]\nfn bake(n: usize) {\n    if n > 0 { panic!("burnt"); } // @bake\n}\n' \
             "fn main() { bake(std::env::args().count()); }\n"
    build(tmp_path, {"oven.rs": source}, "rustc -g oven.rs -o oven.full", "strip oven.full -o oven")
    text = run("./oven", cwd=tmp_path, env={**os.environ, "RUST_BACKTRACE": "full"}).stderr
    result = rewrite(text, tmp_path / "oven.full")
    assert re.search(rf"oven::bake.*oven.rs:{marked_line(source, 'bake')}", result.stdout)
    short = rewrite(run("./oven", cwd=tmp_path, env={**os.environ, "RUST_BACKTRACE": "1"}).stderr)
    assert short.returncode == 1 and "RUST_BACKTRACE=full" in short.stderr


def make_plug_in(folder, entry, report=""):
    build(folder, {"oven.c": f"#include <stdlib.h>\n#define REPORT {report}\n{CHAIN}{entry}\n"},
          "gcc -g -O0 -shared -fPIC -fvisibility=hidden oven.c -o full.so", "strip full.so -o liboven.so",
          "mkdir symbols", "cp full.so symbols/liboven.so")


def test_the_jvm(tmp_path):
    need("java")
    make_plug_in(tmp_path, f'__attribute__((visibility("default"))) int JNI_OnLoad() {{ step{DEPTH}(); return 0; }}')
    (tmp_path / "Oven.java").write_text("class Oven { public static void main(String[] a) { System.load(a[0]); } }")
    run("java", "-XX:ErrorFile=hs_err.log", "-XX:-CreateCoredumpOnCrash", "Oven.java", tmp_path / "liboven.so",
        cwd=tmp_path)
    # The library's path is only in the memory map, far below the frames.
    result = rewrite((tmp_path / "hs_err.log").read_text(), "--prefix-map", f"{tmp_path}={tmp_path}/symbols")
    assert steps_in(result.stdout, tmp_path) == ["step0", "step0", *CALLERS] and "not read" not in result.stderr


def test_node(tmp_path):
    need("node")
    make_plug_in(tmp_path, f"__attribute__((constructor)) void load(void) {{ step{DEPTH}(); }}",
                 report='void napi_fatal_error(char*, long, char*, long); napi_fatal_error("oven", -1, "burnt", -1)')
    text = run("node", "-e", "process.dlopen(module, './liboven.so')", cwd=tmp_path).stderr
    assert steps_in(rewrite(text, tmp_path / "full.so").stdout, tmp_path) == ["report", *CALLERS]


def test_glibc_with_a_process_title(tmp_path):
    make(tmp_path, prelude="#include <execinfo.h>",
         report="void* frames[20]; backtrace_symbols_fd(frames, backtrace(frames, 20), 2)")
    for title in "/usr/bin/oven 127.0.0.1:7100", "oven: worker process", "worker 3":
        text = run(title, executable=tmp_path / "oven").stderr
        assert steps_in(rewrite(text, tmp_path / "oven.full").stdout, tmp_path) == ["report", *CALLERS], title


def test_perf_script(tmp_path):
    need("perf")
    make(tmp_path, "-fno-omit-frame-pointer",
         report="char* volatile room = (char*)__builtin_alloca(8); for (heat = 0; heat < 1e8;) heat++; return")
    recorded = run("perf", "record", "-N", "-e", "cpu-clock:u", "-c", "2000000", "-g", "-o", "perf.data", "./oven",
                   cwd=tmp_path)
    if not (tmp_path / "perf.data").exists() or "samples" not in recorded.stderr:
        pytest.skip("the kernel does not let perf record")
    for flags in [], ["--hide-call-graph", "--show-mmap-events"]:
        # `oven` has no symbols, and the copy that has them is found by its name.
        text = tool("perf", "script", "-i", "perf.data", *flags, cwd=tmp_path)
        samples = rewrite(text, "--debug-dir", tmp_path, tmp_path / "oven.full").stdout.split("cpu-clock")
        assert ["report"] + ([] if flags else CALLERS) in [steps_in(sample, tmp_path) for sample in samples]


@pytest.mark.parametrize("cpu, target", [("aarch64", "aarch64-linux-gnu"), ("arm", "arm-linux-gnueabihf")])
def test_glibc_through_a_signal_on_arm(tmp_path, cpu, target):
    need(f"{target}-gcc", f"qemu-{cpu}")
    handler = """#include <execinfo.h>
        #include <signal.h>
        #include <unistd.h>
        void* frames[32];
        void on_fault(int number) { backtrace_symbols_fd(frames, backtrace(frames, 32), 2); _exit(0); }"""
    source = f"{handler}\n#define REPORT\n#define SET_UP signal(SIGSEGV, on_fault)\n" + CHAIN + MAIN
    build(tmp_path, {"oven.c": source}, f"{target}-gcc -g -O1 -funwind-tables oven.c -o oven")
    trace = run(f"qemu-{cpu}", "-L", f"/usr/{target}", "./oven", cwd=tmp_path).stderr
    result = rewrite(trace, tmp_path / "oven", "--debug-dir", f"/usr/{target}/lib")
    assert steps_in(result.stdout, tmp_path) == ["step0", *CALLERS] and "another build" not in result.stderr


def test_esp_idf_on_risc_v_with_frame_pointers(tmp_path):
    build(tmp_path, {"oven.c": "#define REPORT\n" + CHAIN},
          "clang-22 --target=riscv32-unknown-elf -march=rv32imc -g -O1 -c oven.c",
          f"ld.lld-22 -e step{DEPTH} --image-base=0x42000000 oven.o -o oven.elf")
    code = re.findall(r"^(\w{8}):[^\t]*\t(\S+)", tool("llvm-objdump-22", "-d", tmp_path / "oven.elf"), re.M)
    calls = [index for index, (_, name) in enumerate(code) if name in ("jal", "jalr")]
    for step_back in 0, 1:
        places = [calls[0], *(index + 1 - step_back for index in calls[1:])]
        pairs = " ".join(f"0x{code[index][0]}:0x3fc90f00" for index in places)
        text = f"abort() was called at PC 0x{code[calls[0]][0]} on core 0\nBacktrace: {pairs}\n"
        assert steps_in(rewrite(text, tmp_path / "oven.elf").stdout, tmp_path) == ["step1", *CALLERS]


def test_glibc_with_two_versions_of_a_symbol(tmp_path):
    source = """#include <execinfo.h>
static void report(void) { void* frames[2]; backtrace_symbols_fd(frames, backtrace(frames, 2), 1); }
__attribute__((symver("lid@V1"))) void old_lid(void) { report(); }  // @V1
__attribute__((symver("lid@@V2"))) void new_lid(void) { report(); }  // @V2
"""
    client = '#define _GNU_SOURCE\n#include <dlfcn.h>\nint main(int n, char** w) {\n' \
             '((void (*)(void))dlvsym(dlopen("./libjar.so", RTLD_NOW), "lid", w[1]))(); }'
    build(tmp_path, {"jar.c": source, "main.c": client, "jar.map": "V1 { global: lid; local: *; }; V2 { lid; } V1;"},
          "gcc -g -shared -fPIC -Wl,--version-script=jar.map jar.c -o libjar.so", "gcc main.c")
    for version in "V1", "V2":
        text = rewrite(run("./a.out", version, cwd=tmp_path).stdout, cwd=tmp_path).stdout
        assert f"jar.c:{marked_line(source, version)}" in text.splitlines()[1]


def after_call(binary, callee):
    text = tool("llvm-objdump-22", "-d", binary)
    return int(re.search(rf"\t(?:call|bl|jal)\w*\t.*<{callee}>.*\n *(\w+):", text)[1], 16)


def cross(folder, target, *link):
    build(folder, {"oven.c": "#define REPORT\n#define SET_UP\n" + CHAIN + MAIN},
          f"clang-22 --target={target} -g -O1 -ffreestanding -c oven.c -o oven.o", *link)


def test_a_kernel_oops_with_a_module(tmp_path):
    cross(tmp_path, "x86_64-linux-gnu", "ld.lld-22 -e main oven.o -o vmlinux", "mkdir -p lib/drivers",
          "cp oven.o lib/drivers/big-oven.ko")
    sizes = {name: (int(start, 16), int(size, 16))
             for start, size,
             name in re.findall(r"(\w+) (\w+) T (\w+)", tool("llvm-nm-22", "-S", tmp_path / "vmlinux"))}

    def frame(number):
        start, size = sizes[f"step{number}"]
        return f"step{number}+{after_call(tmp_path / 'vmlinux', f'step{number - 1}') - start:#x}/{size:#x}"

    text = (f"[ 12.1] RIP: 0010:step0+0x0/{sizes['step0'][1]:#x}\n[ 12.1] Call Trace:\n[ 12.1]  ? {frame(5)}\n"
            f"[ 12.1]  {frame(1)} [big_oven]\n[ 12.1]  {frame(2)}\n")
    result = rewrite(text, tmp_path / "vmlinux", "--debug-dir", tmp_path / "lib")
    assert steps_in(result.stdout, tmp_path) == ["step0", "step5", "step1", "step2"] and result.returncode == 0
    assert f"? {frame(5)}" in result.stdout
    other = rewrite("step2+0x5/0x999\n", tmp_path / "vmlinux")
    assert other.returncode == 1 and "another build" in other.stderr and "oven.c" not in other.stdout


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows")
    link = "lld-link-22 /entry:main /subsystem:console /nodefaultlib /timestamp:1700000000 oven.o"
    cross(folder, "x86_64-windows-msvc", f"{link} /debug:symtab /out:named.exe", f"{link} /debug /out:Big-Oven.exe")
    table = symbols(folder / "named.exe")
    return folder, table["step0"] - 0x140000000, after_call(folder / "named.exe", "step0") - 0x140000000, table


def test_windbg(windows):
    folder, running, caller, table = windows
    in_step2 = after_call(folder / "named.exe", "step1") - table["step2"]
    stack = "000000a1`7c8ff8b0 00007ff6`1a2b1040"
    for first, later in ("00 ", "01 "), ("", ""):
        text = (f" # Child-SP          RetAddr               Call Site\n{first}{stack}     Big_Oven+{running:#x}\n"
                f"{later}{stack}     : {stack} {stack} : Big_Oven+{caller:#x}\n"
                f"{later}{stack}     Big_Oven!step2+{in_step2:#x}\n")
        for words in [folder / "Big-Oven.exe"], [folder / "Big-Oven.pdb"], ["--debug-dir", folder]:
            assert steps_in(rewrite(text, *words).stdout, folder)[1:] == CALLERS[:2]
            assert re.search(r"00007ff6.* in step0", rewrite(text, *words).stdout)


EVENTS = {
    "english": "Faulting module name: {3}, version: {4}, time stamp: 0x{5}\r\n"
               "Exception code: 0x{6}\r\nFault offset: 0x{7}\r\n",
    "german": "Name der fehlerhaften Anwendung: {0}, Version: {1}, Zeitstempel: 0x{2}\n"
              "Name des fehlerhaften Moduls: {3}, Version: {4}, Zeitstempel: 0x{5}\n"
              "Ausnahmecode: 0x{6}\nFehleroffset: 0x{7}\nID des fehlerhaften Prozesses: 0x13f4\n",
    "chinese": "错误应用程序名称: {0}，版本: {1}，时间戳: 0x{2}\n错误模块名称: {3}，版本: {4}，时间戳: 0x{5}\n"
               "异常代码: 0x{6}\n错误偏移量: 0x{7}\n",
    "xml": "<EventData>\n" + "".join(f"  <Data>{{{n}}}</Data>\n" for n in range(8)) + "  <Data />\n</EventData>\n",
    "xml on one line": "".join(f"<Data Name='F{n}'>{{{n}}}</Data>" for n in range(8)) + "\n",
    "problem signature": "".join(f"P{n + 1}: {{{n}}}\n" for n in range(8)),
    "buffer overrun": "".join(f"P{n + 1}: {{{field}}}\n" for n, field in enumerate([0, 1, 2, 3, 4, 5, 7, 6])),
    "Report.wer": "".join(f"Sig[{n}].Name=Feld\nSig[{n}].Value={{{n}}}\n" for n in range(8)),
}


@pytest.mark.parametrize("layout", EVENTS)
def test_event_viewer(windows, layout):
    folder, running, _, _ = windows
    text = EVENTS[layout].format("host.exe", "2.0.0.1", "5c9b9cf0", "BIG-OVEN.EXE", "1.0.0.0", "6553f100", "c0000005",
                                 f"{running:016x}")
    result = rewrite(text, folder / "Big-Oven.exe")
    assert result.stdout.count(" in step0") == 1 and (result.returncode, result.stderr) == (0, "")
    other = rewrite(text.replace("f100", "f101"), folder / "Big-Oven.exe")
    assert "step0" not in other.stdout and "another build" in other.stderr
    assert rewrite(text).returncode == 1


@pytest.mark.parametrize("target, thumb_bit, layout", [
    ("thumbv7m-none-eabi", 1,
     "r3/a4:  0x20000040 r14/lr:  {lr:#010x}\nFaulting instruction address (r15/pc): {pc:#010x}\n"),
    ("thumbv7m-none-eabi", 1, "HardFault\nLR [R14] = {lr:#010x}\nPC [R15] = {pc:#010x}\n"),
    ("thumbv7m-none-eabi", 1, "  LR   : {lr:08X}\n  PC   : {pc:08X}\n"),
    ("riscv32-none-elf", 0, "MEPC    : {pc:#010x}  RA      : {lr:#010x}  SP      : 0x3fc8f000\n"),
    ("riscv64-none-elf", 0, "E:      ra: {lr:016x}\nE:    mepc: {pc:016x}\n"),
    ("aarch64-none-elf", 0, "E: ELR_ELn: {pc:#018x}\nE: x18: 0x0000000000000000  lr: {lr:#018x}\n"),
], ids=["zephyr", "cortex-m", "mbed", "esp32-c3", "zephyr on risc-v", "zephyr on arm64"])
def test_fault_registers(tmp_path, target, thumb_bit, layout):
    cross(tmp_path, target, "ld.lld-22 -e main oven.o -o firmware")
    pc, lr = symbols(tmp_path / "firmware")["step0"] & ~1, after_call(tmp_path / "firmware", "step0") | thumb_bit
    result = rewrite(layout.format(pc=pc, lr=lr), tmp_path / "firmware")
    assert re.search(r"(PC|ELN) 0x\w+ in step0", result.stdout) and "step1" in steps_in(result.stdout, tmp_path)
    for junk in 0xFFFFFFF9, lr - 2:
        result = rewrite(layout.format(pc=pc, lr=junk), tmp_path / "firmware")
        assert "step1" not in result.stdout and result.returncode == 0
    assert rewrite(layout.format(pc=pc, lr=lr)).returncode == 1


def test_esp_idf(tmp_path):
    """The layout does not depend on the processor, and Debian has no compiler for the ESP32's."""
    cross(tmp_path, "i386-none-elf", "ld.lld-22 -e main -Ttext=0x400d0000 oven.o -o firmware")
    pc = symbols(tmp_path / "firmware")["step1"]
    places = [pc, after_call(tmp_path / "firmware", "step1"), after_call(tmp_path / "firmware", "step2")]
    # A web page leaves one space of each run.
    for space, padding in (" ", "      "), ("", " "):
        pairs = space.join(f"{place - 3:#010x}:0x3ffb5f10" for place in places)
        text = rewrite(f"PC{padding}: {pc:#010x}  PS      : 0x00060530\n\nBacktrace:{space}{pairs} |<-CORRUPTED\n",
                       tmp_path / "firmware").stdout
        assert re.search(r"#0 0x\w+ in step1", text) and steps_in(text, tmp_path)[-2:] == ["step2", "step3"]
