//! One line of input: `[CODE|DATA|FRAME] [[FILE:]PATH|BUILDID:HEX] ADDRESS|SYMBOL[+OFFSET]`.

use bstr::ByteSlice;
use symarc::printable;

use symarc::BinaryName;

const MAX_QUOTED_LENGTH: usize = 200;

pub(super) struct Request {
    pub(super) kind: Kind,
    pub(super) module: Option<BinaryName>,
    pub(super) subject: Subject,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// The frames at an address.
    Code,
    /// The variable at an address.
    Data,
    /// The local variables of a function, which we do not know.
    Frame,
}

pub(super) enum Subject {
    Address(u64),
    Symbol {
        name: Vec<u8>,
        offset: u64,
    },
    /// The line is no request. A blank one needs no message.
    Nonsense(Option<String>),
}

impl Request {
    /// `fixed` is the module that the flags name for all requests.
    pub(super) fn parse(line: &[u8], fixed: Option<&BinaryName>) -> Self {
        if line.is_empty() {
            return Self { kind: Kind::Code, module: None, subject: Subject::Nonsense(None) };
        }
        let kinds = [("CODE ", Kind::Code), ("DATA ", Kind::Data), ("FRAME ", Kind::Frame)];
        let marked = kinds
            .iter()
            .find_map(|(mark, kind)| Some((*kind, line.strip_prefix(mark.as_bytes())?)));
        let (kind, mut rest) = marked.unwrap_or((Kind::Code, line));

        let module = take_module(&mut rest, fixed);
        match module.clone().and_then(|_| parse_subject(rest)) {
            Ok(subject) => Self { kind, module: module.ok(), subject },
            Err(reason) => {
                let quoted = printable(&line[..line.len().min(MAX_QUOTED_LENGTH)]);
                let subject = Subject::Nonsense(Some(format!("`{quoted}`: {reason}")));
                Self { kind: Kind::Code, module: module.ok().or(fixed.cloned()), subject }
            }
        }
    }

    pub(super) fn needs_module(&self) -> bool {
        self.kind != Kind::Frame && !matches!(self.subject, Subject::Nonsense(_))
    }
}

fn take_module(rest: &mut &[u8], fixed: Option<&BinaryName>) -> Result<BinaryName, &'static str> {
    let text = rest.trim_ascii_start();
    let (as_file, as_build_id) = (text.strip_prefix(b"FILE:"), text.strip_prefix(b"BUILDID:"));
    if let Some(fixed) = fixed {
        return match as_file.or(as_build_id) {
            Some(_) => Err("the flags have named the binary already"),
            None => Ok(fixed.clone()),
        };
    }

    let word;
    (word, *rest) = match as_file.or(as_build_id).unwrap_or(text).trim_ascii_start() {
        [quote @ (b'"' | b'\''), quoted @ ..] => {
            quoted.split_once_str(&[*quote]).ok_or("the path's quote is not closed")?
        }
        [] => return Err("expected a binary"),
        plain => plain.split_once_str(" ").unwrap_or((plain, b"")),
    };
    if as_build_id.is_none() {
        return Ok(BinaryName::Path(word.to_path_lossy().into_owned()));
    }
    let build_id = symarc::parse_build_id(&word.to_str_lossy());
    build_id.map(BinaryName::BuildId).map_err(|_| "expected a build id in hex")
}

/// Whatever follows the first word is ignored.
fn parse_subject(text: &[u8]) -> Result<Subject, &'static str> {
    let word = text.fields_with(|letter| letter == ' ' || letter == '\t').next();
    let word = word.ok_or("expected an address")?;
    if word[0].is_ascii_digit() {
        return parse_number(word).map(Subject::Address).ok_or("expected a number as the address");
    }
    if let Some((name, offset)) = word.rsplit_once_str("+")
        && let Some(offset) = parse_number(offset).filter(|_| !name.is_empty())
    {
        return Ok(Subject::Symbol { name: name.to_vec(), offset });
    }
    Ok(Subject::Symbol { name: word.to_vec(), offset: 0 })
}

/// A number as C writes it, so in decimal unless it has a prefix.
pub(super) fn parse_number(word: &[u8]) -> Option<u64> {
    let (digits, radix) = match word {
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', b'b' | b'B', digits @ ..] => (digits, 2),
        [b'0', b'o', digits @ ..] => (digits, 8),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    // `from_str_radix` would take a sign.
    u64::from_str_radix(digits.to_str().ok().filter(|digits| !digits.starts_with('+'))?, radix).ok()
}
