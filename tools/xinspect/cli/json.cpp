#include "cli/json.h"

namespace xinspect {

void print_json(const Json& document) {
  write_raw(document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace));
  write_raw("\n");
}

}  // namespace xinspect
