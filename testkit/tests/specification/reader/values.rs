//! What all formats do with a value once they have it.

use bstr::ByteSlice;

use super::{Bugs, Parsed, Tree};
use crate::text::Key;

pub(super) fn integer(number: i128, key: &Key, bugs: &Bugs) -> Parsed {
    let (least, most) = key.bounds().ok_or("not an integer")?;
    if key.holds == "enum" {
        bugs.require_at(key, number <= most || number > 255, "values: an enum is not checked")?;
        bugs.allow(number == most, "values: an enum's last value is refused")?;
        return Ok(Tree::Integer(number));
    }
    bugs.require_at(key, number <= most, "values: a field has no upper bound")?;
    bugs.require_at(
        key,
        number >= least || least == 0,
        "values: a signed field has no lower bound",
    )?;
    Ok(Tree::Integer(match number {
        0 if bugs.has_at(key, "values: zero is taken for missing") => return Err("missing"),
        ..0 if bugs.has_at(key, "values: a field is unsigned") => return Err("negative"),
        _ if number == most && bugs.has_at(key, "values: the upper bound is one too low") => {
            return Err("large");
        }
        ..0 if number == least && bugs.has_at(key, "values: the lower bound is one too high") => {
            return Err("low");
        }
        0x1_0000.. if bugs.has_at(key, "values: a field has 16 bits") => number & 0xffff,
        0x8000_0000..0x1_0000_0000 if bugs.has_at(key, "values: a field is an int") => {
            (number as i32).into()
        }
        0x1_0000_0000.. if bugs.has_at(key, "values: a field has 32 bits") => number & 0xffff_ffff,
        0x20_0000_0000_0000.. if bugs.has_at(key, "values: a field goes through a double") => {
            number as f64 as i128
        }
        0x8000_0000_0000_0000.. if bugs.has_at(key, "values: a field is signed") => {
            (number as i64).into()
        }
        _ => number,
    }))
}

pub(super) fn double(number: f64, bugs: &Bugs) -> Parsed {
    bugs.require(!number.is_nan(), "values: NaN passes")?;
    bugs.require(number != f64::INFINITY, "values: infinity passes")?;
    bugs.require(number != f64::NEG_INFINITY, "values: minus infinity passes")?;
    bugs.allow(number < 0.0, "values: a negative double is refused")?;
    Ok(Tree::Double(match number {
        0.0 if number.is_sign_negative() && bugs.has("values: zero loses its sign") => 0.0,
        _ if number.is_subnormal() && bugs.has("values: a subnormal double is zero") => 0.0,
        _ if bugs.has("values: a double is a float") => (number as f32).into(),
        _ if bugs.has("values: a double has 15 digits") => {
            format!("{number:.14e}").parse().unwrap()
        }
        _ => number,
    }))
}

pub(super) fn string(text: &[u8], key: &Key, bugs: &Bugs) -> Parsed {
    // Nothing is asked of it.
    if key.name == "dfunc" {
        return Ok(Tree::Text(text.to_vec()));
    }
    if key.holds == "id" {
        let is_hex = text.iter().all(u8::is_ascii_hexdigit);
        if !is_hex && bugs.has_at(key, "values: an id must be hex") {
            return Err("not hex");
        }
        if is_hex && text.len() % 2 == 1 && bugs.has_at(key, "values: an id must be whole bytes") {
            return Err("odd");
        }
    }
    let has = |name| bugs.has_at(key, name);
    Ok(Tree::Text(match text {
        [] if has("values: an empty string is taken for missing") => return Err("missing"),
        [0xef, 0xbb, 0xbf, rest @ ..] if bugs.has("values: a string loses its byte-order mark") => {
            rest.to_vec()
        }
        _ if text.contains(&0) && has("values: a string ends at a NUL") => {
            text[..text.find_byte(0).unwrap()].to_vec()
        }
        _ if text.trim_ascii().len() < text.len() && has("values: a string is trimmed") => {
            text.trim_ascii().to_vec()
        }
        _ if !text.is_utf8() && has("values: a string is made UTF-8") => {
            text.to_str_lossy().as_bytes().to_vec()
        }
        _ if !text.is_ascii() && has("values: a string is taken for Latin-1") => {
            String::from_iter(text.iter().map(|&byte| char::from(byte))).into()
        }
        _ if text.iter().any(u8::is_ascii_uppercase)
            && has("values: a string is put in lower case") =>
        {
            text.to_ascii_lowercase()
        }
        _ if text.len() > 255 && has("values: a string has 255 bytes") => text[..255].to_vec(),
        _ if text.len() > 65_535 && bugs.has("values: a string has 65,535 bytes") => {
            text[..65_535].to_vec()
        }
        _ => text.to_vec(),
    }))
}

pub(super) fn list(mut items: Vec<Tree>, key: &Key, bugs: &Bugs) -> Parsed {
    match items.len() {
        0 if bugs.has_at(key, "values: an empty list is refused") => return Err("empty"),
        11.. if bugs.has_at(key, "values: a list has ten items") => items.truncate(10),
        256.. if bugs.has("values: a list has 255 items") => items.truncate(255),
        65_536.. if bugs.has("values: a list has 65,535 items") => items.truncate(65_535),
        2.. if items[0] == items[1] && bugs.has_at(key, "values: equal items are merged") => {
            items.dedup()
        }
        2.. if items[0] != items[1] && bugs.has_at(key, "values: a list is reversed") => {
            items.reverse()
        }
        _ => {}
    }
    Ok(Tree::List(items))
}

pub(super) fn object(owner: &str, members: Vec<(&Key, Tree)>, bugs: &Bugs) -> Parsed {
    if let ("range", [(_, Tree::Integer(low)), (_, Tree::Integer(high))]) = (owner, &members[..]) {
        bugs.allow(low > high, "values: a backward range is refused")?;
        bugs.allow(low == high, "values: an empty range is refused")?;
    }
    let kept = members
        .into_iter()
        .filter(|(key, _)| !(key.is_added && bugs.has_at(key, "values: an added key is dropped")));
    Ok(Tree::Object(kept.map(|(key, value)| (key.name.into(), value)).collect()))
}
