// llvm-symbolizer and llvm-addr2line: one process that answers for any number of files.

#include <map>

#include "dialects/flags.h"
#include "dialects/llvm_json.h"
#include "dialects/llvm_options.h"
#include "dialects/llvm_request.h"
#include "lookup/log_rewriting.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace xinspect::llvm_symbolizer_command {
namespace {

using namespace inspect;

/// `path` or `path:arch`. The architecture matters only to a universal file: sanitizers always pass their own.
Image open_module(const Session& session, std::string path, std::string arch) {
  const auto exists = [](const std::string& name) { return path_exists(name); };
  const size_t colon = path.rfind(':');
  if (colon != std::string::npos && !exists(path) && exists(path.substr(0, colon))) {
    arch = path.substr(colon + 1);
    path.resize(colon);
  }
  try {
    return session.open(path);
  } catch (const Error&) {
    if (arch.empty()) throw;
    return session.open(path, arch);
  }
}

/// Fails in the original's words, which its JSON clients may compare.
Image open_build(const Session& session, const std::string& digits) {
  try {
    return session.find(digits);
  } catch (const Error& error) {
    if (error.code() != ReasonCode::image_missing) throw;
    fail("{}: could not find build ID", to_upper(digits));
  }
}

LookupOptions lookup_options(const LlvmOptions& options) {
  return {.names = options.demangle && options.layout.functions ? NameStyle::llvm : NameStyle::linkage,
          .short_names = options.short_names,
          .symbol_names = options.layout.functions && !options.short_names,
          .relative_files = options.relative_names,
          .skip_line_zero = options.skip_line_zero,
          .declaration = options.json || options.layout.verbose,
          .symbol_file = true,
          .source_lines = options.source_lines != 0 ? std::optional(options.source_lines) : std::nullopt};
}

class LlvmSymbolizer final : public Dialect {
 public:
  explicit LlvmSymbolizer(const LlvmOptions& options)
      : Dialect(lookup_options(options)),
        options_(options),
        session_({.search = options.search, .reads_pipes = !options.file.empty(), .may_change_folder = false}),
        layout_(options.layout) {
    layout_.source_height = options.source_lines;
    if (!options.file.empty()) fixed_ = &target_for(options.file, false);
    if (!options.build_id.empty()) fixed_ = &target_for(options.build_id, true);
  }

  /// The file that a flag named, or null.
  const Target* fixed_target() const { return fixed_; }

  /// Operands get one JSON list between them.
  void answer_as_list(const Arguments& requests) {
    std::vector<std::string> replies;
    for (const std::string& request : requests) replies.emplace_back(trim(reply_to(request)));
    const std::string list = "[" + join(replies, ",") + "]";
    write_raw((layout_.pretty ? indent_json(list) : list) + "\n");
  }

 private:
  Target& target_for(std::string_view name, bool is_build_id) {
    auto& targets = is_build_id ? by_build_id_ : by_path_;
    if (const auto known = targets.find(name); known != targets.end()) return known->second;
    const std::string path(name);
    const auto open = [this, path, is_build_id] {
      return is_build_id ? open_build(session_, path) : open_module(session_, path, options_.default_arch);
    };
    Target& target = targets.try_emplace(path, is_build_id ? to_upper(name) : path, open).first->second;
    // run() reports a file that a flag named, and JSON replies carry the problem themselves.
    const bool is_from_request = options_.file.empty() && options_.build_id.empty();
    if (is_from_request && !options_.json && !target.problem().empty()) complain(target.problem());
    return target;
  }

  /// For a request that makes no sense.
  Target& unopened(std::string_view name) {
    return unopened_.try_emplace(std::string(name), std::string(name)).first->second;
  }

  LlvmRequest parse(std::string_view line) const { return parse_llvm_request(line, fixed_ == nullptr, options_.tool); }

  void read(std::string_view line, Query& query) override {
    const LlvmRequest request = parse(line);
    query.kind = request.kind;
    if (!request.problem.empty()) {
      query.target = fixed_ != nullptr ? fixed_ : &unopened(request.module);
      if (line.empty()) return;
      fail("{}", request.problem);
    }
    query.target = fixed_ != nullptr ? fixed_ : &target_for(request.module, request.is_build_id);
    if (request.symbol.empty()) query.asked = request.number;
    if (query.target->image() == nullptr || query.kind == Query::Kind::locals) return;
    if (query.kind != Query::Kind::symbol) {
      return ask(query, place_of(*query.target->binary(), request),
                 query.kind == Query::Kind::data ? Role::variable : Role::any);
    }
    const u32 namesakes = query.target->image()->count_symbols(request.symbol);
    for (u32 namesake = 0; namesake < namesakes; ++namesake) {
      // The offset may lie within only some of them.
      ignoring_damage(
          [&] { ask(query, SymbolOffset{.name = request.symbol, .value = request.number, .namesake = namesake}); });
    }
  }

  Address place_of(const BinaryFile& binary, const LlvmRequest& request) const {
    if (!request.symbol.empty()) return SymbolOffset{request.symbol, request.number};
    const u64 number = request.number - options_.adjust_vma;
    if (options_.relative_addresses && binary.image_format() == Format::pe) return ImageOffset{number};
    return FileAddress{number};
  }

  /// Cuts a result about code down to what the original would show.
  void trim_code(Result& result, bool inlines) const {
    if (result.is_variable) keep_only_symbol(result);
    if (layout_.functions && !options_.short_names) add_file_from_symbols(result);
    if (!inlines && result.frames.size() > 1) keep_one_frame(result);
  }

  /// The innermost line. Outside the GNU style the original documents that it goes with the outermost name.
  void keep_one_frame(Result& result) const {
    std::vector<ResultFrame>& frames = result.frames;
    if (layout_.gnu || options_.short_names || !layout_.functions) {
      result.start = frames.front().declaration.entry;
    } else {
      frames.front().function = frames.back().function;
    }
    frames.resize(1);
  }

  void append(std::string& out, std::string_view request, const Query& query, Result& result) const override {
    const size_t start = out.size();
    query.get(result);
    if (query.kind == Query::Kind::code) trim_code(result, options_.inlines);
    if (query.kind == Query::Kind::data) add_file_from_symbols(result);
    const Reply reply = query.reply(request, result, query.kind == Query::Kind::data);
    if (query.kind == Query::Kind::symbol && query.target->image() != nullptr) {
      append_symbol(out, reply, query, result);
    } else if (options_.json) {
      append_llvm_json(out, reply, query, layout_);
    } else if (query.kind == Query::Kind::locals) {
      append_llvm_no_locals(out, reply, layout_);
    } else {
      append_llvm_as(out, reply, layout_);
    }
    if (!options_.json) return;
    if (layout_.pretty) out.replace(start, std::string::npos, indent_json(std::string_view(out).substr(start)));
    out += '\n';
  }

  /// One frame for each symbol of that name. `result` is the one that `reply` shows.
  void append_symbol(std::string& out, const Reply& reply, const Query& query, Result& result) const {
    std::string places;
    JsonWriter list(places);
    if (options_.json) list.begin_array();
    for (u32 index = 0; index < query.count; ++index) {
      query.get(result, index);
      trim_code(result, false);
      if (result.frames.empty() || result.frames[0].file.empty()) continue;
      if (options_.json) {
        write_llvm_json_frame(list, reply, result.frames[0], layout_);
      } else {
        // Only the last place is followed by the empty line that ends a reply.
        if (!places.empty() && !layout_.gnu) places.pop_back();
        append_llvm_as(places, reply, layout_);
      }
    }
    if (options_.json) {
      list.end_array();
      return append_llvm_json_symbol(out, *query.target, parse(reply.request).symbol, places);
    }
    result = {};
    if (places.empty()) append_llvm_as(places, reply, layout_);
    out += places;
  }

  const LlvmOptions& options_;
  Session session_;
  LlvmLayout layout_;
  std::map<std::string, Target, std::less<>> by_path_;
  std::map<std::string, Target, std::less<>> by_build_id_;
  std::map<std::string, Target> unopened_;
  Target* fixed_ = nullptr;
};

int run(LlvmTool tool, const Arguments& arguments) {
  const std::optional<LlvmOptions> options = parse_llvm_options(tool, arguments);
  if (!options) return status_ok;
  if (options->filter_markup) {
    rewrite_log("-", {.search = options->search, .inlines = options->inlines, .demangle = options->demangle});
    return status_ok;
  }
  auto& symbolizer = keep_until_exit<LlvmSymbolizer>(*options);
  const Target* fixed = symbolizer.fixed_target();
  if (fixed != nullptr && !can_serve(*fixed, options->operands) && !options->json) return status_refused;
  if (options->json && !options->operands.empty()) {
    symbolizer.answer_as_list(options->operands);
  } else {
    symbolizer.serve(options->operands);
  }
  return fixed == nullptr || fixed->problem().empty() ? status_ok : status_refused;
}

int run_symbolizer(const Arguments& arguments) { return run(LlvmTool::symbolizer, arguments); }
int run_addr2line(const Arguments& arguments) { return run(LlvmTool::addr2line, arguments); }

const Registration symbolizer_registration({"llvm-symbolizer", "llvm-symbolizer, for sanitizers and pprof",
                                            run_as_original<run_symbolizer>, true});
const Registration addr2line_registration({"llvm-addr2line", "llvm-symbolizer with GNU addr2line's defaults",
                                           run_as_original<run_addr2line>, true});

}  // namespace
}  // namespace xinspect::llvm_symbolizer_command
