//! What to optimize, as the dataclasses of `_report.py`.

use std::os::unix::ffi::OsStrExt;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};
use symarc::Document::Profile;
use symarc::WarningKind;
use symarc::causal::{Bucket, Curve, CurveChange, Figure, Pool, ProgramChange, Report};

use crate::arguments::FilePath;
use crate::document::Document;
use crate::error::Failure;
use crate::job::Job;
use crate::loader::Loader;
use crate::value::{self, Object, readable, text, value};
use crate::{warning, work};

/// The profiles of one side of a report.
#[derive(FromPyObject)]
pub(crate) enum Profiles {
    Files(Job),
    /// Each comes with its name.
    Documents(Vec<(Document, FilePath)>),
}

impl Profiles {
    fn add_to(&self, pool: &mut Pool) -> Result<(), Failure> {
        match self {
            Self::Files(job) => job.0.add_to(pool)?,
            Self::Documents(documents) => {
                for (document, name) in documents {
                    let Profile(profile) = &*document.0 else {
                        return Err(Failure::Argument("a symbol table has no experiments"));
                    };
                    pool.add(&*name.0, profile);
                }
            }
        }
        Ok(())
    }
}

/// `paths` are the files and folders of both sides, which its picture must not replace.
#[pyfunction]
pub(crate) fn report(
    py: Python<'_>,
    later: Profiles,
    earlier: Option<Profiles>,
    paths: Vec<FilePath>,
) -> Object<'_> {
    let name = paths.first().map(|path| path.0.clone()).unwrap_or_default();
    let (later, earlier) = work::run(py, move || {
        let mut pool = Pool::default();
        let earlier = earlier.map(|side| side.add_to(&mut pool).map(|()| pool.report()));
        let (earlier, mut pool) = (earlier.transpose()?, pool.into_later());
        later.add_to(&mut pool)?;
        let later = pool.report();
        for shortfall in earlier.iter().chain([&later]).filter_map(|report| report.shortfall) {
            warning::keep_message(WarningKind::TooLittleData, &name, shortfall.to_string());
        }
        Ok((later, earlier))
    })?;
    described(py, &later, earlier.as_ref(), &paths)
}

#[pyfunction]
pub(crate) fn save_picture(
    py: Python<'_>,
    loader: Loader,
    path: FilePath,
    inputs: Vec<FilePath>,
    svg: String,
) -> PyResult<()> {
    work::run(py, move || {
        let file = loader.inner.report_file(path.0, inputs.iter().map(|input| &input.0))?;
        Ok(file.save(|out| out.write_all(svg.as_bytes()))?)
    })
}

fn described<'py>(
    py: Python<'py>,
    report: &Report,
    earlier: Option<&Report>,
    paths: &[FilePath],
) -> Object<'py> {
    let comparison = earlier.map(|earlier| report.against(earlier));
    let comparison = comparison.as_ref();
    let svg = comparison.map_or_else(|| report.svg().to_string(), |it| it.svg().to_string());
    let (program, curves) =
        comparison.map(|it| (&it.program[..], &it.curves[..])).unwrap_or_default();
    let paths_as_bytes = paths.iter().map(|path| PyBytes::new(py, path.0.as_os_str().as_bytes()));
    value!(
        py,
        "symarc",
        Report {
            ranked: value::tuple(py, report.rankings().flatten(), curve)?,
            unranked: value::tuple(py, report.unranked().flatten(), curve)?,
            runs: report.runs,
            experiments: report.experiments,
            impossible: report.impossible,
            against: earlier.map(|earlier| described(py, earlier, None, paths)).transpose()?,
            program_changes: value::tuple(py, program, program_change)?,
            changes: value::tuple(py, curves, curve_change)?,
            svg: svg,
            _text: report.text(comparison, None).to_string(),
            _paths: PyTuple::new(py, paths_as_bytes)?,
        }
    )
}

fn curve<'py>(py: Python<'py>, curve: &Curve) -> Object<'py> {
    let (selection, gain) = (&curve.selection, curve.gain.ok());
    value!(
        py,
        "symarc",
        Curve {
            selection: text(py, &selection.name)?,
            is_function: selection.is_function,
            function: readable(py, &selection.function)?,
            file: text(py, &selection.file)?,
            line: selection.line,
            progress_point: text(py, &curve.point.name)?,
            kind: curve.point.kind.to_string(),
            experiments: curve.experiments(),
            rank: gain.map(|gain| gain.rank),
            verdict: gain.map(|gain| gain.verdict.to_string()),
            gain: optional_figure(py, gain.map(|gain| gain.figure))?,
            missing: curve.gain.err().map(|missing| missing.to_string()),
            impact: optional_figure(py, curve.impact)?,
            disagreement: curve.disagreement.as_ref().map(ToString::to_string),
            speedups: value::tuple(py, &curve.buckets, speedup)?,
        }
    )
}

fn speedup<'py>(py: Python<'py>, bucket: &Bucket) -> Object<'py> {
    value!(
        py,
        "symarc",
        Speedup {
            virtual_speedup: bucket.virtual_speedup,
            experiments: bucket.experiments,
            visits: bucket.visits,
            period: bucket.period(),
            program_speedup: optional_figure(py, bucket.program_speedup)?,
            spread: bucket.spread,
        }
    )
}

fn program_change<'py>(py: Python<'py>, change: &ProgramChange<'_>) -> Object<'py> {
    value!(
        py,
        "symarc",
        ProgramChange {
            progress_point: text(py, &change.point.name)?,
            kind: change.point.kind.to_string(),
            speedup: figure(py, change.speedup)?,
            experiments: change.experiments,
        }
    )
}

fn curve_change<'py>(py: Python<'py>, change: &CurveChange<'_>) -> Object<'py> {
    value!(
        py,
        "symarc",
        CurveChange {
            before: change.before.map(|it| curve(py, it)).transpose()?,
            after: change.after.map(|it| curve(py, it)).transpose()?,
            change: optional_figure(py, change.change)?,
        }
    )
}

fn optional_figure(py: Python<'_>, it: Option<Figure>) -> PyResult<Option<Bound<'_, PyAny>>> {
    it.map(|it| figure(py, it)).transpose()
}

fn figure(py: Python<'_>, figure: Figure) -> Object<'_> {
    let (low, high) = figure.interval.map(|interval| (interval.low, interval.high)).unzip();
    value!(py, "symarc", Figure { value: figure.value, low: low, high: high })
}
