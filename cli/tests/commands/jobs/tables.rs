//! `export`.

use rstest::rstest;
use symarc::{AddressRange, Convention, Format, InlinedSymbol, LineRow, Symbol, SymbolTable};
use symarc_conformance::write;

use crate::shell::Shell;

const PEER: &str = "python3 conformance/peers/tables_peer.py";

#[rstest]
#[case(
    "symbols rows inlines",
    "archives/{mesh,edge-values,raw-bytes}.json conformance/frozen/1/table.json"
)]
#[case("experiments progress-points samples", "run-*.json extremes.json")]
#[ignore = "needs python3"]
fn python_finds_the_recordings_values(#[case] tables: &str, #[case] inputs: &str) {
    Shell::new().ok(&format!(
        r#"sed -E 's/("(hash|symbol_address)": )[0-9]+/\118446744073709551615/; s/"delta": /&-/; s/"step"/"=1+1"/' \
            archives/causal-rocprofsys.json >extremes.json
        for file in archives/causal-*.json; do sed "/startup_time/s/8/$((++run))/" $file >run-$run.json; done
        for table in {tables}; do
            for format in csv jsonl; do symarc export {inputs} --table $table -o rows.$format; done
            {PEER} $table rows.csv rows.jsonl {inputs}
        done"#
    ));
}

#[test]
#[ignore = "needs python3"]
fn any_text_stays_text_and_comes_back() {
    let texts: [&[u8]; _] = [
        b"=cmd|' /C calc'!A0",
        b"+[NSObject new]",
        b"-2+3",
        b"@SUM(A1)",
        b"\t=1",
        b"\r=1",
        b"\n=1",
        b"  =1",
        b"'",
        b"'=1",
        b"a,\"b\"\r\nc",
        b"nul\0l",
        b"caf\xe9",
        b"caf\\xe9",
        b"\\\xe9",
        b"\\x5c\\x00",
        b"c:\\x64\\a.c",
        "caf\u{e9}\u{2028}".as_bytes(),
    ];
    let symbols = texts.map(|text| {
        let mut symbol = Symbol::new(text, AddressRange::at(u64::MAX));
        symbol.file = text.into();
        symbol.rows.push(LineRow::new(symbol.address, text, 1));
        symbol.inlines.push(InlinedSymbol::new(text, text, 2));
        symbol
    });
    let shell = Shell::new();
    let table = SymbolTable::new(Convention::Symarc, symbols.into());
    shell.0.write("=odd.json", write(&table.into(), Format::Json));
    shell.ok(&format!(
        "for table in symbols rows inlines; do
            for format in csv jsonl; do symarc export =odd.json --table $table -o rows.$format; done
            {PEER} $table rows.csv rows.jsonl =odd.json
        done
        grep -qF 'c:\\x64\\a.c' rows.csv"
    ));
}

#[test]
fn a_table_is_filtered_and_compressed() {
    let shell = Shell::new();
    let export = "symarc export binaries/ledger-gcc-O2 --table symbols --function-scope '^main$'";
    let row = shell.json(&format!("{export} -o - --format jsonl"));
    assert_eq!((&row["low"], &row["size"]), (&"0x0000000000001040".into(), &56.into()));
    shell.ok(&format!("{export} -o a.csv.gz; gzip -dc a.csv.gz | cmp - <({export} -o -)"));
}

#[rstest]
#[case("--table samples -o a.csv", 0, "it is no causal profile, so it adds no rows")]
#[case("--table rows -o a.json", 2, "use .csv or .jsonl")]
#[case("--table rows -o - >/dev/full", 1, "standard output: No space left")]
#[case("--table rows -o /dev/full --format csv --keep-going", 1, "/dev/full: No space left")]
fn a_mistake_is_named(#[case] flags: &str, #[case] status: i32, #[case] message: &str) {
    Shell::new().fails(&format!("symarc export archives/mesh.json {flags}"), status, message);
}
