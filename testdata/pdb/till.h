// 64 bytes on every machine, so that a test can aim at a line by counting.
#ifdef __aarch64__
#define PAD __asm__ volatile(".rept 16\nnop\n.endr")
#else
#define PAD __asm__ volatile(".rept 64\nnop\n.endr")
#endif
#define INLINE inline __attribute__((always_inline))

namespace shop {

INLINE void beep() {
  PAD;  // @beep
}

struct Drawer {
  INLINE static void open() {
    beep();  // @open
  }
};

struct Till {
  int coins[6];
  void ring(int price);
};

}  // namespace shop
