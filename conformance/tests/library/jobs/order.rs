//! A job's threads: they work at once, keep the order, and do not run ahead.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex};

use symarc::{Cell, ColumnKind, Error, FlatTable, Job, Loader, Source};
use symarc_conformance::recorded;

/// Input N is a table with the unknown key `kN`.
fn job(loader: Loader, inputs: usize) -> Job {
    let table = |name: &std::path::Path| format!(r#"{{"symbols": [], "k{}": 0}}"#, name.display());
    Job::new(loader, (0..inputs).map(|number| number.to_string()))
        .threads(3)
        .open_with(move |name| Ok(Source::from_bytes(name, table(name))))
}

#[test]
fn results_and_warnings_keep_their_order_when_the_first_input_ends_last() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let hearing = heard.clone();
    let loader = Loader::new().on_warning(move |warning| {
        hearing.lock().unwrap().push(format!("warned of {}", warning.path().display()));
    });
    let others_have_read = Barrier::new(3);
    let work = |loader: &Loader, source: Source| {
        if source.name() == "0" {
            others_have_read.wait();
            return loader.load(source);
        }
        let document = loader.load(source);
        others_have_read.wait();
        document
    };
    let take = |path: &std::path::Path, result: Result<_, Error>| {
        heard.lock().unwrap().push(format!("took {}", path.display()));
        result.map(drop)
    };
    job(loader, 3).for_each(work, take).unwrap();
    let expected = ["warned of 0", "took 0", "warned of 1", "took 1", "warned of 2", "took 2"];
    assert_eq!(*heard.lock().unwrap(), expected);
}

#[test]
fn results_do_not_pile_up_and_a_failure_stops_the_rest() {
    let (started, mut taken) = (AtomicUsize::new(0), 0);
    let work = |_: &Loader, _| Ok(started.fetch_add(1, Ordering::SeqCst));
    let stopped = job(Loader::new(), 1000).for_each(work, |_, _| {
        std::thread::yield_now();
        assert!(started.load(Ordering::SeqCst) <= taken + 4);
        taken += 1;
        if taken == 200 { Err("enough") } else { Ok(()) }
    });
    assert_eq!(stopped, Err("enough"));
    assert!(started.into_inner() < 204);
}

#[test]
fn every_cell_has_its_columns_kind() {
    let inputs = [
        "archives/causal-omnitrace-1.8.json",
        "archives/causal-rocprofsys.json",
        "binaries/ledger-gcc-O2",
        "../samples/causal/coz.jsonl",
        "../samples/causal/mesh.coz",
    ];
    let job = Job::new(Loader::new(), inputs.map(recorded));
    for &table in FlatTable::ALL {
        let columns = table.columns();
        let mut is_filled = vec![false; columns.len()];
        let check = |cells: &[Cell<'_>]| {
            assert_eq!(cells.len(), columns.len());
            for (position, cell) in cells.iter().enumerate() {
                let kind = match cell {
                    Cell::Text(_) => ColumnKind::Text,
                    Cell::Bits(_) => ColumnKind::Bits,
                    Cell::Unsigned(_) => ColumnKind::Unsigned,
                    Cell::Signed(_) => ColumnKind::Signed,
                    Cell::Float(_) => ColumnKind::Float,
                    Cell::Bool(_) => ColumnKind::Bool,
                    _ => continue,
                };
                assert_eq!(kind, columns[position].kind, "{table}: {:?}", columns[position]);
                is_filled[position] = true;
            }
            Ok::<(), Error>(())
        };
        job.for_each_row(table, check).unwrap();
        assert!(!is_filled.contains(&false), "{table}: {is_filled:?}");
    }
}

#[test]
fn the_manual_lists_every_column() {
    let manual = include_str!("../../../../docs/tables.md");
    let section =
        |heading: &str| manual.split_once(heading).unwrap().1.split("\n#").next().unwrap();
    for &table in FlatTable::ALL {
        let text = [section("\n## Columns"), section(&format!("\n### `{table}`"))].concat();
        for column in table.columns() {
            assert!(text.contains(&format!("`{}`", column.name)), "{table}: {}", column.name);
        }
    }
}
