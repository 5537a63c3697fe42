#include "shape.h"

int main(int count, char**) {
  return clamp(area(count));  // @main
}
