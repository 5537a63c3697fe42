"""main.py XINSPECT [WORD]: prints a Markdown table of each workload whose name holds WORD."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import crashes
import inputs
from measure import Command, Cost, median_cost, round_trips, run_once

XINSPECT = Path(sys.argv[1]).resolve()
Result = tuple[Cost, dict[str, Cost]]  # ours, and each peer's


def present(peers: dict[str, Command]) -> dict[str, Command]:
    return {name: command for name, command in peers.items() if shutil.which(command[0])}


def symbolizers(binary: Path, flags: str) -> dict[str, Command]:
    """The peers that can read this binary's debug info. None of them follows a debug map."""
    if binary.parent.name.startswith("map-"):
        return {}
    peers: dict[str, Command] = {"llvm-symbolizer": ["llvm-addr2line-22", flags, "-e", binary]}
    if binary.suffix in (".plain", ".zlib"):
        peers["gimli"] = ["gimli-addr2line", flags, "-e", binary]
    return present(peers)


def compare(ours: Command, peers: dict[str, Command], texts: list[str]) -> Result:
    """One run of each warms the page cache, and shows which peer is worth timing."""
    run_once(ours, texts[0])
    if not peers:
        return median_cost(ours, texts), {}
    fastest = min(peers, key=lambda name: run_once(peers[name], texts[0]).seconds)
    return median_cost(ours, texts), {fastest: median_cost(peers[fastest], texts)}


def requests(binary: Path, count: int) -> list[str]:
    return ["".join(f"{address:#x}\n" for address in inputs.sample_code(binary, count, seed))
            for seed in range(3 if count > 32 else 9)]


def lookups(make_binary: Callable[[], Path | None], count: int, demangle: bool = False) -> Result | None:
    binary = make_binary()
    if binary is None:
        return None
    texts = requests(binary, count)
    ours: Command = [XINSPECT, "symbolize", "--format", "addr2line", binary, *([] if demangle else ["--no-demangle"])]
    # A million addresses only show how our own time grows. The peers would take minutes.
    peers = symbolizers(binary, "-fiC" if demangle else "-fi") if count < 1_000_000 else {}
    return compare(ours, peers, texts)


def stand_in(make_binary: Callable[[], Path]) -> Result:
    binary = make_binary()
    return compare([XINSPECT, "llvm-symbolizer", "--no-demangle", "-e", binary],
                   {"`symbolize`": [XINSPECT, "symbolize", "--format", "llvm", "--no-demangle", binary]},
                   requests(binary, 100_000))


def add_to_store(name: str) -> Command:
    binary, debug_file = inputs.debian_files(name)
    return [XINSPECT, "store", "add", "--index-only", inputs.CACHE / f"store-{name}", binary, "--debug-file",
            debug_file]


def indexing(name: str) -> Result:
    shutil.rmtree(inputs.CACHE / f"store-{name}", ignore_errors=True)
    packed = inputs.debian_debug_file(name, True)
    peer: Command = ["llvm-gsymutil-22", "--quiet", "--convert", packed, "-o", inputs.CACHE / f"{name}.gsym"]
    return run_once(add_to_store(name), ""), {"llvm-gsymutil": run_once(peer, "")}


def indexed_lookups(name: str, count: int) -> Result:
    """The peers have no index, and read the packed debug file."""
    run_once(add_to_store(name), "")
    binary = inputs.debian_files(name)[0]
    ours: Command = [XINSPECT, "symbolize", "--format", "addr2line", "--no-demangle", binary,
                     "--debug-dir", inputs.CACHE / f"store-{name}"]
    return compare(ours, symbolizers(inputs.debian_debug_file(name, True), "-fi"), requests(binary, count)[:3])


def symbol_file(name: str) -> Result:
    """dump_syms aborts on ceph when it is asked for inlined calls, so it writes none, and we write them all."""
    binary, debug_file = inputs.debian_files(name)
    ours: Command = [XINSPECT, "export", "--format", "sym", binary, "--debug-file", debug_file]
    return compare(ours, present({"dump_syms": ["dump_syms", binary, debug_file.parent]}), [""] * 3)


def stack(threads: int, heap_megabytes: int, peer: str = "") -> Result:
    core = crashes.librados_core(threads, heap_megabytes)
    program = core.with_name("program")
    peers: dict[str, Command] = {"gdb": ["gdb", "-batch", "-nx", "-ex", "thread apply all bt", program, core],
                                 "eu-stack": ["eu-stack", "-i", "-s", "-e", program, "--core", core]}
    return compare([XINSPECT, "stack", core], {peer: peers[peer]} if peer else {}, [""] * 3)


def triage(count: int) -> Result | None:
    dumps = crashes.minidumps(count, XINSPECT)
    if dumps is None:
        return None
    folder, store = dumps
    ours = median_cost([XINSPECT, "triage", folder, "--debug-dir", store], [""] * 3)
    if count > 1_000 or not shutil.which("minidump_stackwalk"):
        return ours, {}
    if "!serve0" not in inputs.output_of("minidump_stackwalk", folder / "0.dmp", store):
        raise RuntimeError("minidump_stackwalk does not name the frames, so it would be timed on less work")
    each: Command = ["xargs", "-d", "\n", "-P", str(os.cpu_count()), "-I", "{}", "minidump_stackwalk", "{}", store]
    return ours, {"minidump_stackwalk": run_once(each, "".join(f"{path}\n" for path in folder.iterdir()))}


def logs(make_input: Callable[[], Path], *flags: str | Path) -> Result:
    return compare([XINSPECT, "symbolize", "--log", make_input(), "--debug-dir", crashes.LOGS / "symbols", *flags], {},
                   [""] * 3)


def conversation(make_binary: Callable[[], Path]) -> Result:
    binary = make_binary()
    addresses = inputs.sample_code(binary, 10_000, 0)
    peers = {name: round_trips(command, addresses) for name, command in symbolizers(binary, "-afi").items()}
    return round_trips([XINSPECT, "addr2line", "-afi", "-e", binary], addresses), peers


def debug_map(count: int) -> Result:
    program = inputs.mach_o_program(count, with_dsym=False)
    return compare([XINSPECT, "debugmap", "--format", "yaml", program],
                   {"dsymutil": ["dsymutil-22", "--dump-debug-map", program]}, [""] * 3)


def coalesced(count: int) -> Result:
    return compare([XINSPECT, "coalesced", *inputs.objects("arm64-apple-macos11", count)],
                   {"ld64.lld": [*inputs.mach_o_link(count), "-S", "-o", inputs.CACHE / "linked"]}, [""] * 3)


def gc_sections(count: int, flag: str) -> Result:
    listing = inputs.objects("x86_64-linux-gnu", count)[0].with_name("objects.txt")
    link: Command = ["ld.lld-22", "--gc-sections", "-S", "-e", "main", f"@{listing}", "-o", inputs.CACHE / "linked"]
    if not flag:
        return compare([XINSPECT, "gc-sections", "--", *link], {"ld.lld": link}, [""] * 3)
    return compare([XINSPECT, "gc-sections", "--no-verify", flag, "--", *link],
                   {"ld.lld": [*link, "--print-gc-sections"]}, [""] * 3)


def sizes(make_binary: Callable[[], Path], grouping: str) -> Result:
    command: Command = [XINSPECT, "size", "--by", grouping, make_binary()]
    return compare(command, present({"bloaty": ["bloaty", "-d", {"unit": "compileunits"}.get(grouping, f"{grouping}s"),
                                                command[-1]]}), [""] * 3)


def types(count: int) -> Result:
    return compare([XINSPECT, "coalesced", "--types", *inputs.objects("x86_64-linux-gnu", count)], {}, [""] * 3)


def workloads() -> Iterator[tuple[str, Callable[[], Result | None]]]:
    ceph = partial(inputs.debian_debug_file, "ceph", False)
    python = partial(inputs.debian_debug_file, "python", False)
    for count in 1, 32, 100_000, 1_000_000:
        yield f"ceph: {count:,}", partial(lookups, ceph, count)
    yield "ceph, demangled: 100,000", partial(lookups, ceph, 100_000, True)
    yield "ceph, as llvm-symbolizer: 100,000", partial(stand_in, ceph)
    for name, counts in ("ceph", (1, 32, 100_000)), ("ceph-osd", (32,)):
        for count in counts:
            yield f"{name} with zlib: {count:,}", partial(lookups, partial(inputs.debian_debug_file, name, True), count)
        yield f"Indexing {name}", partial(indexing, name)
        for count in counts:
            yield f"{name}, indexed: {count:,}", partial(indexed_lookups, name, count)
    yield "`export --format sym` on ceph with zlib", partial(symbol_file, "ceph")
    for count in 100_000, 1_000_000:
        yield f"CPython with LTO: {count:,}", partial(lookups, python, count)
    for count in 1, 10_000:
        yield f"CPython's PDB: {count:,}", partial(lookups, inputs.windows_python, count)
    yield "ceph: 10,000 round trips", partial(conversation, ceph)
    yield "CPython with LTO: 10,000 round trips", partial(conversation, python)
    # dsymutil's time on 10,000 of these objects runs to many minutes, so the dSYMs are smaller.
    for home, size in ("dSYM", 200), ("dSYM", 2_000), ("debug map", 1_000), ("debug map", 10_000):
        for count in 1, 10 * size:
            yield f"Mach-O {home} of {size:,} objects: {count:,}", partial(
                lookups, partial(inputs.mach_o_program, size, home == "dSYM"), count)
    for size in 1_000, 10_000:
        yield f"`debugmap` on {size:,} objects", partial(debug_map, size)
        yield f"`coalesced` on {size:,} objects", partial(coalesced, size)
        yield f"`coalesced --types` on {size:,} objects", partial(types, size)
        yield f"`size --by unit` on {size:,} objects", partial(
            sizes, partial(inputs.mach_o_program, size, False), "unit")
        yield f"`gc-sections` on {size:,} objects, with the real link", partial(gc_sections, size, "")
        yield f"`gc-sections --no-verify` on {size:,} objects", partial(gc_sections, size, "--all")
        yield f"`gc-sections --no-verify --sizes` on {size:,} objects", partial(gc_sections, size, "--sizes")
    for grouping in "unit", "symbol":
        yield f"`size --by {grouping}` on ceph with zlib", partial(
            sizes, partial(inputs.debian_debug_file, "ceph", True), grouping)
    for peer in "gdb", "eu-stack":
        yield f"`stack` on a librados core, beside {peer}", partial(stack, 8, 0, peer)
    yield "`stack` with a heap of 1 GB", partial(stack, 8, 1024)
    for threads in 100, 1_000:
        yield f"`stack` with {threads:,} threads", partial(stack, threads, 0)
    for count in 1_000, 10_000:
        yield f"`triage` on {count:,} minidumps", partial(triage, count)
    yield "`--log` on 200 MB", partial(logs, partial(crashes.long_log, 200))
    yield "`--log` on 1,000 reports", partial(logs, partial(crashes.reports, 1_000), "--output-dir",
                                              inputs.CACHE / "named")


def main() -> None:
    print("| Workload | xinspect | Fastest peer | Times faster |\n|---|---|---|---|")
    for name, measure in workloads():
        if "".join(sys.argv[2:]) not in name:
            continue
        result = measure()
        if result is None:
            print(f"| {name} | skipped: its input needs tools/conda-tools.sh | | |")
            continue
        ours, peers = result
        peer = min(peers, key=lambda name: peers[name].seconds, default=None)
        versus = f"{peer} {peers[peer]} | {peers[peer].seconds / ours.seconds:.1f}" if peer else "|"
        print(f"| {name} | {ours} | {versus} |", flush=True)


main()
