"""What every run pays for before it starts."""

import re

from support import XINSPECT, tool


def test_libraries_that_few_runs_call_are_not_linked():
    needed = re.findall(r"NEEDED.*\[(lib\w+)", tool("readelf", "--dynamic", XINSPECT))
    assert "libc" in needed
    assert not {"libdwarf", "libzstd", "liblzma", "libcrypto", "libarchive", "libcurl"} & set(needed)
