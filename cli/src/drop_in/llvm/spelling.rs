//! Turns libstdc++'s spelling of a C++ name into LLVM's, where the two differ only on the surface.
//!
//! | libstdc++ | LLVM |
//! |---|---|
//! | `A<B<int> >` | `A<B<int>>` |
//! | `operator<< <int>` | `operator<<<int>` |
//! | `decltype(nullptr)` | `std::nullptr_t` |
//! | `{lambda(int)#1}`, `{lambda(int)#2}` | `'lambda'(int)`, `'lambda0'(int)` |
//! | `{unnamed type#1}` | `'unnamed'` |
//! | `f() [clone .isra.0] [clone .cold]` | `f() (.isra.0.cold)` |

use bstr::ByteSlice;

const LAMBDA: &[u8] = b"{lambda";
const UNNAMED: &[u8] = b"{unnamed type";
const CLONE: &str = " [clone ";
/// Each closure moves the text after it, so a crafted name with thousands must not be followed.
const MAX_CLOSURES: usize = 256;

pub(super) fn as_llvm_spells(name: &[u8]) -> Vec<u8> {
    let (name, clones) = name.split_at(name.find(CLONE).unwrap_or(name.len()));
    let mut spelled = Vec::with_capacity(name.len());
    for (position, &byte) in name.iter().enumerate() {
        let is_between_brackets = byte == b' '
            && matches!(
                (spelled.last(), name.get(position + 1)),
                (Some(b'>'), Some(b'>')) | (Some(b'<'), Some(b'<'))
            );
        if !is_between_brackets {
            spelled.push(byte);
        }
    }
    let mut spelled = spelled.replace("decltype(nullptr)", "std::nullptr_t");

    // The last one to start has no other inside it.
    for _ in 0..MAX_CLOSURES {
        let Some(start) = spelled.rfind(LAMBDA).max(spelled.rfind(UNNAMED)) else { break };
        let Some((length, closure)) = respell_closure(&spelled[start..]) else { break };
        spelled.splice(start..start + length, closure);
    }
    if !clones.is_empty() {
        spelled.extend([b" (", &clones.replace(CLONE, "").replace("]", "")[..], b")"].concat());
    }
    spelled
}

/// The length of the `{…#N}` that `text` starts with, and LLVM's spelling of it.
fn respell_closure(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    let (closure, _) = text.split_once_str("}")?;
    let (head, number) = closure.rsplit_once_str("#")?;
    let (word, parameters) =
        head.strip_prefix(LAMBDA).map_or(("unnamed", &b""[..]), |rest| ("lambda", rest));
    // LLVM prints the number as it is mangled: none for the first, and 0 for the second.
    let number = number.to_str().ok()?.parse::<u32>().ok()?.checked_sub(2);
    let quoted = format!("'{word}{}'", number.map(|number| number.to_string()).unwrap_or_default());
    Some((closure.len() + 1, [quoted.as_bytes(), parameters].concat()))
}
