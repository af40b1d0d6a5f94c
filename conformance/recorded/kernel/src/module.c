/* Stands for a kernel module, with code in sections of each kind. */
extern volatile long jiffies;
__attribute__((section(".modinfo"), used)) static const char license[] = "license=MIT";

static inline __attribute__((always_inline)) void bump(long by) {
    jiffies += by;
}

void receive(long size) { bump(size); }

__attribute__((section(".init.text"))) void probe(void) { bump(-1); }

void transmit(void) {
    bump(1);
}

__attribute__((section(".text.unlikely"))) void recover(void) { bump(7); }
