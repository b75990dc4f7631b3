//! A launch's arguments, as the one block of bytes that liboffload takes.

use super::invalid;
use crate::device::Error;
use crate::kernel::{Kernel, ParameterKind};

/// The size of each of a kernel's parameters, which is also its alignment.
pub struct Layout(Vec<usize>);

impl Layout {
    pub fn of(kernel: &Kernel) -> Result<Self, Error> {
        let sizes = kernel.parameters.iter().map(|parameter| match parameter.kind {
            ParameterKind::Scalar(element) => Ok(element.size()),
            ParameterKind::Pointer { .. } => Ok(size_of::<u64>()),
            // A step passes only scalars and pointers.
            ParameterKind::Untyped { size: size @ (1 | 2 | 4 | 8), .. } => Ok(size),
            _ => Err(Error::lacking(format!(
                "liboffload needs each argument's alignment, and that of `{}` is unknown",
                parameter.spelling
            ))),
        });
        sizes.collect::<Result<_, _>>().map(Self)
    }

    pub fn pack(&self, words: &[u64]) -> Result<Vec<u8>, Error> {
        if words.len() != self.0.len() {
            return Err(invalid("a launch's arguments are not as many as the kernel's parameters"));
        }
        let mut block = Vec::with_capacity(size_of_val(words));
        for (word, &size) in words.iter().zip(&self.0) {
            block.resize(block.len().next_multiple_of(size), 0);
            block.extend_from_slice(&word.to_le_bytes()[..size]);
        }
        Ok(block)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_argument_is_aligned_to_its_size_and_the_end_is_not_padded() {
        let block = Layout(vec![1, 2, 8, 4]).pack(&[0xff01, 0x0302, 0x04, 0x05]).unwrap();
        assert_eq!(block, [1, 0, 2, 3, 0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0, 5, 0, 0, 0]);
        assert!(Layout(vec![4]).pack(&[]).is_err());
    }
}
