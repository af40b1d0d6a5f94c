//! The functions of some windows, which are joined as they are asked for.

use std::fmt;
use std::ops::Range;

use symarc_model::stream::{Function, StringId, Strings};

use super::cell::Join;
use super::texts::Inputs;
use super::units::Units;
use crate::error::Error;
use crate::warning::Warning;

/// The functions of some windows, which have not been read yet.
pub struct Functions<'a> {
    pub(crate) inputs: Inputs<'a>,
    pub(crate) windows: Range<usize>,
    pub(crate) units: &'a mut dyn Units,
    /// It gets what is damaged, apart from the units.
    pub(crate) warnings: &'a mut Vec<Warning>,
}

impl Functions<'_> {
    /// Gives `visit` each in order of address, while it is still in the processor's cache. Returns the
    /// strings, which spell out the ids of these functions alone.
    pub fn for_each<E: From<Error>>(
        self,
        mut visit: impl FnMut(Function, &Strings) -> Result<(), E>,
    ) -> Result<Strings, E> {
        let (mut join, mut functions) =
            (Join::new(self.inputs, self.units, self.warnings), Vec::new());
        for cell in self.inputs.directory.cells(self.windows) {
            join.add(&cell, &mut functions)?;
            functions.drain(..).try_for_each(|function| visit(function, &join.texts.strings))?;
        }
        self.inputs.limits.check()?;
        Ok(join.texts.strings)
    }
}

impl fmt::Debug for Functions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Functions").field("windows", &self.windows).finish_non_exhaustive()
    }
}

/// Makes `functions`, whose ids are those of `own`, part of a longer stream, which has these `strings`.
pub(crate) fn renumber(functions: &mut [Function], own: &Strings, strings: &mut Strings) {
    let mut new_ids = vec![None; own.count()];
    let mut renumber = |id: &mut StringId| {
        *id = *new_ids[id.position()].get_or_insert_with(|| strings.intern(own.get(*id)));
    };
    for Function { name, start, section_name, rows, inlines, calls, .. } in functions {
        [name, &mut start.file, section_name].into_iter().for_each(&mut renumber);
        rows.iter_mut().for_each(|row| renumber(&mut row.place.file));
        inlines
            .iter_mut()
            .flat_map(|each| [&mut each.name, &mut each.start.file])
            .for_each(&mut renumber);
        calls.iter_mut().for_each(|call| renumber(&mut call.site.file));
    }
}
