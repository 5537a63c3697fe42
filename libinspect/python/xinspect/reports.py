"""What the library answers. Each class has the fields of a struct in inspect/c_reports.h, in the same order.

What is unknown is empty, 0 or None. Text comes from the inputs, so escape it for a terminal.
"""

import ctypes
from dataclasses import dataclass
from typing import Annotated, Optional

_Int32 = Annotated[int, ctypes.c_uint32]


@dataclass(frozen=True)
class Reason:
    """`code` is spelt as `reason_code` is in JSON."""

    code: str
    text: str


@dataclass(frozen=True)
class Frame:
    """One function at an address, or a variable."""

    function: str
    file: str
    line: _Int32
    column: _Int32


@dataclass(frozen=True)
class Answer:
    """`frames` run innermost first. `match` is "proven", "unverified" or "doubtful", and `doubt` says why the last."""

    frames: list[Frame]
    match: str
    reason: Optional[Reason]
    doubt: Optional[Reason]


@dataclass(frozen=True)
class Batch:
    """One answer for each address."""

    answers: list[Answer]
    warnings: list[str]


@dataclass(frozen=True)
class Log:
    """A log with its frames named. `frames` counts those that lacked a name or a line."""

    text: str
    text_size: int
    frames: int
    unnamed: int
    problems: list[Reason]
    shortfalls: list[Reason]
    warnings: list[str]

    @property
    def complete(self) -> bool:
        """Whether `xinspect symbolize --log` would exit with 0."""
        return not self.unnamed and not self.problems


@dataclass(frozen=True)
class Crash:
    """Why a process ended. `cause` is a signal or an exception, and `code` the system's name for its variety."""

    cause: str
    code: str
    kind: str
    address: Optional[int]
    access: str
    instruction: str
    sender: Optional[int]
    exception: str
    message: str


@dataclass(frozen=True)
class StackFrame(Frame):
    """An inlined call is a frame of its own, with the address of the frame that holds it."""

    address: int
    image: str
    offset: int
    match: str
    found_by: str
    inlined: bool
    guess: bool
    signal: bool
    tail_call: bool
    reason: Optional[Reason]


@dataclass(frozen=True)
class Register:
    name: str
    value: int


@dataclass(frozen=True)
class Thread:
    """`stopped` says why the stack ends early, and `gap` why frames may be missing. `waits_for` is a thread's ID."""

    id: int
    name: str
    crashed: bool
    frames: list[StackFrame]
    stopped: Optional[Reason]
    gap: Optional[Reason]
    registers: list[Register]
    waits_for: Optional[int]


@dataclass(frozen=True)
class LoadedImage:
    """`path` is as the dump records it, and `file` is what names its frames here."""

    path: str
    id: str
    start: int
    size: int
    status: str
    file: str
    reason: Optional[Reason]


@dataclass(frozen=True)
class Stack:
    """A core or a minidump, with the crashed thread first. `complete` is whether `xinspect stack` would exit with 0."""

    process: str
    pid: Optional[int]
    arch: str
    system: str
    command_line: str
    crash: Optional[Crash]
    threads: list[Thread]
    images: list[LoadedImage]
    complete: bool
    problems: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class Bug:
    """One crash, with the signature that others of its bug have too. With no signature, `reason` says why."""

    signature: str
    reason: Optional[Reason]
    function: str
    cause: str
    message: str
    uses_offsets: bool
    cut_short: bool
    merged_code: bool
    stack: list[Frame]


@dataclass(frozen=True)
class Bugs:
    bugs: list[Bug]


@dataclass(frozen=True)
class StoreFile:
    """`path` counts from the store's root."""

    part: str
    path: str
    size: int


@dataclass(frozen=True)
class Addition:
    """`status` is "added", "present", "conflict" or "failed"."""

    path: str
    id: str
    status: str
    files: list[StoreFile]
    problem: Optional[Reason]
    warnings: list[str]


@dataclass(frozen=True)
class Additions:
    builds: list[Addition]


@dataclass(frozen=True)
class Build:
    """`added` is in seconds since 1970."""

    id: str
    name: str
    arch: str
    added: int
    labels: list[str]
    files: list[StoreFile]
    faults: list[Reason]


@dataclass(frozen=True)
class Builds:
    """`faults` are those of files that belong to no build."""

    builds: list[Build]
    faults: list[Reason]

    @property
    def whole(self) -> bool:
        return not self.faults and not any(build.faults for build in self.builds)
