#include "link/inputs/implied_libraries.h"

#include "support/error.h"

#include <algorithm>

namespace inspect::link {

std::string ImpliedLibraries::find_named(const NamedLibrary& library) const {
  const std::string name(library.name);
  std::vector<Input> readings{{library.is_framework ? Input::Kind::framework : Input::Kind::library, name}};
  // lld also takes the name for that of a file.
  if (link_.format() == Format::elf)
    readings.insert(readings.end(), {{Input::Kind::library, ":" + name}, {.name = name}});
  std::string path;
  for (const Input& input : readings) {
    if (ignoring_damage([&] { path = paths_.find(input); })) break;
  }
  return path;
}

FilePaths ImpliedLibraries::find_new() {
  const std::vector<LinkedFile>& files = link_.graph.files;
  std::vector<const LinkedFile*> added;
  is_followed_.resize(files.size());
  for (size_t index = 0; index < files.size(); ++index) {
    if (is_followed_[index] || !files[index].is_loaded()) continue;
    is_followed_[index] = true;
    added.push_back(&files[index]);
    if (!files[index].object->soname.empty()) known_names_.insert(files[index].object->soname);
  }
  FilePaths found;
  for (const LinkedFile* file : added) {
    std::vector<std::string_view> offered = file->object->reexports;
    if (link_.options.has_flat_namespace) std::ranges::copy(file->object->dependencies, back_inserter(offered));
    for (const std::string_view name : offered) {
      if (!known_names_.insert(name).second) continue;
      std::string path = paths_.find_reexported(name, file->path);
      if (path.empty()) link_.unread_libraries.emplace_back(name);
      if (!path.empty()) found.push_back(std::move(path));
    }
    const bool obeys = rules_.links_named_libraries && link_.options.links_named_libraries &&
                       link_.options.output != OutputKind::relocatable;
    for (const NamedLibrary& library : file->object->named_libraries) {
      if (!obeys || !known_names_.insert(library.name).second) continue;
      // Apple's linkers only warn of a library that they cannot find.
      std::string path = find_named(library);
      if (path.empty() && link_.format() == Format::elf)
        fail("cannot find the library {}, which {} names", library.name, file->name());
      if (!path.empty()) found.push_back(std::move(path));
    }
  }
  return found;
}

}  // namespace inspect::link
