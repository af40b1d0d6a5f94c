/* A module's code in the order that the kernel gives it. */
SECTIONS {
    .text 0 : { *(.text) *(.text.unlikely) *(.init.text) }
    jiffies = 0x1000;
    /DISCARD/ : { *(.modinfo .note.*) }
}
