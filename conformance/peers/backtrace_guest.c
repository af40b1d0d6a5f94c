// The library that backtrace_host.c loads.
#define INLINED static inline __attribute__((always_inline))

static volatile int weight = 5;

INLINED int inner(int (*callback)(void)) {
    int result = callback();  // frame: inner
    return result * weight;
}

INLINED int outer(int (*callback)(void)) {
    int result = inner(callback);  // frame: outer
    return result + weight;
}

int visit(int (*callback)(void)) {
    int result = outer(callback);  // frame: visit
    return result - weight;
}
