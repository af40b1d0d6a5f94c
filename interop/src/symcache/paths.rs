//! Puts a source file's path together as Sentry shows it, for Unix and for Windows.

/// Joins the compiler's folder, the folder and the name, and resolves `.` and `..`.
pub(super) fn full_path(parts: [&[u8]; 3]) -> Vec<u8> {
    let first = parts.iter().rposition(|part| stands_alone(part)).unwrap_or(0);
    let parts = &parts[first..];
    let is_windows = parts.iter().any(|part| has_drive(part) || part.contains(&b'\\'));

    let mut names: Vec<&[u8]> = Vec::new();
    for part in parts.iter().filter(|part| !part.is_empty()) {
        let part = part.strip_suffix(b"/").or(part.strip_suffix(b"\\")).unwrap_or(part);
        for name in part.split(|byte| b"/\\".contains(byte)) {
            let can_go_up = names.last().is_some_and(|last| !matches!(*last, b"" | b".."));
            match name {
                b"." => {}
                b".." if can_go_up => drop(names.pop()),
                _ => names.push(name),
            }
        }
    }
    names.join(if is_windows { &b'\\' } else { &b'/' })
}

/// Whether it is absolute, or a name such as `<stdin>`.
fn stands_alone(part: &[u8]) -> bool {
    matches!(part, [b'/' | b'\\', ..] | [b'<', .., b'>']) || has_drive(part)
}

fn has_drive(part: &[u8]) -> bool {
    matches!(part, [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}
