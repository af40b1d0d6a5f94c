// Calls into a library that it loads, which calls back. There it saves its maps, prints its own
// backtrace on one line, and waits for its standard input to end.
//
// Each call that is on the stack then says so, in a comment that names its function.
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>

#define INLINED static inline __attribute__((always_inline))

__attribute__((noinline)) static int record(void) {
    void* frames[32];
    int count = backtrace(frames, 32);  // frame: record

    FILE *maps = fopen("/proc/self/maps", "r"), *saved = fopen("saved.maps", "w");
    for (int byte; (byte = fgetc(maps)) != EOF;) fputc(byte, saved);
    fclose(saved);

    for (int frame = 0; frame < count; frame++) printf("%p ", frames[frame]);
    puts("");
    fflush(stdout);
    return getchar();
}

INLINED int enter(int (*visit)(int (*)(void))) {
    int result = visit(record);  // frame: enter
    return result * 3;
}

int main(void) {
    void* library = dlopen("./libguest.so", RTLD_NOW);
    int result = enter(dlsym(library, "visit"));  // frame: main
    return result == 12345;
}
