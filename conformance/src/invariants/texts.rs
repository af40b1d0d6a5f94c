//! Names, expressions and the kernel's lists.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;

use symarc::interop::{Symbols, read_name_list};
use symarc::{
    AddressKind, AddressRange, Agent, FilterMode, Index, Loader, MappingRecord, Scope, ScopeFilter,
    Source, Symbolizer, Text, readable_name,
};
use symarc_profiles::KERNEL;

use crate::{index_of, on_small_stack, recorded};

/// A name is demangled on a small stack, to no more than the stated limit, or else left as it is.
pub fn demangle(name: &[u8]) {
    on_small_stack(|| {
        let text = Text::from(name);
        assert!(text.demangled().len() <= 256 << 10 || text.demangled() == name);
        assert_eq!(text.readable(), readable_name(name));
    });
}

/// A maps file gives disjoint modules, which come back from maps that list them. None is opened.
pub fn maps(text: &[u8]) {
    let modules = |text: &[u8]| {
        let symbolizer = Symbolizer::new(Loader::new());
        symbolizer.set_maps("maps", text).ok()?;
        let modules = symbolizer.modules().into_iter();
        Some(Vec::from_iter(modules.map(|each| (each.address(), each.path().to_owned()))))
    };
    let Some(found) = modules(text) else { return };
    assert!(found.is_sorted_by(|(a, _), (b, _)| a.is_range() && a.high <= b.low));

    let mut listed = b"0-0 ---p 0 0:0 0\n".to_vec();
    for (inode, (AddressRange { low, high }, path)) in found.iter().enumerate() {
        let lines = path.as_os_str().as_bytes().split(|&byte| byte == b'\n');
        listed.extend(format!("{low:x}-{high:x} r-xp 0 0:0 {inode} ").bytes());
        listed.extend(Vec::from_iter(lines).join(&b"\\012"[..]));
        // The mark keeps a path that itself ends in it, or in a space, whole. On any other path it
        // could do harm: with it, `/dev/zero` stands for anonymous memory.
        let needs_mark = listed.ends_with(b" (deleted)") || listed.trim_ascii_end() != listed;
        listed.extend(if needs_mark { &b" (deleted)\n"[..] } else { b"\n" });
        // It has no file, and is a module only by its build id.
        if path.as_os_str() == "[vdso]" {
            listed.extend(format!("build-id {low:x} {low:x} d9c651e9\n").bytes());
        }
    }
    assert_eq!(modules(&listed), Some(found));
}

/// For an expression, a newline and a text: the two modes disagree, the filter's own expression
/// compiles to the same, and the text is found where it is added as an alternative.
pub fn filter(input: &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    let (expression, text) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let Ok(include) = ScopeFilter::new(FilterMode::Include, Scope::FUNCTION, expression) else {
        return;
    };
    let exclude = ScopeFilter::new(FilterMode::Exclude, Scope::FUNCTION, include.expression());
    assert_eq!(exclude.unwrap().passes(text), include.passes(text).map(|found| !found));

    let literal = String::from_iter(text.iter().map(|byte| format!(r"\x{byte:02x}")));
    let either =
        ScopeFilter::any_of(FilterMode::Include, Scope::FUNCTION, [literal.as_bytes(), expression]);
    assert_ne!(either.and_then(|either| either.passes(text)), Ok(false));
}

/// How the name of the padding before a kernel's function starts. Its last byte stands for that function.
const PADDING: &[u8] = b"__pfx_";

/// With any list of its symbols, each address of a recorded kernel has either a name or a reason. A name
/// is of a symbol that holds the address.
pub fn kallsyms(list: &[u8]) {
    // The image lies a little above where `samples/kallsyms.txt` has it, as after another boot.
    const PARTS: [(&str, u64); 2] =
        [("[kernel.kallsyms]_stext", 0xffff_ffff_8100_0100), ("/ext4.ko", 0xffff_ffff_c000_1000)];
    let agent = Agent::for_recording(Loader::new(), 1 << 20);
    for (path, start) in PARTS {
        agent.add_mapping(Agent::KERNEL, MappingRecord::new(path, start, 0x1000, start));
    }
    if agent.provide(KERNEL, Source::from_bytes("kallsyms", list.to_vec())).is_err() {
        return;
    }
    for (_, start) in PARTS {
        for address in [0, 0xff, 0x100, 0x200, 0x1f00, 0x3000].map(|offset| start + offset) {
            let stack = agent.lookup(Agent::KERNEL, address, AddressKind::Instruction);
            assert_eq!(stack.frames().next().is_none(), stack.reason().is_some(), "{address:#x}");
            let may_be_padding = list.windows(PADDING.len()).any(|word| word == PADDING);
            let holds_it = |symbol: AddressRange| {
                symbol.contains(address) || (may_be_padding && symbol.low == address + 1)
            };
            assert!(stack.symbol().is_none_or(holds_it), "{address:#x}");
        }
    }
    assert_kernel_has_whole_lists_names(list);
}

/// An agent indexes only a window of the list at a time.
fn assert_kernel_has_whole_lists_names(list: &[u8]) {
    let Ok(names) = read_name_list(list) else { return };
    let whole = Index::from_source(Symbols::from(names)).unwrap();
    let agent = Agent::for_recording(Loader::new(), 1 << 20);
    agent.provide(KERNEL, Source::from_bytes("kallsyms", list.to_vec())).unwrap();
    let edges = whole.symbols().flat_map(|symbol| [symbol.address.low, symbol.address.high]);
    let in_kernel = edges.filter(|&edge| edge > 1 << 63).flat_map(|edge| [edge - 1, edge]);
    for address in in_kernel {
        let expected = whole.lookup(address).next();
        if !expected.is_some_and(|frame| frame.function.starts_with(PADDING)) {
            let stack = agent.lookup(Agent::KERNEL, address, AddressKind::Instruction);
            assert_eq!(stack.frames().next(), expected, "{address:#x}");
        }
    }
}

/// What a person may type. As a name or a line, it finds only code that has frames. As a GPU's target id
/// or as the end of a URI, it gives a source or a clean message.
pub fn query(text: &[u8]) {
    static MESH: LazyLock<Index> = LazyLock::new(|| index_of("binaries/mesh-gcc-O2"));
    for found in MESH.find(text).iter().filter(|found| found.address.is_range()) {
        assert!(MESH.lookup(found.address.low).next().is_some(), "{found:?}");
    }

    let loader = Loader::new().sysroot(recorded("gpu"));
    let library = loader.open("file:///libsaxpy.so").unwrap();
    let by_target = library.code_object(&String::from_utf8_lossy(text));
    let by_uri = loader.open(OsStr::from_bytes(&[b"file:///", text].concat()));
    for error in [by_target.err(), by_uri.err()].into_iter().flatten() {
        assert!(!error.to_string().contains(char::is_control), "{error:?}");
    }
}
