volatile int ticks;

void SysTick_Handler() { ticks = ticks + 1; }
