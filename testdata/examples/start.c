void reset(void) {
  for (;;) {}
}

void default_handler(void) {
  for (;;) {}
}

void SysTick_Handler(void) __attribute__((weak, alias("default_handler")));

__attribute__((section(".isr_vector"), used)) void (*const vectors[16])(void) = {[1] = reset, [15] = SysTick_Handler};
