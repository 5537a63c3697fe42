"""Finds the examples in the manual, and runs them. CONTRIBUTING.md says how one is written."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from dataclasses import dataclass

from support import ROOT, TESTDATA, XINSPECT, need, run

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^(?:<!-- (?P<note>[^\n]*) -->\n)?```(?P<language>\w*)\n(?P<text>.*?)^```$", re.M | re.S)
FOLDER = re.compile(r"examples?\s+runs?\s+in\s+`(testdata/[\w/]+)`")
# A server on the loopback interface stands for this one, and serves the folder `symbols`.
SERVER = "http://symbols.example:8080"


@dataclass
class Block:
    language: str
    text: str
    note: str = ""
    folder: str = "."

    @property
    def needs(self):
        return tuple(self.note.split()[1:]) if self.note.startswith("needs ") else ()

    @property
    def steps(self):
        """[(command, output)]. A command goes on over the lines that end in a backslash."""
        return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", self.text, re.M)


def blocks_of(page):
    text = page.read_text()
    return [Block(found["language"], found["text"], found["note"] or "",
                  [".", *FOLDER.findall(text, 0, found.start())][-1]) for found in FENCED.finditer(text)]


def sessions(with_tools):
    """{name: blocks}. The examples of one page that need the same tools run in order, and share their files."""
    found = defaultdict(list)
    for page in PAGES:
        for block in blocks_of(page):
            if block.language == "console" and bool(block.needs) == with_tools:
                found[" ".join([page.name, *block.needs])].append(block)
    return found


def matches(shown, output):
    """`…` stands for any text in a line, and alone on a line for any lines."""
    lines = (r"(?:.*\n)*" if line.strip() == "…" else ".*".join(map(re.escape, line.rstrip().split("…"))) + r"[ \t]*\n"
             for line in shown.strip("\n").splitlines())
    return re.fullmatch("".join(lines), output.strip("\n") + "\n" if output.strip("\n") else "") is not None


def run_block(block, root, server_url):
    """[(status, output)] for its steps, which run in one shell."""
    commands = [command.replace(SERVER, server_url) for command, _ in block.steps]
    script = "".join(f"{command}\nstatus=$?; printf '\\0%d\\0' $status; (exit $status)\n" for command in commands)
    environment = os.environ | {"PATH": f"{root / 'bin'}:{os.environ['PATH']}", "LC_ALL": "C.UTF-8"}
    result = run("bash", "-c", f"exec 2>&1\n{script}", cwd=root / block.folder, env=environment,
                 stdin=subprocess.DEVNULL)
    parts = result.stdout.replace(server_url, SERVER).split("\0")
    assert len(parts) == 2 * len(commands) + 1, result.stdout
    return list(zip(map(int, parts[1::2]), parts[::2]))


class FolderFiles:
    """Serves a folder as it is at each request."""

    def __init__(self, folder):
        self.folder = folder

    def get(self, path, otherwise):
        file = self.folder / path.lstrip("/")
        return file.read_bytes() if file.is_file() else otherwise


def check_session(blocks, root, server):
    need("bash", *blocks[0].needs)
    # One date for every file, as no checkout gives, so that none seems to have been built after another.
    shutil.copytree(TESTDATA, root / "testdata", symlinks=True)
    for path in (root / "testdata").rglob("*"):
        os.utime(path, (1e9, 1e9), follow_symlinks=False)
    (root / "bin").mkdir()
    (root / "bin/xinspect").symlink_to(XINSPECT)
    for block in blocks:
        server.files = FolderFiles(root / block.folder / "symbols")
        assert "://" not in "".join(command.replace(SERVER, "") for command, _ in block.steps)
        for (command, shown), (status, output) in zip(block.steps, run_block(block, root, server.url)):
            assert shown.strip() != "…", f"$ {command}\nshows none of its output"
            assert matches(shown, output), f"$ {command}\nprints\n{output}\nand the manual shows\n{shown}"
            assert status == 0 or (status == 1 and "xinspect " in command), f"$ {command}\nhas status {status}"
