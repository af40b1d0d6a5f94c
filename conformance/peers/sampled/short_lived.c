// With -DPLUGIN=NAME, a library. Otherwise a program that lives for a few milliseconds: it forks, and
// both halves load one library after the other, mostly at the same address. The work is done in a
// signal handler too.
#ifdef PLUGIN
static volatile unsigned total;

__attribute__((noinline)) static void PLUGIN(void) {
    for (unsigned round = 0; round < 500000; round++) total = total * 31 + round;
}

void run(void) {
    PLUGIN();
    total = 0;
}
#else
#include <dlfcn.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void (*run)(void);

static void handle(int signal) {
    run();
    __asm__ volatile("" ::"r"(signal));
}

int main(int count, char** paths) {
    pid_t child = fork();
    signal(SIGUSR1, handle);
    for (int next = 1; next < count; next++) {
        void* library = dlopen(paths[next], RTLD_NOW);
        run = dlsym(library, "run");
        run();
        raise(SIGUSR1);
        dlclose(library);
    }
    if (child != 0) wait(0);
    return 0;
}
#endif
