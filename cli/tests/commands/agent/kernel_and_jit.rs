//! `lookup --pid` for code that lies in no binary.

use crate::shell::Shell;

/// Sets `$address` to a byte inside the kernel's `schedule`, by the kernel's own list.
const SCHEDULE: &str =
    "address=$(printf %x $((0x$(awk '$3 == \"schedule\" { print $1 }' /proc/kallsyms) + 5)))";

#[test]
#[ignore = "needs root, to whom the kernel shows its addresses"]
fn the_kernel_has_names_in_a_running_process_but_not_in_saved_maps() {
    let shell = Shell::new();
    let answer = shell.json(&format!("{SCHEDULE}; symarc lookup --json --pid $$ $address"));
    assert_eq!(answer["frames"][0]["function"], "schedule");
    assert_eq!(answer["module"], "[kernel.kallsyms]");

    let saved = shell.run(&format!("{SCHEDULE}; symarc lookup --maps /proc/$$/maps $address"));
    assert_eq!(saved.out, "??\n??:0:0\n\n");
}

#[test]
#[ignore = "needs user namespaces, and a kernel that hides its addresses in them, as by default"]
fn hidden_addresses_get_one_warning_that_says_how_to_show_them() {
    let lookup = "symarc lookup --json --pid $$ ffffffff81000010 ffffffff81000020; exit $?";
    let line = format!("unshare --map-root-user sh -c '{lookup}'");
    let ran = Shell::new().fails(&line, 1, "kptr_restrict");
    assert_eq!(ran.err.lines().count(), 1, "{ran:?}");
    assert_eq!(ran.out.matches(r#""reason":"unreadable","error":"/proc/kallsyms: "#).count(), 2);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_containers_perf_map_is_found_by_its_own_id_in_its_own_tmp_also_after_its_end() {
    let script = r#"mkfifo to-container from-container questions answers
        unshare --map-root-user --mount --pid --fork sh -c '
            mount -t tmpfs none /tmp; echo "100 10 early" >/tmp/perf-1.map; echo
            read line; echo "108 8 late" >>/tmp/perf-1.map' <to-container >from-container & parent=$!
        exec 3>to-container 4<from-container; read <&4
        timeout 60 symarc lookup --pid $(cat /proc/$parent/task/$parent/children) <questions >answers 3>&- &
        exec 5>questions 6<answers
        ask() { echo $1 >&5; read -r function <&6; read -r <&6; read -r <&6; echo "$function"; }
        ask 108; echo >&3; wait $parent; ask 108; ask 100"#;
    assert_eq!(Shell::new().ok(script), "early\nlate\nearly\n");
}

#[test]
#[ignore = "needs root"]
fn a_perf_map_that_another_user_has_put_there_gives_no_name() {
    let script = "map=/tmp/perf-$$.map; trap 'rm $map' EXIT
        echo '100 10 planted' >$map; chown 65534 $map; symarc lookup --pid $$ 100";
    let ran = Shell::new().fails(script, 1, "belongs to another user");
    assert_eq!(ran.out, "??\n??:0:0\n\n");
}

#[test]
#[ignore = "needs root, to whom the kernel shows its addresses, and perf"]
fn a_kernel_address_is_located_and_then_named() {
    let shell = Shell::new();
    let located = shell.ok(&format!("{SCHEDULE}; symarc lookup --pid $$ --locate $address"));
    let build_id = shell.ok("perf buildid-list --kernel");
    assert!(located.starts_with(&format!("buildid:{} 0x", build_id.trim())), "{located}");
    let named = shell.ok(&format!("echo '{located}' | symarc lookup --file-offset"));
    assert!(named.starts_with("schedule\n"), "{named}");
}

#[test]
#[ignore = "needs Node"]
fn a_running_compilers_jitdump_is_found_by_its_mapping_and_followed() {
    let shell = Shell::new();
    // V8 buffers its records, so each function is followed by enough others to push it out.
    shell.0.write(
        "a.js",
        "function first(n) {
            return Math.sqrt(n) + 1;
        }
        function second(n) {
            return Math.sqrt(n) + 2;
        }
        const functions = [first, second];
        process.stdin.on('data', () => {
            const f = functions.shift();
            %PrepareFunctionForOptimization(f); f(2); %OptimizeFunctionOnNextCall(f); f(3);
            for (let n = 0; n < 9000; n++) new Function(`return ${f.name.length}${n}`)();
            console.log();
        });",
    );
    let script = r#"mkfifo to-node from-node questions answers
        node --perf-prof --interpreted-frames-native-stack --allow-natives-syntax a.js <to-node >from-node & node=$!
        exec 3>to-node 4<from-node; echo >&3; read <&4
        timeout 100 symarc lookup --pid $node <questions >answers 3>&- &
        exec 5>questions 6<answers
        ask() {
            symarc list jit-$node.dump 2>/dev/null | awk -v name="JS:*$1" '$7 == name { print $1 }' >&5
            read -r function _ <&6; read -r <&6; read -r <&6; echo "$function"
        }
        ask first; echo >&3; read <&4; ask second"#;
    assert_eq!(shell.ok(script), "JS:*first\nJS:*second\n");
}
