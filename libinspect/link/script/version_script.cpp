#include "link/script/version_script.h"

namespace inspect::link {
namespace {

void read_pattern(Scanner& in, SymbolList& list, bool is_cpp) {
  const bool is_literal = in.peek() == '"';
  list.add(in.word(), is_literal, is_cpp);
  in.accept(";");
}

void read_version(Scanner& in, VersionNode& script) {
  SymbolList* list = &script.global;
  while (!in.accept("}")) {
    Scanner ahead = in;
    const std::string_view keyword = ahead.symbol();
    if ((keyword == "global" || keyword == "local") && ahead.accept(":")) {
      list = keyword == "global" ? &script.global : &script.local;
      in = ahead;
    } else if (keyword == "extern" && ahead.peek() == '"') {
      in = ahead;
      const bool is_cpp = in.word() == "C++";
      for (in.expect("{"); !in.accept("}");) read_pattern(in, *list, is_cpp);
      in.accept(";");
    } else {
      read_pattern(in, *list, false);
    }
  }
}

}  // namespace

void VersionScript::read(Scanner& in) {
  while (!in.at_end() && in.peek() != '}') {
    const std::string name(in.peek() != '{' ? in.word() : "");
    in.expect("{");
    Scanner again = in;
    if (!name.empty()) read_version(again, nodes[name]);
    read_version(in, *this);
    while (!in.at_end() && !in.accept(";")) in.word();  // the versions that this one builds on
  }
}

}  // namespace inspect::link
