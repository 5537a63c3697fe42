#include "util.h"

volatile int greetings = 21; /* @greetings */

__attribute__((noinline)) void greet(void) {
  twice(&greetings); /* @greet */
}

int main(void) {
  greet(); /* @main */
  return greetings;
}
