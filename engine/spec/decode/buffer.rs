//! `[buffers]`, and the forms of data that `init` and `equals` share.

use toml::de::DeValue;

use super::item::Item;
use super::keys;
use super::table::Table;
use crate::diagnostic::Spanned;
use crate::spec::{Buffer, Data};

pub fn decode(item: &Item) -> Option<Buffer> {
    item.table(&keys::BUFFER, |table| {
        let element = table.required("type", Item::field);
        table.need(&["len", "init"]);
        Some(Buffer {
            len: table.optional("len", Item::formula),
            memory: table.optional("memory", Item::field),
            coherent: table.optional("coherent", Item::formula),
            device: table.optional("device", Item::quoted),
            init: table.optional("init", data),
            guard: table.optional("guard", Item::formula),
            element: element?,
        })
    })
}

pub fn data(item: &Item) -> Option<Spanned<Data>> {
    let data = match item.value {
        DeValue::Array(_) => Data::Array(item.array(Item::formula)?.value),
        DeValue::Table(_) => item.table(&keys::DATA, data_table)?,
        _ => Data::Formula(item.formula()?),
    };
    Some(Spanned::new(data, item.span()))
}

fn data_table(table: &mut Table) -> Option<Data> {
    let item = table.choose(&["file", "bits", "random"])?;
    match item.key {
        "file" => {
            let offset = table.optional("offset", Item::formula);
            Some(Data::File { path: item.field()?, offset })
        }
        "bits" => Some(Data::Bits(item.array(Item::formula)?.value)),
        _ => {
            let seed = table.optional("seed", Item::formula);
            match item.array(Item::formula)?.value.try_into() {
                Ok(bounds) => Some(Data::Random { bounds, seed }),
                Err(_) => item.refuse("`random` takes two bounds", "write `random = [low, high]`"),
            }
        }
    }
}
