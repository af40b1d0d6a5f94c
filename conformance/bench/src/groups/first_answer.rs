//! The cold first answer: a new process reads a binary, with no index and no cache, and prints the
//! frames at one address. The binary itself is in the page cache.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use symarc::Index;

use crate::bench::{Bench, LARGEST};
use crate::measure::{Words, medians, printed_by, process};
use crate::prebuilt::Prebuilt;
use crate::report::{Report, Row};

/// The time depends on the compilation unit that holds the address, so a figure is the mean of
/// this many processes, each with an address of its own.
const QUESTIONS: usize = 4;

/// Each form of a binary's debug sections, with the option of llvm-objcopy that makes it. Sections
/// that have the form already are copied as they are.
const FORMS: [(&str, &str); 2] = [
    ("compressed", "--compress-debug-sections=zlib"),
    ("decompressed", "--decompress-debug-sections"),
];

struct Question {
    /// The address, in hex.
    address: String,
    /// The innermost frame's `FILE:LINE:`, without the file's folder. A right answer has it.
    place: String,
}

#[derive(Clone, Copy)]
enum Tool {
    Symarc,
    CAgent,
    LlvmSymbolizer,
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    for &workload in &bench.workloads {
        let questions = questions(&symarc::open(Prebuilt::Index.file(bench, workload)?)?)?;
        for (form, option) in FORMS {
            let binary = bench.file(workload, form);
            process(&[&"llvm-objcopy-22", &option, &bench.binary(workload), &binary], None)?;
            let trial = Trial { bench, binary, questions: &questions };
            trial.check(Tool::Symarc)?;
            trial.check(Tool::CAgent)?;
            trial.check(Tool::LlvmSymbolizer)?;

            let mut by_symarc = || trial.mean_seconds(Tool::Symarc);
            let mut by_c_agent = || trial.mean_seconds(Tool::CAgent);
            let mut by_llvm = || trial.mean_seconds(Tool::LlvmSymbolizer);
            let [ours, in_c, peer] = medians(
                bench.rounds_for(workload),
                [&mut by_symarc, &mut by_c_agent, &mut by_llvm],
            )?;
            report.add(
                Row::seconds(format!("first answer, no cache, `{workload}` {form}"), ours)
                    .peer("llvm-symbolizer", peer),
            );
            if workload == LARGEST {
                report.add(
                    Row::seconds(format!("first answer of the C agent, `{workload}` {form}"), in_c)
                        .peer("llvm-symbolizer", peer),
                );
            }
        }
    }
    Ok(())
}

/// Seeded addresses that have a line, so that each of them needs the DWARF.
fn questions(index: &Index) -> Result<Vec<Question>> {
    let mut questions = Vec::new();
    for address in crate::addresses::seeded_in(index, QUESTIONS * 10)? {
        let Some(frame) = index.lookup(address).next() else { continue };
        let path = String::from_utf8_lossy(frame.file);
        if let Some(file) = Path::new(&*path).file_name()
            && frame.line != 0
        {
            let place = format!("{}:{}:", file.display(), frame.line);
            questions.push(Question { address: format!("{address:#x}"), place });
        }
    }
    ensure!(questions.len() >= QUESTIONS, "too few addresses have a line");
    questions.truncate(QUESTIONS);
    Ok(questions)
}

/// The questions, put to one form of one workload.
struct Trial<'a> {
    bench: &'a Bench,
    binary: PathBuf,
    questions: &'a [Question],
}

impl Trial<'_> {
    fn check(&self, tool: Tool) -> Result<()> {
        for question @ Question { address, place } in self.questions {
            let answer = printed_by(&self.command(tool, question))?;
            let binary = self.binary.display();
            ensure!(answer.contains(place), "{binary}: expected {place} at {address}:\n{answer}");
        }
        Ok(())
    }

    fn mean_seconds(&self, tool: Tool) -> Result<f64> {
        let mut seconds = 0.0;
        for question in self.questions {
            seconds += process(&self.command(tool, question), None)?.wall_seconds;
        }
        Ok(seconds / self.questions.len() as f64)
    }

    fn command<'a>(&'a self, tool: Tool, question: &'a Question) -> Box<Words<'a>> {
        let address: &dyn AsRef<OsStr> = &question.address;
        match tool {
            Tool::Symarc => {
                Box::new([&self.bench.symarc, &"lookup", &self.binary, address, &"--no-cache"])
            }
            Tool::CAgent => Box::new([&self.bench.c_agent, &self.binary, address]),
            // llvm-symbolizer prefers an installed debug file with the same build id to the file
            // that it is given, so it is sent to a folder that has none.
            Tool::LlvmSymbolizer => Box::new([
                &"llvm-symbolizer-22",
                &"--inlines",
                &"--no-debuginfod",
                &"--debug-file-directory",
                &self.bench.scratch,
                &"--obj",
                &self.binary,
                address,
            ]),
        }
    }
}
