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
        if result.returncode not in (0, 1):  # 1 is an address with no name, or a finding
            raise RuntimeError(f"{command[0]} ended with status {result.returncode}: {result.stderr[-300:]!r}")
        return Cost(seconds, int(memory.read()) // 1024)


def median_cost(command: Command, texts: list[str]) -> Cost:
    costs = [run_once(command, text) for text in texts]
    return Cost(statistics.median(cost.seconds for cost in costs), int(statistics.median(c.megabytes for c in costs)))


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
