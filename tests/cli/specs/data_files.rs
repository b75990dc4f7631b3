//! A case reads the file that it means, in the format that it declares.

use crate::support::{Project, asserting, shell};

const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 4\n";

/// A spec whose buffer has these keys in its `init`, and must hold four bytes that start with `1`.
fn starting_from(init: &str) -> String {
    asserting(
        &format!("buffers.a = {{ type = 'u8', init = {{ {init} }} }}"),
        "len(a) == 4 && a[0] == 49",
    )
}

#[test]
fn raw_bytes_must_be_declared() {
    let project = Project::new();
    for (name, is_raw) in
        [("a.bin", true), ("a.RAW", true), ("a.csv", false), ("a.dat", false), ("a", false)]
    {
        project.write(name, "1,2\n");
        project.write("spec.toml", starting_from(&format!("file = '{name}', offset = 0")));
        project.run(&[]).is("pass");
        let outcome =
            project.write("spec.toml", starting_from(&format!("file = '{name}'"))).run(&[]);
        match is_raw {
            true => outcome.is("pass"),
            false => outcome.is("invalid").says("plan::data_file", "numpy.save"),
        };
    }
    let check =
        "buffers.a = { type = 'f32', init = [1] }\n[[expect]]\nbuffer = 'a'\nequals.file = 'a.csv'";
    project.write("spec.toml", check).hipscen(&["check"]).exits(2).prints("numpy.loadtxt");
    project.write("a.bin", b"\x93NUMPY").write("spec.toml", starting_from("file = 'a.bin'"));
    project.run(&[]).is("invalid").says("plan::data_file", "`.npy`");
}

#[test]
fn an_lfs_pointer_is_named_wherever_it_is_read() {
    for spec in [
        starting_from("file = 'a.bin'"),
        starting_from("file = 'a.bin', offset = 1"),
        "[[expect]]\nfile = 'a.bin'\nabsent = 'error'".to_owned(),
        "modules.m.source = 'a.bin'\n[[expect]]\nbuild = 'm'\nfails = true".to_owned(),
    ] {
        let outcome = Project::with_spec(&spec).write("a.bin", LFS_POINTER).run(&[]);
        assert_ne!(outcome.prints("Git LFS pointer").exit, Some(0));
    }
}

#[test]
fn a_saved_files_extension_must_fit_its_format() {
    let saving = |element: &str, name: &str| {
        let tables = format!("buffers.a = {{ type = '{element}', init = [49] }}");
        Project::with_spec(&asserting(
            &format!("{tables}\n[[steps]]\nsave = 'a'\nto = '{name}'"),
            "true",
        ))
    };
    saving("i32", "a.csv").run(&[]).is("invalid").says("spec::value", "another format");
    for (element, name, start) in
        [("u8", "a.txt", &b"1"[..]), ("i16", "a.dat", b"1\0"), ("i32", "a.NPY", b"\x93NUMPY")]
    {
        let project = saving(element, name);
        project.run(&[]).is("pass");
        assert!(std::fs::read(project.path(name)).unwrap().starts_with(start));
    }
}

#[test]
fn an_absent_check_fails_on_a_file_in_another_encoding() {
    let project = Project::with_spec("[[expect]]\nfile = 'log'\nabsent = 'échec'");
    project.write("log", b"\xe9chec").run(&[]).is("fail").says("expect::file", "UTF-8");
    project.write("log", "réussi").run(&[]).is("pass");
}

#[test]
fn an_absent_check_finds_the_end_of_a_crlf_line() {
    let project = Project::with_spec("[[expect]]\nfile = 'log'\nabsent = 'failed{{$}}'");
    project.write("log", "it failed\r\n").run(&[]).is("fail").says("expect::text", "line 1");
    project.write("log", "it failed not\r\n").run(&[]).is("pass");
}

#[test]
fn a_stale_file_does_not_stand_for_the_one_that_a_program_wrote() {
    let write = shell("mkdir d; printf no > d/out.bin");
    let buffer = "[buffers]\na = { type = 'u8', init = [111, 107] }\n";
    for reader in [
        "[[expect]]\nfile = 'd/out.bin'\nequals = 'ok'".to_owned(),
        "[[expect]]\nfile = '${here}/d/out.bin'\nabsent = 'no'".to_owned(),
        "[[expect]]\nfile = './res/../d/out.bin'\nequals = 'ok'".to_owned(),
        "[[expect]]\nfile = '../s/d/out.bin'\nequals = 'ok'".to_owned(),
        format!("{buffer}[[expect]]\nbuffer = 'a'\nequals.file = 'd/out.bin'"),
        asserting("[buffers]\na = { type = 'u8', init.file = 'd/out.bin' }", "a[0] == 111"),
    ] {
        let project = Project::new();
        project.write("s/res/keep", "");
        project.write("s/d/out.bin", "ok").write("s/spec.toml", write.clone() + &reader);
        project.run(&[]).is("fail").says("expect::stale_file", "${tmp}/d/out.bin");
        project.write("s/spec.toml", write.replace("no", "ok") + &reader).run(&[]).is("pass");
    }
}

#[test]
fn a_golden_file_may_have_the_name_of_the_result() {
    let check = "[[expect]]\nbuffer = 'a'\nequals.file = 'out.bin'\nabs = 1";
    for making in [
        shell("printf b > out.bin")
            + "[buffers]\na = { type = 'u8', init.file = '${tmp}/out.bin' }",
        "buffers.a = { type = 'u8', init = [98] }\n[[steps]]\nsave = 'a'\nto = '${tmp}/out.bin'"
            .into(),
    ] {
        Project::with_spec(&format!("{making}\n{check}")).write("out.bin", "a").run(&[]).is("pass");
    }
}
