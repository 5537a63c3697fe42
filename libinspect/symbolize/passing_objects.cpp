#include "symbolize/passing_objects.h"

#include "object/open.h"
#include "support/parallel.h"
#include "symbolize/sources.h"

namespace inspect {

PassingObjects::~PassingObjects() {
  for (const auto& [object, opened] : opened_) {
    if (object->origin().file != nullptr) object->origin().file->release(object->origin().bytes);
  }
}

const LineSource& PassingObjects::dwarf_of(const Binary& object) {
  Opened& opened = opened_[&object];
  if (opened.binary == nullptr) opened.binary = open_binary(object.origin());
  if (opened.dwarf == nullptr) opened.dwarf = open_object_dwarf_source(*opened.binary);
  if (opened.dwarf == nullptr) fail("{} has no DWARF", object.name());
  return *opened.dwarf;
}

std::string_view KeptText::keep(std::string_view text) {
  if (text.empty()) return {};
  const u32 hash = hash_of_text(text);
  Shard& shard = shards_[(scatter(hash) >> 32) % shards_.size()];
  const std::unique_lock lock = lock_briefly_held(shard.mutex);
  return shard.texts.find_or_add(
      hash, [&](std::string_view known) { return known == text; }, [&] { return arena_.copy(text); });
}

void AnswerKeeper::keep(Answer& answer) {
  originals_ = answer.frames;
  for (size_t index = 0; index < answer.frames.size(); ++index) {
    Frame& frame = answer.frames[index];
    for (std::string_view* text : {&frame.function, &frame.file, &frame.plain_name, &frame.declared_file}) {
      if (text->empty()) continue;
      Copy& copy = copies_[scatter(reinterpret_cast<std::uintptr_t>(text->data())) >> (64 - copy_bits)];
      if (copy.original.data() != text->data() || copy.original.size() != text->size())
        copy = {*text, kept_.keep(*text)};
      *text = copy.text;
    }
    if (frame.qualifier == nullptr) continue;
    frame.qualifier = this;
    frame.qualifier_key = index;
  }
}

}  // namespace inspect
