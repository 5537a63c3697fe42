// Crashes on the first instruction of `use`, and returns from each call to another line. So stepping back from the
// first frame, or failing to from the others, gives a wrong answer.
int counter = 1;  // @counter
int* volatile nowhere;

static inline __attribute__((always_inline)) int peek(volatile int* place) {
  return *place;  // @peek
}

__attribute__((noinline)) int use(int* place) {
  return peek(place);  // @use
}

__attribute__((noinline)) void outer(void) {
  use(nowhere);  // @outer
  counter = 7;   // @after_use
}

int main(void) {
  outer();      // @main
  counter = 9;  // @after_outer
  return 0;
}
