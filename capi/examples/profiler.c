// A sampling profiler that prints its own hottest lines.
//
//   cc -g -O2 profiler.c $(pkg-config --cflags --libs symarc) -o profiler
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <symarc.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

enum { SAMPLES = 200, SHOWN = 3 };

static volatile uint64_t samples[SAMPLES];
static volatile sig_atomic_t taken;

// The handler only notes the address. Symbolizing can wait until the work is done.
static void take_sample(int signal, siginfo_t* info, void* context) {
    (void)signal, (void)info;
    const mcontext_t* machine = &((ucontext_t*)context)->uc_mcontext;
#if defined(__aarch64__)
    if (taken < SAMPLES) samples[taken++] = machine->pc;
#else
    if (taken < SAMPLES) samples[taken++] = machine->gregs[REG_RIP];
#endif
}

static inline uint64_t collatz_steps(uint64_t n) {
    uint64_t steps = 0;
    for (; n > 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

__attribute__((noinline)) static uint64_t work(void) {
    uint64_t total = 0;
    for (uint64_t n = 1; taken < SAMPLES; n++) total += collatz_steps(n);
    return total;
}

static void check(symarc_status status) {
    if (status != SYMARC_OK) {
        fprintf(stderr, "symarc: %s\n", symarc_last_error());
        exit(1);
    }
}

typedef struct {
    symarc_frame frame;
    int hits;
} line;

static int hottest_first(const void* a, const void* b) {
    return ((const line*)b)->hits - ((const line*)a)->hits;
}

int main(void) {
    struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    volatile uint64_t total = work();
    (void)total;
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);

    symarc_options* options;
    symarc_process* process;
    check(symarc_options_new(SYMARC_USE_CACHE, &options));
    check(symarc_process_new(options, &process));
    symarc_options_free(options);
    check(symarc_process_set_pid(process, getpid()));

    line lines[SAMPLES];
    size_t line_count = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        symarc_frame innermost;
        size_t depth, at = 0;
        check(symarc_process_lookup(process, samples[sample], false, &innermost, 1, &depth, NULL));
        if (depth == 0) continue;
        // A module holds each path once, so equal paths have equal pointers.
        while (at < line_count && (lines[at].frame.file.data != innermost.file.data ||
                                   lines[at].frame.line != innermost.line))
            at++;
        if (at == line_count) lines[line_count++] = (line){innermost, 0};
        lines[at].hits++;
    }

    qsort(lines, line_count, sizeof *lines, hottest_first);
    for (size_t at = 0; at < line_count && at < SHOWN; at++) {
        const symarc_frame* frame = &lines[at].frame;
        char name[256];
        size_t length;
        check(symarc_demangle(frame->function, name, sizeof name, &length));
        printf("%3d%%  %s  %.*s:%u\n", 100 * lines[at].hits / SAMPLES, name,
               (int)frame->file.length, frame->file.data, frame->line);
    }
    symarc_process_close(process);
    return 0;
}
