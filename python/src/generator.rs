//! The test kit's generator.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use symarc_testkit::{Case, Feature, Format, Kind, Layout};

use crate::value::value;
use crate::{arguments, trial};

#[pyclass(frozen, module = "symarc._native")]
pub(crate) struct Generator(symarc_testkit::Generator);

#[pymethods]
impl Generator {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "Python gives them by keyword")]
    fn new(
        seed: u64,
        formats: Vec<String>,
        kinds: Vec<String>,
        layouts: Vec<String>,
        class_version: Option<i64>,
        utf8: bool,
        xml_root: Option<&str>,
        without: Vec<String>,
    ) -> PyResult<Self> {
        let mut generator = symarc_testkit::Generator::new(seed)
            .formats(&named("format", &formats, Format::ARCHIVES, Format::extension)?)
            .kinds(&named("kind", &kinds, Kind::ALL, Kind::name)?)
            .layouts(&named("layout", &layouts, Layout::ALL, Layout::name)?)
            .without(&named("feature", &without, Feature::ALL, Feature::name)?);
        if let Some(latest) = arguments::class_version(class_version)? {
            generator = generator.class_version(latest);
        }
        if utf8 {
            generator = generator.only_utf8();
        }
        if let Some(root) = xml_root {
            generator = generator.xml_root(arguments::xml_root(root)?);
        }
        Ok(Self(generator))
    }

    fn case<'py>(&self, py: Python<'py>, number: u64) -> PyResult<Bound<'py, PyAny>> {
        case_value(py, py.detach(|| self.0.case(number)))
    }

    fn case_from_bytes<'py>(&self, py: Python<'py>, data: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        case_value(py, py.detach(|| self.0.case_from_bytes(data)))
    }

    #[staticmethod]
    fn first_difference(layout: &str, expected: &[u8], output: &[u8]) -> PyResult<Option<String>> {
        let layouts = Layout::ALL.iter().map(|&layout| (layout.name(), layout));
        let layout = arguments::one_of("layout", layout, layouts)?;
        Ok(symarc_testkit::first_difference(layout, expected, output))
    }

    fn try_reader<'py>(
        &self,
        reply: &Bound<'py, PyAny>,
        count: u64,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = reply.py();
        let mut findings = Vec::new();
        let report = trial::run(&self.0, reply, count)?;
        for finding in report.findings {
            findings.push(value!(
                py,
                "symarc.testkit",
                Finding {
                    problem: finding.problem.name(),
                    cause: feature_names(py, &finding.cause)?,
                    detail: finding.detail,
                    traceback: py.None(),
                    count: finding.count,
                    case: case_value(py, finding.case)?,
                }
            )?);
        }
        value!(
            py,
            "symarc.testkit",
            Report {
                findings: PyTuple::new(py, findings)?,
                cases: report.files,
                compared: report.compared,
            }
        )
    }
}

/// Those of `all` that have these names.
fn named<T: Copy>(
    what: &str,
    names: &[String],
    all: &[T],
    name_of: fn(T) -> &'static str,
) -> PyResult<Vec<T>> {
    let choices = || all.iter().map(|&choice| (name_of(choice), choice));
    names.iter().map(|name| arguments::one_of(what, name, choices())).collect()
}

fn case_value(py: Python<'_>, case: Case) -> PyResult<Bound<'_, PyAny>> {
    value!(
        py,
        "symarc.testkit",
        Case {
            verdict: if case.is_valid() { "accept" } else { "refuse" },
            data: case.bytes,
            format: case.format.extension(),
            kind: case.kind.name(),
            layout: case.layout.name(),
            reason: case.reason,
            field: case.field,
            features: feature_names(py, &case.features)?,
            _expected: case.expected,
        }
    )
}

fn feature_names<'py>(py: Python<'py>, features: &[Feature]) -> PyResult<Bound<'py, PyTuple>> {
    PyTuple::new(py, features.iter().map(|feature| feature.name()))
}
