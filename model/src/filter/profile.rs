//! Applies filters to a causal profile's experiments and samples.

use foldhash::HashMap;

use super::apply::try_retain;
use super::judge::Judge;
use super::{Scope, ScopeFilter};
use crate::{CausalProfile, Convention, Error, Record, SampleInfo, Symbol, Text};

impl CausalProfile {
    /// The profile with only the experiments and samples that pass. Those stay whole, and so does
    /// every record, since it tells how long its run took.
    ///
    /// Each is judged by the one function and place that it names, as in [`Symbol::matches`], and
    /// not by its callers or its rows. The binary scope judges its module, if its record's sampled
    /// frames name that. `reading` says how the filters are read.
    ///
    /// ```
    /// use symarc_model::*;
    ///
    /// let mut record = Record::default();
    /// for function in ["solve", "MPI_Wait"] {
    ///     let mut experiment = Experiment::default();
    ///     experiment.selection.info.function = function.into();
    ///     record.experiments.push(experiment);
    /// }
    /// let mut profile = CausalProfile::default();
    /// profile.records.push(record);
    ///
    /// let filters = [ScopeFilter::new(FilterMode::Exclude, Scope::FUNCTION, "^MPI_")?];
    /// assert_eq!(profile.scoped(&filters, Convention::Symarc)?.experiments().count(), 1);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn scoped(mut self, filters: &[ScopeFilter], reading: Convention) -> Result<Self, Error> {
        let mut judge = Judge::new(filters, reading);
        let mut verdicts = HashMap::<Text, bool>::default();
        let mut module_passes = |module: Option<&Text>| -> Result<bool, Error> {
            let Some(module) = module.filter(|name| !name.is_empty()) else { return Ok(true) };
            if !verdicts.contains_key(module) {
                let verdict = ScopeFilter::all_pass(filters, Scope::BINARY, module)?;
                verdicts.insert(module.clone(), verdict);
            }
            Ok(verdicts[module])
        };
        for record in &mut self.records {
            let modules = Modules::of(record);
            try_retain(&mut record.experiments, |experiment| {
                let symbol = &experiment.selection.info;
                Ok(module_passes(modules.name_of(symbol))? && judge.symbol(symbol)?)
            })?;
            try_retain(&mut record.samples, |sample| match &sample.info {
                SampleInfo::Symbol(symbol) => {
                    Ok(module_passes(modules.name_of(symbol))? && judge.symbol(symbol)?)
                }
                SampleInfo::Frame(frame) => Ok(module_passes(Some(&frame.module.name))?
                    && judge.function(&frame.function)?
                    && judge.place(&frame.file, frame.line)?),
            })?;
        }
        Ok(self)
    }

    /// How many experiments and samples are of no known module, and so pass every binary filter.
    pub fn count_without_module(&self) -> usize {
        let mut count = 0;
        for record in &self.records {
            let modules = Modules::of(record);
            for experiment in &record.experiments {
                count += usize::from(modules.name_of(&experiment.selection.info).is_none());
            }
            for sample in &record.samples {
                count += usize::from(match &sample.info {
                    SampleInfo::Symbol(symbol) => modules.name_of(symbol).is_none(),
                    SampleInfo::Frame(frame) => frame.module.name.is_empty(),
                });
            }
        }
        count
    }
}

/// The names of one run's modules, by the addresses that they were loaded at.
struct Modules(HashMap<u64, Text>);

impl Modules {
    fn of(record: &Record) -> Self {
        let mut names = HashMap::default();
        for sample in &record.samples {
            if let SampleInfo::Frame(frame) = &sample.info
                && frame.module.address != 0
                && !frame.module.name.is_empty()
            {
                names.insert(frame.module.address, frame.module.name.clone());
            }
        }
        Self(names)
    }

    fn name_of(&self, symbol: &Symbol) -> Option<&Text> {
        self.0.get(&symbol.load_address)
    }
}
