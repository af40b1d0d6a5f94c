//! A run counts once, however often its files are among the inputs.

use rstest::rstest;

use crate::shell::Shell;

const PROFILE: &str = "archives/causal-rocprofsys.json";

#[rstest]
#[case::named_twice("true", "in/a.json in/a.json")]
#[case::linked("ln in/a.json in/b.json", "in")]
#[case::merged_into_its_folder("symarc merge in -o in/all.bincode", "in")]
#[case::converted_into_itself("symarc convert in --out-dir in --format xml.zst", "in")]
#[case::remapped("symarc convert in/a.json in/b.json --remap /project=/src", "in")]
fn a_copy_is_left_out_and_counted(#[case] copy: &str, #[case] inputs: &str) {
    let shell = Shell::new();
    shell.ok(&format!("mkdir in; cp {PROFILE} in/a.json; {copy}"));
    let told = "it repeats runs that count once; left out 8 experiments and 8 samples\n";
    shell.fails(&format!("symarc merge {inputs} -o - | cmp - {PROFILE}"), 0, told);
    for table in ["experiments", "progress-points", "samples"] {
        let export = format!("symarc export --table {table} -o -");
        let pooled = shell.fails(&format!("{export} {inputs}"), 0, told);
        assert_eq!(pooled.out, shell.ok(&format!("{export} in/a.json")));
    }
}

#[rstest]
#[case::filtered("symarc convert $profile part --format json --source-scope /project/")]
#[case::cut("head -c 40000 $profile >part")]
fn a_part_and_its_whole_give_the_whole(#[case] make: &str) {
    let shell = Shell::new();
    shell.ok(&format!("profile={PROFILE}; {make}"));
    for inputs in [format!("part {PROFILE}"), format!("{PROFILE} part")] {
        let line = format!("symarc merge {inputs} --salvage -o - | cmp - {PROFILE}");
        shell.fails(&line, 0, "left out");
        let line = format!("symarc export {inputs} --salvage --table samples -o -");
        assert_eq!(shell.fails(&line, 0, "left out").out.lines().count(), 1 + 8);
    }
}

#[rstest]
fn the_same_merge_gives_the_same_file(#[values("*.json", ".")] inputs: &str) {
    let shell = Shell::new();
    shell.ok(&format!(
        "mkdir in; for rank in 1 2; do sed /startup_time/s/8/$rank/ {PROFILE} >in/rank$rank.json; done
        cd in; symarc merge {inputs} -o all.json; cp all.json ../first"
    ));
    let again = format!("cd in; symarc merge {inputs} -o all.json && cmp all.json ../first");
    shell.fails(&again, 0, "left out 16 experiments and 16 samples");
    assert_eq!(shell.json("symarc info first --json")["records"], 4);
}
