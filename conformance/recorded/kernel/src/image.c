/* Stands for a kernel's image. */
volatile long jiffies;

static inline __attribute__((always_inline)) void tick(void) {
    jiffies++;
}

__attribute__((section(".head.text"))) void startup(void) { jiffies = 0; }

void schedule(void) {
    tick();
}

long uptime(void) { return jiffies / 100; }
