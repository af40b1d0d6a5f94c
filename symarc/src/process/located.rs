//! A module's binary, found but not yet read.

use std::path::Path;
use std::sync::Arc;

use symarc_extract::Segments;

use super::held::View;
use super::outline::Outline;
use super::placement::Placement;
use crate::source::Stamp;
use crate::{Source, SourceKind};

pub(super) struct Located {
    pub(super) source: Source,
    /// What the source's name is a path in.
    pub(super) view: View,
    pub(super) load_address: u64,
    pub(super) outline: Arc<Outline>,
    /// The state of its file, if it has one.
    pub(super) stamp: Option<Stamp>,
}

impl Located {
    /// A binary that was placed by its mappings, and is called `name` in `view`.
    pub(super) fn placed(name: &Path, view: View, placement: Placement) -> Self {
        let Placement { binary, load_address, outline, stamp } = placement;
        let mut source = Source::in_place(name, binary);
        if let View::Under(root) = &view {
            source = source.under_root(root.path().to_owned());
        }
        Self { source, view, load_address, outline: Arc::new(outline), stamp }
    }

    /// Any source, at a load address that the caller knows.
    pub(super) fn at(source: Source, load_address: u64, stamp: Option<Stamp>) -> Self {
        let mut outline = Outline::default();
        // If the headers are damaged, the loader says so.
        if source.kind() == SourceKind::Elf
            && let Ok(bytes) = source.bytes()
            && let Ok(segments) = Segments::parse(bytes.as_ref(), 0)
        {
            outline = Outline::new(&segments);
        }
        let source = source.loaded_at(load_address);
        Self { source, view: View::Ours, load_address, outline: Arc::new(outline), stamp }
    }
}
