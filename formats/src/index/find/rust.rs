//! From a Rust method's readable name to the paths that call it.

use bstr::ByteSlice;

/// `Type::method`, and `Trait::method` if there is a trait, for a name that has one of these forms.
/// Generic arguments are left in.
///
/// - `<Type>::method` or `<Type as Trait>::method`
/// - `module::<impl Type>::method` or `module::<impl Trait for Type>::method`
pub(super) fn method_paths(name: &[u8]) -> Vec<Vec<u8>> {
    let start =
        if name.starts_with(b"<") { Some(0) } else { name.find("::<impl ").map(|at| at + 2) };
    let Some(start) = start else { return Vec::new() };
    let name = &name[start + 1..];

    let (mut owners, mut owner_start, mut depth) = (Vec::new(), 0, 0usize);
    for (at, &byte) in name.iter().enumerate() {
        match byte {
            b'<' => depth += 1,
            b'>' if name[..at].ends_with(b"-") => {}
            b'>' if depth > 0 => depth -= 1,
            b'>' => {
                owners.push(&name[owner_start..at]);
                return owners.iter().map(|owner| [owner, &name[at + 1..]].concat()).collect();
            }
            b' ' if depth == 0 && owners.is_empty() => {
                let mut words = [" as ", " for "].into_iter();
                if let Some(word) = words.find(|word| name[at..].starts_with(word.as_bytes())) {
                    owners.push(&name[..at]);
                    owner_start = at + word.len();
                }
            }
            _ => {}
        }
    }
    Vec::new()
}
