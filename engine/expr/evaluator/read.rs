//! Evaluates reads of buffers, arrays and measurements, for each lane (element) of a chunk. Refuses
//! bad indices, and unwritten elements, which mostly show by their initial bit pattern (poison).

use super::column::{Column, Lanes, Mask, with_lane};
use super::{Eval, Fault, Frame, convert};
use crate::diagnostic::{Code, Diagnostic};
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
    ) -> Eval<Lanes<i64>> {
        let column = self.eval(&node.args[0], mask)?;
        let indices = column.to::<i64>();
        match indices.find(mask, |index| index as u64 >= len as u64) {
            Some(lane) => Err(out_of_range(&node.source, &name(), &column.value(lane), len).into()),
            None => Ok(indices),
        }
    }

    pub fn item(&mut self, node: &Node, items: &[Value], mask: &Mask) -> Eval {
        let indices = self.indices(node, || "the array".to_owned(), items.len(), mask)?;
        let item = |index: i64| items.get(index as usize).and_then(Column::of);
        Ok(with_lane!(node.element, T => {
            indices.map(|index| item(index).map_or(T::default(), |item| item.to().get(0))).into()
        }))
    }

    pub fn measurement(&self, node: &Node, index: usize) -> Eval {
        let readings = self.evaluator.views.last().map(|view| view.bytes.as_chunks::<8>().0);
        let reading = readings.and_then(|readings| readings.get(index));
        let bits = reading.ok_or_else(|| not_fetched(node, format!("`{}`", node.source.text())))?;
        Ok(convert::from_bits(&Lanes::Same(u64::from_le_bytes(*bits)), node.element))
    }

    pub fn load(&mut self, node: &Node, load: &Load, mask: &Mask) -> Eval {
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
    ) -> Eval
    where
        B: Copy + PartialEq + Into<u64> + TryFrom<u64>,
    {
        let Load { input, buffer } = load;
        let absent = View::default();
        let view = self.evaluator.views.get(*input).unwrap_or(&absent);
        let (elements, _) = view.bytes.as_chunks::<N>();
        let (bits, indices): (Lanes<B>, _) = match self.window(node, load, view) {
            Some(own) => (own.as_chunks().0.iter().map(|bytes| from_bytes(*bytes)).collect(), None),
            None => {
                let indices =
                    self.indices(node, || format!("`{}`", buffer.label), buffer.len, mask)?;
                let at = |index: i64| elements.get((index as usize).wrapping_sub(view.first));
                let whole = view.first == 0 && elements.len() >= buffer.len;
                if !whole && let Some(lane) = indices.find(mask, |index| at(index).is_none()) {
                    let element = format!("`{}[{}]`", buffer.label, indices.get(lane));
                    return Err(not_fetched(node, element));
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
    fn window<'v>(&self, node: &Node, load: &Load, view: &View<'v>) -> Option<&'v [u8]> {
        let consecutive =
            matches!(node.args[0].op, Op::Position) && self.varying.overlaps(Needs::POSITION);
        if !consecutive || self.first + self.lanes > load.buffer.len {
            return None;
        }
        let size = load.buffer.element.size();
        view.bytes.get(self.first.checked_sub(view.first)? * size..)?.get(..self.lanes * size)
    }
}

fn never_written(node: &Node, load: &Load, index: i64) -> Fault {
    let message = format!("`{}[{index}]` was never written", load.buffer.label);
    let help = "give the buffer an `init`, or make a step write this element";
    node.source.error(Code::ExpectNeverWritten, message, help).into()
}

fn not_fetched(node: &Node, what: String) -> Fault {
    let message = format!("{what} was not fetched for this check");
    let help = "this is a bug in hipscen: please report it";
    node.source.error(Code::ExprInternal, message, help).into()
}
