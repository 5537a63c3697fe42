"""Names the frames of a crash, or any address of a Mach-O, ELF or PE binary, wherever its debug info lives."""

import ctypes
import dataclasses
import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Optional, Union

from . import _native, reports
from ._native import AnyPath, Error, call, encode, library, read_report
from .reports import Frame

__all__ = ["Error", "Frame", "Lookup", "Session", "Store", "Symbolizer", "reports"]


@dataclasses.dataclass(frozen=True)
class Lookup:
    """`frames` run innermost first: all but the last were inlined. `reason` says why one lacks a name or a line.

    `match` is "proven", or "doubtful" with the reason in `doubt`. It is empty if there are no frames.
    """

    frames: list[Frame]
    reason: Optional[str]
    reason_code: Optional[str]
    warnings: list[str]
    match: str = ""
    doubt: Optional[str] = None


class _Handle:
    """Owns one of the library's objects."""

    _handle: int

    def _own(self, handle: int, free: Any) -> None:
        self._handle = handle
        weakref.finalize(self, free, handle).atexit = False

    def __reduce__(self) -> str:
        raise TypeError(f"a {type(self).__name__} holds open files, and cannot be copied or pickled")


class Session(_Handle):
    """Finds images and keeps them open for the next crash. Make one for a service; it is safe to share among threads.

    The methods for a crash take `binaries` to try first and a `sysroot`, as the command line does. For reports from
    strangers pass `recorded_paths=False`, so that no path in a report is tried on this machine.
    """

    def __init__(self, *, debug_dirs: Iterable[AnyPath] = (), symbol_servers: Iterable[AnyPath] = (),
                 debug_file: Optional[AnyPath] = None, prefix_map: Optional[Mapping[str, AnyPath]] = None,
                 nt_symbol_path: Optional[str] = None, download_store: Optional[AnyPath] = None,
                 server_timeout_seconds: Optional[int] = None, most_images: Optional[int] = None,
                 most_file_bytes: Optional[int] = None, allow_mismatch: bool = False, use_indexes: bool = True,
                 on_download: Optional[Callable[[str, int, int, bool], None]] = None) -> None:
        """`on_download` gets the file's name, the bytes so far, the total or 0, and whether the download has ended."""
        self._on_download = None if on_download is None else _native.progress_callback(on_download)
        options = _native.options(
            _native.SessionOptions, debug_dirs=debug_dirs, symbol_servers=symbol_servers, debug_file=debug_file,
            prefix_map=[part for pair in (prefix_map or {}).items() for part in pair], nt_symbol_path=nt_symbol_path,
            download_store=download_store, server_timeout_seconds=server_timeout_seconds, most_images=most_images,
            most_file_bytes=most_file_bytes, allow_mismatch=allow_mismatch, no_indexes=not use_indexes,
            on_download=self._on_download)
        self._own(call(library.inspect_session_open, options), library.inspect_session_free)

    def open(self, path: AnyPath, *, arch: Optional[str] = None, demangle: bool = True) -> "Symbolizer":
        """The build that is at `path` now. `arch` chooses the slice of a universal file."""
        image = call(library.inspect_image_open, self._handle, encode(path), encode(arch or ""))
        return Symbolizer.__new__(Symbolizer)._start(self, image, demangle)

    def find(self, identity: str, *, demangle: bool = True) -> "Symbolizer":
        """The build with this build ID, UUID, or GUID and age."""
        image = call(library.inspect_image_find, self._handle, encode(identity))
        return Symbolizer.__new__(Symbolizer)._start(self, image, demangle)

    def stack(self, path: AnyPath, *, binaries: Iterable[AnyPath] = (), sysroot: Optional[AnyPath] = None,
              recorded_paths: bool = True, thread: Optional[int] = None, scan: bool = False, inlines: bool = True,
              demangle: bool = True) -> reports.Stack:
        """The threads of a core or a minidump, as `xinspect stack` gives them."""
        options = _native.options(
            _native.ReportOptions, binaries=binaries, sysroot=sysroot, no_recorded_paths=not recorded_paths,
            thread=thread, scan=scan, no_inlines=not inlines, no_demangle=not demangle)
        return read_report(reports.Stack, call(library.inspect_read_stack, self._handle, encode(path), options))

    def symbolize_log(self, text: Union[str, bytes], *, binaries: Iterable[AnyPath] = (),
                      sysroot: Optional[AnyPath] = None, recorded_paths: bool = True, arch: Optional[str] = None,
                      maps: Optional[str] = None, load_address: Optional[int] = None,
                      source_lines: Optional[int] = None, json: bool = False, inlines: bool = True,
                      demangle: bool = True) -> reports.Log:
        """A log with its frames named, as by `xinspect symbolize --log`. Bytes may be compressed, or be UTF-16."""
        options = _native.options(
            _native.ReportOptions, binaries=binaries, sysroot=sysroot, no_recorded_paths=not recorded_paths, arch=arch,
            maps=maps, load_address=load_address, source_lines=source_lines, json=json, no_inlines=not inlines,
            no_demangle=not demangle)
        data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
        address = call(library.inspect_symbolize_log, self._handle, data, len(data), options)
        # The text may hold NULs, so it is read by its size, which follows it in the struct.
        start, size = (ctypes.c_uint64 * 2).from_address(address)
        whole = ctypes.string_at(start, size).decode(errors="surrogateescape")
        return dataclasses.replace(read_report(reports.Log, address), text=whole)

    def triage(self, path: AnyPath, *, binaries: Iterable[AnyPath] = (), sysroot: Optional[AnyPath] = None,
               recorded_paths: bool = True) -> list[reports.Bug]:
        """The signature of each crash in a core, a minidump or a log, as by `xinspect triage --each`."""
        options = _native.options(_native.ReportOptions, binaries=binaries, sysroot=sysroot,
                                  no_recorded_paths=not recorded_paths)
        return read_report(reports.Bugs, call(library.inspect_triage, self._handle, encode(path), options)).bugs


class Symbolizer(_Handle):
    """Answers for one build of one binary, as `xinspect symbolize` does. Safe to share among threads."""

    def __init__(self, path: AnyPath, *, arch: Optional[str] = None, debug_dirs: Iterable[AnyPath] = (),
                 demangle: bool = True) -> None:
        """`arch` chooses the slice of a universal file, and `debug_dirs` are more folders to search."""
        session = Session(debug_dirs=debug_dirs)
        self._start(session, call(library.inspect_image_open, session._handle, encode(path), encode(arch or "")),
                    demangle)

    @classmethod
    def find(cls, identity: str, *, debug_dirs: Iterable[AnyPath] = (), demangle: bool = True) -> "Symbolizer":
        """The build with this build ID, UUID, or GUID and age."""
        session = Session(debug_dirs=debug_dirs)
        image = call(library.inspect_image_find, session._handle, encode(identity))
        return cls.__new__(cls)._start(session, image, demangle)

    def _start(self, session: Session, image: int, demangle: bool) -> "Symbolizer":
        self._own(image, library.inspect_image_free)
        # A later lookup may download a file, and call the session's function.
        self._session = session
        self._flags = 0 if demangle else _native.NO_DEMANGLE
        return self

    @property
    def identity(self) -> str:
        """The build ID, UUID, or GUID and age. Empty if the binary has none."""
        return os.fsdecode(library.inspect_image_identity(self._handle))

    def address_of(self, name: str) -> int:
        """Where a function or variable starts. `name` is as the linker spells it."""
        address = ctypes.c_uint64()
        call(library.inspect_image_address_of, self._handle, encode(name), ctypes.byref(address))
        return address.value

    def lookup(self, address: int, *, load_address: Optional[int] = None, return_address: bool = False,
               variable: bool = False) -> Lookup:
        """`address` is as `nm` prints it, or with `load_address` from a process that loaded the image there."""
        return self.lookup_all([address], load_address=load_address, return_address=return_address,
                               variable=variable)[0]

    def lookup_all(self, addresses: Iterable[int], *, load_address: Optional[int] = None,
                   return_address: bool = False, variable: bool = False) -> list[Lookup]:
        """As `lookup` for each address, and many times faster. The first lookup has the warnings of all."""
        flags = self._flags | _native.RETURN_ADDRESS * return_address | _native.VARIABLE * variable
        flags |= 0 if load_address is None else _native.IMAGE_OFFSET
        numbers = [_native.unsigned(address) - (load_address or 0) for address in addresses]
        batch = read_report(reports.Batch, call(library.inspect_lookup_batch, self._handle,
                                                (ctypes.c_uint64 * len(numbers))(*numbers), len(numbers), flags))
        return [Lookup(answer.frames, answer.reason.text if answer.reason else None,
                       answer.reason.code if answer.reason else None, [] if index else batch.warnings, answer.match,
                       answer.doubt.text if answer.doubt else None)
                for index, answer in enumerate(batch.answers)]


class Store:
    """A symbol store, as `xinspect store` keeps it. Any number of threads and processes may use one at once."""

    def __init__(self, root: AnyPath) -> None:
        self._root = encode(os.path.abspath(root))

    def add(self, paths: Iterable[AnyPath], *, session: Optional[Session] = None, labels: Iterable[str] = (),
            index_only: bool = False, breakpad: bool = False, sources: bool = False,
            threads: Optional[int] = None) -> list[reports.Addition]:
        """Files and indexes each build, and makes the store if need be. `session` says where else debug info is."""
        session = session or Session()
        options = _native.options(_native.AddOptions, labels=labels, index_only=index_only, breakpad=breakpad,
                                  sources=sources, threads=threads)
        added = call(library.inspect_store_add, session._handle, self._root, _native.texts("paths", paths), options)
        return read_report(reports.Additions, added).builds

    def builds(self) -> list[reports.Build]:
        return read_report(reports.Builds, call(library.inspect_store_list, self._root)).builds

    def verify(self) -> reports.Builds:
        """Reads every file against its checksum."""
        return read_report(reports.Builds, call(library.inspect_store_verify, self._root))

    def remove(self, identity: str) -> Optional[reports.Build]:
        """What was removed, or None if the store lacks the build."""
        removed = read_report(reports.Builds, call(library.inspect_store_remove, self._root, encode(identity))).builds
        return removed[0] if removed else None

    def prune(self, *, older_than_seconds: Optional[int] = None, labels: Iterable[str] = (), keep: Optional[int] = None,
              dry_run: bool = False) -> list[reports.Build]:
        """Removes the builds that meet every condition that is given, and returns them."""
        options = _native.options(_native.PruneOptions, older_than_seconds=older_than_seconds, labels=labels, keep=keep,
                                  dry_run=dry_run)
        return read_report(reports.Builds, call(library.inspect_store_prune, self._root, options)).builds
