// Spends a moment in a leaf, in an inlined function, and at several depths. It needs no C library.
static volatile unsigned total;

static inline __attribute__((always_inline)) void mix(unsigned rounds) {
    for (unsigned round = 0; round < rounds; round++) total = total * 31 + round;
}

__attribute__((noinline)) static void leaf(unsigned rounds) {
    mix(rounds);
}

__attribute__((noinline)) static void descend(unsigned depth) {
    if (depth > 0) descend(depth - 1);
    leaf(2000);
    mix(1000);
}

__attribute__((used)) static void work(void) {
    for (unsigned round = 0; round < ROUNDS; round++) descend(3);
}

#ifdef __aarch64__
__asm__(".globl _start\n.type _start, %function\n_start: .cfi_startproc\n.cfi_undefined x30\n"
        "mov x29, 0\nbl work\nmov x0, 0\nmov x8, 93\nsvc 0\n.cfi_endproc\n.size _start, . - _start");
#else
__asm__(".globl _start\n.type _start, @function\n_start: .cfi_startproc\n.cfi_undefined rip\n"
        "xor %ebp, %ebp\ncall work\nxor %edi, %edi\nmov $60, %eax\nsyscall\n.cfi_endproc\n.size _start, . - _start");
#endif
