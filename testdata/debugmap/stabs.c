int total = 1;

static int step(int value) {
  return value + total;  // @step
}

int main(void) {
  int once = step(1);  // @once
  return step(once);
}
