//! A job holds only a few of its inputs at a time.

use rstest::rstest;
use symarc::{AddressRange, Convention, Format, Symbol, SymbolTable};
use symarc_conformance::write;

use crate::shell::Shell;

#[rstest]
#[ignore = "needs GNU time"]
fn sixty_ranks_take_no_more_memory_than_a_few(
    #[values("convert --out-dir out --format msgpack", "check", "export --table rows -o a.csv")]
    command: &str,
) {
    // One long path makes a rank large in memory, and still quick to read.
    const RANK_KIB: usize = 1024;
    let mut symbol = Symbol::new("main", AddressRange::at(1));
    symbol.file = "a".repeat(RANK_KIB << 10).into();
    let table = SymbolTable::new(Convention::Symarc, vec![symbol]);
    let shell = Shell::new();
    shell.0.write("rank", write(&table.into(), Format::Bincode));

    let peak_kib = |ranks: usize| {
        shell.ok(&format!(
            "mkdir {ranks}; for rank in $(seq {ranks}); do ln rank {ranks}/$rank; done
            /usr/bin/time -f %M -o peak symarc {command} {ranks} --threads 2"
        ));
        shell.ok("cat peak").trim().parse::<usize>().unwrap()
    };
    let (few, many) = (peak_kib(4), peak_kib(60));
    assert!(many < few + 15 * RANK_KIB, "{few} KiB, then {many} KiB");
}
