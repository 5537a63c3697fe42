"""libinspect's C API, as ctypes sees it."""

import ctypes
import functools
import os
from collections.abc import Callable, Iterable
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from itertools import count, takewhile
from pathlib import Path
from typing import Annotated, Any, Optional, TypeVar, Union, get_args, get_origin, get_type_hints

AnyPath = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
Report = TypeVar("Report")

IMAGE_OFFSET = 1
RETURN_ADDRESS = 2
VARIABLE = 4
NO_DEMANGLE = 8


class Error(Exception):
    """An input cannot be read, or lacks what was asked for. `code` is the cause, as `reason_code` spells it in JSON."""

    def __init__(self, text: str, code: str = "bad-input") -> None:
        super().__init__(text)
        self.code = code


_TEXTS = POINTER(c_char_p)
_NUMBER = POINTER(c_uint64)
OnDownload = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_uint64, c_uint64, c_bool)


def _options(**fields: Any) -> Any:
    return type("Options", (ctypes.Structure,), {"_fields_": [("size", c_size_t), *fields.items()]})


SessionOptions = _options(
    debug_dirs=_TEXTS, debug_file=c_char_p, prefix_map=_TEXTS, symbol_servers=_TEXTS, nt_symbol_path=c_char_p,
    download_store=c_char_p, server_timeout_seconds=c_uint64, most_images=c_uint64, most_file_bytes=c_uint64,
    allow_mismatch=c_bool, no_indexes=c_bool, on_download=OnDownload, context=c_void_p)
ReportOptions = _options(
    binaries=_TEXTS, arch=c_char_p, sysroot=c_char_p, no_recorded_paths=c_bool, no_inlines=c_bool, no_demangle=c_bool,
    json=c_bool, maps=c_char_p, load_address=_NUMBER, source_lines=_NUMBER, thread=_NUMBER, scan=c_bool)
AddOptions = _options(labels=_TEXTS, threads=c_uint64, index_only=c_bool, breakpad=c_bool, sources=c_bool)
PruneOptions = _options(older_than_seconds=_NUMBER, labels=_TEXTS, keep=_NUMBER, dry_run=c_bool)

_ERROR = POINTER(c_void_p)
_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "inspect_error_code": (c_char_p, [c_void_p]),
    "inspect_error_text": (c_char_p, [c_void_p]),
    "inspect_error_free": (None, [c_void_p]),
    "inspect_free": (None, [c_void_p]),
    "inspect_session_open": (c_void_p, [POINTER(SessionOptions), _ERROR]),
    "inspect_session_free": (None, [c_void_p]),
    "inspect_image_open": (c_void_p, [c_void_p, c_char_p, c_char_p, _ERROR]),
    "inspect_image_find": (c_void_p, [c_void_p, c_char_p, _ERROR]),
    "inspect_image_identity": (c_char_p, [c_void_p]),
    "inspect_image_address_of": (c_int, [c_void_p, c_char_p, _NUMBER, _ERROR]),
    "inspect_image_free": (None, [c_void_p]),
    "inspect_lookup_batch": (c_void_p, [c_void_p, _NUMBER, c_size_t, c_uint, _ERROR]),
    "inspect_symbolize_log": (c_void_p, [c_void_p, c_char_p, c_size_t, POINTER(ReportOptions), _ERROR]),
    "inspect_read_stack": (c_void_p, [c_void_p, c_char_p, POINTER(ReportOptions), _ERROR]),
    "inspect_triage": (c_void_p, [c_void_p, c_char_p, POINTER(ReportOptions), _ERROR]),
    "inspect_store_add": (c_void_p, [c_void_p, c_char_p, _TEXTS, POINTER(AddOptions), _ERROR]),
    "inspect_store_list": (c_void_p, [c_char_p, _ERROR]),
    "inspect_store_verify": (c_void_p, [c_char_p, _ERROR]),
    "inspect_store_remove": (c_void_p, [c_char_p, c_char_p, _ERROR]),
    "inspect_store_prune": (c_void_p, [c_char_p, POINTER(PruneOptions), _ERROR]),
}


def _library_path() -> Path:
    """Installing puts a relative link here, so the package finds its own release of the library under any prefix.
    A wheel cannot hold links, and pip puts its library in the `libexec` of a folder above. For Windows the package
    is installed in `lib/site-packages`, and the DLL in `bin`."""
    link = Path(__file__).parent / "libinspect"
    dll = link.parent / "../../../bin/libinspect.dll"
    from_wheel = (folder / "libexec/libinspect.so.1" for folder in link.parents)
    return next((path for path in (link, dll, *from_wheel) if path.exists()), link).resolve()


library = ctypes.CDLL(str(_library_path()))
for _name, (_result, _arguments) in _SIGNATURES.items():
    getattr(library, _name).restype = _result
    getattr(library, _name).argtypes = _arguments


def encode(text: AnyPath) -> bytes:
    encoded = os.fsencode(text)
    # C would stop at the NUL, and answer for another name.
    if b"\0" in encoded:
        raise ValueError("embedded null byte")
    return encoded


def texts(name: str, values: Iterable[AnyPath]) -> Any:
    if isinstance(values, (str, bytes)):
        raise TypeError(f"{name} is a list")
    encoded = [encode(value) for value in values]
    return (c_char_p * (len(encoded) + 1))(*encoded, None)


def unsigned(number: int) -> int:
    """ctypes would wrap any other number without a word."""
    if not 0 <= number < 1 << 64:
        raise ValueError(f"{number:#x} is not a 64-bit address or count")
    return number


def options(kind: Any, **values: Any) -> Any:
    """A filled struct of options. None leaves a field at its default."""
    filled = kind(size=ctypes.sizeof(kind))
    for name, field in kind._fields_:
        value = values.get(name)
        if value is None:
            continue
        if field is _TEXTS:
            value = texts(name, value)
        elif field is c_char_p:
            value = encode(value)
        elif field in (_NUMBER, c_uint64):
            value = ctypes.pointer(c_uint64(unsigned(value))) if field is _NUMBER else unsigned(value)
        setattr(filled, name, value)
    return filled


def progress_callback(tell: Callable[[str, int, int, bool], None]) -> Any:
    return OnDownload(lambda _, what, received, total, has_ended: tell(os.fsdecode(what), received, total, has_ended))


def call(function: Any, *arguments: Any) -> int:
    error = c_void_p()
    result: Optional[int] = function(*arguments, ctypes.byref(error))
    if result:
        return result
    if error.value is None:
        raise MemoryError
    failure = Error(os.fsdecode(library.inspect_error_text(error)), os.fsdecode(library.inspect_error_code(error)))
    library.inspect_error_free(error)
    raise failure


@functools.cache
def _layout(hint: Any) -> tuple[Any, Callable[[Any], Any]]:
    """How C holds a field of this type, and how to read it from what ctypes gives."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return arguments[1], int
    if origin is Union and arguments[0] is int:
        return _NUMBER, lambda pointer: pointer[0] if pointer else None
    if origin is Union:
        pointer, read = _layout(arguments[0])
        return pointer, lambda value: read(value) if value else None
    if origin is list:
        item, read = _layout(arguments[0])
        # Empty text is false too, so the list's end is sought by address.
        return POINTER(c_void_p), lambda items: [
            read(ctypes.string_at(address) if item is c_char_p else ctypes.cast(address, item))
            for address in takewhile(bool, (items[index] for index in count()))]
    if hint in (str, int, bool):
        return {str: c_char_p, int: c_uint64, bool: c_bool}[hint], os.fsdecode if hint is str else hint
    fields = {name: _layout(each) for name, each in get_type_hints(hint, include_extras=True).items()}
    struct = type(hint.__name__, (ctypes.Structure,), {"_fields_": [(name, c) for name, (c, _) in fields.items()]})
    return POINTER(struct), lambda pointer: hint(*(read(getattr(pointer[0], name))
                                                   for name, (_, read) in fields.items()))


def read_report(kind: type[Report], address: int) -> Report:
    """Copies a report out of the library's memory, and frees that."""
    try:
        hint: Any = kind
        pointer, read = _layout(hint)
        report: Report = read(ctypes.cast(address, pointer))
        return report
    finally:
        library.inspect_free(address)
