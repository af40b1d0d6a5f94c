//! What a join gives.

use symarc_model::stream::{Function, StringId, Strings};

use crate::warning::Warning;

/// The functions of some windows.
#[derive(Debug)]
#[non_exhaustive]
pub struct Functions {
    /// In order of address.
    pub list: Vec<Function>,
    /// They spell out the ids of these functions alone.
    pub strings: Strings,
    /// What was damaged, apart from the units.
    pub warnings: Vec<Warning>,
}

impl Functions {
    /// The functions as part of a longer stream, which has these `strings`.
    pub(crate) fn renumbered(mut self, strings: &mut Strings) -> Vec<Function> {
        let mut new_ids = vec![None; self.strings.count()];
        let mut renumber = |id: &mut StringId| {
            *id = *new_ids[id.position()]
                .get_or_insert_with(|| strings.intern(self.strings.get(*id)));
        };
        for function in &mut self.list {
            let Function { name, start, section_name, rows, inlines, calls, .. } = function;
            [name, &mut start.file, section_name].into_iter().for_each(&mut renumber);
            rows.iter_mut().for_each(|row| renumber(&mut row.place.file));
            inlines
                .iter_mut()
                .flat_map(|each| [&mut each.name, &mut each.start.file])
                .for_each(&mut renumber);
            calls.iter_mut().for_each(|call| renumber(&mut call.site.file));
        }
        self.list
    }
}
