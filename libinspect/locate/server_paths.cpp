#include "locate/server_paths.h"

#include <algorithm>
#include <ranges>

#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

using store::Part;

/// Elements are `FOLDER`, `cache*FOLDER`, `srv*STORE*…` or `symsrv*DLL*STORE*…`. Each folder and store is read, and
/// none is written to.
void add_nt_symbol_path(std::string_view path, std::vector<std::string>& servers) {
  for (const std::string_view element : store::split_at(path, ';')) {
    const std::vector<std::string_view> fields = store::split_at(element, '*');
    const size_t keywords = fields.size() == 1 ? 0 : to_lower(trim(fields[0])) == "symsrv" ? 2 : 1;
    for (const std::string_view place : fields | std::views::drop(keywords)) {
      if (!trim(place).empty()) servers.emplace_back(trim(place));
    }
  }
}

/// The place in Microsoft's layout, or nothing if the file has none.
std::string microsoft_path_for(const ServerRequest& request) {
  if (request.part == Part::executable) return store::image_path(request.names);
  const bool is_pdb = request.part == Part::debuginfo && request.wants_pdb && request.identity;
  return is_pdb ? store::pdb_path(request.names.pdb, request.identity) : "";
}

std::string with_key(const std::string& path, const std::string& key) {
  return fmt::format("{}/{}/{}", path.substr(0, path.find('/')), key, base_name(path));
}

std::string key_in(const std::string& path) { return std::string(base_name(directory_of(path))); }

/// Windows ignores case, and a server may not. After the spelling of Microsoft's debuggers come those of its Simple
/// Symbol Query Protocol, of a store that was copied in lower case, and of tools that put the whole key in upper case.
std::vector<std::string> spellings_of(const std::string& path, const ServerRequest& request) {
  const std::string protocol_key = request.part == Part::executable
                                       ? key_in(path)
                                       : fmt::format("{}{:X}", request.identity.digits, request.identity.age);
  return {path, with_key(to_lower(path), protocol_key), to_lower(path), with_key(path, to_upper(key_in(path)))};
}

/// The keys that Microsoft's Simple Symbol Query Protocol gives to ELF and Mach-O files.
std::string ssqp_path_for(const ServerRequest& request) {
  constexpr size_t build_id_digits = 40;
  const Identity& identity = request.identity;
  if (!identity || identity.kind == Identity::Kind::guid) return {};
  const bool is_elf = identity.kind == Identity::Kind::build_id;
  const std::string_view scheme = is_elf ? "elf-buildid" : "mach-uuid";
  const std::string digits = is_elf ? fmt::format("{:0<{}}", identity.digits, build_id_digits) : identity.digits;
  if (request.part == Part::debuginfo)
    return fmt::format("{0}/{1}-sym-{2}/{0}", is_elf ? "_.debug" : "_.dwarf", scheme, digits);
  const bool has_key = request.part == Part::executable && store::is_safe_name(request.names.file);
  return has_key ? fmt::format("{0}/{1}-{2}/{0}", to_lower(request.names.file), scheme, digits) : "";
}

std::string breakpad_path_for(const ServerRequest& request) {
  if (request.part != Part::breakpad || !request.identity) return {};
  return store::breakpad_path(request.names.pdb.empty() ? request.names.file : request.names.pdb, request.identity);
}

}  // namespace

std::vector<std::string> servers_for(const SearchOptions& options, const ServerRequest& request) {
  std::vector<std::string> servers = options.symbol_servers;
  if (request.identity.kind == Identity::Kind::guid || request.names.image_size != 0)
    add_nt_symbol_path(options.nt_symbol_path, servers);
  return servers;
}

std::string stored_path_for(const ServerRequest& request) {
  for (const std::string& path : {microsoft_path_for(request), breakpad_path_for(request)}) {
    if (!path.empty()) return path;
  }
  return store::path_of(request.identity, request.part);
}

std::vector<ServerPath> server_paths_for(const ServerRequest& request, bool is_folder) {
  std::vector<ServerPath> paths;
  const auto add = [&](ServerPath path) {
    if (!path.path.empty() && std::ranges::count(paths, path.path, &ServerPath::path) == 0)
      paths.push_back(std::move(path));
  };
  if (const std::string path = microsoft_path_for(request); !path.empty()) {
    const auto add_in_both_layouts = [&](const std::string& spelling, bool is_pointer) {
      add({spelling, is_pointer});
      add({fmt::format("{}/{}", spelling.substr(0, std::min<size_t>(2, spelling.find('/'))), spelling), is_pointer,
           true});
    };
    const std::vector<std::string> spellings = spellings_of(path, request);
    for (const std::string& spelling : spellings) add_in_both_layouts(spelling, false);
    for (const std::string& spelling : spellings)
      add_in_both_layouts(spelling.substr(0, spelling.size() - 1) + "_", false);
    for (const std::string& spelling : spellings)
      add_in_both_layouts(fmt::format("{}/file.ptr", directory_of(spelling)), true);
    if (is_folder) add({std::string(base_name(path))});
  }
  if (const std::string path = breakpad_path_for(request); !path.empty()) {
    add({path});
    add({with_key(path, to_upper(key_in(path)))});
    // Breakpad's own processor takes off only `.pdb`, where Mozilla's tools take off `.exe` and `.dll` too.
    const std::string module = path.substr(0, path.find('/'));
    if (!to_lower(module).ends_with(".pdb")) add({fmt::format("{}/{}.sym", directory_of(path), module)});
  }
  if (request.identity) {
    const bool is_for_debuginfod = request.part == Part::debuginfo || request.part == Part::executable;
    add({.path = store::path_of(request.identity, request.part),
         .is_for_debuginfod = is_for_debuginfod && request.identity.kind != Identity::Kind::guid});
    if (is_folder) add({store::gdb_path_of(request.identity.digits, request.part)});
  }
  add({ssqp_path_for(request)});
  return paths;
}

}  // namespace inspect
