//! The lists and tables of the specification: its types, its enums and its rules.

use std::sync::LazyLock;

use symarc_testkit::Format;

pub(crate) const TEXT: &str = include_str!("../../../docs/formats.md");
pub(crate) const CLASS_VERSION: &str = "cereal_class_version";
pub(crate) const ROOTS: [&str; 2] = ["omnitrace", "rocprofsys"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    /// The type of the object that has it.
    pub(crate) owner: &'static str,
    pub(crate) name: &'static str,
    /// Its type, as the text spells it.
    pub(crate) holds: &'static str,
    pub(crate) is_optional: bool,
    /// Class version 1 adds it.
    pub(crate) is_added: bool,
}

pub(crate) const VERSION_KEY: Key =
    Key { owner: "", name: CLASS_VERSION, holds: "u32", is_optional: false, is_added: false };

impl Key {
    pub(crate) fn is_required(&self) -> bool {
        !self.is_added && !self.is_optional && self.name != "dfunc" && *self != VERSION_KEY
    }

    /// If it holds a list, what stands for any of the items.
    pub(crate) fn item(&self) -> Option<Self> {
        let holds = self.holds.strip_prefix('[')?.strip_suffix(']')?;
        Some(Self { holds, is_added: false, ..*self })
    }

    /// If it holds an integer or an enum, its least and its largest value.
    pub(crate) fn bounds(&self) -> Option<(i128, i128)> {
        if self.holds == "enum" {
            return Some((0, largest_of(self.name)));
        }
        let bits: u32 = self.holds[1..].parse().ok()?;
        Some(match self.holds.starts_with('i') {
            true => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
            false => (0, (1 << bits) - 1),
        })
    }
}

/// The head and the rest of each item `- head: rest` of the section on keys.
fn items() -> impl Iterator<Item = (&'static str, &'static str)> {
    let section = TEXT.split("\n## ").find(|section| section.starts_with("Keys")).unwrap();
    section
        .split("\n\n")
        .flat_map(|block| block.strip_prefix("- "))
        .flat_map(|list| list.split("\n- "))
        .map(|item| item.split_once(": ").unwrap())
}

/// What stands in backticks.
fn quoted(text: &'static str) -> impl Iterator<Item = &'static str> {
    text.split('`').skip(1).step_by(2)
}

pub(crate) static KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| {
    let mut keys = Vec::new();
    for (head, rest) in items().filter(|(head, _)| head.starts_with("**")) {
        let (owner, (first, added)) =
            (head.trim_matches('*'), rest.split_once("added:").unwrap_or((rest, "")));
        for (cell, is_added) in [(first, false), (added, true)] {
            for spelled in quoted(cell) {
                let (name, holds) = spelled.split_once(':').unwrap_or((spelled, "u64"));
                let (is_optional, holds) = (holds.ends_with('?'), holds.trim_end_matches('?'));
                let names = if name == "ROOT" { ROOTS.to_vec() } else { vec![name] };
                keys.extend(names.iter().map(|name| Key {
                    owner,
                    name,
                    holds,
                    is_optional,
                    is_added,
                }));
            }
        }
    }
    keys
});

pub(crate) fn keys_of(owner: &str) -> &'static [Key] {
    static TYPES: LazyLock<Vec<&[Key]>> =
        LazyLock::new(|| KEYS.chunk_by(|a, b| a.owner == b.owner).collect());
    TYPES.iter().find(|keys| keys[0].owner == owner).copied().unwrap_or_default()
}

pub(crate) fn has_class_version(owner: &str) -> bool {
    !["table", "profile", "root", "causal", "frame"].contains(&owner)
}

/// The values of an enum, or its bits.
pub(crate) fn values_of(name: &str) -> &'static [i128] {
    static ENUMS: LazyLock<Vec<(&str, Vec<i128>)>> = LazyLock::new(|| {
        let numbers =
            |cell: &str| cell.split([' ', '*']).filter_map(|word| word.parse().ok()).collect();
        let enums = items().filter(|(head, _)| head.starts_with('`'));
        enums.map(|(head, rest)| (head.trim_matches('`'), numbers(rest))).collect()
    });
    &ENUMS.iter().find(|(known, _)| *known == name).expect(name).1
}

fn largest_of(name: &str) -> i128 {
    let values = values_of(name);
    if values[0] == 0 { values[values.len() - 1] } else { values.iter().sum() }
}

/// One clause of the table of what a reader takes and refuses.
#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) formats: Vec<Format>,
    /// What it is about, such as `string`.
    pub(crate) subjects: Vec<&'static str>,
    pub(crate) is_refusal: bool,
    pub(crate) text: &'static str,
    /// The names in the parentheses at its end.
    pub(crate) features: Vec<&'static str>,
}

pub(crate) fn rules() -> Vec<Rule> {
    let format = |letter| match letter {
        'J' => Format::Json,
        'X' => Format::Xml,
        'M' => Format::MessagePack,
        'B' => Format::Bincode,
        _ => panic!("no format has the letter {letter}"),
    };
    let mut rules = Vec::new();
    let lines = TEXT.split_once("| where | it takes | it refuses |").unwrap().1.lines().skip(2);
    for line in lines.take_while(|line| line.starts_with('|')) {
        let row = Vec::from_iter(line.split('|').skip(1).map(str::trim));
        let (letters, subjects) = row[0].split_once(' ').unwrap();
        for (cell, is_refusal) in [(row[1], false), (row[2], true)] {
            for text in cell.split("; ").filter(|clause| !clause.is_empty()) {
                let names = text.strip_suffix(')').and_then(|text| text.rsplit_once('('));
                rules.push(Rule {
                    formats: letters.chars().map(format).collect(),
                    subjects: subjects.split(", ").collect(),
                    is_refusal,
                    text,
                    features: names.into_iter().flat_map(|(_, names)| quoted(names)).collect(),
                });
            }
        }
    }
    rules
}
