//! What a trial found.

use std::collections::HashMap;
use std::path::Path;
use std::{fs, io};

use serde_json::json;

use crate::{Case, Feature};

/// The result of [`Generator::try_reader`](crate::Generator::try_reader), which has an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How many files the reader was tried on, before any was minimized.
    pub files: u64,
    /// For how many of them it gave values to compare.
    pub compared: u64,
    /// One finding for each cause, the gravest problems first.
    pub findings: Vec<Finding>,
}

/// One fault of a reader, with a minimized file that shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What went wrong.
    pub problem: Problem,
    /// The features that the file could not do without. With none, ordinary files show the fault.
    pub cause: Vec<Feature>,
    /// What the reader said or did, on one line that is safe to print.
    pub detail: String,
    /// The path of the value that changed, or of the defect.
    pub field: Option<String>,
    /// How many of the files failed in this way.
    pub count: u64,
    /// The number of the first of them.
    pub first_number: u64,
    /// The name under which [`Report::save`] saves the minimized file.
    pub file_name: String,
    /// The minimized file.
    pub case: Case,
}

/// A way in which a reader can go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Problem {
    /// It crashed.
    Crash,
    /// It did not finish in time.
    Hang,
    /// A value of a valid file came back changed.
    Changed,
    /// It accepted a broken file.
    Accepted,
    /// It refused a valid file.
    Refused,
    /// It accepted a valid file, and printed something that is not JSON.
    BadOutput,
}

impl Problem {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::Hang => "hang",
            Self::Changed => "changed",
            Self::Accepted => "accepted",
            Self::Refused => "refused",
            Self::BadOutput => "bad-output",
        }
    }
}

impl Report {
    /// Saves each finding's file in a folder, which is made if need be, and this report as
    /// `report.json`. Files of the same names are replaced.
    pub fn save(&self, folder: impl AsRef<Path>) -> io::Result<()> {
        let folder = folder.as_ref();
        fs::create_dir_all(folder)?;
        for finding in &self.findings {
            fs::write(folder.join(&finding.file_name), &finding.case.bytes)?;
        }
        fs::write(folder.join("report.json"), self.to_json() + "\n")
    }

    /// The report as one line of JSON. A finding has the keys of a manifest's line, and its own.
    pub fn to_json(&self) -> String {
        let mut findings = Vec::new();
        for finding in &self.findings {
            let mut entry = finding.case.manifest_entry(&finding.file_name);
            entry["field"] = json!(finding.field);
            entry["problem"] = json!(finding.problem.name());
            entry["cause"] = finding.cause.iter().map(|feature| feature.name()).collect();
            entry["detail"] = json!(finding.detail);
            entry["count"] = json!(finding.count);
            entry["first_number"] = json!(finding.first_number);
            findings.push(entry);
        }
        json!({"files": self.files, "compared": self.compared, "findings": findings}).to_string()
    }
}

/// Names each file after its problem and its cause, such as `changed-nul.json`.
pub(super) fn name_files(findings: &mut [Finding]) {
    let mut uses = HashMap::new();
    for finding in findings {
        let mut stem = finding.problem.name().to_owned();
        for feature in &finding.cause {
            stem += &format!("-{feature}");
        }
        let format = finding.case.format;
        let times = uses.entry((stem.clone(), format)).or_insert(0);
        *times += 1;
        finding.file_name = match *times {
            1 => format!("{stem}.{format}"),
            times => format!("{stem}-{times}.{format}"),
        };
    }
}
