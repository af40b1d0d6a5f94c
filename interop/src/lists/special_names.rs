//! The names that assemblers, linkers and the kernel's build make up.

use symarc_model::SymbolKind;

const MARKERS: &[&[u8]] = &[
    b"_text",
    b"_stext",
    b"_etext",
    b"__etext",
    b"etext",
    b"_sinittext",
    b"_einittext",
    b"__exittext_begin",
    b"__exittext_end",
    b"__executable_start",
    b"__init_begin",
    b"__init_end",
    b"_sdata",
    b"_edata",
    b"__bss_start",
    b"__bss_stop",
    b"_end",
    b"__TMC_END__",
];

/// Whether it only marks a place within a symbol, as Arm's `$x` and an assembler's `.L1` do.
pub(super) fn is_label(name: &[u8]) -> bool {
    matches!(name, [b'$', _] | [b'$', _, b'.', ..] | [b'.', b'L', ..])
}

/// Whether it marks the edge of a section.
pub(super) fn is_marker(name: &[u8], kind: SymbolKind) -> bool {
    if MARKERS.contains(&name) {
        return true;
    }
    if kind == SymbolKind::Data {
        // Functions have such names too: `__stop_tty` is one.
        return name.starts_with(b"__start_") || name.starts_with(b"__stop_");
    }
    name.starts_with(b"__") && (name.ends_with(b"_text_start") || name.ends_with(b"_text_end"))
}

/// Whether the kernel's build adds it to a function that people know by another name.
pub(super) fn is_stand_in(name: &[u8]) -> bool {
    matches!(name, b"init_module" | b"cleanup_module") || name.starts_with(b"__ia32_sys_")
}

/// Whether it is one of the symbols without a size that the C runtime, Go or the linker adds to a
/// binary. None of those lies at address 0.
pub(super) fn is_sizeless_extra(name: &[u8]) -> bool {
    matches!(name, b"_init" | b"_fini" | b"_DYNAMIC" | b"_end" | b"_edata" | b"runtime.etext")
}
