#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <map>
#include <random>

#include "link/builds/ninja.h"
#include "link/builds/ninja_deps.h"
#include "link/builds/ninja_log.h"
#include "link/builds/shell_line.h"
#include "link/command/driver_options.h"
#include "support/colours.h"
#include "support/error.h"
#include "support/text.h"

using namespace inspect;
using namespace inspect::link;

namespace {

/// A word that starts with a letter, and is otherwise made of `letters`.
std::string random_word(std::mt19937& random, std::string_view letters) {
  std::string word = "w-";
  for (size_t length = random() % 8; length > 0; --length) word += letters[random() % letters.size()];
  return word;
}

/// Each of the three ways that POSIX gives to quote a word.
std::string quoted_for_shell(std::string_view word, size_t way) {
  std::string text;
  for (const char letter : word) {
    if (way == 0) text += std::string("\\") + letter;
    if (way == 1) text += letter == '\'' ? "'\\''" : std::string(1, letter);
    if (way == 2)
      text += std::string(std::string_view("\"\\$`").find(letter) != std::string_view::npos ? "\\" : "") + letter;
  }
  return way == 0 ? text : way == 1 ? "'" + text + "'" : '"' + text + '"';
}

std::string escaped_for_ninja(std::string_view path) {
  std::string text;
  for (const char letter : path)
    text += std::string(letter == '$' || letter == ' ' || letter == ':' ? "$" : "") + letter;
  return text;
}

std::vector<NinjaEdge> edges_in(const std::map<std::string, std::string>& files) {
  BuildGraph graph;
  return read_ninja_file(
      "build.ninja", [&](const std::string& path) { return files.contains(path) ? files.at(path) : ""; }, graph);
}

}  // namespace

TEST_CASE("a shell line gives back its words, however they were quoted and joined") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::vector<Words> commands(1 + random() % 3);
    std::string line;
    for (Words& words : commands) {
      for (size_t count = 1 + random() % 4; count > 0; --count) {
        words.push_back(random_word(random, "ab \t'\"\\$`&|;()<>*#"));
        line += quoted_for_shell(words.back(), random() % 3) + (random() % 4 == 0 ? " \\\n " : " ");
      }
      line += std::array{"&&", "; ", "|| ", "2>&1 | ", ">log;"}[random() % 5];
    }
    const std::vector<ShellCommand> read = read_shell_line(line);
    REQUIRE(read.size() == commands.size());
    for (size_t index = 0; index < read.size(); ++index) {
      CHECK(read[index].words == commands[index]);
      CHECK(read[index].unexpanded.empty());
    }
  }
}

TEST_CASE("a shell line loses its wrappers, and keeps its folder and settings") {
  const ShellCommand link =
      read_shell_line("cd a && cd b && ctest --launch --x y -- env -u X A=1 ccache cc m.o").back();
  CHECK(link.folder == "a/b");
  CHECK(link.settings == Words{"A=1"});
  CHECK(link.words == Words{"cc", "m.o"});
  CHECK(read_shell_line("cmake -E env A=1 cc m.o")[0].words == Words{"cc", "m.o"});
}

TEST_CASE("a substitution is one word, whatever it holds") {
  const std::vector<ShellCommand> line = read_shell_line("cc $(find $(pwd) -name ')' | sort) '*.a' *.o `ls; ls` -o x");
  REQUIRE(line.size() == 1);
  CHECK(line[0].words == Words{"cc", "$(find $(pwd) -name ')' | sort)", "*.a", "*.o", "`ls; ls`", "-o", "x"});
  CHECK(line[0].unexpanded == std::vector<size_t>{1, 3, 4});
}

TEST_CASE("Ninja's paths reach the command as they were, whatever they hold") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Words paths(2 + random() % 4);
    std::string statement = "build";
    for (std::string& path : paths) {
      path = random_word(random, "ab $:'\"&#=") + "z";
      statement +=
          (random() % 3 == 0 ? " $\n    " : " ") + escaped_for_ninja(path) + (&path == paths.data() ? ": r" : "");
    }
    const std::string ending = random() % 2 == 0 ? "\n" : "\r\n";
    const auto edges =
        edges_in({{"build.ninja", "rule r" + ending + "  command = ld ${out} $in" + ending + statement + ending}});
    REQUIRE(edges.size() == 1);
    CHECK(edges[0].output == paths[0]);
    CHECK(edges[0].inputs == Words(paths.begin() + 1, paths.end()));
    paths.insert(paths.begin(), "ld");
    CHECK(read_shell_line(edges[0].command)[0].words == paths);
  }
}

TEST_CASE("Ninja looks a variable up in the statement, the rule and then each scope") {
  const auto edges = edges_in({{"build.ninja",
                                "a = top\nb = top\nrule r\n  command = $a $b $c$^$$d\n  c = rule\n"
                                "subninja inner\nbuild outer: r\ninclude more\nbuild last: r || order\n"},
                               {"inner", "a = inner\nbuild inner: r\n  b = own $a\n"},
                               {"more", "build alias: phony outer\n"}});
  REQUIRE(edges.size() == 3);
  CHECK(edges[0].command == "inner own inner rule\n$d");
  CHECK(edges[1].command == "top top rule\n$d");
  CHECK(edges[1].aliases == Words{"alias"});
  CHECK(edges[2].inputs.empty());
}

TEST_CASE("Ninja files that never end are refused") {
  CHECK_THROWS_AS(edges_in({{"build.ninja", "include build.ninja\n"}}), Error);
  CHECK_THROWS_AS(edges_in({{"build.ninja", "rule r\n  command = $command\nbuild a: r\n"}}), Error);
  std::string doubling = "a = x\n";
  for (int count = 0; count < 64; ++count) doubling += "a = $a$a\n";
  CHECK_THROWS_AS(edges_in({{"build.ninja", doubling}}), Error);
}

TEST_CASE("a stranger's options are kept, dropped or refused") {
  CHECK(with_allowed_options({"cc", "-O2", "-MJ", "x", "-Btools", "-fplugin=p.so", "-Xlinker", "-MJy", "m.o", "-o",
                              "a"}) == Words{"cc", "-O2", "--for-linker=-MJy", "m.o"});
  for (const char* option :
       {"-wrapper", "--config=x", "-specs=/tmp/x", "--target=../x", "--offload-arch=native", "m.c"}) {
    CHECK_THROWS_AS(with_allowed_options({"cc", "m.o", option}), Error);
  }
}

TEST_CASE("colours go, and other text stays") {
  CHECK(without_colours("\033[1;31merror:\033[0m\033[K x") == "error: x");
  CHECK(without_colours("a\033b\033[") == "a\033b\033[");
}

TEST_CASE("Ninja's list of headers counts as far as it is whole") {
  const auto word = [](u32 value) { return std::string(reinterpret_cast<const char*>(&value), sizeof value); };
  const auto path = [&](const std::string& padded, u32 number) {
    return word(static_cast<u32>(padded.size()) + 4) + padded + word(~number);
  };
  const auto list = [&](u32 input) { return word(0x80000010) + word(0) + word(7) + word(0) + word(input); };
  const std::string first = "# ninjadeps\n" + word(4) + path("ab.o", 0) + path({"a.h\0", 4}, 1) + list(1);
  const std::string whole = first + path("bc.h", 2) + list(2);
  for (size_t size = 0; size <= whole.size(); ++size) {
    CAPTURE(size);
    const std::string cut = whole.substr(0, size);
    const std::string_view expected = size == whole.size() ? "bc.h" : size >= first.size() ? "a.h" : "";
    CHECK(join(NinjaDeps(as_bytes(cut)).inputs_of("ab.o"), " ") == expected);
  }
}

TEST_CASE("a command has the hash that Ninja logs for it") {
  struct Logged {
    size_t length;
    std::string_view by_1_12;
    std::string_view by_1_13;
  };
  std::string command = ": ";
  while (command.size() < 130) command += "abcdefghijklmnopqrstuvwxyz";
  for (const Logged& logged : std::vector<Logged>{{3, "f2d1360f1675bfb3", "bae980166742c4ce"},
                                                  {4, "ec018324a11ce21", "97e0d095040aee0d"},
                                                  {8, "61593a6fe38ba7e8", "8f507c8ac2677406"},
                                                  {16, "6cf406fe306b52f8", "8732a2ee5bb4306c"},
                                                  {17, "c7c6fa710cc5a22e", "4fa7e7782158064d"},
                                                  {33, "68b8d98ec65ac3b3", "ae8cf6307e8efe99"},
                                                  {48, "499a21bbd0c6aacb", "8761d8c1b7c744ea"},
                                                  {49, "324f6eef533bf4c0", "8d106f582097a89b"},
                                                  {96, "ab9eca1dc4885902", "e4cf0f4f057213c5"},
                                                  {130, "39bc996d38757fbe", "a91acc6f4455a7e8"}}) {
    CAPTURE(logged.length);
    for (const auto& [version, hash] : {std::pair(6, logged.by_1_12), std::pair(7, logged.by_1_13)}) {
      const NinjaLog log(fmt::format("# ninja log v{}\r\n0\t1\t2\ta b\t1\n0\t1\t2\ta b\t{}\r\n3\t4", version, hash));
      CHECK(log.was_made_by("a b", command.substr(0, logged.length)));
      CHECK_FALSE(log.was_made_by("a b", command.substr(0, logged.length - 1)));
    }
  }
}
