//! Applies a loader's filters, and warns where one matches nothing or cannot do what it says.

mod unmatched;

use std::path::Path;

use symarc_model::{CausalProfile, Change, Convention, Document, Scope, ScopeFilter, SymbolTable};

use crate::error::{Error, InFile, Result, path_bytes};
use crate::{Loader, Warning, WarningKind};

impl Loader {
    /// [`SymbolTable::diff`] of what this loader's filters keep of two tables. Load them without filters.
    ///
    /// A filter sees other names and places in each [`Convention`]. So tables that differ in it are first
    /// reduced to what the C++ saves, which is all that can be compared anyway.
    ///
    /// ```
    /// use symarc::*;
    ///
    /// let table = |name| SymbolTable::new(Convention::Symarc, vec![Symbol::new(name, AddressRange::at(1))]);
    /// let filter = ScopeFilter::new(FilterMode::Include, Scope::FUNCTION, "^solve")?;
    /// let loader = Loader::new().filters(vec![filter], Convention::Symarc);
    /// assert_eq!(loader.diff(&table("main"), &table("solve"))?.len(), 1);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn diff(&self, old: &SymbolTable, new: &SymbolTable) -> Result<Vec<Change>, Error> {
        if let Some(old) = old.with_base_of(new) {
            return self.diff(&old, new);
        }
        if let Some(new) = new.with_base_of(old) {
            return self.diff(old, &new);
        }
        if self.filters.is_empty() {
            return Ok(old.diff(new));
        }
        let scoped = |table: &SymbolTable, name: &str| {
            let mut document = Document::Table(table.clone());
            if old.convention != new.convention {
                document.reduce_to_class_version_0();
            }
            self.filtered(document.into_table(), Path::new(name))
        };
        let unmatched = unmatched::among(&self.filters, |search| {
            search.table(old)?;
            search.table(new)
        });
        let (kept_old, kept_new) = (scoped(old, "the old table")?, scoped(new, "the new table")?);
        let keeps_none = (kept_old.is_empty() && kept_new.is_empty()).then_some("symbols");
        self.warn_of_idle_filters(Path::new("either table"), keeps_none, &unmatched);
        Ok(kept_old.diff(&kept_new))
    }

    /// What this loader's [`filters`](Self::filters) keep of a document that is in memory already,
    /// with the warnings that [`load`](Self::load) would give. `name` is for messages.
    pub fn scoped(&self, name: impl AsRef<Path>, document: Document) -> Result<Document, Error> {
        let name = name.as_ref();
        match document {
            Document::Profile(profile) => self.scoped_profile(profile, name).map(Document::Profile),
            other => self.scoped_table(other, name).map(Document::Table),
        }
    }

    pub(crate) fn is_in_scope(&self, binary: &Path) -> Result<bool> {
        Ok(ScopeFilter::all_pass(&self.filters, Scope::BINARY, path_bytes(binary))?)
    }

    pub(super) fn has_filter_for(&self, scope: Scope) -> bool {
        self.filters.iter().any(|filter| filter.scope().intersects(scope))
    }

    /// The symbols of a document that pass.
    pub(super) fn scoped_table(&self, document: Document, name: &Path) -> Result<SymbolTable> {
        if let Document::Profile(profile) = &document
            && let count @ 1.. = profile.sampled_frames().count()
        {
            let frames = if count == 1 { "frame" } else { "frames" };
            let message = format_args!(
                "its symbols leave out {count} sampled {frames}, which only lookups use"
            );
            self.warn(&Warning::new(WarningKind::SampledFrames, name, message));
        }
        let table = document.into_table();
        if self.filters.is_empty() {
            return Ok(table);
        }
        let unmatched = unmatched::among(&self.filters, |search| search.table(&table));
        let kept = self.filtered(table, name)?;
        self.warn_of_idle_filters(name, kept.is_empty().then_some("symbols"), &unmatched);
        Ok(kept)
    }

    /// The symbols that pass, of each of a listing's tables that is in the binary scope.
    pub(super) fn scoped_listing(
        &self,
        tables: Vec<SymbolTable>,
        name: &Path,
    ) -> Result<Vec<SymbolTable>> {
        let unmatched = unmatched::among(&self.filters, |search| {
            tables.iter().try_for_each(|table| search.table(table))
        });
        let mut kept = self.in_binary_scope(tables).in_file(name)?;
        if !self.filters.is_empty() {
            kept = kept.into_iter().map(|it| self.filtered(it, name)).collect::<Result<_>>()?;
            let keeps_none = kept.iter().all(SymbolTable::is_empty);
            self.warn_of_idle_filters(name, keeps_none.then_some("symbols"), &unmatched);
        }
        Ok(kept)
    }

    fn filtered(&self, mut table: SymbolTable, name: &Path) -> Result<SymbolTable> {
        if table.binary.path.is_empty() && self.has_filter_for(Scope::BINARY) {
            let message = "it does not name its binary, so binary filters have no effect";
            self.warn(&Warning::new(WarningKind::Filter, name, message));
        }
        if self.filter_reading == Convention::Rocprof {
            table.convert_to_rocprof();
        }
        table.scoped(&self.filters, self.filter_reading).in_file(name)
    }

    pub(super) fn scoped_profile(
        &self,
        profile: CausalProfile,
        name: &Path,
    ) -> Result<CausalProfile> {
        if self.filters.is_empty() {
            return Ok(profile);
        }
        if self.has_filter_for(Scope::BINARY)
            && let count @ 1.. = profile.count_without_module()
        {
            let message = format_args!(
                "it names no module for {count} of its experiments and samples, so binary filters keep those"
            );
            self.warn(&Warning::new(WarningKind::Filter, name, message));
        }
        let unmatched = unmatched::among(&self.filters, |search| search.profile(&profile));
        let has_experiments = profile.experiments().next().is_some();
        let kept = profile.scoped(&self.filters, self.filter_reading).in_file(name)?;
        let keeps_none = if has_experiments {
            kept.experiments().next().is_none().then_some("experiments")
        } else {
            kept.samples().next().is_none().then_some("samples")
        };
        self.warn_of_idle_filters(name, keeps_none, &unmatched);
        Ok(kept)
    }

    /// `keeps_none` names the items of which none is left, if there are such.
    fn warn_of_idle_filters(
        &self,
        name: &Path,
        keeps_none: Option<&str>,
        unmatched: &[&ScopeFilter],
    ) {
        if let Some(items) = keeps_none {
            let message = format_args!(
                "the filters, which are regular expressions, keep none of its {items}"
            );
            self.warn(&Warning::new(WarningKind::Filter, name, message));
        }
        for filter in unmatched {
            self.warn(&Warning::of_unmatched(filter, name));
        }
    }
}
