#include "till.h"

shop::Till tills[2];
shop::Till spare;

__attribute__((noinline)) void shop::Till::ring(int) {
  Drawer::open();  // @ring
  PAD;             // @after
}

__attribute__((noinline)) static void count() {
  PAD;  // @count
  static volatile short visits[3];
  visits[1] = 1;
}

extern "C" __attribute__((noinline)) void __stdcall close_shop(int) {
  PAD;  // @close
}

extern "C" int start() {
  tills[0].ring(3);
  spare.ring(4);
  count();
  close_shop(0);
  return 0;
}
