//! Saved profiles and logs, with their frames named.

use std::io::{self, Cursor, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};
use symarc::{Stop, WarningKind};
use symarc_profiles::{Event, Format, Frame, Gap, Hotspot, Label, Lack, Options, Summary};

use crate::arguments::{self, FilePath, Input};
use crate::distinct::Distinct;
use crate::error::{self, Failure, wrong_value};
use crate::loader::Loader;
use crate::value::{self, Object, text, value};
use crate::{warning, work};

/// How a profile or a log is named.
#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Naming(Options);

#[pymethods]
impl Naming {
    #[new]
    fn new(
        loader: Loader,
        budget: usize,
        provided: Vec<(FilePath, FilePath)>,
        kernel_files: Vec<FilePath>,
        jit_dir: Option<FilePath>,
        salvage: bool,
    ) -> Self {
        let mut options = Options::new(loader.inner).memory_budget(budget).salvage(salvage);
        for (name, file) in provided {
            options = options.provide(name.0, file.0);
        }
        for file in kernel_files {
            options = options.provide(symarc_profiles::KERNEL, file.0);
        }
        let options = jit_dir.into_iter().fold(options, |options, dir| options.jit_dir(dir.0));
        Self(options.on_progress(|_| match Stop::check() {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }))
    }

    fn profile(&self, py: Python<'_>, input: Input) -> PyResult<Profile> {
        let name = input.name.clone();
        self.run(py, input, move |input, options| {
            let profile = symarc_profiles::symbolize(input, options)?;
            if let Some(damage) = &profile.summary().damage {
                let message = format!("{damage}; only the samples before that are taken");
                warning::keep_message(WarningKind::Salvaged, &name, message);
            }
            Ok(Profile { inner: Arc::new(profile), name })
        })
    }

    fn log<'py>(&self, py: Python<'py>, input: Input) -> Object<'py> {
        let (named, counts) = self.run(py, input, |input, options| {
            let mut named = Vec::new();
            let counts = symarc_profiles::symbolize_log(input, options, &mut named)?;
            Ok((named, counts))
        })?;
        value!(py, "symarc", Log { text: text(py, &named)?, summary: summary(py, &counts)? })
    }
}

impl Naming {
    fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        Input { name, content }: Input,
        work: impl FnOnce(symarc_profiles::Input, &Options) -> Result<T, Failure> + Send + 'static,
    ) -> PyResult<T> {
        let options = self.0.clone();
        work::run(py, move || {
            let input = match content {
                Some(content) => symarc_profiles::Input::from_reader(name, Cursor::new(content)),
                None => symarc_profiles::Input::open(name),
            };
            let outcome = work(input?, &options);
            // The summary has these, with what they cost.
            warning::take_paths(WarningKind::NoDebugInfo);
            warning::take_paths(WarningKind::UnreadableModule);
            outcome
        })
    }
}

#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Profile {
    inner: Arc<symarc_profiles::Profile>,
    name: PathBuf,
}

#[pymethods]
impl Profile {
    fn events<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        value::tuple(py, self.inner.events(), |py, Event { name, unit, total, .. }| {
            value!(py, "symarc", Event { name: name, unit: unit, total: total })
        })
    }

    fn summary<'py>(&self, py: Python<'py>) -> Object<'py> {
        summary(py, self.inner.summary())
    }

    fn hottest<'py>(
        &self,
        py: Python<'py>,
        event: Option<&str>,
        by_line: bool,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (profile, event) = (&self.inner, self.event(event)?);
        let find = || match by_line {
            true => profile.hottest_lines(event),
            false => profile.hottest_functions(event),
        };
        value::all(py, py.detach(find), |py, spot| {
            let Hotspot { function, binary, file, line, own, total, .. } = spot;
            value!(
                py,
                "symarc",
                Hotspot {
                    function: function,
                    binary: binary,
                    file: file,
                    line: line,
                    own: own,
                    total: total,
                }
            )
        })
    }

    /// Equal frames share one object.
    fn stacks<'py>(
        &self,
        py: Python<'py>,
        event: Option<&str>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (event, mut distinct, mut objects) = (self.event(event)?, Distinct::default(), vec![]);
        let samples = self.inner.samples().filter(|sample| sample.value(event) != 0);
        value::all(py, samples, |py, sample| {
            let numbers = Vec::from_iter(sample.frames().map(|it| distinct.number_of(&it)));
            objects.extend(value::all(py, &distinct.values[objects.len()..], stack_frame)?);
            let labels = value::tuple(py, sample.labels(), |py, (key, label)| match label {
                Label::Text(text) => (key, text).into_pyobject(py),
                Label::Number(number) => (key, number).into_pyobject(py),
            });
            value!(
                py,
                "symarc",
                Stack {
                    frames: PyTuple::new(py, numbers.iter().map(|&number| &objects[number]))?,
                    value: sample.value(event),
                    labels: labels?,
                }
            )
        })
    }

    fn save(
        &self,
        py: Python<'_>,
        loader: Loader,
        path: FilePath,
        format: Option<&str>,
        event: Option<&str>,
    ) -> PyResult<()> {
        let format = format.map(format_named).transpose()?.or(Format::from_path(&path.0));
        let (write, input) = (self.writer(format, event)?, self.name.clone());
        work::run(py, move || Ok(loader.inner.report_file(path.0, [input])?.save(write)?))
    }

    fn to_bytes<'py>(
        &self,
        py: Python<'py>,
        format: &str,
        event: Option<&str>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let write = self.writer(Some(format_named(format)?), event)?;
        let written = work::run(py, move || {
            let mut bytes = Vec::new();
            write(&mut bytes).map_err(symarc::Error::from)?;
            Ok(bytes)
        });
        Ok(PyBytes::new(py, &written?))
    }

    fn name<'py>(&self, py: Python<'py>) -> Bound<'py, PyString> {
        value::path(py, &self.name)
    }
}

impl Profile {
    fn event(&self, name: Option<&str>) -> PyResult<&Event> {
        name.map_or(Ok(&self.inner.events()[0]), |name| self.inner.event(name).map_err(wrong_value))
    }

    fn writer(
        &self,
        format: Option<Format>,
        event: Option<&str>,
    ) -> PyResult<impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + use<>> {
        let is_pprof = match format {
            Some(Format::Pprof) => true,
            Some(Format::Folded) => false,
            Some(Format::FlameGraph) => {
                return Err(wrong_value("only the command draws flame graphs; save .folded"));
            }
            None => return Err(wrong_value("use .pb.gz, .pprof or .folded, or give format=")),
        };
        let (profile, event) = (self.inner.clone(), self.event(event)?.clone());
        Ok(move |out: &mut dyn Write| match is_pprof {
            true => profile.write_pprof(out),
            false => profile.write_folded(&event, out),
        })
    }
}

fn format_named(name: &str) -> PyResult<Format> {
    arguments::one_of("format", name, [("pprof", Format::Pprof), ("folded", Format::Folded)])
}

fn stack_frame<'py>(py: Python<'py>, frame: &Frame<'_>) -> Object<'py> {
    value!(
        py,
        "symarc",
        StackFrame {
            function: frame.function,
            file: frame.file,
            line: frame.line,
            column: frame.column,
            inlined: frame.is_inlined,
            binary: frame.binary,
            address: frame.address,
        }
    )
}

fn summary<'py>(py: Python<'py>, summary: &Summary) -> Object<'py> {
    let damage = summary.damage.as_ref().map(|damage| error::profile_exception(py, damage));
    value!(
        py,
        "symarc",
        Summary {
            total: summary.total,
            named: summary.named,
            gaps: value::tuple(py, &summary.gaps, gap)?,
            notes: PyTuple::new(py, &summary.notes)?,
            damage: damage.transpose()?,
        }
    )
}

fn gap<'py>(py: Python<'py>, gap: &Gap) -> Object<'py> {
    let lacks = match gap.lack {
        Lack::Name => "name",
        Lack::Callers => "callers",
        Lack::Line => "line",
    };
    value!(
        py,
        "symarc",
        Gap {
            binary: &gap.binary,
            build_id: Some(&gap.build_id).filter(|build_id| !build_id.is_empty()),
            lacks: lacks,
            count: gap.count,
            innermost: gap.innermost,
            cause: &gap.cause,
        }
    )
}
