"""What the tests of symbol stores share: filling one, and holding its answers against those of the debug info."""

import json
import os
import re
import shutil
from pathlib import Path

from support import STRIDE, hex_lines, report, xinspect

# Between them these show every field of an answer.
VIEWS = [["symbolize", "--json"], ["symbolize", "--json", "--no-demangle"], ["symbolize", "--format", "atos"],
         ["llvm-symbolizer", "--verbose", "-e"], ["llvm-symbolizer", "--output-style=JSON", "--functions=short", "-e"],
         ["llvm-symbolizer", "--skip-line-zero", "--relativenames", "--verbose", "-e"], ["addr2line", "-fiCa", "-e"]]


def add(store, *arguments, status=0, **options):
    """The items of `store add --json`."""
    result = xinspect("store", "add", "--json", store, *arguments, **options)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)["builds"]


def index_of(store):
    (path,) = store.glob("buildid/*/index")
    return path


def real_files(store):
    """{path in the store: contents}, without links. Of a file's hard links, which Windows has, its own place counts."""
    paths = (Path(folder, name) for folder, _, names in os.walk(store) for name in names)
    places = {str(path.relative_to(store)): path for path in paths if not path.is_symlink()}
    own = {}
    for place in sorted(places, key=lambda place: (place.startswith(".build-id"), place.startswith("buildid"), place)):
        own.setdefault(places[place].stat().st_ino, place)
    return {place: places[place].read_bytes() for place in own.values()}


def alone(binary, folder):
    """A copy with nothing beside it."""
    folder.mkdir(exist_ok=True)
    return folder / os.path.basename(shutil.copy(binary, folder))


def code_addresses(binary, most=3000, **options):
    """Every byte of each section of code, as far as `most`."""
    (item,) = report("info", binary, **options)["files"]
    code = [section for section in item["sections"] if section["name"] in (".text", "__text", ".plt", ".init")]
    return [int(section["address"], 16) + offset for section in code for offset in range(min(section["size"], most))]


def views(binary, addresses, *flags, which=VIEWS[::STRIDE], **options):
    outputs = [xinspect(view[0], *flags, *view[1:], binary, input=hex_lines(addresses), **options).stdout
               for view in which]
    assert all(output.count("\n") >= len(addresses) > 0 for output in outputs)
    # Some layouts repeat the file's name, and the advice depends on which flags were given.
    name = re.compile(re.escape(str(binary)) + r"(?![\w.])")
    return [name.sub("FILE", output).replace(", or pass --debug-dir", "").replace("--debug-dir or ", "").splitlines()
            for output in outputs]
