//! Suites that the first release built must still run.

use super::*;
use crate::module::Kernel;
use crate::module::testing::shared_library;

#[test]
fn a_module_for_the_first_abi_still_runs() {
    let source = concat!(include_str!("first_abi.h"), include_str!("first_abi.cpp"));
    let image = Image { bytes: shared_library(source, &[]).unwrap(), ..Image::default() };
    let takes_a_pointer = IMAGE.kernels.iter().find(|kernel| kernel.name == "number").unwrap();
    let kernel = Kernel { symbol: "hipscen_entry_0".to_owned(), ..takes_a_pointer.clone() };
    let rig = Rig::new();
    let function = rig.device.function(&rig.device.load(&image).unwrap(), &kernel).unwrap();
    let out = [rig.words(12)];
    let launch = Launch { grid: [2, 1, 1], block: [3, 2, 1], ..Launch::single(&out, TAG) };
    // SAFETY: the kernel takes a pointer to a word for each thread.
    unsafe { rig.device.launch(&function, &launch, &Stream::Null) }.unwrap();
    rig.device.synchronize().unwrap();
    assert_eq!(read(out[0], 12), [201, 202, 203, 204, 205, 200, 211, 212, 213, 214, 215, 210]);
    assert_eq!(rig.stdout.text(), "block\nblock\n");
}
