//! Tests of the cache, with a fake compiler that counts its runs.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tempfile::TempDir;

use super::*;
use crate::compile::host::HostCompiler;
use crate::module::testing::request;

/// A project in a temporary folder, and also the fake compiler. `warm` is kept between compiles.
struct Project {
    root: TempDir,
    request: Request,
    settings: Vec<String>,
    folders: Option<Vec<PathBuf>>,
    reported: Vec<PathBuf>,
    during_compile: fn(&Project),
    compiles: AtomicUsize,
    warm: Cache,
}

impl Compiler for Project {
    fn version(&self) -> String {
        String::new()
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.path("compiler")]
    }

    fn settings(&self) -> Vec<String> {
        self.settings.clone()
    }

    fn folders(&self) -> Option<Vec<PathBuf>> {
        self.folders.clone()
    }

    fn compile(&self, request: &Request) -> Result<(Image, Vec<PathBuf>), CompileError> {
        self.compiles.fetch_add(1, Ordering::Relaxed);
        (self.during_compile)(self);
        if request.source.text == "bad" {
            return Err(CompileError::Rejected { messages: "error".into() });
        }
        Ok((image(request), self.reported.clone()))
    }
}

fn image(request: &Request) -> Image {
    let bytes = request.source.text.clone().into_bytes();
    Image { bytes, prints: true, messages: "warning: kept".into(), ..Image::default() }
}

impl Project {
    fn new(source: &str, files: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let mut request = request(root.path().join("src/k.hip"), source, &["k"]);
        request.include_dirs = vec![root.path().join("first"), root.path().join("second")];
        let project = Self {
            warm: Cache::new(Some(root.path().join("cache"))),
            root,
            request,
            settings: Vec::new(),
            folders: Some(Vec::new()),
            reported: Vec::new(),
            during_compile: |_| {},
            compiles: AtomicUsize::new(0),
        };
        for (name, text) in [("compiler", "one")].iter().chain(files) {
            project.write(name, text);
        }
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// Writes a file, and waits a clock tick, since the cache distrusts a file that just changed.
    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        std::thread::sleep(Duration::from_millis(30));
    }

    fn cold(&self) -> Cache {
        Cache::new(Some(self.path("cache")))
    }

    fn hits_in(&self, cache: &Cache) -> bool {
        let before = self.compiles.load(Ordering::Relaxed);
        assert_eq!(*cache.compile(self, &self.request).unwrap(), image(&self.request));
        self.compiles.load(Ordering::Relaxed) == before
    }

    fn hits(&self) -> bool {
        self.hits_in(&self.warm)
    }

    #[track_caller]
    fn assert_compiles_once(&self) {
        assert!(!self.hits(), "stale");
        assert!(self.hits(), "not in memory");
        assert!(self.hits_in(&self.cold()), "not on disk");
    }

    fn entries(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path("cache/kernels")).unwrap().map(|file| file.unwrap().path()).collect()
    }
}

#[test]
fn a_change_to_any_part_of_the_request_or_the_settings_misses() {
    let changes: [fn(&mut Project); 9] = [
        |_| {},
        |project| project.request.source.text.push(' '),
        |project| project.request.source.first_line = 2,
        |project| project.request.include_dirs.reverse(),
        |project| project.request.defines.push(("A".into(), "1".into())),
        |project| project.request.options.push("-O1".into()),
        |project| project.request.kernels.push("other".into()),
        |project| project.request.target = "gfx942".into(),
        |project| project.settings.push("-fPIC".into()),
    ];
    let mut project = Project::new("", &[]);
    for change in changes {
        change(&mut project);
        project.assert_compiles_once();
    }
}

#[test]
fn a_rebuilt_compiler_misses_and_a_worker_that_loaded_the_old_one_stores_nothing() {
    let project = Project::new("", &[]);
    project.assert_compiles_once();
    project.write("compiler", "two");
    assert!(!project.hits());
    assert!(!project.hits_in(&project.cold()));
    assert!(project.hits_in(&project.cold()));
}

#[test]
fn a_changed_header_misses_though_the_compiler_reports_none() {
    let files = [
        ("second/lib/a.h", "#include \"b.h\"\n#include \"../lib/a.h\""),
        ("second/lib/b.h", "1"),
        ("extra/c.h", "1"),
        ("forced.h", "#include <c.h>"),
    ];
    let mut project = Project::new("#include <lib/a.h>\n#if __has_include(<new.h>)", &files);
    let [extra, forced] =
        ["extra", "forced.h"].map(|name| project.path(name).display().to_string());
    project.request.options = vec![format!("-I{extra}"), "-include".into(), forced];
    project.assert_compiles_once();
    for edited_or_new in ["second/lib/b.h", "extra/c.h", "first/lib/a.h", "src/new.h"] {
        project.write(edited_or_new, "2");
        project.assert_compiles_once();
    }
    fs::remove_file(project.path("first/lib/a.h")).unwrap();
    project.assert_compiles_once();
}

#[test]
fn a_reported_header_misses_when_it_is_changed_or_shadowed() {
    let mut project = Project::new("", &[("own/bits/a.h", "1")]);
    project.reported = vec![project.path("own/bits/a.h")];
    project.assert_compiles_once();
    for edited_or_new in ["own/bits/a.h", "first/bits/a.h"] {
        project.write(edited_or_new, "2");
        project.assert_compiles_once();
    }
}

#[test]
fn the_compilers_own_folders_are_watched() {
    let files = [("toolkit/sm_20_intrinsics.hpp", ""), ("toolkit/a.h", "#include MACRO")];
    let mut project = Project::new("#include <a.h>\n#if __has_include(<b.h>)", &files);
    project.folders = Some(vec![project.path("not yet"), project.path("toolkit")]);
    project.assert_compiles_once();
    for new in ["toolkit/b.h", "not yet/a.h"] {
        project.write(new, "");
        project.assert_compiles_once();
    }
}

#[test]
fn a_headers_contents_decide_a_hit_and_its_times_do_not() {
    let project = Project::new("#include \"a.h\"", &[("src/a.h", "1")]);
    project.assert_compiles_once();
    project.write("src/a.h", "1");
    project.write("src/unrelated.h", "1");
    assert!(project.hits());

    let modified = fs::metadata(project.path("src/a.h")).unwrap().modified().unwrap();
    project.write("src/a.h", "2");
    fs::File::open(project.path("src/a.h")).unwrap().set_modified(modified).unwrap();
    assert!(!project.hits());
}

#[test]
fn nothing_is_kept_when_the_inputs_are_unsure() {
    let doubts: [fn(&mut Project); 7] = [
        |project| project.request.defines.push(("HAS".into(), "__has_include".into())),
        |project| project.folders = None,
        |project| project.write("src/a.h", "#include NAME"),
        |project| project.request.options.push("@flags".into()),
        |project| project.request.defines.push(("WHEN".into(), "__TIME__".into())),
        |project| project.request.source.text.push_str("\n#include \"/dev/zero\""),
        |project| project.reported.push(project.path("gone.h")),
    ];
    for doubt in doubts {
        let mut project = Project::new("#include \"a.h\"", &[]);
        doubt(&mut project);
        assert!(!project.hits() && !project.hits());
    }
}

#[test]
fn nothing_is_kept_when_a_file_changes_during_the_compile() {
    let edits: [fn(&Project); 6] = [
        |project| project.write("second/a.h", "2"),
        |project| ["2", "1"].into_iter().for_each(|text| project.write("second/a.h", text)),
        |project| fs::remove_file(project.path("second/a.h")).unwrap(),
        |project| project.write("first/a.h", "2"),
        |project| project.write("own/b.h", "2"),
        |project| project.write("compiler", "two"),
    ];
    for edit in edits {
        let mut project = Project::new("#include <a.h>", &[("second/a.h", "1"), ("own/b.h", "1")]);
        project.reported = vec![project.path("own/b.h")];
        project.during_compile = edit;
        assert!(!project.hits());
        assert!(lock(&project.warm.in_memory).is_empty() && !project.path("cache").exists());
    }
}

#[test]
fn a_rejection_is_passed_on_and_not_kept() {
    let project = Project::new("bad", &[]);
    let rejected = Err(CompileError::Rejected { messages: "error".into() });
    assert_eq!(project.warm.compile(&project, &project.request), rejected);
    assert!(!project.path("cache").exists());
}

#[test]
fn a_damaged_entry_is_replaced() {
    let mut project = Project::new("other", &[]);
    project.assert_compiles_once();
    let anothers = fs::read(&project.entries()[0]).unwrap();
    fs::remove_dir_all(project.path("cache")).unwrap();
    project.request.source.text = "source".into();
    project.assert_compiles_once();

    let entry = &project.entries()[0];
    let intact = fs::read(entry).unwrap();
    let mut flipped = intact.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for damaged in [&[], &intact[..10], &intact[..intact.len() - 1], &flipped, &anothers] {
        fs::write(entry, damaged).unwrap();
        assert!(!project.hits_in(&project.cold()));
        assert!(project.hits_in(&project.cold()));
    }
}

#[test]
fn a_cache_that_cannot_be_written_only_costs_a_compile() {
    let project = Project::new("", &[("cache", "a file where the folder should be")]);
    assert!(!project.hits() && project.hits() && !project.hits_in(&project.cold()));

    // Here the write itself starts and then fails, as on a full disk.
    let project = Project::new("", &[]);
    project.assert_compiles_once();
    let entries = project.entries();
    fs::remove_file(&entries[0]).unwrap();
    fs::create_dir(&entries[0]).unwrap();
    assert!(!project.hits_in(&project.cold()));
    assert_eq!(project.entries(), entries);
}

#[test]
fn concurrent_runs_leave_one_intact_entry() {
    let project = Project::new(&"large ".repeat(20_000), &[]);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| [project.hits_in(&project.cold()), project.hits()]);
        }
    });
    assert_eq!(project.entries().len(), 1);
    assert!(project.hits_in(&project.cold()));
}

#[test]
fn old_entries_and_partial_files_are_removed() {
    let project = Project::new("", &[]);
    for name in ["old.hipscen-image", ".killed.hipscen-partial", "not ours"] {
        let name = format!("cache/kernels/{name}");
        project.write(&name, "half");
        fs::File::open(project.path(&name)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    project.assert_compiles_once();
    project.warm.disk.as_ref().unwrap().remove_expired().unwrap();
    assert_eq!(project.entries().len(), 2);
    assert!(project.path("cache/kernels/not ours").exists() && project.hits_in(&project.cold()));
}

#[test]
fn the_environment_chooses_the_folder() {
    let chosen = |values: [&str; 3]| {
        let names = ["HIPSCEN_CACHE_DIR", "XDG_CACHE_HOME", "HOME"];
        folder(|name| Some(values[names.iter().position(|&known| known == name)?].into()))
    };
    assert_eq!(chosen(["/mine", "/xdg", "/home"]), Some("/mine".into()));
    assert_eq!(chosen(["", "/xdg", "/home"]), Some("/xdg/hipscen".into()));
    assert_eq!(chosen(["", "relative", "/home"]), Some("/home/.cache/hipscen".into()));
    assert_eq!(chosen(["", "", ""]), None);
}

#[test]
fn the_system_compilers_warnings_are_kept_until_a_header_changes() {
    let source = "#include <climits>\n#include \"a.h\"\n__global__ void k() {}";
    let project = Project::new(source, &[("src/a.h", "#warning first")]);
    let compiler = HostCompiler::find().unwrap();
    let compile = || project.warm.compile(&compiler, &project.request).unwrap();
    let first = compile();
    assert!(first.messages.contains("first") && Arc::ptr_eq(&first, &compile()));
    project.write("src/a.h", "#warning second");
    assert!(compile().messages.contains("second"));
}
