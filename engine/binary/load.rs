//! Makes an [`Image`], a module that a device can load, from a prebuilt binary instead of source.

use super::model::{Binary, Entry, Format, KernelInfo};
use super::{kernel_names, ptx, types};
use crate::module::{CompileError, Image, Kernel};
use crate::target::Target;

/// How many kernels a message lists. A library can have thousands.
const MAX_LISTED: usize = 40;

/// Makes the image of the binary in `bytes`, with `kernels`, each named by symbol or as in C++. The
/// image keeps the code for every target, since the runtime chooses which to load.
pub fn image(
    mut bytes: Vec<u8>,
    kernels: &[String],
    device_target: &Target,
) -> Result<Image, CompileError> {
    let rejected = |why: String| CompileError::Rejected {
        messages: format!("the binary cannot be loaded: {why}"),
    };
    let binary = Binary::read(&bytes).map_err(|error| rejected(error.to_string()))?;
    let vendor = binary.vendor();
    if binary.embedded {
        return Err(rejected("it is a host program or library, with the GPU code inside".into()));
    }
    if device_target.vendor() != Some(vendor) {
        let why = format!("it is for {vendor} GPUs, and the device is {device_target}");
        return Err(rejected(why));
    }
    // If no entry fits the device, take the signatures from another. The runtime refuses the load.
    let is_described =
        |entry: &&Entry| !matches!(entry.format, Format::Spirv | Format::Intermediate);
    let entry = (binary.entry_for(device_target).filter(is_described))
        .or_else(|| binary.entries().filter(is_described).max_by_key(|entry| entry.kernels.len()))
        .ok_or_else(|| rejected("none of its entries is code that lists its kernels".into()))?;

    let is_text = binary.modules.iter().all(|module| module.format == Format::Ptx);
    let assembly = is_text.then(|| String::from_utf8_lossy(ptx::text(&bytes)).into_owned());
    // The driver is given no length, and reads PTX up to a NUL.
    if binary.entries().any(|entry| entry.format == Format::Ptx) && bytes.last() != Some(&0) {
        bytes.push(0);
    }
    Ok(Image {
        bytes,
        kernels: signatures(&entry.kernels, kernels)?,
        has_writable_variables: binary.entries().any(|entry| entry.has_writable_variables),
        prints: binary.entries().any(|entry| entry.prints),
        assembly,
        ..Image::default()
    })
}

fn signatures(present: &[KernelInfo], names: &[String]) -> Result<Vec<Kernel>, CompileError> {
    let (mut kernels, mut indices, mut messages) = (Vec::new(), Vec::new(), String::new());
    for (index, name) in names.iter().enumerate() {
        match kernel_names::matching(present, name)[..] {
            [kernel] => {
                let parameters = kernel.arguments.iter().map(types::parameter).collect();
                kernels.push(Kernel::new(name.clone(), kernel.symbol.clone(), parameters));
            }
            ref found => {
                let how_many = if found.is_empty() { "no" } else { "more than one" };
                messages += &format!("`{name}` names {how_many} kernel in the binary\n");
                indices.push(index);
            }
        }
    }
    if indices.is_empty() {
        return Ok(kernels);
    }
    messages += if present.is_empty() { "it has no kernels" } else { "its kernels are:" };
    for kernel in present.iter().take(MAX_LISTED) {
        messages += &format!("\n  {}", kernel.name);
    }
    if present.len() > MAX_LISTED {
        let more = present.len() - MAX_LISTED;
        messages += &format!("\n  and {more} more, which `hipscen inspect` lists");
    }
    Err(CompileError::UnknownKernels { indices, messages })
}
