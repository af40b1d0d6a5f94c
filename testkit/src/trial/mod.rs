//! Tries a reader on many files, and boils what goes wrong down to a few small ones.
//!
//! 1. Each file is given to the reader. Where the reply does not suit the verdict, that is a
//!    **symptom**, and the file is a **failure**.
//! 2. A failure's plan is minimized for as long as it shows the same symptom. The features that are
//!    left are its **cause**.
//! 3. Failures that a known cause explains are counted under it. Step 2 is repeated for the rest.
//!
//! Each cause becomes a **finding**.

mod all_cores;
mod causes;
mod compare;
mod minimize;
mod program;
mod reader;
mod report;
mod simpler;
mod symptom;
mod watch;

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Generator, write};
use all_cores::on_all_cores;
use causes::Failure;
use symptom::Symptom;

pub use compare::first_difference;
pub use program::Program;
pub use reader::{Reader, Reply};
pub use report::{Finding, Problem, Report};

impl Generator {
    /// Tries a reader on the first `count` files, on all cores, and minimizes what it gets wrong.
    /// The only errors are those that the reader returns.
    ///
    /// ```
    /// use symarc_testkit::{Feature, Format, Generator, Kind, Problem, Reply};
    ///
    /// let reader = |file: &[u8], _: Format| match serde_json::from_slice::<serde_json::Value>(file) {
    ///     Ok(value) => Reply::Accepted(value.to_string().into_bytes()),
    ///     Err(error) => Reply::Refused(error.to_string()),
    /// };
    /// let generator = Generator::new(1).formats(&[Format::Json]).kinds(&[Kind::Edge]);
    /// let report = generator.try_reader(&reader, 40)?;
    ///
    /// let finding = report.findings.iter().find(|it| it.cause == [Feature::NotUtf8]).unwrap();
    /// assert_eq!(finding.problem, Problem::Refused);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn try_reader(&self, reader: &dyn Reader, count: u64) -> io::Result<Report> {
        let compared = AtomicU64::new(0);
        let failures = on_all_cores(count, |number| {
            let plan = self.plan(number);
            let reply = reader.read(&write::file(&plan), plan.format)?;
            if symptom::is_compared(&plan, &reply) {
                compared.fetch_add(1, Ordering::Relaxed);
            }
            Ok(Symptom::of(&plan, &reply).map(|symptom| Failure::new(number, &plan, symptom)))
        })?;
        let findings = causes::findings(self, reader, failures)?;
        Ok(Report { files: count, compared: compared.into_inner(), findings })
    }
}
