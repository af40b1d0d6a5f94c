// Puts itself into an awkward state, prints the address of something whose name is known, and waits
// for its standard input to end. The first argument says which state. Define NAME as the name that
// its function is to have.
#define _GNU_SOURCE
#undef NDEBUG
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { PAGE = 4096 };

// Only its first bytes share a page with the file's data. The rest is anonymous memory.
char zeroed[16 * PAGE];

// It is static, so that a stripped program does not name it.
__attribute__((aligned(PAGE), noinline)) static int NAME(int number) { return number * 3; }

static void show(void* address) {
    assert(address);
    printf("%p\n", address);
    fflush(stdout);
}

static void* show_once_main_has_ended(void* main_thread) {
    pthread_join(*(pthread_t*)main_thread, NULL);
    // The kernel wakes us just before it takes the main thread's memory away.
    for (int first = 0; first != EOF;) {
        FILE* maps = fopen("/proc/self/maps", "r");
        first = maps ? fgetc(maps) : EOF;
        if (maps) fclose(maps);
    }
    show(NAME);
    getchar();
    exit(0);
}

static void move_to_anonymous_memory(void* page) {
    void* copy = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, page, PAGE);
    assert(mprotect(copy, PAGE, PROT_READ | PROT_EXEC) == 0);
    assert(mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page) == page);
}

static void* load_through_memfd(const char* path) {
    char link[64];
    int memory = memfd_create("plugin", 0);
    assert(sendfile(memory, open(path, O_RDONLY), NULL, 1 << 30) > 0);
    sprintf(link, "/proc/self/fd/%d", memory);
    return dlopen(link, RTLD_NOW);
}

// Each line of input is a command that rebuilds ./plugin.so.
static void reload_for_each_line(void) {
    void* plugin = NULL;
    for (char command[256]; fgets(command, sizeof command, stdin);) {
        if (plugin) dlclose(plugin);
        assert(system(command) == 0);
        plugin = dlopen("./plugin.so", RTLD_NOW);
        show(*(void**)dlsym(plugin, "entry"));
    }
}

int main(int count, char** arguments) {
    const char* state = count > 1 ? arguments[1] : "";
    if (strcmp(state, "main-ended") == 0) {
        static pthread_t main_thread, other;
        main_thread = pthread_self();
        pthread_create(&other, NULL, show_once_main_has_ended, &main_thread);
        pthread_exit(NULL);
    } else if (strcmp(state, "moved-code") == 0) {
        move_to_anonymous_memory(NAME);
        show(NAME);
    } else if (strcmp(state, "bss") == 0) {
        show(&zeroed[sizeof zeroed - 1]);
    } else if (strcmp(state, "memfd") == 0) {
        show(*(void**)dlsym(load_through_memfd("plugin.so"), "entry"));
    } else if (strcmp(state, "reload") == 0) {
        reload_for_each_line();
    } else {
        show(NAME);
    }
    getchar();
}
