//! Tests of the readers and writers, with synthetic files and with the vendors' own tools.

mod formats;
mod llvm;
mod mutations;
mod nvidia;
pub mod samples;
mod selection;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use super::{Binary, Packing, image, pack};
use crate::element::ElementType::{F32, U64};
use crate::module::{Image, ParameterKind};
use crate::target::Target;

const KERNELS: &str = include_str!("kernels.hip");

/// Runs a command line in `folder`, and gives what it printed.
#[track_caller]
fn run(folder: impl AsRef<Path>, command: &mut Command, arguments: &str) -> String {
    let output = command.args(arguments.split_whitespace()).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn part(target: &str, bytes: Vec<u8>) -> (Target, Arc<Image>) {
    (target.into(), Arc::new(image(bytes, &[], &target.into()).unwrap()))
}

fn packed(parts: &[(Target, Arc<Image>)], packing: Packing, major: u32) -> Vec<u8> {
    pack(parts, packing, [major, 0, 0]).unwrap().bytes
}

fn targets(binary: &Binary) -> Vec<&str> {
    binary.entries().map(|entry| entry.target.name()).collect()
}

fn kinds(bytes: &[u8], kernel: &str, target: &str) -> Vec<ParameterKind> {
    let image = image(bytes.to_vec(), &[kernel.to_owned()], &target.into()).unwrap();
    image.kernels[0].parameters.iter().map(|parameter| parameter.kind).collect()
}

/// Checks that `bytes` describe the three kernels of `kernels.hip`.
#[track_caller]
fn assert_has_the_kernels(bytes: &[u8], target: &str) {
    let floats = |read_only| ParameterKind::Pointer { element: Some(F32), read_only };
    let square = [floats(false), floats(true), ParameterKind::Scalar(U64)];
    assert_eq!(kinds(bytes, "square<float>", target), square);

    let binary = Binary::read(bytes).unwrap();
    let entry = binary.entry_for(&target.into()).unwrap();
    let layout = |symbol| {
        let kernel = entry.kernels.iter().find(|kernel| kernel.symbol == symbol).unwrap();
        kernel.arguments.iter().map(|it| (it.offset, it.size)).collect::<Vec<_>>()
    };
    assert_eq!(layout("plain"), [(0, 8), (8, 1), (16, 32), (48, 4)]);
    assert_eq!(layout("large"), [(0, 8), (8, 5000)]);
    assert_eq!(entry.kernels.len(), 3);
}
