//! No command replaces a file that is not its own earlier output, and each can be run twice.

use std::fs::{self, File};
use std::process::Stdio;

use crate::support::{GENEROUS_TIMEOUT, Outcome, Project, asserting, launch, shell, with_kernels};

const REPORT_FLAGS: [&str; 6] =
    ["--json", "--junit", "--html", "--markdown", "--trace", "--coverage"];

/// `hipscen run` with no report but those in `arguments`.
fn run(project: &Project, arguments: &[&str]) -> Outcome {
    project.hipscen(&[&["run", "--backend=cpu"], arguments].concat())
}

/// A spec that saves two bytes, each equal to the param `k`.
fn saving(to: &str) -> String {
    let tables = "params.k = 1\nbuffers.y = { type = 'u8', len = 2, init = 'k' }";
    asserting(&format!("{tables}\n[[steps]]\nsave = 'y'\nto = '{to}'"), "true")
}

#[test]
fn an_output_replaces_only_an_unedited_one_of_its_kind() {
    let project = Project::with_spec(&asserting("params.k = 1", "k > 0"));
    run(&project, &["--json=source.json"]).exits(0);
    let of_run = REPORT_FLAGS.map(|flag| vec!["run", "--backend=cpu", flag]);
    let others = [vec!["report", "source.json", "--json"], vec!["export", "-o"]];
    let mut other_kind = b"notes\n".to_vec();
    for command in of_run.into_iter().chain(others) {
        let write = || project.hipscen(&[&command[..], &["out"]].concat());
        project.write("out", "");
        write().exits(0);
        write().exits(0);
        let own = project.bytes("out");
        let mut changed = own.clone();
        changed[own.len() / 2] ^= 1;
        for kept in [changed, [&own[..], b"more\n"].concat(), other_kind] {
            project.write("out", &kept);
            write().exits(2).prints("is not an earlier, unedited");
            assert_eq!(project.bytes("out"), kept, "{command:?}");
        }
        // A copy of an output is recognised too, as after a clone or on another machine.
        fs::remove_file(project.path("out")).unwrap();
        project.write("out", &own);
        write().exits(0);
        other_kind = own;
    }
    assert_eq!(project.names_in(""), ["out", "source.json", "spec.toml"]);
}

#[test]
fn a_report_with_no_checksum_is_recognised_by_its_form() {
    let project = Project::with_spec(&asserting("", "false"));
    for (flag, checksum, ending) in [
        ("--json", ",\n  \"checksum\"", "\n}\n"),
        ("--trace", ",\n  \"checksum\"", "}\n"),
        ("--junit", "\n<!-- hipscen", ""),
        ("--html", "\n<!-- hipscen", ""),
        ("--markdown", "\n<!-- hipscen", ""),
    ] {
        project.write("out", "");
        run(&project, &[flag, "out"]).exits(1);
        let released = project.read("out").rsplit_once(checksum).unwrap().0.to_owned() + ending;
        let notes = ["notes\n", "\n| me | fix it |\n", "\n```text\nlog\n```\n", "<!-- mine -->\n"];
        for added in notes.into_iter().chain([released.as_str()]) {
            let edited = format!("{released}{added}");
            project.write("out", &edited);
            run(&project, &[flag, "out"]).exits(2);
            assert_eq!(project.read("out"), edited);
        }
        project.write("out", released);
        run(&project, &[flag, "out"]).exits(1);
    }
}

#[test]
fn a_flag_with_its_file_left_out_does_not_replace_a_shards_report() {
    let project = Project::with_spec(&asserting("[matrix]\nn = [1, 2]", "true"));
    run(&project, &["--shard=1/2", "--json=1.json"]).exits(0);
    run(&project, &["--shard=2/2", "--json=2.json"]).exits(0);
    let shard = project.read("1.json");
    for flag in &REPORT_FLAGS[..4] {
        project.hipscen(&["report", flag, "1.json", "2.json"]).exits(2);
        assert_eq!(project.read("1.json"), shard);
    }
}

#[test]
fn a_report_that_a_case_reads_is_kept() {
    for check in [
        "[[expect]]\nfile = 'cpu.json'".to_owned(),
        "[[expect]]\nfile = '${backend}.json'".to_owned(),
        "[[steps]]\nexec = ['cat', '${here}/cpu.json']".to_owned(),
        shell("grep -q pass ${here}/cpu.json"),
        shell("grep -q pass ${here}/${backend}.json"),
        shell("grep -q ${word} ${here}/cpu.json") + "for.word = ['pass']",
        shell("cd ${here} && grep -q pass cpu.json"),
        "[[steps]]\nexec = ['tool', '--in=${here}/cpu.json']".to_owned(),
        shell("cat $R") + "env.R = '${here}/cpu.json'",
        "env.R = '${here}/cpu.json'\n".to_owned() + &shell("cat $R"),
        shell("sh ${here}/reads.sh"),
        saving("y.bin") + &shell("cat ${here}/cpu.json"),
        asserting("[[expect]]\nfile = 'cpu.json'\nwhen = \"backend == 'hip'\"", "true"),
        asserting("buffers.a = { type = 'u8', init = { file = 'cpu.json', offset = 0 } }", "true"),
    ] {
        let project = Project::with_spec(&asserting("", "true"));
        run(&project, &["--json=cpu.json"]).exits(0);
        let report = project.read("cpu.json");
        project.write("spec.toml", &check).write("reads.sh", "cat \"$(dirname \"$0\")/cpu.json\"");
        run(&project, &["--json=cpu.json"]).exits(2).prints("also read by `spec`");
        assert_eq!(project.read("cpu.json"), report, "{check}");
    }
}

#[test]
fn a_program_may_have_a_file_of_the_reports_name_in_its_own_folder() {
    let project = Project::with_spec(&shell("echo > r.json; sh ${here}/own.sh r.json"));
    project.write("own.sh", "cat r.json ./r.json");
    (0..2).for_each(|_| _ = run(&project, &["--json=r.json"]).exits(0));
}

#[test]
fn a_refused_run_removes_the_reports_of_the_last_one() {
    let project = Project::with_spec(&asserting("", "true"));
    project.write("notes", "mine");
    for refused in ["--junit=notes", "--known=absent.known.toml"] {
        run(&project, &["--json=a", "--trace=b", "--coverage=c"]).exits(0);
        run(&project, &["--json=a", refused, "--trace=b", "--coverage=c"]).exits(2);
        assert_eq!(project.names_in(""), ["notes", "spec.toml"]);
    }
    project.write("a.journal", "mine");
    run(&project, &["--json=a"]).exits(2).prints("a.journal");
    assert_eq!(project.read("a.journal"), "mine");
}

#[test]
fn a_redirected_stdout_is_added_to() {
    let project = Project::with_spec(&asserting("", "true"));
    project.write("log", "earlier\n");
    let log = File::options().append(true).open(project.path("log")).unwrap();
    let mut command = project.command(&["run", "--backend=cpu", "--markdown=/dev/stdout"]);
    Outcome::of(command.stdout(log)).exits(0);
    let log = project.read("log");
    assert!(log.starts_with("earlier\nRunning") && log.contains("## hipscen: Passed"), "{log}");
}

#[test]
fn a_failed_write_to_stdout_is_a_failure() {
    let project = Project::with_spec(&asserting("", "true"));
    for command in ["export", "list", "plan", "check", "run", "schema", "completions bash", "-h"] {
        let full = File::options().write(true).open("/dev/full");
        for stdout in [full, File::open("/dev/null")] {
            let mut command = project.command(&Vec::from_iter(command.split(' ')));
            Outcome::of(command.stdout(stdout.unwrap())).exits(2).prints("cannot write to stdout");
        }
    }
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Outcome::of(project.command(&["list"]).stdout(writer)).exits(0);
}

#[test]
fn export_keeps_a_program_that_its_case_includes() {
    let code = "modules.m.code = '__global__ void f() {}'\n".to_owned() + &launch("f", "");
    let project = Project::with_spec(&asserting(&code, "true"));
    project.write("c.hip", project.hipscen(&["export"]).exits(0).stdout.clone());
    project.hipscen(&["export", "-o", "c.hip", "--language=cuda"]).exits(0);
    let program = project.read("c.hip");
    let including = "'''\n#if 0\n#include \"c.hip\"\n#endif\n__global__ void f() {}'''";
    project.write(
        "spec.toml",
        asserting(&code.replace("'__global__ void f() {}'", including), "true"),
    );
    project.hipscen(&["export", "-o", "c.hip"]).exits(2).prints("also read");
    assert_eq!(project.read("c.hip"), program);
}

#[test]
fn man_keeps_an_edited_page_and_writes_the_others() {
    let project = Project::new();
    project.hipscen(&["man", "."]).exits(0);
    let edited = project.read("hipscen.1").replace("GPU", "gpu");
    project.write("hipscen.1", &edited).write("hipscen-fleet-run.1", "");
    project.hipscen(&["man", "."]).exits(2).prints("hipscen.1");
    assert_eq!(project.read("hipscen.1"), edited);
    assert!(project.read("hipscen-fleet-run.1").contains(".TH"));
    // Without a checksum, nothing shows where a page ends.
    let noted = edited.rsplit_once(".\\\" hipscen").unwrap().0.to_owned() + ".SH NOTES\nours\n";
    project.write("hipscen.1", &noted).hipscen(&["man", "."]).exits(2);
    assert_eq!(project.read("hipscen.1"), noted);
}

#[test]
fn a_save_replaces_only_what_a_save_wrote() {
    for name in ["y.bin", "y.npy"] {
        let project = Project::with_spec(&saving(name));
        for k in [1, 2, 2] {
            project.run(&[&format!("--set=k={k}")]).is("pass");
            assert!(project.bytes(name).ends_with(&[k, k]));
        }
        project.write(name, "edited");
        project.run(&[]).is("fail").says("run::save", "unedited");
        assert_eq!(project.read(name), "edited");
    }
    // A user's file is not taken for a saved one, even after a `save` of the very same bytes.
    let project = Project::with_spec(&saving("y.bin"));
    project.write("y.bin", [1, 1]).run(&[]).is("pass");
    project.run(&["--set=k=2"]).is("fail");
    let project = Project::with_spec(&saving("empty.h"));
    project.write("empty.h", "").run(&[]).is("fail").says("run::save", "header");
}

#[test]
fn many_saves_may_go_to_one_path() {
    let project = Project::with_spec(&asserting(
        "matrix.n = [0, 10, 20, 30]\nbuffers.y = { type = 'u8', len = 9, init = 'i + n' }\n\
         [[steps]]\nsave = 'y[k..k + 1]'\nto = 'out/y.bin'\nfor = { k = '0..9' }",
        "true",
    ));
    project.run(&["--jobs=4", "--repeat=2"]).is("pass");
    assert_eq!(project.bytes("out/y.bin")[0] % 10, 8);
    assert_eq!(project.names_in("out"), [".y.bin.hipscen", "y.bin"]);
}

#[test]
fn a_save_keeps_what_any_case_of_the_run_reads() {
    for path in ["cpu1.bin", "./${backend}${dev}.bin"] {
        let project = Project::with_spec(&saving("cpu1.bin"));
        project.run(&[]).is("pass");
        let reader = |when: &str| {
            format!(
                "buffers.x = {{ type = 'u8', len = 2, init = 1, device = 1 }}\n[[expect]]\n\
                 buffer = 'x'\ndevice = 1\nequals.file = '{path}'\nwhen = '{when}'\n[[expect]]\nthat = true"
            )
        };
        project.write("z.toml", reader("true")).run(&[]).is("pass");
        let outcome = project.run(&["--set=k=2", "--jobs=1"]);
        assert_eq!(outcome.says("run::save", "also read by `z`").statuses(), ["fail", "pass"]);
        project.write("z.toml", reader("false")).run(&["--set=k=2"]).is("pass");
    }
}

#[test]
fn a_case_cannot_save_over_its_own_expected_values() {
    let check = |path: &str| format!("[[expect]]\nbuffer = 'y'\nequals.file = '{path}'\n");
    let project = Project::with_spec(&(saving("gold.bin") + &check("d/../gold.bin")));
    project.run(&[]).is("invalid").says("plan::saves_over_input", "gold.bin");
    assert!(!project.path("gold.bin").exists());

    let setup = shell("printf ab > gold.bin") + "[[steps]]";
    let saves = saving("${tmp}/gold.bin").replace("[[steps]]", &setup);
    project.write("spec.toml", &saves).run(&[]).is("pass");
    project.write(
        "spec.toml",
        saves + "[[steps]]\nfill = 'y'\nvalue = 1\n" + &check("${tmp}/gold.bin"),
    );
    project.run(&[]).is("fail").says("run::save", "gold.bin");
}

#[test]
fn bless_replaces_only_a_snapshot_that_no_case_starts_from() {
    let project = Project::with_spec(
        "params.k = 1\nbuffers.y = { type = 'u8', len = 2, init = 'k' }\n\
         [[expect]]\nbuffer = 'y'\nequals.snapshot = 'y.npy'",
    );
    project.run(&["--bless"]).is("pass");
    let recorded = project.bytes("y.npy");
    let clone = Project::with_spec(&project.read("spec.toml"));
    clone.write("y.npy", &recorded).run(&["--bless", "--set=k=2"]).is("pass");
    assert!(clone.bytes("y.npy").ends_with(&[2, 2]));
    clone
        .write("y.npy", "notes")
        .run(&["--bless"])
        .is("fail")
        .says("expect::not_recorded", "snapshot");
    assert_eq!(clone.read("y.npy"), "notes");

    let spec = project.read("spec.toml");
    for when in ["backend == 'cuda'", "k == 1"] {
        let check = format!("\n[[expect]]\nbuffer = 'y'\nequals.file = 'y.npy'\nwhen = \"{when}\"");
        let outcome =
            project.write("spec.toml", spec.clone() + &check).run(&["--bless", "--set=k=2"]);
        outcome.is("fail").says("expect::not_recorded", "read by `spec");
    }
    project.write("spec.toml", spec);
    project.write("z.toml", asserting("buffers.x = { type = 'u8', init.file = 'y.npy' }", "true"));
    project.run(&["--bless", "--set=k=2"]).exits(1).says("expect::not_recorded", "read by `z`");
    assert_eq!(project.bytes("y.npy"), recorded);
}

#[test]
fn a_failures_artifacts_do_not_replace_its_wrappers_files() {
    let project = Project::with_spec(&shell("echo said; false"));
    let wrapper = "--wrapper=sh -c 'echo mine > stdout.txt; exec \"$@\"' sh";
    let outcome = project.run(&[wrapper, "--artifacts=kept"]);
    let folder = outcome.is("fail").cases()[0]["artifacts"].as_str().unwrap();
    let kept = ["stdout.txt", "2.stdout.txt"].map(|name| project.read(&format!("{folder}/{name}")));
    assert_eq!(kept, ["mine\n", "said\n"]);
}

#[test]
fn a_later_run_clears_the_scratch_of_a_killed_one_and_not_of_a_live_one() {
    let project = Project::with_spec(&asserting(&with_kernels(&launch("say", "1")), "true"));
    fs::create_dir(project.path("t")).unwrap();
    let project = project.env_path("TMPDIR", "t");
    project.write(
        "wait.toml",
        shell("echo > big; echo $PWD > '${here}/n'; mv '${here}/n' '${here}/up'; sleep 600"),
    );
    let mut command = project.command(&["run", "--backend=cpu", GENEROUS_TIMEOUT, "wait.toml"]);
    let mut live = command.stdout(Stdio::null()).spawn().unwrap();
    while !project.path("up").exists() {
        assert_eq!(live.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    let big = std::path::Path::new(project.read("up").trim_end()).join("big");
    project.run(&["spec.toml"]).is("pass");
    let was_kept = big.exists();
    live.kill().unwrap();
    live.wait().unwrap();
    assert!(was_kept && big.exists());
    project.run(&["spec.toml"]).is("pass");
    assert_eq!(project.names_in("t"), [""; 0]);
}
