#include "shape.h"

int area(int side) {
  return scale(square(clamp(side)));  // @area
}
