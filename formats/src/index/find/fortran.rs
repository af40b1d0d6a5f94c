//! From the linker's name of a Fortran procedure or variable to the name in its source.

use bstr::ByteSlice;

/// Whether `query` is `name` or `module::name` in any case. `file` is the symbol's, or empty.
pub(super) fn is_source_name(query: &[u8], symbol: &[u8], file: &[u8]) -> bool {
    let Some((module, name)) = source_name(symbol, file) else { return false };
    match query.split_once_str("::") {
        Some((scope, rest)) => {
            module.is_some_and(|module| scope.eq_ignore_ascii_case(module))
                && rest.eq_ignore_ascii_case(name)
        }
        None => !name.is_empty() && query.eq_ignore_ascii_case(name),
    }
}

/// The module, if any, and the name in it.
pub(super) fn source_name<'a>(
    symbol: &'a [u8],
    file: &[u8],
) -> Option<(Option<&'a [u8]>, &'a [u8])> {
    // Compilers add such endings as `.constprop.0`, but a submodule's name has a dot too.
    let after_module = symbol.find("_MOD_").unwrap_or(0);
    let end =
        symbol[after_module..].find_byteset(".@").map_or(symbol.len(), |at| after_module + at);
    let symbol = &symbol[..end];

    // gfortran: `__tides_MOD_ebb`.
    if let Some((module, name)) =
        symbol.strip_prefix(b"__").and_then(|it| it.split_once_str("_MOD_"))
    {
        return Some((module.split_str(".").next(), name));
    }
    // flang: `_QMtidesPebb`. Capitals mark the parts, since the names are in lower case.
    if let Some(parts @ [b'M' | b'F' | b'P', ..]) = symbol.strip_prefix(b"_Q") {
        let last = parts.iter().rposition(u8::is_ascii_uppercase)?;
        let module =
            parts.strip_prefix(b"M").and_then(|it| it.split(u8::is_ascii_uppercase).next());
        return matches!(parts[last], b'P' | b'E').then(|| (module, &parts[last + 1..]));
    }
    // The rest could be names in any language.
    let extension = file.rsplit_once_str(".").map_or(&b""[..], |(_, extension)| extension);
    let is_fortran = matches!(extension, [b'f' | b'F', ..]);
    let Some(name) = symbol.strip_suffix(b"_") else {
        return is_fortran.then_some((None, symbol));
    };
    // Intel's compilers: `tides_mp_ebb_`. Outside a module, all compilers write `flood_`.
    (is_fortran || file.is_empty()).then(|| match name.split_once_str("_mp_") {
        Some((module, name)) => (Some(module), name),
        None => (None, name),
    })
}
