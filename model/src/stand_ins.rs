//! Keeps comparing and hashing cheap when many symbols share a huge name.
//!
//! A table holds a shared text once, however many symbols use it. But to compare or hash each of
//! those symbols would read the whole text again. So for that work each long text is replaced by a
//! **stand-in**: the text's first bytes, and then its rank among all the long texts. Stand-ins sort
//! and compare exactly as their texts do, both with each other and with short texts.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::{LineRow, Symbol, SymbolTable, Text};

#[derive(Default)]
pub(crate) struct StandIns {
    /// The stand-in of each long text, by the text's [`identity`](Text::identity).
    stand_ins: HashMap<usize, Text>,
    /// The text of each stand-in, by the stand-in's identity. Equal texts may differ in their saved
    /// demangled form, and so each has a stand-in of its own.
    originals: HashMap<usize, Text>,
}

/// Visits every text of a table's symbols and rows, by `&` or by `&mut`.
macro_rules! for_each_text {
    ($visit:expr, $table:expr, $($borrow:tt)+) => {
        for Symbol { name, function, file, section, inlines, rows, .. } in $($borrow)+ $table.symbols {
            [name, function, file, $($borrow)+ section.name].into_iter().for_each(&mut $visit);
            for inline in inlines {
                [$($borrow)+ inline.function, $($borrow)+ inline.file].into_iter().for_each(&mut $visit);
                for call in $($borrow)+ inline.calls {
                    $visit($($borrow)+ call.file);
                }
            }
            for LineRow { file, .. } in rows {
                $visit(file);
            }
        }
        for LineRow { file, .. } in $($borrow)+ $table.unattached_rows {
            $visit(file);
        }
    };
}

impl StandIns {
    /// Makes stand-ins for the long texts of these tables.
    pub(crate) fn new(tables: &[&SymbolTable]) -> Self {
        // Texts that share their bytes are ranked once, together.
        let mut by_place = HashMap::<*const u8, HashMap<usize, Text>>::default();
        let mut collect = |text: &Text| {
            if text.is_long() {
                let sharing = by_place.entry(text.as_ptr()).or_default();
                sharing.entry(text.identity()).or_insert_with(|| text.clone());
            }
        };
        for table in tables {
            for_each_text!(collect, table, &);
        }
        let mut groups: Vec<Vec<Text>> =
            by_place.into_values().map(|sharing| sharing.into_values().collect()).collect();
        groups.sort_unstable_by(|a, b| a[0].cmp(&b[0]));

        let mut made = Self::default();
        for (rank, equal_groups) in groups.chunk_by(|a, b| a[0] == b[0]).enumerate() {
            let start = &equal_groups[0][0][..Text::LONG];
            let first = Text::from([start, &rank.to_be_bytes()].concat());
            for original in equal_groups.iter().flatten() {
                let stand_in = first.with_new_identity();
                made.originals.insert(stand_in.identity(), original.clone());
                made.stand_ins.insert(original.identity(), stand_in);
            }
        }
        made
    }

    /// Runs `work` on a table with stand-ins, and then puts the long texts back.
    pub(crate) fn during(table: &mut SymbolTable, work: impl FnOnce(&mut SymbolTable)) {
        let made = Self::new(&[table]);
        replace(table, &made.stand_ins);
        work(table);
        replace(table, &made.originals);
    }

    /// A table with stand-ins. It is copied only if there are any.
    pub(crate) fn put_in<'a>(&self, table: &'a SymbolTable) -> Cow<'a, SymbolTable> {
        let mut table = Cow::Borrowed(table);
        if !self.stand_ins.is_empty() {
            replace(table.to_mut(), &self.stand_ins);
        }
        table
    }

    /// The long text that `text` stands in for, or else `text` itself.
    pub(crate) fn original(&self, text: &Text) -> Text {
        self.originals.get(&text.identity()).unwrap_or(text).clone()
    }
}

fn replace(table: &mut SymbolTable, replacements: &HashMap<usize, Text>) {
    if replacements.is_empty() {
        return;
    }
    let mut swap = |text: &mut Text| {
        if text.is_long() {
            *text = replacements[&text.identity()].clone();
        }
    };
    for_each_text!(swap, table, &mut);
}
