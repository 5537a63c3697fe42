"""The page of `size --html`, used in headless Chromium."""

import html
import json
import os
import re

from support import build, tool, xinspect

HOSTILE = "</script><img src=x onerror=document.title=1><!--"
# This runs after the page's own script, and leaves what it saw in the document.
DRIVER = """<script>
const seen = {};
const look = step => seen[step] = [...document.querySelectorAll("#map .box")].map(box => ({
  name: box.title.split("\\n").at(-2), area: box.offsetWidth * box.offsetHeight, colour: box.style.backgroundColor}));
const box = name => [...document.querySelectorAll("#map .box")].find(box => box.title.startsWith(name));
look("growth");
document.getElementById("growth").click();
look("all");
box(".bss").click();
look("zoomed");
document.querySelector("#crumbs button").click();
document.getElementById("search").value = "SCRIPT";
document.getElementById("search").dispatchEvent(new Event("input"));
look("found");
seen.loads = performance.getEntriesByType("resource").length + document.images.length;
document.body.textContent = "RESULT" + JSON.stringify(seen) + "END";
</script>"""


def test_the_treemap_shows_growth_zooms_and_searches(tmp_path):
    source = "char buffer[BUFFER], pool[4000]; const char table[TABLE] = {1}; char odd[1000] = {1};"
    for name, flags in ("old", "-DBUFFER=3000 -DTABLE=2000"), ("new", "-DBUFFER=2000 -DTABLE=5000"):
        build(tmp_path, {"a.c": source}, f"gcc {flags} -shared -nostdlib a.c -o {name}")
        tool("objcopy", "--redefine-sym", f"odd={HOSTILE}", name, cwd=tmp_path)
    assert xinspect("size", "--base", "old", "new", "--html", "page.html", cwd=tmp_path).returncode == 0
    page = (tmp_path / "page.html").read_text()
    assert "://" not in page
    (tmp_path / "driven.html").write_text(page + DRIVER)
    dom = tool("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
               "--disable-background-networking", "--disable-component-update", f"--user-data-dir={tmp_path}/profile",
               *["--no-sandbox"] * (os.geteuid() == 0), "--window-size=1200,800", "--dump-dom",
               (tmp_path / "driven.html").as_uri(), timeout=600)
    seen = json.loads(html.unescape(re.search(r"<body>RESULT(.*)END", dom, re.S)[1]))
    growth, whole, zoomed, found = ({box["name"]: box for box in seen[step]}
                                    for step in ("growth", "all", "zoomed", "found"))
    assert "pool" not in growth and 2.7 < growth["table"]["area"] / growth["buffer"]["area"] < 3.3
    for name, is_red in ("table", True), ("buffer", False):
        red, _, blue = map(int, re.findall(r"\d+", growth[name]["colour"]))
        assert (red > blue) == is_red
    assert 1.9 < whole["pool"]["area"] / whole["buffer"]["area"] < 2.1
    assert "table" not in zoomed and zoomed["pool"]["area"] > 1.5 * whole["pool"]["area"]
    assert HOSTILE in found and "pool" not in found and seen["loads"] == 0
