//! A tree of binaries and debug files → a store of GSYM files, on all cores.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use symarc::extract::Identity;

use crate::bench::Bench;
use crate::measure::{medians, printed_by, process, size};
use crate::report::{Report, Row, Unit};

/// Converts the file `$1` into the folder `$0`.
const CONVERT_ONE: &str = r#"llvm-gsymutil-22 --quiet --convert "$1" -o "$0/${1##*/}.gsym""#;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let (ours, theirs) = (bench.file("store", "ours"), bench.file("store", "theirs"));
    let extract = || {
        let (symarc, packages) = (&bench.symarc, &bench.packages);
        process(
            &[
                symarc,
                &"extract",
                packages,
                &"--format=gsym",
                &"--layout=build-id",
                &"--out-dir",
                &ours,
            ],
            None,
        )
    };

    // The peer takes one file at a time, so it is given the list, and runs once on each core.
    let (list, with_dwarf) = (bench.file("store", "list"), files_with_dwarf(&bench.packages)?);
    fs::write(
        &list,
        String::from_iter(with_dwarf.iter().map(|file| format!("{}\n", file.display()))),
    )?;
    let cores = format!("-P{}", std::thread::available_parallelism()?);
    let mut by_symarc = || empty(&ours).and_then(|()| extract());
    let mut by_llvm = || {
        empty(&theirs)?;
        process(
            &[&"xargs", &"-d\n", &"-n1", &cores, &"sh", &"-c", &CONVERT_ONE, &theirs],
            Some(&list),
        )
    };
    let [symarc, llvm] = medians(bench.slow_rounds(), [&mut by_symarc, &mut by_llvm])?;

    let [our_count, their_count] = [files_under(&ours)?.len(), files_under(&theirs)?.len()];
    ensure!(our_count >= their_count, "symarc wrote {our_count} files, and the peer {their_count}");
    report.add(
        Row::seconds(
            format!("{our_count} Debian binaries → a GSYM store: wall time"),
            symarc.wall_seconds,
        )
        .peer("gsymutil on all cores", llvm.wall_seconds),
    );
    report.note(format!(
        "Writing that store takes {} of memory, and finding it current takes {}.",
        Unit::Bytes.show(symarc.peak_bytes),
        Unit::Seconds.show(extract()?.wall_seconds),
    ));
    Ok(())
}

/// The largest come first, which is the order that keeps the peer's cores busiest.
fn files_with_dwarf(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for file in files_under(folder)? {
        if Identity::read(fs::read(&file)?).is_ok_and(|identity| identity.has_dwarf) {
            found.push((size(&file)?, file));
        }
    }
    found.sort_by(|one, other| other.0.total_cmp(&one.0));
    Ok(found.into_iter().map(|(_, file)| file).collect())
}

fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(printed_by(&[&"find", &folder, &"-type", &"f"])?.lines().map(PathBuf::from).collect())
}

fn empty(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir_all(folder)?)
}
