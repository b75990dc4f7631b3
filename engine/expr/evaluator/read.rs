//! Evaluates reads of buffers, arrays and measurements, and refuses bad indices and poison.

use super::column::{Column, Lanes, Mask, with_lane};
use super::{Fault, Frame, convert};
use crate::diagnostic::Code;
use crate::diagnostic::Diagnostic;
use crate::expr::ir::{Load, Needs, Node, Op};
use crate::expr::{Expr, Value, View};

pub fn out_of_range(read: &Expr, name: &str, index: &Value, len: usize) -> Diagnostic {
    let message = format!("index {index} is out of range for {name}, whose length is {len}");
    let help = "correct the index, or guard it: `j >= 0 && j < len(a) ? a[j] : 0`";
    read.error(Code::ExprOutOfRange, message, help)
}

impl Frame<'_> {
    /// The indices that `node` reads at. An active lane's index must be below `len`.
    fn indices(
        &mut self,
        node: &Node,
        name: impl Fn() -> String,
        len: usize,
        mask: &Mask,
    ) -> Result<Lanes<i64>, Fault> {
        let column = self.eval(&node.args[0], mask)?;
        let indices = column.to::<i64>();
        match indices.find(mask, |index| index as u64 >= len as u64) {
            Some(lane) => Err(out_of_range(&node.source, &name(), &column.value(lane), len).into()),
            None => Ok(indices),
        }
    }

    pub(super) fn item(
        &mut self,
        node: &Node,
        items: &[Value],
        mask: &Mask,
    ) -> Result<Column, Fault> {
        let indices = self.indices(node, || "the array".to_owned(), items.len(), mask)?;
        let item = |index: i64| items.get(index as usize).and_then(Column::of);
        Ok(with_lane!(node.element, T => {
            indices.map(|index| item(index).map_or(T::default(), |item| item.to().get(0))).into()
        }))
    }

    pub(super) fn gauge(&self, node: &Node, index: usize) -> Result<Column, Fault> {
        let readings = self.evaluator.views.last().map(|view| view.bytes.as_chunks::<8>().0);
        let reading = readings.and_then(|readings| readings.get(index));
        let bits = reading.ok_or_else(|| not_fetched(node, format!("`{}`", node.source.text())))?;
        Ok(convert::from_bits(&Lanes::Same(u64::from_le_bytes(*bits)), node.element))
    }

    pub(super) fn load(&mut self, node: &Node, load: &Load, mask: &Mask) -> Result<Column, Fault> {
        match load.buffer.element.size() {
            1 => self.load_as(node, load, mask, u8::from_le_bytes),
            2 => self.load_as(node, load, mask, u16::from_le_bytes),
            4 => self.load_as(node, load, mask, u32::from_le_bytes),
            _ => self.load_as(node, load, mask, u64::from_le_bytes),
        }
    }

    fn load_as<B, const N: usize>(
        &mut self,
        node: &Node,
        load: &Load,
        mask: &Mask,
        from_bytes: impl Fn([u8; N]) -> B,
    ) -> Result<Column, Fault>
    where
        B: Copy + PartialEq + Into<u64> + TryFrom<u64>,
    {
        let Load { input, buffer } = load;
        let absent = View::default();
        let view = self.evaluator.views.get(*input).unwrap_or(&absent);
        let (elements, _) = view.bytes.as_chunks::<N>();
        let (bits, indices): (Lanes<B>, _) = match self.window(node, load, view.first, elements) {
            Some(window) => (window.iter().map(|bytes| from_bytes(*bytes)).collect(), None),
            None => {
                let indices =
                    self.indices(node, || format!("`{}`", buffer.label), buffer.len, mask)?;
                let at = |index: i64| elements.get((index as usize).wrapping_sub(view.first));
                let whole = view.first == 0 && elements.len() >= buffer.len;
                if !whole && let Some(lane) = indices.find(mask, |index| at(index).is_none()) {
                    return Err(not_fetched(
                        node,
                        format!("`{}[{}]`", buffer.label, indices.get(lane)),
                    ));
                }
                (indices.map(|index| from_bytes(at(index).map_or([0; N], |at| *at))), Some(indices))
            }
        };
        for poison in view.poison.iter().filter_map(|poison| B::try_from(*poison).ok()) {
            if let Some(lane) = bits.find(mask, |bits| bits == poison) {
                let index = indices.map_or((self.first + lane) as i64, |indices| indices.get(lane));
                return Err(never_written(node, load, index));
            }
        }
        if !view.unwritten.0.is_empty() {
            let indices = self.indices(node, String::new, buffer.len, mask)?;
            if let Some(lane) = indices.find(mask, |index| view.unwritten.has(index as usize)) {
                return Err(never_written(node, load, indices.get(lane)));
            }
        }
        Ok(convert::from_bits(&bits, node.element))
    }

    /// The fast path: the chunk's elements as a slice, if `node` reads at `[i]` and all exist.
    fn window<'e, E>(
        &self,
        node: &Node,
        load: &Load,
        first: usize,
        elements: &'e [E],
    ) -> Option<&'e [E]> {
        let consecutive =
            matches!(node.args[0].op, Op::Position) && self.varying.overlaps(Needs::POSITION);
        if !consecutive || self.first + self.lanes > load.buffer.len {
            return None;
        }
        elements.get(self.first.checked_sub(first)?..)?.get(..self.lanes)
    }
}

fn never_written(node: &Node, load: &Load, index: i64) -> Fault {
    let message = format!("`{}[{index}]` was never written", load.buffer.label);
    let help = "give the buffer an `init`, or make a step write this element";
    node.source.error(Code::ExpectNeverWritten, message, help).into()
}

fn not_fetched(node: &Node, what: String) -> Fault {
    let message = format!("{what} was not fetched for this check");
    node.source
        .error(Code::ExprInternal, message, "this is a bug in hipscen: please report it")
        .into()
}
