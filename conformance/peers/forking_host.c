// Forks while other threads are inside symarc, and has each child use what it inherited. Those
// threads have the smallest stack that symarc.h allows. The argument is the recorded ledger-gcc-O2,
// and the expected values are those of recorded/frames.
#undef NDEBUG
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <symarc.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_SIZE = 128 << 10, LEDGER = 0x10000, MISSING = 0x20000, FORKS = 50 };

static symarc_process* process;
static pid_t parent;
static sem_t is_opening, has_forked;
static atomic_bool is_done;

static pthread_t start(void* (*work)(void*)) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    assert(pthread_attr_setstacksize(&attributes, STACK_SIZE) == 0);
    assert(pthread_create(&thread, &attributes, work, NULL) == 0);
    return thread;
}

static void in_a_child(void* (*work)(void*)) {
    int status;
    if (fork() == 0) {
        alarm(30);  // A hang becomes a failure.
        work(NULL);
        _exit(0);
    }
    assert(wait(&status) > 0 && status == 0);
}

// Keeps the parent's thread inside its first lookup until the fork is over.
static void hold_up(const char* warning, void* context) {
    (void)warning, (void)context;
    if (getpid() == parent) {
        sem_post(&is_opening);
        sem_wait(&has_forked);
    }
}

static void* look_up_in_the_missing_module(void* unused) {
    size_t count;
    assert(symarc_process_lookup(process, MISSING, false, NULL, 0, &count, NULL) == SYMARC_OK);
    assert(count == 0);
    return unused;
}

static void* refresh_and_look_up(void* unused) {
    symarc_frame frame;
    size_t count;
    char name[16];
    assert(symarc_process_set_pid(process, getpid()) == SYMARC_OK);
    assert(symarc_process_lookup(process, LEDGER + 0x21f0, false, &frame, 1, &count, NULL) == SYMARC_OK);
    assert(count == 3 && frame.line == 9);
    assert(symarc_demangle((symarc_text){"_Z5solvev", 9}, name, sizeof name, &count) == SYMARC_OK);
    assert(strcmp(name, "solve()") == 0);
    return unused;
}

static void* keep_busy(void* unused) {
    while (!is_done) refresh_and_look_up(NULL);
    return unused;
}

int main(int count, char** arguments) {
    symarc_options* options;
    assert(count == 2);
    parent = getpid();
    sem_init(&is_opening, 0, 0);
    sem_init(&has_forked, 0, 0);
    assert(symarc_options_new(0, &options) == SYMARC_OK);
    assert(symarc_options_on_warning(options, hold_up, NULL) == SYMARC_OK);
    assert(symarc_process_new(options, &process) == SYMARC_OK);
    assert(symarc_process_add_module(process, arguments[1], LEDGER, LEDGER + 0x4000, LEDGER) == SYMARC_OK);
    assert(symarc_process_add_module(process, "/no/such.so", MISSING, MISSING + 0x4000, 0) == SYMARC_OK);

    pthread_t opener = start(look_up_in_the_missing_module);
    sem_wait(&is_opening);
    in_a_child(look_up_in_the_missing_module);
    sem_post(&has_forked);
    pthread_join(opener, NULL);

    // The first of these forks fall into the time in which the ledger is being opened.
    pthread_t workers[] = {start(keep_busy), start(keep_busy)};
    for (int round = 0; round < FORKS; round++) in_a_child(refresh_and_look_up);
    is_done = true;
    pthread_join(workers[0], NULL);
    pthread_join(workers[1], NULL);

    symarc_process_close(process);
    symarc_options_free(options);
}
