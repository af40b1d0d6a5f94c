//! What a job tells its caller of each input.

use symarc::{Document, Job, Loader, Output, Source};
use symarc_conformance::{Scratch, bytes_of, recorded};

#[test]
fn a_conversion_lists_only_what_it_has_written() {
    let scratch = Scratch::default();
    let good = scratch.write("good.xml", bytes_of("archives/mesh.xml"));
    let bad = scratch.write("bad.xml", "");
    let job = Job::new(Loader::new(), [&bad, &good]).keep_going(|_| {});
    let written = job.convert(scratch.path("out"), &Output::from_extension("json").unwrap());
    assert_eq!(written.unwrap(), [(good, scratch.path("out/good.json"))]);
    assert_eq!(scratch.read("out/good.json"), bytes_of("archives/mesh.json"));
}

#[test]
fn an_input_that_cannot_be_merged_is_the_errors_path() {
    let inputs = ["archives/causal-rocprofsys.json", "archives/mesh.json"].map(recorded);
    let error = Job::new(Loader::new(), &inputs).merge().unwrap_err();
    assert_eq!(error.path(), Some(inputs[1].as_path()));
}

#[test]
fn a_merge_of_one_kind_leaves_out_the_other_wherever_it_stands() {
    let [profile, table] = ["archives/causal-rocprofsys.json", "archives/mesh.json"].map(recorded);
    let alone = |path| Job::new(Loader::new(), [path]).merge().unwrap();
    for inputs in [[&profile, &table], [&table, &profile]] {
        let job = Job::new(Loader::new(), inputs);
        assert_eq!(job.merge_profiles().unwrap_err().path(), Some(table.as_path()));
        assert_eq!(job.merge_tables().unwrap_err().path(), Some(profile.as_path()));

        let job = job.keep_going(|_| {});
        assert_eq!(Document::from(job.merge_profiles().unwrap()), alone(&profile));
        assert_eq!(Document::from(job.merge_tables().unwrap()), alone(&table));
    }
}

#[test]
fn the_output_for_one_gpu_is_not_current_for_another() {
    let (scratch, library) = (Scratch::default(), recorded("gpu/libsaxpy-compressed.so"));
    let extract = |target: &'static str, folder: &str| {
        let job = Job::new(Loader::new(), [&library])
            .open_with(move |path| Source::open(path)?.code_object(target));
        job.extract(scratch.path(folder), &Output::from_extension("sym").unwrap()).unwrap();
        scratch.read(&format!("{folder}/libsaxpy-compressed.so.sym"))
    };
    let (first, second) = (extract("gfx1030", "used"), extract("gfx90a", "used"));
    assert!(first != second && second == extract("gfx90a", "fresh"));
}
