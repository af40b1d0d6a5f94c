// Works for a moment in loops that follow labels, as loops in assembly code may. Then it says so, and
// waits until its input ends.
#include <stdio.h>
#include <time.h>

#define LOOP_AFTER(label)          \
    __asm__ volatile(#label ":");  \
    for (volatile int count = 0; count < 100000; count++) {}

__attribute__((noinline)) static void spin(void) {
    LOOP_AFTER(one)
    LOOP_AFTER(two)
    LOOP_AFTER(three)
    LOOP_AFTER(four)
}

int main(void) {
    while (clock() < CLOCKS_PER_SEC / 3) spin();
    puts("done");
    fflush(stdout);
    while (getchar() != EOF) {}
}
