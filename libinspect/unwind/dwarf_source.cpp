#include <unordered_map>

#include "base/range_index.h"
#include "support/lazy.h"
#include "unwind/dwarf_rules.h"
#include "unwind/sources.h"

namespace inspect::unwind {
namespace {

class CallFrameSource final : public Source {
 public:
  CallFrameSource(const Processor& processor, const call_frames::Table& table,
                  const std::optional<call_frames::SearchTable>& search_table, u64 image_base)
      : processor_(processor), table_(table), search_table_(search_table), image_base_(image_base) {}

  std::optional<Rule> rule_at(u64 offset, bool /*is_interrupted*/) const override {
    const u64 address = image_base_ + offset;
    const auto place = fde_offset(address);
    if (!place) return std::nullopt;
    const call_frames::Record record = table_.record_at(*place);
    if (record.kind != call_frames::Record::Kind::fde) fail(".eh_frame_hdr lists a record that is no FDE");
    DwarfRows rows(processor_, table_, table_.cie_at(record.cie_offset), image_base_);
    const call_frames::Fde fde = table_.read_fde(record, rows.cie());
    if (!fde.code.contains(address)) return std::nullopt;
    std::optional<Rule> found;
    for_each_row(rows, fde, [&](const FrameRule& rule) {
      // Only a link register lets the return address stay where it is.
      const bool has_return = rule.return_address != Location::value(processor_.program_counter);
      if (rows.code().contains(address) && has_return) found = rule;
      return rows.code().end <= address;
    });
    return found;
  }

  void list(RuleSink& sink) const override {
    std::unordered_map<u64, DwarfRows> by_cie;
    for (const auto& entry : fdes().entries()) {
      sink.add_function(as_offsets(entry.range), [&] {
        const call_frames::Record record = table_.record_at(entry.value);
        auto known = by_cie.find(record.cie_offset);
        if (known == by_cie.end()) {
          if (by_cie.size() == most_kept_cies) by_cie.clear();
          const call_frames::Cie cie = table_.cie_at(record.cie_offset);
          known = by_cie.try_emplace(record.cie_offset, processor_, table_, cie, image_base_).first;
        }
        DwarfRows& rows = known->second;
        for_each_row(rows, table_.read_fde(record, rows.cie()), [&](const FrameRule& rule) {
          sink.add_rule(as_offsets(rows.code()), rule);
          return true;
        });
      });
    }
  }

 private:
  /// Linkers join the CIEs of `.eh_frame`, but `.debug_frame` keeps one for each unit.
  static constexpr size_t most_kept_cies = 64;

  AddressRange as_offsets(AddressRange code) const { return {code.begin - image_base_, code.end - image_base_}; }

  const RangeIndex<u64>& fdes() const {
    return fdes_.get([&] {
      std::vector<RangeIndex<u64>::Entry> entries;
      for (const call_frames::FdePlace& fde : table_.list_fdes()) {
        if (fde.code.begin >= image_base_) entries.push_back({fde.code, fde.offset});
      }
      return RangeIndex<u64>(std::move(entries));
    });
  }

  std::optional<u64> fde_offset(u64 address) const {
    if (search_table_ && search_table_->has_list()) {
      const auto place = search_table_->find(address);
      return place ? std::optional(*place - table_.address()) : std::nullopt;
    }
    const auto* entry = fdes().find(address);
    return entry != nullptr ? std::optional(entry->value) : std::nullopt;
  }

  /// glibc's lazy-binding trampolines for arm64 do not count the 16 bytes that the PLT pushed for them. It shows in a
  /// link register that is saved above the CFA, from the instruction after their landing pad on.
  bool has_uncounted_stack(DwarfRows& rows, const call_frames::Fde& fde) const {
    if (processor_.plt_push_size == 0 || rows.cie().is_signal_frame) return false;
    rows.start(fde);
    while (rows.advance() && rows.code().end <= fde.code.begin + 4) {
    }
    return rows.rule().cfa.base == processor_.stack_pointer &&
           rows.rule().return_address == Location::saved(Location::cfa, processor_.word_size);
  }

  /// Until `visit` returns false.
  template <typename Visit>
  void for_each_row(DwarfRows& rows, const call_frames::Fde& fde, const Visit& visit) const {
    const bool is_uncounted = has_uncounted_stack(rows, fde);
    const auto visit_corrected = [&](FrameRule rule) {
      rule.set(processor_.stack_pointer, Location::value(Location::cfa, processor_.plt_push_size));
      return visit(rule);
    };
    rows.start(fde);
    while (rows.advance() && (is_uncounted ? visit_corrected(rows.rule()) : visit(rows.rule()))) {
    }
  }

  const Processor& processor_;
  call_frames::Table table_;
  std::optional<call_frames::SearchTable> search_table_;
  u64 image_base_;
  Lazy<RangeIndex<u64>> fdes_;
};

}  // namespace

SourcePtr open_call_frames(const Processor& processor, const call_frames::Table& table,
                           const std::optional<call_frames::SearchTable>& search_table, u64 image_base) {
  return std::make_unique<CallFrameSource>(processor, table, search_table, image_base);
}

}  // namespace inspect::unwind
