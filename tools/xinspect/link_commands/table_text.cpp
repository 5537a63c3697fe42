#include "link_commands/table_text.h"

#include <fmt/format.h>

#include <array>
#include <map>

#include "link/inputs/atom_names.h"
#include "link_commands/fix_text.h"
#include "support/text.h"

namespace xinspect::gc_sections_command {

using namespace inspect;
using namespace inspect::link;

namespace {

std::string loss_of(const Outcome& outcome) {
  if (outcome.lost_payload == 0) return "entries that are in bitcode";
  const u64 total = outcome.kept_payload + outcome.lost_payload;
  return outcome.kept_payload == 0 ? "all " + count_of(total, "byte")
                                   : fmt::format("{} of {} bytes", outcome.lost_payload, total);
}

std::string_view absence_of(Cause cause) {
  switch (cause) {
    case Cause::collected: return "every entry is collected";
    case Cause::not_c_identifier: return "the section's name is not a C identifier";
    case Cause::archive_member_not_extracted: return "the entries are in archive members that are never extracted";
    case Cause::discarded_by_script: return "the linker script discards the entries";
    case Cause::renamed_by_script: return "the linker script puts the entries in another output section";
    case Cause::other_module: return "the entries are in a shared library";
    default: return "no input has a loaded section of this name";
  }
}

/// For a table that loses entries in several ways, so that no one reason covers them all.
std::string_view share_of(Cause cause) {
  switch (cause) {
    case Cause::archive_member_not_extracted: return "some are in archive members that are never extracted";
    case Cause::discarded_by_script: return "the linker script discards some";
    case Cause::renamed_by_script: return "the linker script puts some elsewhere";
    default: return "some are collected";
  }
}

std::string shares_of(const TableReport& table) {
  Sentences shares;
  for (const Cause cause : table.causes) shares.emplace_back(share_of(cause));
  return "of the entries, " + join(shares, ", and ");
}

std::string peer_result(const PeerOutcome& peer) {
  const Outcome& outcome = peer.outcome;
  if (peer.rejects_script) return "would reject the script";
  if (outcome.breaks_link()) return "would fail";
  if (outcome.binding == BoundsBinding::borrowed) return "would use the library's table";
  if (outcome.is_hidden_from_library) return "would hide the bounds from the library";
  if (outcome.lost_count > 0) return "would lose " + loss_of(outcome);
  return fmt::format("would keep {}{}", outcome.kept_bytes > 0 ? "all " : "", count_of(outcome.kept_bytes, "byte"));
}

std::string modelled_summary(const TableReport& table) {
  const Outcome& outcome = table.outcome;
  const bool has_several_causes = table.causes.size() > 1;
  const std::string absence = has_several_causes ? shares_of(table) : std::string(absence_of(table.cause));
  if (table.cause == Cause::unknown) return "unknown";
  if (!outcome.is_read) return "nothing that stays reads the table, so nothing is lost";
  if (!table.is_problem) {
    if (outcome.kept_bytes == 0) return "the table is empty, and nothing is lost";
    return fmt::format("keeps {}{}", table.cause == Cause::none ? "all " : "every live entry, ",
                       count_of(outcome.kept_bytes, "byte"));
  }
  const std::string_view opening = table.links.value_or(false) ? "links, but" : "once the link succeeds, it";
  switch (outcome.binding) {
    case BoundsBinding::undefined: return fmt::format("the link fails on undefined bounds: {}", absence);
    case BoundsBinding::crash: return fmt::format("the linker crashes on undefined bounds: {}", absence);
    case BoundsBinding::deferred:
      return fmt::format("{} leaves the bounds undefined until run time: {}", opening, absence);
    case BoundsBinding::borrowed: return fmt::format("{} silently reads the table of {}", opening, table.library);
    default: break;
  }
  if (outcome.is_hidden_from_library)
    return fmt::format("{} hides the bounds from the shared library that reads them", opening);
  if (outcome.lost_count > 0) {
    return fmt::format("{} silently loses {}{}", opening, loss_of(outcome), has_several_causes ? ": " + absence : "");
  }
  if (outcome.is_split)
    return fmt::format("{} splits read-only from writable entries, and bounds only one kind", opening);
  return fmt::format("{} has an empty table: {}", opening, absence);
}

}  // namespace

std::string summary_of(const TableReport& table) {
  if (!table.is_overruled) return modelled_summary(table);
  if (table.measurement != Measurement::measured) return "links, and what the table holds is unknown";
  if (!table.is_problem) return "keeps all " + count_of(*table.kept_bytes, "byte");
  return fmt::format("links, but keeps only {} of {} bytes", *table.kept_bytes,
                     table.outcome.kept_payload + table.outcome.lost_payload);
}

std::string summary_of(const RegistrationReport& report) {
  const size_t count = report.registrations.size();
  const std::string_view opening =
      report.is_unused_archive ? "gives nothing to the link, and so leaves out" : "leaves out";
  switch (report.kind) {
    case RegistrationKind::constructor:
      return fmt::format("{} {} with constructors", opening, count_of(count, "member"));
    case RegistrationKind::objc_category:
      return fmt::format("{} {} with Objective-C categories or +load", opening, count_of(count, "member"));
    case RegistrationKind::weak_default:
      return fmt::format("{} {} that would override a weak default", opening, count_of(count, "definition"));
    case RegistrationKind::unneeded_library: return "is dropped by --as-needed, so its constructors never run";
    case RegistrationKind::tls_callback:
      return "has TLS callbacks that never run, since the image has no TLS directory";
  }
  return "";
}

std::vector<std::string> notes_on(const TableReport& table) {
  if (!table.is_overruled) return notes_in_words(table.notes, table.failed_fixes);
  return {"the linker overrules the model, which expected " +
          (table.outcome.breaks_link() ? "the link to fail" : count_of(table.outcome.kept_bytes, "byte"))};
}

std::vector<std::string> others_in_words(const TableReport& table) {
  std::map<std::string, std::vector<std::string>> by_result;
  for (const PeerOutcome& peer : table.others) by_result[peer_result(peer)].push_back(peer.linker.describe());
  std::vector<std::string> sentences;
  sentences.reserve(by_result.size());
  for (const auto& [result, linkers] : by_result) sentences.push_back(in_words(linkers) + " " + result);
  return sentences;
}

std::string measurement_in_words(const TableReport& table) {
  switch (table.measurement) {
    case Measurement::link_fails: return "the real link fails";
    case Measurement::no_symbols: return "the real link succeeds, with no symbols to measure the table by";
    case Measurement::measured: return "the real link keeps " + count_of(*table.kept_bytes, "byte");
    case Measurement::none: break;
  }
  return "";
}

std::string_view kind_of(const TableReport& table) {
  constexpr std::array<std::string_view, 5> names{"section-bounds", "script-symbols", "markers", "lookup", "implicit"};
  return names[static_cast<size_t>(table.kind)];
}

std::string_view kind_of(const RegistrationReport& report) {
  constexpr std::array<std::string_view, 5> names{"constructor", "objc-category", "weak-default", "as-needed",
                                                  "tls-callback"};
  return names[static_cast<size_t>(report.kind)];
}

}  // namespace xinspect::gc_sections_command
