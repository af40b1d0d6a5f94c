//! How a module is opened, which takes two steps.
//!
//! *Placing* finds its binary and its load address, from the headers alone. *Opening* gets its index.
//!
//! | | a symbolizer's module | an agent's module |
//! |---|---|---|
//! | is placed | when an address near it needs that | as soon as it is known, and the binary is held |
//! | is opened | once, from its file, which is found again for that | from the held binary, whenever the index has gone |
//! | keeps its index | for good | not at all |

use std::sync::Arc;

use symarc_model::SymbolTable;

use super::{Module, Opened, Placed};
use crate::error::{Error, InFile, Result};
use crate::process::held::{Holdings, SharedIndex};
use crate::process::located::Located;
use crate::process::{Context, Reason};
use crate::{Loader, Warning, WarningKind};

impl Placed {
    fn unheld(located: &Located) -> Self {
        Self { load_address: located.load_address, outline: located.outline.clone(), held: None }
    }
}

impl Module {
    /// Finds its binary and reads the headers, unless that is done or has failed. An agent takes hold
    /// of the binary. A failure gets its warning when a lookup needs the index.
    #[inline]
    pub(in crate::process) fn place(&self, context: &Context) -> Result<&Placed, Reason> {
        if let Some(placed) = self.known_place() {
            return Ok(placed);
        }
        let place = || self.read_place(context).in_file(&self.path);
        let placed = self.placed.get_or_try(place, |_| {}).map_err(Reason::Unreadable)?;
        placed.as_ref().ok_or(Reason::OutOfScope)
    }

    pub(in crate::process) fn was_placing_tried(&self) -> bool {
        self.placed.was_tried()
    }

    fn read_place(&self, context: &Context) -> Result<Option<Placed>> {
        let Some(located) = self.origin.locate(&self.path, context)? else { return Ok(None) };
        let Some(holdings) = &context.holdings else { return Ok(Some(Placed::unheld(&located))) };
        let load_address = located.load_address;
        let held = holdings.hold(located)?;
        Ok(Some(Placed { load_address, outline: held.outline.clone(), held: Some(held) }))
    }

    /// Its index and its load address. This reads the binary, unless that is done or has failed.
    #[inline]
    pub(in crate::process) fn open(
        &self,
        context: &Context,
    ) -> Result<(Arc<SharedIndex>, u64), Reason> {
        if let Some(holdings) = &context.holdings
            && self.opened().is_none()
        {
            return self.open_held(context, holdings);
        }
        let open = || self.read_index(context).in_file(&self.path);
        let warn = |error: &Error| self.warn_unreadable(error, &context.loader);
        let opened = self.opened.get_or_try(open, warn).map_err(Reason::Unreadable)?;
        let Opened { index, placed } = opened.as_ref().ok_or(Reason::OutOfScope)?;
        Ok((Arc::clone(index), placed.load_address))
    }

    fn read_index(&self, context: &Context) -> Result<Option<Opened>> {
        let Some(located) = self.origin.locate(&self.path, context)? else { return Ok(None) };
        let placed = Placed::unheld(&located);
        Ok(Some(Opened { index: SharedIndex::new(context.loader.index(located.source)?), placed }))
    }

    #[inline]
    fn open_held(
        &self,
        context: &Context,
        holdings: &Holdings,
    ) -> Result<(Arc<SharedIndex>, u64), Reason> {
        match self.placed.get() {
            Some(None) => return Err(Reason::OutOfScope),
            Some(Some(Placed { held: Some(held), load_address, .. })) => {
                if let Some(index) = held.kept_index(&holdings.indexes) {
                    return Ok((index, *load_address));
                }
            }
            _ => {}
        }
        let open = || self.read_held_index(context, holdings).in_file(&self.path);
        let warn = |error: &Error| self.warn_unreadable(error, &context.loader);
        let opened = self.opened.try_without_keeping(open, warn).map_err(Reason::Unreadable)?;
        let Opened { index, placed } = opened.ok_or(Reason::OutOfScope)?;
        Ok((index, placed.load_address))
    }

    fn read_held_index(&self, context: &Context, holdings: &Holdings) -> Result<Option<Opened>> {
        let placed = match self.place(context) {
            Ok(placed) => placed,
            Err(Reason::Unreadable(error)) => return Err(Error::clone(&error)),
            Err(_) => return Ok(None),
        };
        let Some(held) = &placed.held else { return Ok(None) };
        let index = held.read_index(&context.loader, &holdings.indexes)?;
        Ok(Some(Opened { index, placed: placed.clone() }))
    }

    /// Its load address and its table. `None` if it is out of scope, or, with a warning, unreadable.
    pub(in crate::process) fn scoped_table(&self, context: &Context) -> Option<(u64, SymbolTable)> {
        self.read_table(context).unwrap_or_else(|error| {
            self.warn_unreadable(&error, &context.loader);
            None
        })
    }

    fn read_table(&self, context: &Context) -> Result<Option<(u64, SymbolTable)>> {
        let Some(located) = self.origin.locate(&self.path, context)? else { return Ok(None) };
        let mut table = context.loader.table(located.source)?;
        for symbol in &mut table.symbols {
            symbol.load_address = located.load_address;
        }
        Ok(Some((located.load_address, table)))
    }

    fn warn_unreadable(&self, error: &Error, loader: &Loader) {
        let reason = error.clone().without_path(&self.path);
        loader.warn(&Warning::new(WarningKind::UnreadableModule, &self.path, reason));
    }
}
