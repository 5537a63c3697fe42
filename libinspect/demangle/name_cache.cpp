#include "demangle/name_cache.h"

namespace inspect {

std::string_view NameCache::readable(std::string_view name) {
  if (!looks_mangled(name)) return name;
  Shard& shard = shards_[reinterpret_cast<std::uintptr_t>(name.data()) % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  const auto [entry, is_new] = shard.names.try_emplace(name.data());
  if (is_new) entry->second = demangler_(name).value_or("");
  return entry->second.empty() ? name : entry->second;
}

std::string_view NameCache::readable(const Frame& frame) {
  const std::string_view name = readable(frame.function);
  return name.data() == frame.function.data() && !frame.plain_name.empty() ? frame.plain_name : name;
}

}  // namespace inspect
