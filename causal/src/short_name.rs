//! Fits a C++ name into a column, and keeps the part that people know it by.

/// Lists that nest deeper are never shown in a name that is too long.
const MAX_DEPTH: usize = 3;
/// What a cut leaves of a word goes too, if it is this short.
const MAX_STUMP: usize = 8;

/// `name` in at most `width` characters.
pub(crate) fn shortened(name: &str, width: usize) -> String {
    let fits = |text: &str| text.chars().count() <= width;
    if fits(name) {
        return name.to_owned();
    }
    let mut attempts = (1..=MAX_DEPTH).rev().map(|depth| without_lists_below(name, depth));
    attempts.find(|it| fits(it)).unwrap_or_else(|| with_start_of_first_list(name, width))
}

/// A template's first argument often says the most, as in `ParallelFor<Kernel>`.
fn with_start_of_first_list(name: &str, width: usize) -> String {
    let bare = without_lists_below(name, 0);
    match (width.checked_sub(bare.chars().count()), bare.find('…')) {
        (Some(room), Some(at)) => {
            let first_list = name[at..].chars().take_while(|it| !"<>()".contains(*it));
            bare[..at].chars().chain(first_list.take(room)).chain(bare[at..].chars()).collect()
        }
        _ => tail(&bare, width),
    }
}

/// The end of `text`, in at most `width` characters. A name or a path has its own part there.
pub(crate) fn tail(text: &str, width: usize) -> String {
    let length = text.chars().count();
    if length <= width {
        return text.to_owned();
    }
    let end = String::from_iter(text.chars().skip(length - width + 1));
    let starts = ["::", "/", " "].into_iter().filter_map(|separator| end.find(separator));
    let whole_words = starts.min().filter(|&at| at <= MAX_STUMP).map_or(&*end, |at| &end[at..]);
    "…".chars().chain(whole_words.chars()).take(width).collect()
}

/// Puts `…` for what stands in more than `shown_depth` pairs of `<>` and `()`.
fn without_lists_below(name: &str, shown_depth: usize) -> String {
    let (mut short, mut depth) = (String::new(), 0_usize);
    for (at, character) in name.char_indices() {
        let is_bracket = "<>()".contains(character) && !is_operator(&name[..at], character);
        if is_bracket && ">)".contains(character) {
            depth = depth.saturating_sub(1);
        }
        if depth <= shown_depth {
            short.push(character);
        } else if !short.ends_with('…') {
            short.push('…');
        }
        if is_bracket && "<(".contains(character) {
            depth += 1;
        }
    }
    short
}

/// Whether a bracket after `before` is part of an operator's name, as in `operator<<`.
fn is_operator(before: &str, bracket: char) -> bool {
    let starts: &[&str] = match bracket {
        '<' => &["operator", "operator<"],
        '>' => &["operator", "operator>", "operator<=", "-"],
        _ => &[],
    };
    starts.iter().any(|start| before.ends_with(start))
}

#[cfg(test)]
mod tests {
    use super::shortened;

    #[test]
    fn the_innermost_lists_go_first() {
        let name = "std::map<int, std::pair<long, char> >::operator<<(Grid<double> const&)";
        let expected = [
            (70, name),
            (69, "std::map<int, std::pair<…> >::operator<<(Grid<…> const&)"),
            (29, "std::map<int…>::operator<<(…)"),
            (20, "…::operator<<(…)"),
            (14, "…operator<<(…)"),
            (0, ""),
        ];
        for (width, short) in expected {
            assert_eq!(shortened(name, width), short);
        }
    }
}
