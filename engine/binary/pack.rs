//! Packs several targets' images into one offload bundle or fatbin.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::error::{BinaryError, Result};
use super::{bundle, fatbin};
use crate::module::{Image, Kernel};
use crate::target::{Target, Vendor};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Packing {
    Plain,
    Compressed,
}

/// Packs one module's images, each compiled for a different target, in a form that HIP or CUDA of
/// `runtime_version` reads.
pub fn pack(
    parts: &[(Target, Arc<Image>)],
    packing: Packing,
    runtime_version: [u32; 3],
) -> Result<Image> {
    let vendor = common_vendor(parts).map_err(BinaryError::Unpackable)?;
    let [major, ..] = runtime_version;
    let code: Vec<_> = parts.iter().map(|(target, image)| (target, &*image.bytes)).collect();
    let bytes = match (vendor, packing) {
        (Vendor::Amd, Packing::Plain) => bundle::write(&code),
        (Vendor::Amd, Packing::Compressed) => bundle::compress(&bundle::write(&code), major)?,
        (Vendor::Nvidia, _) => fatbin::write(&code, packing, major)?,
    };
    let images = || parts.iter().map(|(_, image)| image);
    Ok(Image {
        bytes,
        kernels: parts[0].1.kernels.iter().map(without_accesses).collect(),
        variables: parts[0].1.variables.clone(),
        has_writable_variables: images().any(|image| image.has_writable_variables),
        prints: images().any(|image| image.prints),
        ..Image::default()
    })
}

/// The vendor of the parts' targets, or else the reason why the parts are not interchangeable.
fn common_vendor(parts: &[(Target, Arc<Image>)]) -> std::result::Result<Vendor, String> {
    let vendor_of =
        |target: &Target| target.vendor().ok_or_else(|| format!("`{target}` is not a GPU target"));
    let (first, first_image) = parts.first().ok_or("there are none")?;
    let vendor = vendor_of(first)?;
    for (index, (target, image)) in parts.iter().enumerate() {
        if vendor_of(target)? != vendor {
            return Err(format!("`{first}` and `{target}` are different vendors' targets"));
        }
        if parts[..index].iter().any(|(earlier, _)| earlier == target) {
            return Err(format!("`{target}` is given twice"));
        }
        if image.kernels.len() != first_image.kernels.len() {
            return Err(format!("`{first}` and `{target}` have different kernels"));
        }
        if image.variables != first_image.variables {
            return Err(format!("`{first}` and `{target}` have different variables"));
        }
        let mut pairs = first_image.kernels.iter().zip(&image.kernels);
        if let Some((one, other)) = pairs.find(|(a, b)| without_accesses(a) != without_accesses(b))
        {
            let (name, one, other) = (&one.name, signature(one), signature(other));
            return Err(format!("`{name}` is {one} for `{first}`, but {other} for `{target}`"));
        }
    }
    Ok(vendor)
}

/// `kernel` without what its source proves about its memory accesses. A proof for one target need
/// not hold for another, since `#if` can choose different code.
fn without_accesses(kernel: &Kernel) -> Kernel {
    Kernel { accesses: Default::default(), ..kernel.clone() }
}

fn signature(kernel: &Kernel) -> String {
    let types: Vec<_> = kernel.parameters.iter().map(|parameter| &*parameter.spelling).collect();
    format!("`{}({})`", kernel.symbol, types.join(", "))
}
