//! Makes a causal profile of the entries.

use bstr::ByteSlice;
use symarc_formats::MemoryLimit;
use symarc_model::{
    CausalProfile, Experiment, ProgressPoint, Record, Sample, SampleInfo, SampledFrame,
};

use super::entry::Entry;
use super::name_hash::name_hash;
use super::padded_arrivals;
use crate::Caveat;
use crate::error::{Error, Result};
use crate::lines::{Lines, hex_number, quoted, split_place};
use crate::memory::Texts;
use crate::odd_lines::OddLines;

/// The `symbol_address` of a selected function. The file has none, but 0 would select a line.
const UNKNOWN_SYMBOL_ADDRESS: u64 = 1;

/// What [`read_coz`] gives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CozProfile {
    /// A record for each run. What the file does not say, such as addresses, is 0 or empty.
    pub profile: CausalProfile,
    /// What was left out, and what may mislead.
    pub caveats: Vec<Caveat>,
}

/// Reads a `.coz` file of AMD's profiler, or coz's own text or JSON Lines.
///
/// Lines of unknown kinds are left out with a caveat, and so is a last line that is cut off.
///
/// ```
/// let text = "startup\ttime=5\n\
///             experiment\tselected=a.c:7\tspeedup=0.25\tduration=900\tselected-samples=3\n\
///             throughput-point\tname=step\tdelta=9\n";
/// let profile = symarc_interop::read_coz(text.as_bytes())?.profile;
/// assert_eq!(profile.records[0].experiments[0].virtual_speedup, 25);
/// # Ok::<(), symarc_interop::Error>(())
/// ```
pub fn read_coz(bytes: &[u8]) -> Result<CozProfile, Error> {
    read_within(bytes, &MemoryLimit::for_size(bytes.len()))
}

/// [`read_coz`], within this limit.
pub fn read_within(bytes: &[u8], limit: &MemoryLimit) -> Result<CozProfile, Error> {
    let mut reader =
        Reader { limit, texts: Texts::new(limit), runs: Vec::new(), is_in_experiment: false };
    let (mut lines, mut odd_lines) = (Lines::new(bytes), OddLines::new(limit));
    while let Some(line) = lines.next()? {
        let outcome = match Entry::of(line).and_then(|entry| reader.add(&entry)) {
            Ok(Use::Taken) => Ok(()),
            Ok(Use::LeftOut(why)) => Err(why),
            // A run that is killed leaves such a line, and all before it is good.
            Err(cut) if !line.has_ending => Err(cut),
            Err(fault) => return Err(fault),
        };
        odd_lines.note(line, outcome)?;
    }
    let caveats = odd_lines.finish(!reader.runs.is_empty())?;
    let mut profile = CausalProfile::default();
    profile.records = reader.runs.into_iter().map(Run::into_record).collect();
    let selected = profile.experiments().map(|experiment| &experiment.selection.info.function);
    let points = profile.experiments().flat_map(|experiment| &experiment.progress_points);
    let sampled = profile.sampled_frames().map(|frame| &frame.function);
    limit.spend_on_demangling(selected.chain(points.map(|point| &point.name)).chain(sampled))?;
    Ok(CozProfile { profile, caveats })
}

struct Reader<'a> {
    limit: &'a MemoryLimit,
    texts: Texts<'a>,
    runs: Vec<Run>,
    /// Whether a point would belong to the last experiment.
    is_in_experiment: bool,
}

#[derive(Default)]
struct Run {
    record: Record,
    /// Whether it has a latency line that AMD's profiler cannot have written.
    counts_requests_in_flight: bool,
}

enum Use {
    Taken,
    LeftOut(Error),
}

impl Reader<'_> {
    fn add(&mut self, entry: &Entry<'_>) -> Result<Use> {
        let left_out = |why: String| Ok(Use::LeftOut(Error::malformed(why).at(entry.position())));
        // coz's viewer also takes `throughput_point` and `latency_point`.
        match &entry.kind.replace("_", "-")[..] {
            b"startup" => self.start_run(entry.integer("time")?)?,
            b"experiment" => self.add_experiment(entry)?,
            b"throughput-point" | b"progress-point" | b"latency-point"
                if !self.is_in_experiment =>
            {
                return left_out("a progress point follows no experiment".to_owned());
            }
            b"throughput-point" | b"progress-point" => self.add_throughput(entry)?,
            b"latency-point" => self.add_latency(entry)?,
            b"runtime" => {
                let runtime = entry.integer("time")?;
                let record = &mut self.run().record;
                record.runtime = runtime;
                // coz writes its totals so far from time to time.
                record.samples.clear();
            }
            b"samples" => self.add_sample(entry)?,
            b"shutdown" => self.is_in_experiment = false,
            _ => {
                // The points of a garbled experiment must not go to the one before it.
                self.is_in_experiment &= !entry.has("speedup");
                return left_out(format!("unknown kind of line {}", quoted(&entry.kind)));
            }
        }
        Ok(Use::Taken)
    }

    fn start_run(&mut self, startup_time: i64) -> Result<()> {
        self.limit.spend(size_of::<Run>())?;
        self.runs.push(Run::default());
        self.run().record.startup_time = startup_time;
        self.is_in_experiment = false;
        Ok(())
    }

    /// The run under way. An excerpt may lack its `startup`.
    fn run(&mut self) -> &mut Run {
        if self.runs.is_empty() {
            self.runs.push(Run::default());
        }
        self.runs.last_mut().expect("there is one now")
    }

    fn add_experiment(&mut self, entry: &Entry<'_>) -> Result<()> {
        let mut experiment = Experiment::default();
        let (selected, selection) = (entry.text("selected")?, &mut experiment.selection);
        if let Some((file, line)) = split_place(selected) {
            (selection.info.file, selection.info.line) = (self.texts.get(file)?, line);
        } else {
            selection.info.function = self.texts.get(selected)?;
            selection.symbol_address = UNKNOWN_SYMBOL_ADDRESS;
        }
        let what = "a fraction from 0 to 1, in whole hundredths";
        experiment.virtual_speedup = entry.value("speedup", what, percent)?;
        experiment.delay_scaling = experiment.virtual_speedup as f64 / 100.0;
        experiment.duration = entry.integer("duration")?;
        let samples = if entry.is_json { "selected_samples" } else { "selected-samples" };
        experiment.selected = entry.integer(samples)?;

        self.limit.spend(2 * size_of::<Experiment>())?;
        let experiments = &mut self.run().record.experiments;
        experiment.index = experiments.len() as u64 + 1;
        experiments.push(experiment);
        self.is_in_experiment = true;
        Ok(())
    }

    fn add_throughput(&mut self, entry: &Entry<'_>) -> Result<()> {
        let mut point = self.named_point(entry)?;
        point.delta = entry.integer("delta")?;
        self.points().push(point);
        Ok(())
    }

    fn add_latency(&mut self, entry: &Entry<'_>) -> Result<()> {
        let mut point = self.named_point(entry)?;
        point.arrival = entry.integer("arrivals")?;
        point.departure = entry.integer("departures")?;
        point.in_flight = Some(entry.integer("difference")?);
        self.run().counts_requests_in_flight |= entry.is_json || unpadded(&point).is_none();

        // The profiler writes two lines for a point that is of both kinds.
        let is_same =
            |last: &mut ProgressPoint| last.name == point.name && last.in_flight.is_none();
        if let Some(throughput) = self.points().pop_if(is_same) {
            point.delta = throughput.delta;
        }
        self.points().push(point);
        Ok(())
    }

    fn named_point(&mut self, entry: &Entry<'_>) -> Result<ProgressPoint> {
        self.limit.spend(4 * size_of::<ProgressPoint>())?;
        let mut point = ProgressPoint::default();
        point.name = self.texts.get(entry.text("name")?)?;
        point.hash = name_hash(&point.name);
        Ok(point)
    }

    fn points(&mut self) -> &mut Vec<ProgressPoint> {
        let experiment = self.run().record.experiments.last_mut();
        &mut experiment.expect("a point is taken only in an experiment").progress_points
    }

    fn add_sample(&mut self, entry: &Entry<'_>) -> Result<()> {
        let (mut sample, mut frame) = (Sample::default(), SampledFrame::default());
        sample.count = entry.integer("count")?;
        sample.location = self.texts.get(entry.text("location")?)?;
        let mut name = &sample.location[..];
        // omnitrace 1.8 and 1.9 write `ADDRESS :: NAME`.
        if let Some((address, rest)) = name.split_once_str(" :: ")
            && let Some(address) = hex_number(address)
        {
            (frame.address, name) = (address, rest);
        }
        match split_place(name).filter(|&(file, line)| !file.is_empty() && line > 0) {
            Some((file, line)) => (frame.file, frame.line) = (self.texts.get(file)?, line),
            None => frame.function = self.texts.get(name)?,
        }
        if entry.has("address") {
            let parse = |text: &str| hex_number(text.as_bytes());
            frame.address = entry.value("address", "an address in hex", parse)?;
        }
        sample.info = SampleInfo::Frame(frame);
        self.limit.spend(2 * size_of::<Sample>())?;
        self.run().record.samples.push(sample);
        Ok(())
    }
}

impl Run {
    /// A run of AMD's profiler gets the counts that its JSON has.
    fn into_record(mut self) -> Record {
        if !self.counts_requests_in_flight {
            let experiments = self.record.experiments.iter_mut();
            for point in experiments.flat_map(|experiment| &mut experiment.progress_points) {
                if let Some(counted) = unpadded(point) {
                    *point = counted;
                }
            }
        }
        self.record
    }
}

/// The point for which AMD's profiler writes this latency line, if there is one.
fn unpadded(written: &ProgressPoint) -> Option<ProgressPoint> {
    let mut counted = written.clone();
    let difference = counted.in_flight.take()?;
    counted.arrival -= i64::from(written.arrival > written.departure);
    let is_written = (counted.arrival, counted.departure) != (0, 0);
    let fits =
        padded_arrivals(&counted) == written.arrival && counted.requests_in_flight() == difference;
    (is_written && fits).then_some(counted)
}

fn percent(fraction: &str) -> Option<u64> {
    let percent = fraction.parse::<f64>().ok()? * 100.0;
    // coz computes the fraction in single precision.
    let is_whole = (percent - percent.round()).abs() < 1e-3;
    (is_whole && (0.0..=100.0).contains(&percent.round())).then_some(percent.round() as u64)
}
