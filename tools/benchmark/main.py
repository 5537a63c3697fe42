"""main.py XINSPECT [WORD]: prints a Markdown table of each workload whose name holds WORD."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import crashes
import inputs
from inputs import output_of
from measure import Command, Cost, Job, count_lines, fastest, median_costs, round_trips, run_once, two_digits

XINSPECT = Path(sys.argv[1]).resolve()
Result = tuple[Cost, dict[str, Cost]]  # ours, and each peer's
Workload = tuple[str, Callable[[], Result | None]]
missing_peers: set[str] = set()


def present(peers: dict[str, Command]) -> dict[str, Command]:
    missing_peers.update(name for name, command in peers.items() if not shutil.which(command[0]))
    return {name: command for name, command in peers.items() if name not in missing_peers}


def symbolizers(binary: Path, flags: str) -> dict[str, Command]:
    """The peers that can read this binary's debug info, with the likely fastest first."""
    if binary.parent.name.startswith("map-"):
        return present({"wholesym": [inputs.rust_peer("wholesym"), binary]})
    peers: dict[str, Command] = {}
    if binary.suffix in (".plain", ".zlib"):
        peers["gimli"] = ["gimli-addr2line", flags, "-e", binary]
    elif binary.suffix == ".dll":
        peers["pdb-addr2line"] = [inputs.rust_peer("pdb-addr2line"), binary.with_suffix(".pdb")]
    elif binary.parent.name.startswith("dsym-"):
        peers["wholesym"] = [inputs.rust_peer("wholesym"), binary]
    return present({**peers, "llvm-symbolizer": ["llvm-addr2line-22", flags, "-e", binary]})


def race(ours: Job, peers: dict[str, Job], prints_alike: bool = False) -> Result:
    if not peers:
        return median_costs([ours])[0], {}
    name = fastest(peers)
    if prints_alike and not 0.9 <= count_lines(ours) / count_lines(peers[name]) <= 1.1:
        raise RuntimeError(f"xinspect and {name} print unlike numbers of frames, so they would be timed on other work")
    our_cost, peer_cost = median_costs([ours, peers[name]])
    return our_cost, {name: peer_cost}


def compare(ours: Command, peers: dict[str, Command]) -> Result:
    """For commands that read no standard input."""
    return race(Job(ours, [""] * 3), {name: Job(command, [""] * 3) for name, command in peers.items()})


def requests(binary: Path, count: int, base: int = 0, suffix: str = "") -> list[str]:
    runs = 15 if count <= 32 else 5 if count < 1_000_000 else 3
    return ["".join(f"{address - base:#x}{suffix}\n" for address in inputs.sample_code(binary, count, seed))
            for seed in range(runs)]


def lookups(make_binary: Callable[[], Path | None], count: int, demangle: bool = False) -> Result | None:
    binary = make_binary()
    if binary is None:
        return None
    texts = requests(binary, count)
    ours: Command = [XINSPECT, "symbolize", "--format", "addr2line", binary, *([] if demangle else ["--no-demangle"])]
    # A million addresses only show how our own time grows. The peers would take minutes.
    peers = symbolizers(binary, "-fiC" if demangle else "-fi") if count < 1_000_000 else {}
    jobs = {name: Job(command, texts) for name, command in peers.items()}
    if "pdb-addr2line" in jobs:
        jobs["pdb-addr2line"].texts = requests(binary, count, base=inputs.image_base(binary))
    # A few addresses may all be in padding, of which tools say different things.
    return race(Job(ours, texts), jobs, prints_alike=count > 32)


def stand_in(make_binary: Callable[[], Path]) -> Result:
    binary = make_binary()
    return race(Job([XINSPECT, "llvm-symbolizer", "--no-demangle", "-e", binary], requests(binary, 100_000)), {})


def add_to_store(name: str) -> Command:
    binary, debug_file = inputs.debian_files(name)
    return [XINSPECT, "store", "add", "--index-only", inputs.CACHE / f"store-{name}", binary, "--debug-file",
            debug_file]


def make_gsym(name: str) -> Command:
    packed = inputs.debian_debug_file(name, True)
    return ["llvm-gsymutil-22", "--quiet", "--convert", packed, "-o", inputs.CACHE / f"{name}.gsym"]


def indexing(name: str) -> Result:
    shutil.rmtree(inputs.CACHE / f"store-{name}", ignore_errors=True)
    ours, peer = add_to_store(name), make_gsym(name)
    # Each reads a copy of its own, and must find that in the page cache.
    output_of("cksum", inputs.debian_files(name)[1], inputs.debian_debug_file(name, True))
    return run_once(ours, ""), {"llvm-gsymutil": run_once(peer, "")}


def indexed_lookups(name: str, count: int) -> Result:
    """Each reads an index of its own that was made beforehand."""
    run_once(add_to_store(name), "")
    gsym = inputs.CACHE / f"{name}.gsym"
    if not gsym.exists():
        run_once(make_gsym(name), "")
    binary = inputs.debian_files(name)[0]
    ours: Command = [XINSPECT, "symbolize", "--format", "addr2line", "--no-demangle", binary,
                     "--debug-dir", inputs.CACHE / f"store-{name}"]
    peer = Job(["llvm-gsymutil-22", "--addresses-from-stdin"], requests(binary, count, suffix=f" {gsym}"))
    return race(Job(ours, requests(binary, count)), {"llvm-gsymutil": peer})


def symbol_file(name: str) -> Result:
    """dump_syms aborts on ceph when it is asked for inlined calls, so it writes none, and we write them all."""
    binary, debug_file = inputs.debian_files(name)
    ours: Command = [XINSPECT, "export", "--format", "sym", binary, "--debug-file", debug_file]
    return compare(ours, present({"dump_syms": ["dump_syms", binary, debug_file.parent]}))


def stack(threads: int, heap_megabytes: int, peer: str = "") -> Result:
    core = crashes.librados_core(threads, heap_megabytes)
    program = core.with_name("program")
    peers: dict[str, Command] = {"gdb": ["gdb", "-batch", "-nx", "-ex", "thread apply all bt", program, core],
                                 "eu-stack": ["eu-stack", "-i", "-s", "-e", program, "--core", core]}
    return compare([XINSPECT, "stack", core], {peer: peers[peer]} if peer else {})


def triage(count: int) -> Result | None:
    dumps = crashes.minidumps(count, XINSPECT)
    if dumps is None:
        return None
    folder, store = dumps
    ours = compare([XINSPECT, "triage", folder, "--debug-dir", store], {})[0]
    if count > 1_000 or not present({"minidump_stackwalk": ["minidump_stackwalk"]}):
        return ours, {}
    if "!serve0" not in output_of("minidump_stackwalk", folder / "0.dmp", store):
        raise RuntimeError("minidump_stackwalk does not name the frames, so it would be timed on less work")
    each: Command = ["xargs", "-d", "\n", "-P", str(os.cpu_count()), "-I", "{}", "minidump_stackwalk", "{}", store]
    return ours, {"minidump_stackwalk": run_once(each, "".join(f"{path}\n" for path in folder.iterdir()))}


def logs(make_input: Callable[[], Path], *flags: str | Path) -> Result:
    return compare([XINSPECT, "symbolize", "--log", make_input(), "--debug-dir", crashes.LOGS / "symbols", *flags], {})


def conversation(make_binary: Callable[[], Path]) -> Result:
    binary = make_binary()
    addresses = inputs.sample_code(binary, 10_000, 0)
    peers = {name: round_trips(command, addresses) for name, command in symbolizers(binary, "-afi").items()}
    return round_trips([XINSPECT, "addr2line", "-afi", "-e", binary], addresses), peers


def debug_map(count: int) -> Result:
    program = inputs.mach_o_program(count, with_dsym=False)
    return compare([XINSPECT, "debugmap", "--format", "yaml", program],
                   {"dsymutil": ["dsymutil-22", "--dump-debug-map", program]})


def coalesced(count: int) -> Result:
    return compare([XINSPECT, "coalesced", *inputs.objects("arm64-apple-macos11", count)],
                   {"ld64.lld": [*inputs.mach_o_link(count), "-S", "-o", inputs.CACHE / "linked"]})


def gc_sections(count: int, flag: str) -> Result:
    listing = inputs.objects("x86_64-linux-gnu", count)[0].with_name("objects.txt")
    link: Command = ["ld.lld-22", "--gc-sections", "-S", "-e", "main", f"@{listing}", "-o", inputs.CACHE / "linked"]
    if not flag:
        return compare([XINSPECT, "gc-sections", "--", *link], {"ld.lld": link})
    return compare([XINSPECT, "gc-sections", "--no-verify", flag, "--", *link],
                   {"ld.lld": [*link, "--print-gc-sections"]})


def sizes(make_binary: Callable[[], Path], grouping: str) -> Result:
    command: Command = [XINSPECT, "size", "--by", grouping, make_binary()]
    return compare(command, present({"bloaty": ["bloaty", "-d", {"unit": "compileunits"}.get(grouping, f"{grouping}s"),
                                                command[-1]]}))


def types(count: int) -> Result:
    return compare([XINSPECT, "coalesced", "--types", *inputs.objects("x86_64-linux-gnu", count)], {})


def addresses(count: int) -> str:
    return f"{count:,} address{'' if count == 1 else 'es'}"


def lookup_workloads() -> Iterator[Workload]:
    ceph = partial(inputs.debian_debug_file, "ceph", False)
    python = partial(inputs.debian_debug_file, "python", False)
    for count in 1, 32, 100_000, 1_000_000:
        yield f"ceph's DWARF, {addresses(count)}", partial(lookups, ceph, count)
    yield f"ceph's DWARF, {addresses(100_000)}, demangled", partial(lookups, ceph, 100_000, True)
    yield f"ceph's DWARF, {addresses(100_000)}, through the llvm-symbolizer stand-in", partial(stand_in, ceph)
    for name, counts in ("ceph", (1, 32, 100_000)), ("ceph-osd", (32,)):
        packed = partial(inputs.debian_debug_file, name, True)
        for count in counts:
            yield f"{name}'s DWARF packed with zlib, {addresses(count)}", partial(lookups, packed, count)
        yield f"Making an index of {name}'s packed DWARF", partial(indexing, name)
        for count in counts:
            yield f"{name}'s index, made beforehand, {addresses(count)}", partial(indexed_lookups, name, count)
    for count in 100_000, 1_000_000:
        yield f"CPython's DWARF from LTO, {addresses(count)}", partial(lookups, python, count)
    for count in 1, 10_000, 100_000:
        yield f"CPython's PDB, {addresses(count)}", partial(lookups, inputs.windows_python, count)
    yield "ceph's DWARF, 10,000 round trips", partial(conversation, ceph)
    yield "CPython's DWARF from LTO, 10,000 round trips", partial(conversation, python)
    # dsymutil's time on 10,000 of these objects runs to many minutes, so the dSYMs are smaller.
    for home, size in ("dSYM", 200), ("dSYM", 2_000), ("debug map", 1_000), ("debug map", 10_000):
        for count in 1, 10 * size:
            yield f"A {home} of {size:,} objects, {addresses(count)}, demangled", partial(
                lookups, partial(inputs.mach_o_program, size, home == "dSYM"), count, True)


def workloads() -> Iterator[Workload]:
    yield from lookup_workloads()
    yield "`export --format sym` on ceph's packed DWARF", partial(symbol_file, "ceph")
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
        yield f"`size --by {grouping}` on ceph's packed DWARF", partial(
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
        versus = f"{peer} {peers[peer]} | {two_digits(peers[peer].seconds / ours.seconds)}" if peer else "|"
        print(f"| {name} | {ours} | {versus} |", flush=True)
    if missing_peers:
        print(f"\nThese peers are not installed, and were not timed: {', '.join(sorted(missing_peers))}.")


main()
