#include "link/diagnosis/real_link.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "link/inputs/atom_names.h"
#include "object/open.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// Well under any system's limit on a program's arguments.
constexpr size_t longest_command = 100000;

Words compiled_objects(const std::string& folder) {
  Words paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string path = entry.path();
    const bool is_named_so =
        path.starts_with(folder + "/lto.o") || path.ends_with(".ltrans.o") || path.ends_with(".lto.o");
    if (is_named_so && entry.is_regular_file() && entry.file_size() > 0) paths.push_back(path);
  }
  std::ranges::sort(paths);
  return paths;
}

std::string complaint_in(const ProgramResult& result) {
  const Words lines = split_lines(result.output);
  for (const std::string_view sign : {"undefined", "error"}) {
    const auto line =
        std::ranges::find_if(lines, [&](const std::string& text) { return text.find(sign) != text.npos; });
    if (line != lines.end()) return *line;
  }
  return lines.empty() ? fmt::format("exit status {}", result.status) : lines[0];
}

void measure(const std::string& output, RealLinker::Result& result) {
  const BinaryPtr image = open_one(output);
  for (const Section& section : image->sections()) {
    // Apple's linkers move some of __DATA's sections to __DATA_CONST, and their bounds with them.
    if (section.segment == "__DATA_CONST") result.section_sizes[fmt::format("__DATA,{}", section.name)] += section.size;
    if (!section.segment.empty()) result.section_sizes[std::string(section.segment)] += section.size;
    result.section_sizes[fmt::format("{}{}{}", section.segment, section.segment.empty() ? "" : ",", section.name)] +=
        section.size;
  }
  for (const Symbol& symbol : image->symbols()) {
    if (symbol.kind != SymbolKind::undefined) result.symbol_addresses.emplace(symbol.name(), symbol.address);
  }
  std::filesystem::remove(output);
}

std::optional<u64> distance_between(const RealLinker::Result& result, std::string_view start, std::string_view end) {
  const auto first = result.symbol_addresses.find(start);
  const auto last = result.symbol_addresses.find(end);
  if (first == result.symbol_addresses.end() || last == result.symbol_addresses.end()) return std::nullopt;
  // The second symbol may be a size, and not an address.
  return last->second >= first->second ? std::optional(last->second - first->second) : std::nullopt;
}

/// The sizes of the entries whose symbols are in the output. Nothing if that would not show which entries stayed.
std::optional<u64> size_by_symbols(const RealLinker::Result& result, const Link& link, const Table& table) {
  if (!result.symbol_addresses.contains(link.entry())) return std::nullopt;
  AtomNames names(link.graph);
  std::set<std::string_view> seen;
  u64 bytes = 0;
  for (const u32 entry : table.entries) {
    const Atom& atom = link.graph.atoms[entry];
    if (atom.size == 0 || atom.has(trait::duplicate)) continue;
    if (names.symbols(entry).empty()) return std::nullopt;
    const std::string_view symbol = names.symbols(entry)[0];
    const size_t count = result.symbol_addresses.count(symbol);
    if (count > 1 || !seen.insert(symbol).second) return std::nullopt;
    bytes += count * atom.size;
  }
  return bytes;
}

}  // namespace

std::optional<u64> RealLinker::Result::bytes_in(const Link& link, const Table& table) const {
  if (!links) return 0;
  if (table.kind == TableKind::script_symbols) {
    const std::vector<Global>& globals = link.graph.globals;
    const auto distance = distance_between(*this, globals[table.bounds[0]].name, globals[table.bounds[1]].name);
    if (distance) return distance;
  }
  if (table.kind != TableKind::section_bounds && table.kind != TableKind::lookup)
    return size_by_symbols(*this, link, table);
  const auto section = section_sizes.find(table.output);
  if (!table.range && section != section_sizes.end()) return section->second;
  // A script, or mold's --start-stop, can put the bounds around a section of another name.
  if (const auto distance = distance_between(*this, "__start_" + table.name, "__stop_" + table.name)) return distance;
  return table.range ? std::nullopt : std::optional<u64>(0);
}

RealLinker::RealLinker(const Invocation& invocation, const Link& link)
    : invocation_(invocation), has_llvm_bitcode_(link.has_llvm_bitcode), has_gcc_bitcode_(link.has_gcc_bitcode) {}

Words RealLinker::output_arguments(const std::string& folder) const {
  const std::string compiled = folder + "/lto.o";
  if (invocation_.linker.has_microsoft_options()) {
    // lld-link writes a symbol table only on request, and that request changes the default of /OPT:REF.
    Words arguments{"/out:" + folder + "/out.exe", "/debug:symtab"};
    if (has_llvm_bitcode_) arguments.push_back("/lto-obj-path:" + compiled);
    return arguments;
  }
  // MinGW's linkers would add the extension themselves.
  Words arguments{"-o", folder + "/out.exe"};
  if (!has_llvm_bitcode_) return arguments;
  if (invocation_.options.format == Format::macho) arguments.insert(arguments.end(), {"-object_path_lto", compiled});
  if (invocation_.options.format == Format::elf) arguments.push_back("-plugin-opt=obj-path=" + compiled);
  if (invocation_.options.format == Format::coff) arguments.push_back("--Xlink=-lto-obj-path:" + compiled);
  return arguments;
}

Command RealLinker::command_for(const Words& flags, const std::string& folder) const {
  const bool is_microsoft = invocation_.linker.has_microsoft_options();
  Command command = invocation_.command;
  if (command.is_driver && !is_microsoft) {
    // GCC's plugin takes the place for its temporaries from the driver's own options.
    command.words.insert(command.words.end(), {"-o", folder + "/out.exe"});
    if (has_gcc_bitcode_) command.words.emplace_back("-save-temps");
  }
  command.words.insert(command.words.end(), flags.begin(), flags.end());

  Command link = linker_command(command);
  const Options options = parse_options(link);
  Words arguments = options.without_outputs;
  std::ranges::move(output_arguments(folder), back_inserter(arguments));
  if (is_microsoft) arguments.emplace_back(options.collects ? "/opt:ref" : "/opt:noref");
  if (const std::string text = as_response_file(arguments); text.size() > longest_command) {
    arguments = {"@" + folder_.write("arguments", text)};
    if (is_microsoft) arguments.insert(arguments.begin(), "--rsp-quoting=posix");
  }
  link.words.resize(1);
  link.words.insert(link.words.end(), arguments.begin(), arguments.end());
  link.settings.push_back("TMPDIR=" + folder);
  return link;
}

const RealLinker::Result& RealLinker::run(const Words& flags) {
  const auto [known, is_new] = results_.try_emplace(flags);
  Result& result = known->second;
  if (!is_new) return result;
  const std::string folder = join_path(folder_.path(), std::to_string(results_.size()));
  std::filesystem::create_directory(folder);
  const Command command = command_for(flags, folder);
  const ProgramResult run = run_program(command.words, command.settings);
  result.links = run.status == 0;
  result.compiled = compiled_objects(folder);
  if (result.links) {
    measure(folder + "/out.exe", result);
  } else {
    result.complaint = complaint_in(run);
  }
  return result;
}

void RealLinker::confirm(const Collection& collection, size_t table, TableReport& report) {
  const Outcome& outcome = collection.outcomes[table];
  const bool is_laid_out = collection.link.script.has_layout;
  const Result& real = run({});
  const std::optional<u64> bytes = real.bytes_in(collection.link, collection.tables[table]);
  report.verification = !real.links ? "the real link fails: " + real.complaint
                        : bytes     ? "the real link keeps " + count_of(*bytes, "byte")
                                    : "the real link succeeds, with no symbols to measure the table by";
  // Sorting, and a script's own data or alignment, add padding that the model does not lay out.
  const bool may_be_padded =
      outcome.lost_count == 0 || (is_laid_out && bytes != outcome.kept_payload + outcome.lost_payload);
  const bool has_same_size = !bytes || bytes == report.kept_bytes || bytes == outcome.kept_payload ||
                             (may_be_padded && *bytes >= outcome.kept_payload);
  if (report.cause != Cause::unknown && (real.links != report.links || (real.links && !has_same_size))) {
    report.notes.push_back("the model said: " +
                           std::exchange(report.summary, "the real linker disagrees with the model"));
    report.cause = Cause::unknown;
    report.causes = {Cause::unknown};
    report.fixes.clear();
  }
  report.links = real.links;
  if (bytes) report.kept_bytes = bytes;
}

void RealLinker::try_fixes(const Collection& collection, size_t table, TableReport& report) {
  const Outcome& outcome = collection.outcomes[table];
  for (Fix& fix : report.fixes) {
    if (fix.link_flags.empty()) continue;
    const Result& fixed = run(fix.link_flags);
    const u64 wanted = outcome.kept_payload + outcome.lost_payload;
    fix.is_verified =
        fixed.links && fixed.bytes_in(collection.link, collection.tables[table]).value_or(wanted) >= wanted;
    if (fix.is_verified) continue;
    report.notes.push_back(
        fmt::format("it does not help to {}: {}", fix.text, fixed.links ? "entries are still lost" : fixed.complaint));
  }
  std::erase_if(report.fixes, [](const Fix& fix) { return !fix.link_flags.empty() && !fix.is_verified; });
}

void RealLinker::try_fixes(RegistrationReport& report) {
  std::erase_if(report.fixes, [&](const Fix& fix) { return !fix.link_flags.empty() && !run(fix.link_flags).links; });
  // A registration's name may be local, made up or stripped, so the output shows no more than that the link succeeds.
  for (Fix& fix : report.fixes) fix.is_verified = !fix.link_flags.empty();
}

}  // namespace inspect::link
