#include "cli/output.h"
#include "size_command/size_page.h"
#include "size_command/size_report.h"
#include "support/json_writer.h"

namespace xinspect::size_command {
namespace {

using namespace inspect;
using namespace inspect::size;

/// A large library has a hundred thousand rows, which is too many for building a document first.
class SizeWriter {
 public:
  SizeWriter(const SizeReport& report, std::string& out) : report_(report), json_(out) {}

  void write_document() {
    write_summaries();
    list("rows", report_.rows, [&](const Row& row) { write_row(row); });
    list("members", report_.members, [&](const Member& member) {
      json_.key("name").text(member.name).key("memory_size").number(member.sizes.memory);
      json_.key("symbol").text(member.chain[0].symbol).key("needed_by").text_or_null(member.chain[0].referrer);
    });
    list("budgets", report_.budgets, [&](const BudgetCheck& check) {
      json_.key("name").text(check.name).key("region").boolean(check.is_region).key("growth").boolean(check.is_growth);
      json_.key("limit").number(check.limit).key("used").verbatim(std::to_string(check.used));
      json_.key("broken").boolean(check.is_broken());
    });
    json_.end_object();
  }

  /// Each leaf is its names, its four sizes, and the same four of the base.
  void write_page_data(const std::vector<Row>& leaves) {
    write_summaries();
    json_.key("leaves").begin_array();
    for (const Row& row : leaves) {
      json_.begin_array().begin_array();
      for (const std::string& name : row.path) json_.text(name);
      json_.end_array();
      for (const Sizes& sizes : {row.sizes, row.base}) {
        json_.number(sizes.memory).number(sizes.flash).number(sizes.ram).number(sizes.file);
      }
      json_.end_array();
    }
    json_.end_array().end_object();
  }

 private:
  template <typename Item, typename Write>
  void list(std::string_view key, const std::vector<Item>& items, const Write& write) {
    json_.key(key).begin_array();
    for (const Item& item : items) {
      json_.begin_object();
      write(item);
      json_.end_object();
    }
    json_.end_array();
  }

  void write_texts(std::string_view key, const std::vector<std::string>& texts) {
    json_.key(key).begin_array();
    for (const std::string& text : texts) json_.text(text);
    json_.end_array();
  }

  void write_change(std::string_view key, u64 now, std::optional<u64> before) {
    json_.key(key).verbatim(before ? std::to_string(change(now, *before)) : "null");
  }

  void write_file_size(std::string_view key, u64 size) {
    json_.key(key).verbatim(report_.now.is_map ? "null" : std::to_string(size));
  }

  void write_build(const Summary& summary) {
    const Totals& totals = summary.totals;
    json_.key("path").text(summary.name).key("totals").begin_object();
    write_file_size("file", totals.sizes.file);
    json_.key("memory").number(totals.sizes.memory).key("flash").number(totals.sizes.flash);
    json_.key("ram").number(totals.sizes.ram).key("text").number(totals.classic.text);
    json_.key("data").number(totals.classic.data).key("bss").number(totals.classic.bss).end_object();
  }

  /// Opens the document.
  void write_summaries() {
    json_.begin_object();
    write_build(report_.now);
    json_.key("by").text(name_of(report_.grouping)).key("base");
    if (report_.base) {
      json_.begin_object();
      write_build(*report_.base);
      json_.end_object();
    } else {
      json_.null();
    }
    list("regions", report_.now.totals.regions, [&](const RegionUse& use) {
      json_.key("name").text(use.region.name).key("origin").address(use.region.origin);
      json_.key("size").number(use.region.length).key("used").number(use.used);
      const RegionUse* before = report_.base ? report_.base->totals.region(use.region.name) : nullptr;
      write_change("change", use.used, before != nullptr ? std::optional(before->used) : std::nullopt);
      write_texts("sections", use.sections);
    });
    write_texts("notes", report_.notes);
    write_texts("errors", report_.errors);
  }

  void write_row(const Row& row) {
    json_.key("name").text(row.name());
    write_file_size("file_size", row.sizes.file);
    json_.key("memory_size").number(row.sizes.memory);
    json_.key("flash_size").number(row.sizes.flash).key("ram_size").number(row.sizes.ram);
    write_change("change", row.sizes.memory, report_.base ? std::optional(row.base.memory) : std::nullopt);
    if (report_.base) {
      write_change("file_change", row.sizes.file, report_.now.is_map ? std::nullopt : std::optional(row.base.file));
      write_change("flash_change", row.sizes.flash, row.base.flash);
      write_change("ram_change", row.sizes.ram, row.base.ram);
    }
    json_.key("attributed").boolean(row.is_attributed);
    if (report_.grouping == Grouping::symbol && row.is_attributed) json_.key("object").text_or_null(row.object);
  }

  const SizeReport& report_;
  JsonWriter json_;
};

}  // namespace

void print_size_json(const SizeReport& report) {
  std::string text;
  SizeWriter(report, text).write_document();
  write_raw(text += '\n');
}

std::string size_page(const SizeReport& report, const std::vector<Row>& leaves) {
  std::string data;
  SizeWriter(report, data).write_page_data(leaves);
  std::string page(page_before_data);
  // Only a `<` can end the element that holds the data, and JSON has one nowhere but in a string.
  for (const char letter : data) {
    if (letter == '<') {
      page += "\\u003c";
    } else {
      page += letter;
    }
  }
  return page += page_after_data;
}

}  // namespace xinspect::size_command
