// Versions 1 to 4 are YAML, and version 5 is JSON. Both come down to lists of names, in blocks that each apply to some
// targets. A stub describes its library first, and then any that it re-exports and inlines.
#include "link/inputs/text_stub.h"

#include <set>

#include "base/arch.h"
#include "link/inputs/yaml.h"
#include "link/limits.h"
#include "support/error.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

using StubValue = nlohmann::json;

/// The items of the list under `key`. None if there is no such list.
std::span<const StubValue> list_under(const StubValue& parent, const char* key) {
  const auto found = parent.find(key);
  if (found == parent.end() || !found->is_array()) return {};
  return found->get_ref<const StubValue::array_t&>();
}

std::string_view text_under(const StubValue& parent, const char* key) {
  const auto found = parent.find(key);
  return found != parent.end() && found->is_string() ? found->get_ref<const std::string&>() : std::string_view();
}

std::string_view stub_name(const StubValue& value) {
  if (!value.is_string()) fail("the text stub has a name that is not text");
  return value.get_ref<const std::string&>();
}

class TextStub : public ObjectFile {
 public:
  TextStub(std::string_view text, std::string_view arch) : arch_(arch) {
    kind = ObjectKind::library;
    if (trim(text).starts_with('{')) {
      read_json(text);
    } else {
      for (const YamlDocument& document : read_yaml(text)) read_document(document);
    }
    if (install_names_.empty()) fail("is not a text stub: it has no install name");
    std::erase_if(reexports, [&](std::string_view name) { return install_names_.contains(name); });
  }

 private:
  void read_json(std::string_view text) {
    const auto limit_depth = [](int depth, StubValue::parse_event_t /*event*/, const StubValue& /*value*/) {
      if (depth > static_cast<int>(max_stub_depth)) fail(ReasonCode::over_limit, "the text stub is nested too deeply");
      return true;
    };
    const StubValue stub = StubValue::parse(text, limit_depth, false);
    const auto version = stub.find("tapi_tbd_version");
    if (version == stub.end()) fail("is not a text stub: it is no JSON object that has tapi_tbd_version");
    if (*version != 5) fail("is a text stub of version {}, and 5 is the last known", version->dump());
    if (const auto main = stub.find("main_library"); main != stub.end()) read_json_library(*main);
    for (const StubValue& library : list_under(stub, "libraries")) read_json_library(library);
  }

  void read_json_library(const StubValue& library) {
    for (const StubValue& name : list_under(library, "install_names")) add_install_name(text_under(name, "name"));
    add_reexports(list_under(library, "reexported_libraries"), "names");
    for (const char* key : {"exported_symbols", "reexported_symbols"}) {
      for (const StubValue& block : list_under(library, key)) {
        for (const char* segment : {"text", "data"}) {
          if (block.contains(segment) && applies(block)) add_symbols(block[segment], false);
        }
      }
    }
  }

  void read_document(const YamlDocument& document) {
    // Versions 1 and 2 write the class NSObject as `_NSObject`.
    const bool has_underscores = is_among(document.tag, {"", "!tapi-tbd-v1", "!tapi-tbd-v2"});
    add_install_name(text_under(document.root, "install-name"));
    add_reexports(list_under(document.root, "reexported-libraries"), "libraries");
    add_reexports(list_under(document.root, "exports"), "re-exports");
    for (const char* key : {"exports", "reexports"}) {
      for (const StubValue& block : list_under(document.root, key)) {
        if (applies(block)) add_symbols(block, has_underscores);
      }
    }
  }

  bool applies(const StubValue& block) const {
    const std::span<const StubValue> targets = list_under(block, block.contains("archs") ? "archs" : "targets");
    return targets.empty() || !arch_ || std::ranges::any_of(targets, [&](const StubValue& value) {
             // Linkers fall back on a near slice, such as arm64e for arm64, so the processor is enough.
             const Arch target(stub_name(value).substr(0, stub_name(value).find('-')));
             return target.cpu() == arch_.cpu() && target.word_size() == arch_.word_size();
           });
  }

  void add_install_name(std::string_view name) {
    if (name.empty()) return;
    const std::string_view kept = *install_names_.insert(keep(std::string(name))).first;
    if (soname.empty()) soname = kept;
  }

  void add_reexports(std::span<const StubValue> blocks, const char* key) {
    for (const StubValue& block : blocks) {
      if (!applies(block)) continue;
      for (const StubValue& name : list_under(block, key)) reexports.push_back(keep(std::string(stub_name(name))));
    }
  }

  void add_symbols(const StubValue& block, bool has_underscores) {
    const auto add = [&](std::initializer_list<const char*> keys, std::string_view prefix, Definition definition) {
      for (const char* key : keys) {
        for (const StubValue& value : list_under(block, key)) {
          std::string_view name = stub_name(value);
          if (has_underscores && !prefix.empty() && name.starts_with('_')) name.remove_prefix(1);
          symbols.push_back({.name = keep(std::string(prefix).append(name)), .definition = definition});
        }
      }
    };
    add({"symbols", "thread-local-symbols", "global", "thread_local"}, "", Definition::strong);
    add({"weak-symbols", "weak-def-symbols", "weak"}, "", Definition::weak);
    add({"objc-classes", "objc_class"}, "_OBJC_CLASS_$_", Definition::strong);
    add({"objc-classes", "objc_class"}, "_OBJC_METACLASS_$_", Definition::strong);
    if (arch_.cpu() == Cpu::x86) add({"objc-classes", "objc_class"}, ".objc_class_name_", Definition::strong);
    add({"objc-eh-types", "objc_eh_type"}, "_OBJC_EHTYPE_$_", Definition::strong);
    add({"objc-ivars", "objc_ivar"}, "_OBJC_IVAR_$_", Definition::strong);
  }

  Arch arch_;
  std::set<std::string_view> install_names_;
};

}  // namespace

ObjectPtr read_text_stub(std::string_view text, std::string_view arch) {
  return std::make_shared<TextStub>(without_bom(text), arch);
}

}  // namespace inspect::link
