"""Whole-process time and peak memory."""

import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

Command = list[str | Path]


@dataclass
class Cost:
    seconds: float
    megabytes: int = 0

    def __str__(self) -> str:
        time_taken = f"{self.seconds * 1000:.{1 if self.seconds < 0.1 else 0}f} ms"
        return f"{time_taken}, {self.megabytes} MB" if self.megabytes else time_taken


def run_once(command: Command, text: str) -> Cost:
    """GNU time is the parent, so that this script's own memory is not counted."""
    with tempfile.TemporaryFile("w+") as requests, tempfile.NamedTemporaryFile("r") as memory:
        requests.write(text)
        requests.seek(0)
        start = time.perf_counter()
        result = subprocess.run(["/usr/bin/time", "-q", "-f", "%M", "-o", memory.name, *command], stdin=requests,
                                stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
        if command[0] == "timeout" and result.returncode == 124:
            raise TimeoutError
        if result.returncode not in (0, 1):  # 1 is an address with no name, or a finding
            raise RuntimeError(f"{command[0]} ended with status {result.returncode}: {result.stderr[-300:]!r}")
        return Cost(seconds, int(memory.read()) // 1024)


@dataclass
class Job:
    """A command, and its standard input for each run."""
    command: Command
    texts: list[str]


def fastest(jobs: dict[str, Job]) -> str:
    """Tries each once, and stops one that is already slower than the best. So the likely winner should come first."""
    best, *others = jobs
    seconds = run_once(jobs[best].command, jobs[best].texts[0]).seconds if others else 0
    for name in others:
        try:
            tried = run_once(["timeout", f"{seconds:.3f}", *jobs[name].command], jobs[name].texts[0]).seconds
        except TimeoutError:
            continue
        # The best so far may have been the one to read the file into the page cache.
        seconds = min(seconds, run_once(jobs[best].command, jobs[best].texts[0]).seconds)
        if tried < seconds:
            best, seconds = name, tried
    return best


def median_costs(jobs: list[Job]) -> list[Cost]:
    """The jobs take turns, so that a change in the machine's speed falls on all of them. The first round only warms the
    page cache, and a job is not run again once it has taken ten seconds."""
    runs: list[list[Cost]] = [[] for _ in jobs]
    for turn in range(-1, len(jobs[0].texts)):
        for job, costs in zip(jobs, runs):
            if turn <= 0 or sum(cost.seconds for cost in costs) < 10:
                costs.append(run_once(job.command, job.texts[turn]))
    return [Cost(statistics.median(cost.seconds for cost in costs[1:]),
                 int(statistics.median(cost.megabytes for cost in costs[1:]))) for costs in runs]


def count_lines(job: Job) -> int:
    return subprocess.run(job.command, input=job.texts[0].encode(), capture_output=True).stdout.count(b"\n")


def two_digits(number: float) -> str:
    rounded = float(f"{number:.2g}")
    return f"{rounded:,.{0 if rounded >= 10 else 1 if rounded >= 1 else 2}f}"


def round_trips(command: Command, addresses: list[int]) -> Cost:
    """As a client of `addr2line -afi` works: one address and a sentinel, then a wait for the sentinel's reply."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          bufsize=0) as process:
        assert process.stdin and process.stdout
        for address in addresses:
            process.stdin.write(b"%#x\n0x1\n" % address)
            reply = b""
            while reply.partition(b"\n0x")[2].count(b"\n") < 3:
                part = process.stdout.read(1 << 16)
                if not part:
                    raise RuntimeError(f"{command[0]} stopped answering")
                reply += part
    return Cost(time.perf_counter() - start)
