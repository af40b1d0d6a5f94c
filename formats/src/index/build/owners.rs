//! Which of the symbols that start at one address owns it.
//!
//! Code beats data. Then the longer symbol wins, the one that knows more, and the more familiar
//! name. A symbol that starts later beats all of them, which the builder's overlay sees to.
//!
//! A *label* only marks a place in code. It owns nothing if it lies inside another symbol, or
//! starts together with other code.

use std::cmp::Reverse;

use symarc_model::stream::{Function, Strings};
use symarc_model::{Binding, SymbolKind};

use super::overlay::extent;

/// Whether a symbol is code of which only a single address is known, and no row.
pub fn is_label(function: &Function) -> bool {
    function.kind == SymbolKind::Function
        && !function.address.is_range()
        && function.rows.is_empty()
}

/// The best of the symbols that start at one address. Data is kept beside code, because it owns
/// what lies past the code's end.
#[derive(Debug, Default)]
pub struct Rivals {
    data: Option<Function>,
    code: Option<Function>,
}

impl Rivals {
    /// Enters a symbol that starts at the address.
    pub fn add(&mut self, function: Function, strings: &Strings) {
        let best = if function.kind == SymbolKind::Data { &mut self.data } else { &mut self.code };
        if best.as_ref().is_none_or(|best| !beats(best, &function, strings)) {
            *best = Some(function);
        }
    }

    /// The winners, the stronger one last.
    pub fn into_winners(self) -> impl Iterator<Item = Function> {
        self.data.into_iter().chain(self.code)
    }
}

fn beats(one: &Function, other: &Function, strings: &Strings) -> bool {
    let substance = |function: &Function| {
        let knowledge = function.rows.len() + function.inlines.len();
        (extent(function.address).high, !is_label(function), knowledge)
    };
    let by_name = || familiarity(one, strings).cmp(&familiarity(other, strings));
    substance(one).cmp(&substance(other)).then_with(by_name).is_gt()
}

/// Of aliases, people know `malloc` and not `__libc_malloc`, the present version of a name
/// (`write@@NEW`) and not an old one (`write@OLD`), and `strtol` and not `strtoimax`.
fn familiarity<'a>(function: &Function, strings: &'a Strings) -> impl Ord + use<'a> {
    let name = strings.get(function.name);
    let underscores = name.iter().take_while(|&&byte| byte == b'_').count();
    let is_old_version = name.iter().filter(|&&byte| byte == b'@').count() == 1;
    let is_public = matches!(function.binding, Binding::Global | Binding::Weak);
    let length = name.iter().take_while(|&&byte| byte != b'@').count();
    (is_public, Reverse((underscores, is_old_version, function.binding, length, name)))
}
