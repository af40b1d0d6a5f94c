//! Help, completions, and ordinary mistakes.

use rstest::rstest;

use crate::shell::Shell;

#[test]
fn every_help_has_examples_and_every_command_completes() {
    let shell = Shell::new();
    let (help, completions) = (shell.ok("symarc --help"), shell.ok("symarc completions bash"));
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let commands = Vec::from_iter(listed.filter(|command| *command != "help"));
    assert_eq!(commands.len(), 19);
    for command in commands.into_iter().chain(["cache prune"]) {
        assert!(
            shell
                .ok(&format!("symarc {command} --help"))
                .contains(&format!("Examples:\n  symarc {command}"))
        );
        assert!(completions.contains(command.rsplit(' ').next().unwrap()));
    }
}

#[rstest]
#[case("convert archives/mesh.json a.txt", 2, "a.txt: its extension names no format")]
#[case("find main binaries/plugin.so", 1, "the file comes first, and then the name")]
#[case("convert missing.json a.xml", 1, "missing.json: No such file")]
#[case("convert archives/mesh.json missing/a.xml", 1, "missing/a.xml: No such file")]
#[case("convert archives a.xml", 1, "archives: Is a directory")]
#[case("convert binaries/plugin.so a.json", 1, "use `symarc extract`")]
#[case("convert conformance/frozen/1/table.symidx a.json", 1, "an index does not convert back")]
#[case("extract archives/mesh.json a.xml", 1, "use `symarc convert`")]
#[case(
    "list archives/mesh.json --function-scope 'add('",
    2,
    "filter `add(`: at byte 4: `(` is not closed"
)]
#[case("lookup binaries/plugin.so main", 2, "expected an address")]
#[case("lookup", 2, "required")]
#[case("lookup archives/mesh.json 10 --debug-dir .", 2, "apply only where a binary is read")]
#[case("lookup conformance/frozen/1/table.symidx 10 --remap /a=/b", 2, "not apply to an index")]
#[case("list binaries/plugin.so --debug-dir missing", 2, "no such folder")]
#[case("list archives/mesh.json --binary-scope mesh", 0, "binary filters have no effect")]
#[case("list conformance/frozen/1/table.symidx --source-scope step", 0, "filters see no rows")]
#[case("lookup --pid 1 --maps a 10", 2, "cannot be used with")]
#[case("lookup --pid 4000000000 10", 1, "/proc/4000000000/maps: No such file")]
#[case("check archives/mesh.json --binary archives/mesh.xml", 1, "mesh.xml: not an ELF file")]
fn a_mistake_is_named(#[case] command: &str, #[case] status: i32, #[case] message: &str) {
    Shell::new().fails(&format!("symarc {command}"), status, message);
}
