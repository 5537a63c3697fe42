// An inlined call with a parameter and a local, so that names, lines, frames and variables all have something to show.
volatile int sink;

static inline __attribute__((always_inline)) void shout(int volume) {
  sink = volume * 3;  // @store
}

__attribute__((noinline)) void greet(int times, const char *name) {
  shout(times);  // @call
  for (int index = 0; index < times; ++index) sink = name[index];
}

int main(void) {
#ifdef ANOTHER_BUILD
  sink = 1;
#endif
  greet(sink, "world");
  return 0;
}
