//! Who hears of warnings and of progress.

use std::path::Path;
use std::sync::Arc;

use crate::warning::Warning;

type OnWarning = dyn Fn(&Warning) + Send + Sync;
type OnProgress = dyn Fn(&Path, u64, u64) + Send + Sync;

/// The default drops both.
#[derive(Clone, Default)]
pub(crate) struct Listener {
    pub(crate) on_warning: Option<Arc<OnWarning>>,
    pub(crate) on_progress: Option<Arc<OnProgress>>,
}

impl Listener {
    pub(crate) fn warn(&self, warning: &Warning) {
        self.on_warning.iter().for_each(|receive| receive(warning));
    }

    pub(crate) fn progress(&self, binary: &Path, done: u64, total: u64) {
        self.on_progress.iter().for_each(|receive| receive(binary, done, total));
    }
}
