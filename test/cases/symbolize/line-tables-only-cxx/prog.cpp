#include "pad.h"
static inline __attribute__((always_inline)) void leaf() { PAD; /* @leaf */ }
namespace shop {
struct Till {
  void ring(int);
};
__attribute__((noinline)) void Till::ring(int) {
  leaf(); /* @ring */
  PAD;    /* @after */
}
}  // namespace shop
int main() { shop::Till().ring(1); }
