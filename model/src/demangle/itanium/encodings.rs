//! Whole mangled names: functions with their signatures, variables, and the compiler's own symbols.

use super::parser::Parser;
use super::tree::{Id, NOTHING, Node, Signature};

impl Parser<'_> {
    /// Reads all of the input. Like `__cxa_demangle`, this also takes a bare type.
    pub(super) fn whole_name(&mut self) -> Option<Id> {
        let root = if self.eat("_GLOBAL_") {
            let form = match self.take(3)? {
                [b'_' | b'.' | b'$', b'I', b'_'] => "global constructors keyed to %",
                [b'_' | b'.' | b'$', b'D', b'_'] => "global destructors keyed to %",
                _ => return None,
            };
            self.read_form(form, [Self::key])?
        } else if self.eat("_Z") {
            self.encoding_and_clones()?
        } else {
            self.any_type()?
        };
        self.rest.is_empty().then_some(root)
    }

    fn key(&mut self) -> Option<Id> {
        if self.eat("_Z") {
            return self.encoding_and_clones();
        }
        let key = self.take(self.rest.len().max(1))?;
        Some(self.add(Node::Text(key)))
    }

    /// A suffix such as `.isra.0` is shown as ` [clone .isra.0]`.
    fn encoding_and_clones(&mut self) -> Option<Id> {
        let mut parts = vec![self.encoding()?];
        while let start @ [b'.', ..] = self.rest {
            self.take(1)?;
            if self.take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').is_empty() {
                return None;
            }
            while let [b'.', b'0'..=b'9', ..] = self.rest {
                self.take(1)?;
                self.take_while(u8::is_ascii_alphanumeric);
            }
            let suffix = self.add(Node::Text(&start[..start.len() - self.rest.len()]));
            parts.push(self.form(" [clone %]", [suffix]));
        }
        Some(self.add(Node::Sequence(parts)))
    }

    /// `<encoding>`: a name and, for a function, its signature.
    pub(super) fn encoding(&mut self) -> Option<Id> {
        self.nested(|this| match this.rest {
            [b'T' | b'G', ..] => this.special_name(),
            _ => this.function_or_variable(),
        })
    }

    /// The same, without a return type or a constraint, which would seem to belong to what is in it.
    pub(super) fn enclosing_function(&mut self) -> Option<Id> {
        let function = self.encoding()?;
        if let Node::Encoding { signature, constraint, .. } = &mut self.nodes[function] {
            (signature.result, *constraint) = (NOTHING, None);
        }
        Some(function)
    }

    fn function_or_variable(&mut self) -> Option<Id> {
        let name = self.name()?;
        let is_at_end = |this: &Self| matches!(this.rest, [] | [b'E' | b'.' | b'Q', ..]);
        if is_at_end(self) {
            return Some(name.id);
        }
        let mut suffix = name.qualifiers;
        if self.eat("Ua9enable_ifI") {
            let conditions = self.list(Self::argument, "E")?;
            suffix = self.form("% [enable_if:%]", [suffix, conditions]);
        }
        let has_result = name.instance.is_some() && !name.has_implied_result;
        let result = if has_result { self.any_type()? } else { NOTHING };
        let mut parameters = self.parameter_types(is_at_end)?;
        if name.has_explicit_this {
            parameters = self.form("this %", [parameters]);
        }
        let constraint = self.requires_clause()?;
        let signature = Signature { result, parameters, suffix };
        Some(self.add(Node::Encoding {
            name: name.id,
            instance: name.instance,
            signature,
            constraint,
        }))
    }

    /// `<special-name>`: virtual tables, thunks, guard variables and the like.
    fn special_name(&mut self) -> Option<Id> {
        let (form, subject): (_, fn(&mut Self) -> Option<Id>) = match self.take(2)? {
            b"TV" => ("vtable for %", Self::any_type),
            b"TT" => ("VTT for %", Self::any_type),
            b"TI" => ("typeinfo for %", Self::any_type),
            b"TS" => ("typeinfo name for %", Self::any_type),
            b"TF" => ("typeinfo fn for %", Self::any_type),
            b"TA" => ("template parameter object for %", Self::argument),
            b"TH" => ("TLS init function for %", Self::plain_name),
            b"TW" => ("TLS wrapper function for %", Self::plain_name),
            b"GV" => ("guard variable for %", Self::plain_name),
            b"GA" => ("hidden alias for %", Self::encoding),
            b"GI" => ("initializer for module %", |this| this.module(None)?),
            b"GT" if self.eat("t") => ("transaction clone for %", Self::encoding),
            b"GT" if self.eat("n") => ("non-transaction clone for %", Self::encoding),
            b"Th" => self.offsets(1).map(|()| ("non-virtual thunk to %", Self::encoding as _))?,
            b"Tv" => self.offsets(2).map(|()| ("virtual thunk to %", Self::encoding as _))?,
            b"Tc" => {
                for _ in 0..2 {
                    let count = if self.eat("h") { 1 } else { self.expect("v").map(|()| 2)? };
                    self.offsets(count)?;
                }
                ("covariant return thunk to %", Self::encoding)
            }
            b"TC" => {
                let derived = self.any_type()?;
                self.offsets(1)?;
                let base = self.any_type()?;
                return Some(self.form("construction vtable for %-in-%", [base, derived]));
            }
            b"GR" => {
                let name = self.plain_name()?;
                let number = if self.rest.is_empty() { 0 } else { self.index(36)? };
                let number = self.add(Node::Number(number));
                return Some(self.form("reference temporary #% for %", [number, name]));
            }
            _ => return None,
        };
        self.read_form(form, [subject])
    }

    /// The numbers of a `<call-offset>`, which are not shown.
    fn offsets(&mut self, count: usize) -> Option<()> {
        for _ in 0..count {
            let _is_negative = self.eat("n");
            self.number(10)?;
            self.expect("_")?;
        }
        Some(())
    }
}
