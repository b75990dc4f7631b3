//! Packs a launch's arguments into the one block of bytes that liboffload takes.

use crate::device::Error;
use crate::module::{Kernel, ParameterKind};

const WORD: usize = size_of::<u64>();

/// The size and the alignment of each of a kernel's parameters.
pub struct Layout(Vec<(usize, usize)>);

impl Layout {
    pub fn of(kernel: &Kernel) -> Result<Self, Error> {
        let sizes = kernel.parameters.iter().map(|parameter| match parameter.kind {
            ParameterKind::Scalar(element) => Ok((element.size(), element.size())),
            ParameterKind::Pointer { .. } => Ok((WORD, WORD)),
            ParameterKind::Aggregate { size: size @ 1.., align } => Ok((size, align)),
            ParameterKind::Untyped { size: size @ (1 | 2 | 4 | 8), .. } => Ok((size, size)),
            _ => Err(Error::lacking(format!(
                "liboffload needs each argument's alignment, and that of `{}` is unknown",
                parameter.spelling
            ))),
        });
        sizes.collect::<Result<_, _>>().map(Self)
    }

    pub fn pack(&self, words: &[u64]) -> Result<Vec<u8>, Error> {
        if words.len() != self.0.iter().map(|(size, _)| size.div_ceil(WORD)).sum::<usize>() {
            return Err(Error::invalid(
                "a launch's arguments are not as many as the kernel's parameters",
            ));
        }
        let mut block = Vec::with_capacity(size_of_val(words));
        let mut bytes: &[u8] = bytemuck::cast_slice(words);
        for &(size, align) in &self.0 {
            block.resize(block.len().next_multiple_of(align), 0);
            block.extend_from_slice(&bytes[..size]);
            bytes = &bytes[size.next_multiple_of(WORD)..];
        }
        Ok(block)
    }
}

#[test]
fn each_argument_is_aligned_to_its_size_and_the_end_is_not_padded() {
    let block =
        Layout(vec![(1, 1), (2, 2), (8, 8), (4, 4)]).pack(&[0xff01, 0x0302, 0x04, 0x05]).unwrap();
    assert_eq!(block, [1, 0, 2, 3, 0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0, 5, 0, 0, 0]);
    assert!(Layout(vec![(4, 4)]).pack(&[]).is_err());
    let block = Layout(vec![(1, 1), (12, 4)]).pack(&[1, 3 << 32 | 2, 4]).unwrap();
    assert_eq!(block, [1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 4, 0, 0, 0]);
}
