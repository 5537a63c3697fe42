extern const char __start_meta[], __stop_meta[];

long table_bytes(void) { return __stop_meta - __start_meta; }

/* Exits with the size of the table. */
void _start(void) { __asm__ volatile("syscall" : : "a"(60), "D"(table_bytes())); }
