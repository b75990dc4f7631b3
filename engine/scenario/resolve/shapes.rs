//! Resolves the type, length and layout of one entry of `[buffers]`, on one device.

use super::data::{self, DataTarget};
use super::{EntryScope, Result};
use crate::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::element::ElementType;
use crate::scenario::{Buffer, BufferId, Layout, Values};
use crate::spec::{self, Contents, Initial, Member, Memory};

/// The largest buffer. It leaves room in an `isize` for guards, and for sums of offsets.
pub const MAX_BYTES: usize = 1 << 62;

/// The ids that a buffer and its first field will have.
pub struct Place {
    pub own: BufferId,
    pub first_field: BufferId,
}

/// Returns the buffer and its fields. An `init` is evaluated only if it gives the length.
pub fn shape(
    (name, label): (&str, &str),
    entry: &Spanned<spec::Buffer>,
    (device, place): (usize, Place),
    scope: &EntryScope,
) -> Result<(Buffer, Vec<Buffer>)> {
    let written = &entry.value;
    let memory =
        written.memory.as_ref().map_or(Ok(Memory::Device), |m| m.get(scope).map(|m| *m))?;
    if let Some(coherent) = written.coherent.as_ref().filter(|_| memory != Memory::Pinned) {
        let error = Diagnostic::error(Code::SpecMisplacedKey, "`coherent` is for pinned memory");
        return Err(error.at(coherent.span()).help("add `memory = \"pinned\"`, or remove it"));
    }
    let is_allocated = written.symbol.is_none();
    let blank = |label: String, span: &Span, member: Option<&Member>| {
        let element = member.map_or(Ok(ElementType::U8), |member| member.element(scope))?;
        let has_targets = member.is_some_and(|m| matches!(m.init, Some(Initial::Pointers { .. })));
        Ok::<_, Diagnostic>(Buffer {
            label,
            span: span.clone(),
            element,
            len: 0,
            layout: Layout::Scalars,
            memory,
            coherent: None,
            device,
            init: None,
            targets: None,
            is_pointer: member.is_some_and(Member::is_pointer),
            symbol: None,
            guarded: false,
            filler: Default::default(),
            poisoned: is_allocated && member.is_some() && !has_targets,
        })
    };
    let mut members = Vec::new();
    for (field, member, span) in written.members(&entry.span) {
        let label = field.map_or(label.to_owned(), |field| format!("{label}.{field}"));
        members.push(blank(label, span, Some(member))?);
    }
    let len = length(name, entry, &mut members, scope)?;
    let mut buffer = match &written.contents {
        Contents::Scalars(_) => members.remove(0),
        Contents::Structs(fields) => {
            let stride = lay_out(&mut members, place.own);
            let fields = fields.keys().cloned().zip(place.first_field..).collect();
            let layout = Layout::Structs { stride, fields };
            Buffer { layout, ..blank(label.to_owned(), &entry.span, None)? }
        }
    };
    if len > MAX_BYTES / buffer.stride() {
        let what = if members.is_empty() { buffer.element.to_string() } else { "it".to_owned() };
        let message = format!("no memory can hold {len} elements of {what}");
        let span = written.len.as_ref().map_or(&entry.span, |len| len.span());
        let help = "use a smaller `len`";
        return Err(Diagnostic::error(Code::SpecLimit, message).at(span).help(help));
    }
    members.iter_mut().chain([&mut buffer]).for_each(|member| member.len = len);
    buffer.coherent = written.coherent.as_ref().map(|flag| flag.holds(scope)).transpose()?;
    buffer.guarded = written.guard.as_ref().map_or(Ok(is_allocated), |guard| guard.holds(scope))?;
    Ok((buffer, members))
}

/// The buffer's length: its `len`, or else that of the first `init` that lists its elements.
fn length(
    name: &str,
    entry: &Spanned<spec::Buffer>,
    members: &mut [Buffer],
    scope: &EntryScope,
) -> Result<usize> {
    if let Some(len) = &entry.value.len {
        return len.count(scope);
    }
    for ((_, written, _), member) in entry.value.members(&entry.span).into_iter().zip(members) {
        match &written.init {
            Some(Initial::Pointers { entries, is_listed: true }) => return Ok(entries.value.len()),
            Some(Initial::Data(data)) => {
                let target = DataTarget { name, element: member.element, range: None };
                if let Some(bytes) = data::listed(data, &target, scope)? {
                    let len = bytes.len() / member.element.size();
                    member.init = Some(Values::Listed { first: 0, bytes });
                    return Ok(len);
                }
            }
            _ => {}
        }
    }
    let error = Diagnostic::error(Code::SpecMissingKey, format!("`{name}` needs `len`"));
    let help = "add one, as in `len = 256`, unless `init` is an array or a file";
    Err(error.at(&entry.span).help(help))
}

/// Places the fields by C's rules, and gives the struct's size.
fn lay_out(fields: &mut [Buffer], parent: BufferId) -> usize {
    let (mut end, mut align) = (0_usize, 1);
    for field in fields {
        let size = field.element.size();
        let offset = end.next_multiple_of(size);
        field.layout = Layout::Field { parent, offset };
        (end, align) = (offset + size, align.max(size));
    }
    end.next_multiple_of(align)
}
