//! Tests of building a suite in one checkout and using it in another.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Built, BuiltKey};
use crate::element::ElementType;
use crate::module::built::{BuiltError, BuiltFolder};
use crate::module::testing::request;
use crate::module::{CompileError, Compiler, Image, Kernel, ParameterKind, Request};

/// Emits the target's name as the code. It rejects the source `wrong`, and fails on `crash`.
struct FakeCompiler;

impl Compiler for FakeCompiler {
    fn version(&self) -> String {
        String::new()
    }

    fn files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn settings(&self) -> Vec<String> {
        Vec::new()
    }

    fn compile(&self, request: &Request) -> Result<(Image, Vec<PathBuf>), CompileError> {
        let messages = format!("{}:1:1: said", request.source.path.display());
        match request.source.text.as_str() {
            "wrong" => return Err(CompileError::Rejected { messages }),
            "crash" => return Err(CompileError::Broken(messages)),
            _ => {}
        }
        let kernel = |name: &String| Kernel::new(name.clone(), format!("_Z1{name}"), Vec::new());
        let image = Image {
            bytes: request.target.name().into(),
            kernels: request.kernels.iter().map(kernel).collect(),
            has_writable_variables: true,
            messages,
            assembly: request.assembly.then(|| "s_endpgm".to_owned()),
            ..Image::default()
        };
        Ok((image, vec![request.source.path.with_file_name("indirect.h")]))
    }
}

/// A copy of the sample project in a temporary folder of its own.
struct Checkout {
    root: TempDir,
    key: BuiltKey,
    request: Request,
}

impl Checkout {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let specs = root.path().join("specs");
        fs::create_dir(&specs).unwrap();
        write(&root.path().join("kernels/k.h"), "#include <far.h>");
        write(&root.path().join("kernels/indirect.h"), "");
        write(&root.path().join("include/far.h"), "int far;");
        let request = Request {
            include_dirs: vec![root.path().join("include")],
            defines: vec![("N".into(), "4".into())],
            options: vec!["-O2".into()],
            target: "gfx942".into(),
            ..request(specs.join("../kernels/k.hip"), "#include \"k.h\"", &["a", "b"])
        };
        Self { root, key: BuiltKey { spec_folder: specs, offline: true }, request }
    }

    fn with(change: impl FnOnce(&mut Self)) -> Self {
        let mut checkout = Self::new();
        change(&mut checkout);
        checkout
    }

    fn write(&self, name: &str, text: &str) {
        write(&self.root.path().join(name), text);
    }

    fn build(&self, suite: &Path) {
        BuiltFolder::create(suite).unwrap();
        _ = Built::open(suite).unwrap().add(&self.key, &self.request, &FakeCompiler).unwrap();
    }

    fn find(&self, suite: &Path) -> Result<super::Stored, BuiltError> {
        Built::open(suite)?.find(&self.key, &self.request)
    }
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn suite() -> TempDir {
    let suite = tempfile::tempdir().unwrap();
    Checkout::new().build(suite.path());
    suite
}

#[test]
fn a_build_serves_another_checkout_with_its_kernels_in_any_order() {
    let suite = suite();
    for kernels in [&["b", "a"][..], &["b"], &[]] {
        let mut there = Checkout::new();
        there.request.kernels = kernels.iter().map(|&name| name.to_owned()).collect();
        let expected = FakeCompiler.compile(&there.request).unwrap().0;
        assert_eq!(*there.find(suite.path()).unwrap().unwrap(), expected);
    }
}

#[test]
fn the_best_loadable_target_is_chosen_from_concurrent_builds() {
    let suite = tempfile::tempdir().unwrap();
    let suite = &suite.path().join("new");
    let for_target = |target: &str| Checkout::with(|it| it.request.target = target.into());
    std::thread::scope(|scope| {
        for target in ["gfx942", "gfx9-4-generic", "compute_75", "sm_80"] {
            scope.spawn(move || for_target(target).build(suite));
        }
    });
    for (device, chosen) in [
        ("gfx942:sramecc+:xnack-", "gfx942"),
        ("gfx950", "gfx9-4-generic"),
        ("sm_86", "sm_80"),
        ("sm_90", "compute_75"),
    ] {
        let there = for_target(device);
        assert_eq!(there.find(suite).unwrap().unwrap().bytes, chosen.as_bytes());
        let exact = Built::open(suite).unwrap().find_exact(&there.key, &there.request);
        assert!(matches!(exact, Err(BuiltError::OtherTargets { .. })));
    }
}

#[test]
fn each_difference_is_refused_with_its_reason() {
    type Change = fn(&mut Checkout);
    let changes: [(Change, &str); 14] = [
        (|it| it.request.source.text += " ", "../kernels/k.hip has changed"),
        (|it| it.request.source.first_line = 2, "../kernels/k.hip has changed"),
        (|it| it.request.source.path.set_file_name("j.hip"), "no module from ../kernels/j.hip"),
        (|it| it.write("include/far.h", "int near;"), "../include/far.h has changed"),
        (|it| it.write("kernels/indirect.h", "int a;"), "../kernels/indirect.h has changed"),
        (|it| it.write("kernels/far.h", ""), "../kernels/far.h would now be included"),
        (|it| fs::remove_dir_all(&it.request.include_dirs[0]).unwrap(), "far.h was read by"),
        (|it| it.request.options.clear(), r#"options = ["-O2"], not []"#),
        (|it| it.request.defines[0].1 = "5".into(), "defines = "),
        (|it| it.request.include_dirs.clear(), "include_dirs = "),
        (|it| it.key.offline = false, r#"compiler = "offline", not "runtime""#),
        (|it| it.request.target = "sm_90".into(), "built for gfx942, and not for sm_90"),
        (|it| it.request.kernels.push("c".into()), "the kernel c of"),
        (|it| it.request.assembly = true, "the assembly of"),
    ];
    let suite = suite();
    for (change, reason) in changes {
        let error = Checkout::with(change).find(suite.path()).unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn assembly_and_rejections_are_stored_and_compiler_crashes_are_not() {
    let suite = suite();
    let rebuilt = |change: fn(&mut Checkout)| {
        Checkout::with(change).build(suite.path());
        let there = Checkout::with(change);
        (there.find(suite.path()), there)
    };
    let (found, _) = rebuilt(|it| it.request.assembly = true);
    assert_eq!(found.unwrap().unwrap().assembly.as_deref(), Some("s_endpgm"));
    assert!(rebuilt(|it| it.request.source.text = "crash".into()).0.is_err());

    let (found, mut there) = rebuilt(|it| it.request.source.text = "wrong".into());
    assert_eq!(found.unwrap().err(), FakeCompiler.compile(&there.request).err());
    there.request.kernels.pop();
    assert!(matches!(there.find(suite.path()), Err(BuiltError::RejectedWithOtherKernels(_))));
}

#[test]
fn headers_that_cannot_be_known_are_refused_at_the_build() {
    let suite = suite();
    for unsure in [
        Checkout::with(|it| it.write("include/far.h", "#include NAME")),
        Checkout::with(|it| it.request.options.push("@flags".into())),
    ] {
        let added =
            Built::open(suite.path()).unwrap().add(&unsure.key, &unsure.request, &FakeCompiler);
        assert!(matches!(added, Err(BuiltError::UnknownHeaders { .. })));
    }
}

#[test]
fn damage_to_any_file_is_noticed() {
    let (suite, there) = (suite(), Checkout::new());
    let files = WalkDir::new(&suite).into_iter().map(|file| file.unwrap().into_path());
    let files = Vec::from_iter(files.filter(|path| path.is_file()));
    assert_eq!(files.len(), 3);
    for file in files {
        let intact = fs::read_to_string(&file).unwrap();
        let edited = intact.replace("_Z1a", "_Z1b");
        for damaged in
            [&intact[..intact.len() / 2], &edited].into_iter().filter(|it| **it != intact)
        {
            write(&file, damaged);
            let found = there.find(suite.path());
            assert!(matches!(found, Err(BuiltError::Damaged { .. })), "{file:?}");
        }
        write(&file, &intact);
    }
}

#[test]
fn a_foreign_folder_format_or_interface_is_refused() {
    let there = Checkout::new();
    assert!(matches!(Built::open(there.root.path()), Err(BuiltError::NotASuite(_))));
    assert!(matches!(BuiltFolder::create(there.root.path()), Err(BuiltError::Occupied(_))));

    let suite = suite();
    let folder = Built::open(suite.path()).unwrap().folder;
    let mut entry = folder.entries("../kernels/k.hip").unwrap().remove(0);
    (entry.target, entry.interface) = ("gfx90a".into(), "gpu-0".into());
    folder.write_entry("old", &entry).unwrap();
    let older = Checkout::with(|it| it.request.target = "gfx90a".into());
    assert!(matches!(older.find(suite.path()), Err(BuiltError::Incompatible { .. })));

    write(&suite.path().join("suite.json"), r#"{"format": "hipscen-built-suite", "version": 2}"#);
    assert!(matches!(there.find(suite.path()), Err(BuiltError::NewerFormat { version: 2, .. })));
}

#[test]
fn the_manuals_example_of_version_1_is_read() {
    const GROUP: &str = "modules/4fd4b701a06c970d5442c5d54682a9cc2c338100083f2e83ac7e7c961fab31b0";
    const BLOB: &str = "blobs/bd124bf390b2978f6fa38a38904b8d7d773fc518b52ebefa6462bf2d7b6f5a3f";
    let suite = tempfile::tempdir().unwrap();
    write(&suite.path().join("suite.json"), r#"{"format": "hipscen-built-suite", "version": 1}"#);
    write(&suite.path().join(GROUP).join("entry.json"), include_str!("version_1.json"));
    write(&suite.path().join(BLOB), "code");

    let there = Checkout::with(|it| it.request.kernels.truncate(1));
    let image = there.find(suite.path()).unwrap().unwrap();
    assert_eq!((&*image.bytes, &*image.kernels[0].symbol), (&b"code"[..], "_Z1a"));
    assert!(image.prints && !image.has_writable_variables);
    let path = there.request.source.path.display();
    assert_eq!(image.messages, format!("{path}:1:1: warning: \"é\"\n"));
    assert!(image.kernels[0].parameters.iter().map(|parameter| parameter.kind).eq([
        ParameterKind::Pointer { element: Some(ElementType::F32), read_only: true },
        ParameterKind::Scalar(ElementType::Bf16),
        ParameterKind::Aggregate { size: 8, align: 8 },
    ]));
}
