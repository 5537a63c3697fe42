"""The manual against the program: every option and JSON key has its page, and every example gives its output."""

import json
import re

import pytest

from examples import FENCED, PAGES, Block, blocks_of, check_session, matches, sessions
from support import ROOT, TESTDATA, need, run, xinspect

SUBCOMMANDS = re.findall(r"^  ([a-z][\w-]*)  ", xinspect("--help").stdout, re.M)
README = (ROOT / "README.md").read_text()
MAN_PAGES = sorted((ROOT / "man").iterdir())
SESSIONS = sessions(with_tools=False)


def man_page(subcommand):
    return (ROOT / f"man/xinspect-{subcommand}.1").read_text().replace("\\-", "-")


@pytest.fixture(scope="module")
def helps():
    """{subcommand, with any action: its help}"""
    actions = re.findall(r"^  ([a-z]+)  ", xinspect("store", "--help").stdout, re.M)
    names = [*SUBCOMMANDS, *(f"store {action}" for action in actions)]
    return {name: xinspect(*name.split(), "--help").stdout for name in names}


def options_in(text):
    spellings = " ".join(re.findall(r"^ +(-\S+(?:,? +-\S+)*)", text, re.M))
    return set(re.findall(r"(?<![\w-])--?([A-Za-z][\w-]*)", spellings))


def test_there_is_something_to_check(helps):
    assert {"symbolize", "gc-sections", "atos", "store prune"} <= set(helps)
    assert {"README.md", "store.md", "debug-maps.md"} <= set(SESSIONS)


def test_each_option_is_on_its_page(helps):
    for name, text in helps.items():
        subcommand = name.split()[0]
        assert text.splitlines()[-1].startswith("Example: "), name
        page = man_page(subcommand) + man_page("llvm-symbolizer") * (subcommand == "llvm-addr2line")
        documented = {word for flags in re.findall(r"\bFl (.*)", page) for word in re.findall(r"[A-Za-z][\w-]*", flags)}
        assert name == "store" or len(options_in(text)) > 1
        assert options_in(text) - documented == set(), name
        assert f"xinspect-{subcommand} 1" in (ROOT / "man/xinspect.1").read_text()


def test_help_takes_a_subcommand(helps):
    assert xinspect("help", "stack").stdout == helps["stack"]
    assert "Usage: xinspect store remove [OPTIONS] STORE ID..." in helps["store remove"]


def test_help_has_none_of_the_option_library_s_notes(helps):
    for name, text in helps.items():
        assert not re.search(r"Excludes:|Needs:|REQUIRED|Positionals|POSITIONALS|\bARGUMENT \.\.\.", text), name


def keys_of(value):
    if isinstance(value, dict):
        return set(value).union(*(keys_of(inner) for key, inner in value.items() if key != "registers"))
    return set().union(*map(keys_of, value)) if isinstance(value, list) else set()


def blanks_in(value, key=None):
    """The keys that have an empty text, or 0 for a line or column."""
    if isinstance(value, (dict, list)):
        pairs = value.items() if isinstance(value, dict) else ((key, inner) for inner in value)
        return set().union(*(blanks_in(inner, name) for name, inner in pairs))
    return {key} if value == "" or (value == 0 and key in ("line", "column")) else set()


BINARIES = "hello/hello-macos pdb/till.exe debugmap/shapes logs/crash formats/gnu.a"


@pytest.mark.parametrize("words, blanks", [
    (f"info --symbols {BINARIES}", {"name"}),
    (f"where-is-dwarf {BINARIES}", set()),
    ("dwarf --lines --verify hello/hello-linux formats/gnu.a", {"line", "column"}),
    ("stabs debugmap/shapes", {"name"}),
    ("debugmap debugmap/shapes", set()),
    ("size --base size/old.elf --map size/new.map --budget flash=1K size/new.elf", set()),
    ("coalesced debugmap/main.o debugmap/area.o debugmap/malformed.o", set()),
    ("start-stop link/start.o link/pear.o", set()),
    ("gc-sections --linker lld --all --sizes --why pear -- ld.lld --gc-sections link/start.o link/pear.o", set()),
    ("stack dumps/oven.dmp", set()),
    ("triage logs --debug-dir logs/symbols", set()),
    ("store verify store/version-1", set()),
    ("symbolize --source 1 pdb/till.exe 0x140001028 0x1", {"line", "column"}),
    ("symbolize --log logs/asan.log --debug-dir logs/symbols", set()),
], ids=lambda value: " ".join(value.split()[:2]) if isinstance(value, str) else "")
def test_each_json_key_is_on_its_page_and_unknowns_are_as_json_md_says(words, blanks):
    words = words.split()
    split = 1 + (words[0] == "store")
    output = xinspect(*words[:split], "--json", *words[split:], cwd=TESTDATA).stdout
    documents = [json.loads(text) for text in (output.splitlines() if words[0] == "symbolize" else [output])]
    assert len(keys_of(documents)) > 8
    assert keys_of(documents) - set(re.findall(r"\w+", man_page(words[0]))) == set()
    assert blanks_in(documents) <= blanks


@pytest.mark.parametrize("page", MAN_PAGES, ids=lambda page: page.name)
def test_each_page_is_clean(page):
    need("mandoc")
    remarks = run("mandoc", "-T", "lint", page).stdout.splitlines()
    # Whether a page that this one refers to is installed depends on the computer.
    assert [remark for remark in remarks if "referenced manual not found" not in remark] == []


def test_the_man_pages_name_no_file_of_the_source_tree():
    assert [page.name for page in MAN_PAGES if "testdata" in page.read_text()] == []


def test_each_man_page_s_example_gives_its_output(tmp_path, server):
    texts = [text for page in MAN_PAGES
             for text in re.findall(r"^\.Bd -literal\n(\$ .*?)^\.Ed", page.read_text(), re.M | re.S)]
    blocks = [Block("console", text, folder="testdata/link" if "apple.o" in text else "testdata/logs/symbols")
              for text in texts if re.search(r"^[^$]", text, re.M)]
    assert len(blocks) >= 5
    check_session(blocks, tmp_path, server)


@pytest.mark.parametrize("name", SESSIONS)
def test_each_example_gives_its_output(name, tmp_path, server, cache):
    check_session(SESSIONS[name], tmp_path, server)


def test_an_example_with_other_output_fails():
    assert matches("one …\n…\nfour\n", "one two\nthree\nfour\n") and matches("", "")
    for shown in "one\nthree\nfour\n", "one …\nfour\n", "…\nthree\n", "one.two\n…\n", "":
        assert not matches(shown, "one two\nthree\nfour\n"), shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_example_escapes_being_run(page):
    prose = FENCED.sub("", page.read_text())
    assert re.findall(r"(?:\n\n(?: {4}|\t)|^ *(?:```|~~~|\$ )).*", prose, re.M) == [], "use a ```console block"
    for block in blocks_of(page):
        if block.language == "console":
            assert block.text.startswith("$ "), block.text
        elif block.language == "text":
            assert not re.search(r"^\s*(\$ |xinspect |tools/)", block.text, re.M), block.text
        else:
            assert block.note.startswith("run by "), f"nothing runs this:\n{block.text}"
            runner = (ROOT / block.note.removeprefix("run by ")).read_text()
            programs = re.findall(r"^[^\s#]+", block.text, re.M) if block.language == "sh" else []
            assert page.name in runner if not programs else all(program in runner for program in programs), block.text


def test_each_command_in_a_sentence_or_table_has_real_options(helps):
    quoted = [found for page in PAGES for found in re.findall(r"`([^`]+)`", FENCED.sub("", page.read_text()))]
    quoted += [line for page in MAN_PAGES for line in re.findall(r"^(?:\.Dl |\$ )(.*)", page.read_text(), re.M)]
    quoted += [text.splitlines()[-1].removeprefix("Example: ") for text in helps.values()]
    commands = [found.split() for text in quoted for found in re.findall(r"(?:^|[$|] )xinspect\s+([a-z][^|]*)", text)]
    assert len(commands) > 80
    for words in commands:
        if words[0] in ("help", "build", "symbol"):  # The last two open a manifest and a store's mark.
            continue
        known = options_in(helps.get(" ".join(words[:2])) or helps[words[0]])
        own = words[:words.index("--")] if "--" in words else words
        assert {word[2:].split("=")[0] for word in own if word.startswith("--")} <= known, words


def test_users_do_not_meet_the_code_s_word_for_a_place_of_debug_info(helps):
    """`homes` and `home` remain as keys of JSON, and the glossary has the word for those who read the code."""
    texts = {page.name: re.sub(r"`[^`\n]+`", "", page.read_text()) for page in PAGES if page.name != "architecture.md"}
    texts |= {page.name: re.sub(r"\bQl .*", "", page.read_text()) for page in MAN_PAGES} | helps
    texts |= {path.name: path.read_text() for path in (ROOT / "include/inspect").iterdir()}
    for folder in "libinspect", "tools/xinspect":
        for path in (ROOT / folder).rglob("*.cpp"):
            literals = re.findall(r'"(?:[^"\\\n]|\\.)*"', path.read_text())
            texts[str(path)] = "\n".join(literal for literal in literals if " " in literal)
    word = re.compile(r"(?<![/\w])[Hh]omes?\b(?! (folder|directory))")
    assert [name for name, text in texts.items() if word.search(text)] == []


def test_the_manual_keeps_no_diary():
    """The changelog alone says how things were."""
    diary = re.compile(r"\b([Ww]e|used to be|no longer|previously|formerly|turned out|issue #?\d+|TODO)\b")
    pages = [page for page in PAGES + MAN_PAGES if page.name != "CHANGELOG.md"]
    assert [(page.name, found) for page in pages for found in diary.findall(page.read_text())] == []


def test_the_source_files_that_the_manual_names_are_there():
    paths = [(page.name, path) for page in PAGES if page.name != "CHANGELOG.md" for path in
             re.findall(r"`((?:libinspect|include/inspect|tools|test|testdata|\.ci)/[\w./-]+)`", page.read_text())]
    new_in_contributing = ("libinspect/traces/text/numbered.cpp", "libinspect/unwind/processors/mips.cpp")
    assert len(paths) > 30
    assert [found for found in paths if not (ROOT / found[1]).exists() and found[1] not in new_in_contributing] == []


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, f"{page.name}: {target}#{anchor}"
    assert all(f"(docs/{page.name})" in README for page in (ROOT / "docs").glob("*.md"))
