#include "shape.h"

int factor = 3;  // @factor

int scale(int value) {
  return value * factor;  // @scale
}
