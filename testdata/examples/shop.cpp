// Crashes in the way that its argument names.
#include <cstdlib>
#include <stdexcept>
#include <string>

struct Loaf {
  long weight, price;
};

Loaf* volatile sold_out;

__attribute__((always_inline)) inline long price_of(const Loaf* loaf) { return loaf->price; }

long total(int count) { return count * price_of(sold_out); }

void clear_shelf() {
  void* volatile shelf = std::malloc(16);
  std::free(shelf);
  std::free(shelf);
}

int main(int, char** argv) {
  const std::string bug = argv[1];
  if (bug == "null") return total(2);
  if (bug == "free") clear_shelf();
  if (bug == "throw") throw std::out_of_range("no price for rye");
}
