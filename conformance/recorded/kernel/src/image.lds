/* As on AArch64, `_text` and `_stext` are not the same. */
SECTIONS {
    . = 0xffffffff81000000;
    .head.text : { _text = .; *(.head.text) }
    . = ALIGN(0x100);
    .text : { _stext = .; *(.text) _etext = .; }
    .notes : { *(.note.gnu.build-id) }
    .bss : { *(.bss) _end = .; }
    /DISCARD/ : { *(.eh_frame .comment) }
}
