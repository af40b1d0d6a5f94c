//! Writes the text form, as AMD's profiler does.

use std::io::{self, Write};

use symarc_model::{CausalProfile, Experiment, ProgressPoint, Record};

use super::padded_arrivals;

/// Writes a profile as the `.coz` text of AMD's profiler, which coz's viewer opens. It does no
/// buffering. Of the selections and samples, only their [names](symarc_model::Code) are kept.
///
/// ```
/// let mut profile = symarc_model::CausalProfile::default();
/// profile.records.push(Default::default());
/// let mut text = Vec::new();
/// symarc_interop::write_coz(&mut text, &profile)?;
/// assert_eq!(text, b"startup\ttime=0\nruntime\ttime=0\n");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn write_coz(mut out: impl Write, profile: &CausalProfile) -> io::Result<()> {
    for (position, record) in profile.records.iter().enumerate() {
        if position > 0 {
            writeln!(out)?;
        }
        write_record(&mut out, record)?;
    }
    Ok(())
}

fn write_record(out: &mut dyn Write, record: &Record) -> io::Result<()> {
    writeln!(out, "startup\ttime={}", record.startup_time)?;
    for experiment in &record.experiments {
        write_experiment(out, experiment)?;
    }
    writeln!(out, "runtime\ttime={}", record.runtime)?;
    for sample in &record.samples {
        let name = sample.code().name();
        write_named(
            out,
            "samples\tlocation=",
            if name.is_empty() { &sample.location } else { &name },
        )?;
        writeln!(out, "\tcount={}", sample.count)?;
    }
    Ok(())
}

fn write_experiment(out: &mut dyn Write, experiment: &Experiment) -> io::Result<()> {
    let Experiment { virtual_speedup, duration, selected, .. } = experiment;
    write_named(out, "experiment\tselected=", &experiment.selection.code().name())?;
    write!(out, "\tspeedup={}.{:02}", virtual_speedup / 100, virtual_speedup % 100)?;
    writeln!(out, "\tduration={duration}\tselected-samples={selected}")?;
    experiment.progress_points.iter().try_for_each(|point| write_point(out, point))
}

fn write_point(out: &mut dyn Write, point: &ProgressPoint) -> io::Result<()> {
    if point.delta != 0 {
        write_named(out, "throughput-point\tname=", point.name.demangled())?;
        writeln!(out, "\tdelta={}", point.delta)?;
    }
    let arrivals = match point.in_flight {
        Some(_) => point.arrival,
        None if (point.arrival, point.departure) == (0, 0) => return Ok(()),
        None => padded_arrivals(point),
    };
    write_named(out, "latency-point\tname=", point.name.demangled())?;
    let (departures, difference) = (point.departure, point.requests_in_flight());
    writeln!(out, "\tarrivals={arrivals}\tdepartures={departures}\tdifference={difference}")
}

/// The format has no escapes, so a byte that would end the field or the line is spelled out.
fn write_named(out: &mut dyn Write, start: &str, name: &[u8]) -> io::Result<()> {
    let is_separator = |byte: &u8| b"\t\r\n\0".contains(byte);
    out.write_all(start.as_bytes())?;
    for piece in name.split_inclusive(is_separator) {
        match piece.split_last() {
            Some((last, text)) if is_separator(last) => {
                out.write_all(text)?;
                write!(out, "{}", last.escape_ascii())?;
            }
            _ => out.write_all(piece)?,
        }
    }
    Ok(())
}
