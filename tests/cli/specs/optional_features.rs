//! 2D copies, managed and coherent memory, limits, and properties that a device may lack.

use crate::support::{all_end_as, all_pass};

const COMMON: &str = "[[expect]]\nthat = true
[buffers]
a = { type = 'i32', len = 6, init = 'i' }
b = { type = 'i32', len = 4, init = 0 }";

#[test]
fn copies_of_rows_and_optional_properties_work() {
    #[rustfmt::skip]
    all_pass(COMMON, &[
        "[[steps]]\ncopy = 'a[1..]'\nto = 'b'\nrows = 2\nwidth = 2\nfrom_pitch = 3\n[[expect]]\nbuffer = 'b'\nequals = [1, 2, 4, 5]",
        "[[steps]]\ncopy = 'a'\nto = 'b'\nrows = 0\nwidth = 9\n[[expect]]\nbuffer = 'b'\nequals = 0",
        "steps = [{ copy = 'a', to = 'b', rows = 2, width = 2, to_pitch = 1, error = 'invalid_value' }]",
        "[[expect]]\nthat = false\nwhen = 'device.supports.pci_bus_id && device.pci_bus_id >= 0'",
        "[[expect]]\nthat = '!device.supports.pci_bus_id || device.pci_bus_id >= 0'",
        "matrix.name = ['limit_stack_size']\n[[expect]]\nthat = 'device.${name} > 0'",
    ]);
}

#[test]
fn faulty_copies_limits_and_properties_are_refused_at_their_lines() {
    #[rustfmt::skip]
    all_end_as("invalid", COMMON, &[
        ("steps = [{ copy = 'a', to = 'b', rows = 2 }] #!", "spec::missing_key"),
        ("steps = [{ copy = 'a', to = 'b', rows = 2, width = 3 }] #!", "plan::length: these rows"),
        ("steps = [{ copy = 'a', to = 'b', rows = '1 << 62', width = '1 << 62' }] #!", "plan::length"),
        ("steps = [{ copy = 'a', to = 'b', rows = 2, width = 2, to_pitch = 1 }] #!", "plan::length"),
        ("steps = [{ prefetch = 'a', to = 0 }] #!", "plan::not_managed"),
        ("[buffers.c]\ntype = 'u8'\nlen = 1\ncoherent = true #!", "spec::misplaced_key"),
        ("limits.stack = -1 #!", "spec::value"),
        ("limits.stak = 1 #!", "spec::unknown_key"),
        ("[[expect]]\nthat = 'device.supports.nothing' #!", "expr::unknown_field"),
        ("[[expect]]\nthat = 'true || device.nothing' #!", "expr::unknown_field"),
        // Only `device` has a field that can be unsupported.
        ("[[expect]]\nthat = 'runtime.pci_bus_id > 0' #!", "expr::unknown_field"),
    ]);
}

#[test]
fn a_feature_that_the_device_lacks_is_a_skip() {
    #[rustfmt::skip]
    all_end_as("skip", COMMON, &[
        ("[[expect]]\nthat = 'device.pci_bus_id >= 0' #!", "skip::property"),
        ("requires.when = 'device.pci_bus_id > 0' #!", "skip::property"),
        ("limits.stack = '1GiB' #!", "skip::feature"),
        ("[buffers.c] #!\ntype = 'u8'\nlen = 1\nmemory = 'pinned'\ncoherent = false", "skip::feature"),
    ]);
}
