#include "link/command/driver_options.h"

#include <algorithm>

#include "link/command/programs.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// Apple's linker options that Clang's driver also takes, each with one value.
bool is_darwin_option_with_value(std::string_view word) {
  return is_among(
      word, name_set("-arch", "-allowable_client", "-bundle_loader", "-client_name", "-compatibility_version",
                     "-current_version", "-exported_symbols_list", "-filelist", "-force_load", "-framework",
                     "-image_base", "-init", "-install_name", "-multiply_defined", "-reexport_framework", "-rpath",
                     "-umbrella", "-undefined", "-unexported_symbols_list", "-weak_framework", "-weak_library"));
}

bool takes_next_word(std::string_view word) {
  return is_darwin_option_with_value(word) ||
         is_among(word,
                  name_set("-B", "-D", "-F", "-I", "-J", "-L", "-MF", "-MJ", "-MQ", "-MT", "-T", "-U", starting("-X"),
                           "-aux-info", "-dependency-file", "-dumpbase", "-dumpbase-ext", "-dumpdir", "-e",
                           "-gen-cdb-fragment-path", "-idirafter", "-iframework", "-imacros", "-include",
                           "-include-pch", "-index-store-path", "-iquote", "-isysroot", "-isystem", "-l", "-mllvm",
                           "-module-dependency-dir", "-o", "-resource-dir", "-serialize-diagnostics", "-specs",
                           "-target", "-u", "-wrapper", "-x", "-z", "--config", "--for-linker", "--output", "--param",
                           "--serialize-diagnostics", "--specs", "--sysroot"));
}

bool names_driver_output(const Words& option) {
  const std::string& word = option[0];
  if (word.starts_with("-o")) return !is_among(word, {starting("-obj"), starting("-order")});
  // These hand on options of which some name a listing or a file of dependencies, and others shape the object.
  if (is_among(word, {starting("-Wa,"), "-Xassembler"})) {
    const std::string handed = "," + option.back();
    return handed.find(",-a") != handed.npos || handed.find(",--MD") != handed.npos;
  }
  if (is_among(word, {starting("-Wp,"), "-Xpreprocessor"}))
    return ("," + option.back()).find(",-M") != std::string::npos;
  return is_among(
      word,
      name_set("-MD", "-MMD", starting("-MF"), starting("-MJ"), "-MP", starting("-MQ"), starting("-MT"),
               starting("-aux-info"), "-dependency-file", starting("-dumpbase"), "-dumpdir",
               starting("-fcrash-diagnostics"), starting("-fdiagnostics-add-output"), starting("-fdiagnostics-format="),
               starting("-fdiagnostics-set-output"), starting("-fdump-"), starting("-flto-incremental"),
               starting("-fopt-info"), starting("-foptimization-record-"), starting("-fproc-stat-report"),
               starting("-fprofile-note="), starting("-fsave-optimization-record"), starting("-ftime-trace"),
               "-gen-cdb-fragment-path", starting("-gen-reproducer"), "-index-store-path", "-module-dependency-dir",
               starting("-save-stats"), starting("-save-temps"), "-serialize-diagnostics", starting("-time="),
               "--output", starting("--output="), starting("--save-stats"), starting("--save-temps"),
               "--serialize-diagnostics", "--write-dependencies", "--write-user-dependencies"));
}

bool shapes_link(std::string_view word) {
  return is_darwin_option_with_value(word) || (word.starts_with("-m") && word != "-mllvm") ||
         is_among(
             word,
             name_set("-EB", "-EL", starting("-F"), starting("-L"), "-N", starting("-O"), starting("-T"),
                      starting("-Wl,"), "-bundle", "-dead_strip", "-dynamic", "-dynamiclib", "-e", "-export-dynamic",
                      "-fPIC", "-fPIE", "-fapplication-extension", "-fcoverage-mapping", "-fexceptions", "-ffast-math",
                      "-fgnu-tm", "-flat_namespace", "-flto", starting("-flto="), "-fno-exceptions", "-fno-lto",
                      "-fno-openmp", starting("-fno-sanitize"), "-fobjc-arc", "-fobjc-link-runtime", "-fopenacc",
                      "-fopenmp", starting("-fopenmp="), "-fpic", "-fpie", "-fprofile-arcs", "-fprofile-generate",
                      "-fprofile-instr-generate", starting("-fsanitize="), "-fsplit-stack",
                      starting("-fstack-protector"), starting("-fuse-ld="), "-fuse-linker-plugin",
                      "-fno-use-linker-plugin", "-fxray-instrument", "-headerpad_max_install_names", "-all_load",
                      starting("-isysroot"), starting("-l"), "-n", "-no-pie", "-nodefaultlibs", "-nolibc", "-nopie",
                      "-nostartfiles", starting("-nostdlib"), "-p", "-pg", "-pie", "-pthread", "-r", "-rdynamic",
                      starting("-resource-dir"), starting("-rtlib="), "-s", starting("-shared"), "-single_module",
                      starting("-static"), starting("-stdlib="), "-t", starting("-u"), starting("-z"), "--coverage",
                      "-coverage", starting("--entry="), starting("--gcc-install-dir="), starting("--gcc-toolchain="),
                      starting("--ld-path="), "--no-undefined", starting("--rtlib="), "--shared", "--static",
                      starting("--stdlib="), starting("--sysroot"), starting("--unwindlib=")));
}

/// Options for the compiler alone. `-B` is here too: it says where the driver's programs and specs are.
bool has_no_bearing_on_link(std::string_view word) {
  return is_among(
      word, name_set(starting("-B"), starting("-D"), starting("-I"), "-Qunused-arguments", starting("-U"),
                     starting("-W"), "-Xassembler", "-Xclang", "-Xpreprocessor", "-ansi", "-canonical-prefixes",
                     starting("-f"), starting("-g"), starting("-i"), "-mllvm", "-no-canonical-prefixes",
                     starting("-nostdinc"), "-pass-exit-codes", starting("-pedantic"), "-pipe", starting("-std="), "-v",
                     "-w", starting("--param"), starting("--pedantic"), starting("--std="), "--verbose",
                     "--end-no-unused-arguments", "--start-no-unused-arguments"));
}

std::string value_of_option(const Words& option) {
  return option.size() > 1 ? option[1] : option[0].substr(option[0].find('=') + 1);
}

/// A spec file can delete files, so only the toolchain's own are read. GCC also looks for one in the sysroot and in the
/// current folder.
bool is_toolchains_spec_file(const std::string& name, const Words& command) {
  const auto moves_search = [](const std::string& word) { return word.starts_with("--sysroot"); };
  return name.find('/') == name.npos && !FileStamp::of(name) && std::ranges::none_of(command, moves_search);
}

/// The words that may stand for the option, which are none for one that can be left out.
Words allowed_form(const Words& option, const Words& command) {
  const std::string& word = option[0];
  const std::string value = value_of_option(option);
  // As one word, the value cannot be taken for an option, whatever the driver makes of the words before it.
  if (is_among(word, {"-Xlinker", "--for-linker", starting("--for-linker=")})) return {"--for-linker=" + value};
  bool is_allowed = shapes_link(word);
  // Clang reads a file of options that is named after the target.
  if (is_among(word, {"-target", starting("--target=")})) is_allowed = value.find('/') == value.npos;
  if (is_among(word, {starting("-specs"), starting("--specs")})) is_allowed = is_toolchains_spec_file(value, command);
  if (is_allowed && (option.size() == 1 || !value.starts_with('-'))) return option;
  if (has_no_bearing_on_link(word)) return {};
  refuse_to_start(fmt::format("its option {} is not known to be harmless", join(option, " ")));
}

/// clang-cl hands all that follows `/link` to the linker. Before it, only the choice of runtime shapes the link.
Words with_allowed_cl_options(const Words& command) {
  const auto rest = std::ranges::find_if(command, [](const auto& word) { return is_among(word, {"/link", "-link"}); });
  Words allowed{command[0]};
  for (auto word = command.begin() + 1; word < rest; ++word) {
    const bool is_option = word->starts_with('-') || (word->starts_with('/') && !FileStamp::of(*word));
    if (!is_option || is_among(word->substr(1), name_set("LD", "LDd", "MD", "MDd", "MT", "MTd", "Z7", "Zi",
                                                         starting("fsanitize="), starting("fuse-ld="), "m32", "m64"))) {
      allowed.push_back(*word);
    } else if (!is_among(word->substr(1),
                         name_set(starting("D"), starting("EH"), starting("F"), starting("G"), starting("I"),
                                  starting("O"), starting("W"), starting("Zc:"), starting("flto"), "nologo",
                                  starting("std:"), "utf-8", starting("w")))) {
      refuse_to_start(fmt::format("its option {} is not known to be harmless", *word));
    }
  }
  allowed.insert(allowed.end(), rest, command.end());
  return allowed;
}

}  // namespace

void refuse_to_start(std::string_view why) {
  fail(ReasonCode::not_understood, "the command is not started, since {}; if you trust it, add --verify", why);
}

bool is_source_file(std::string_view path) {
  const size_t dot = path.rfind('.');
  return !path.starts_with('-') && dot != path.npos &&
         is_among(path.substr(dot + 1),
                  name_set("c", "cc", "cp", "cpp", "cxx", "c++", "C", "CPP", "i", "ii", "ll", "m", "mm", "M", "s", "S",
                           "sx", "f", "F", "for", "f90", "F90", "f95", "f03", "f08"));
}

std::vector<DriverArgument> driver_arguments(const Words& command) {
  std::vector<DriverArgument> arguments;
  std::string language;
  const bool is_cl = is_clang_cl(command[0]);
  for (size_t index = 1; index < command.size(); ++index) {
    const std::string& word = command[index];
    DriverArgument& argument = arguments.emplace_back(DriverArgument{.words = {word}});
    if (!word.starts_with('-')) {
      argument.is_input = true;
      argument.is_source = !language.empty() || is_source_file(word);
      argument.language = language;
      continue;
    }
    // To clang-cl -MD and -MT choose the runtime, and it hands on the linker's -opt:ref.
    if (is_cl && is_among(word, {starting("-MD"), starting("-MT"), starting("-opt:"), starting("-osversion:")}))
      continue;
    if (takes_next_word(word) && index + 1 < command.size()) argument.words.push_back(command[++index]);
    argument.is_output = names_driver_output(argument.words);
    if (word.starts_with("-x")) language = word == "-x" ? argument.words.back() : word.substr(2);
    if (language == "none") language.clear();
  }
  return arguments;
}

Words without_driver_outputs(const Words& command) {
  Words rest{command[0]};
  for (DriverArgument& argument : driver_arguments(command)) {
    if (!argument.is_output) {
      std::ranges::move(argument.words, back_inserter(rest));
    } else if (argument.words.size() == 1 && takes_next_word(argument.words[0])) {
      fail("the command fails before it links: {} has no value", argument.words[0]);
    }
  }
  return rest;
}

Words with_allowed_options(const Words& command) {
  for (const std::string& word : command) {
    // To us `@rpath` is a value, and to a driver it is a response file if there is one of that name.
    if (word.starts_with('@') && FileStamp::of(word.substr(1))) {
      refuse_to_start(fmt::format("its word {} names a file of further options", word));
    }
  }
  if (is_clang_cl(command[0])) return with_allowed_cl_options(command);
  Words allowed{command[0]};
  for (DriverArgument& argument : driver_arguments(without_driver_outputs(command))) {
    if (argument.is_source) refuse_to_start(fmt::format("it compiles {}", argument.words[0]));
    Words words = argument.is_input ? std::move(argument.words) : allowed_form(argument.words, command);
    std::ranges::move(words, back_inserter(allowed));
  }
  return allowed;
}

std::string output_named_in(const Words& command) {
  std::string output;
  for (size_t index = 1; index < command.size(); ++index) {
    const std::string& word = command[index];
    if (is_among(command[index - 1], {"-o", "--output"})) output = word;
    if (word.starts_with("--output=")) output = word.substr(word.find('=') + 1);
    // Linkers have many other options that start so, and Microsoft's have a colon.
    const bool is_joined = word.size() > 2 && word.starts_with("-o") && word.find(':') == word.npos;
    if (is_joined && !is_linker(command[0]) && !command[index - 1].starts_with("-X") && names_driver_output({word}))
      output = word.substr(2);
    if (is_among(word, {starting("/out:"), starting("/OUT:"), starting("-out:"), starting("-OUT:")}))
      output = word.substr(word.find(':') + 1);
    // Bazel keeps the arguments of `app` in `app-2.params`.
    const bool is_bazels = word.starts_with('@') && word.ends_with(".params");
    if (is_bazels && output.empty()) output = word.substr(1, word.rfind('-') - 1);
  }
  return output;
}

}  // namespace inspect::link
