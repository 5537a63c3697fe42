// Every object that calls clamp() gets a copy of it.
__attribute__((noinline)) inline int clamp(int value) {
  return value < 0 ? 0 : value;  // @clamp
}

__attribute__((always_inline)) inline int square(int side) {
  return side * side;  // @square
}

int area(int side);
int scale(int value);
extern int factor;
