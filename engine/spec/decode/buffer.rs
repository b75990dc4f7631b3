//! Decodes an entry of `[buffers]`, and the forms of data that `init` and `equals` share.

use toml::de::DeValue;

use super::{Item, Table};
use crate::diagnostic::Spanned;
use crate::expr::is_identifier;
use crate::spec::{Buffer, Contents, Data, Initial, Member, Named, keys};

pub fn decode(item: &Item) -> Option<Buffer> {
    item.table(&keys::BUFFER, |table| {
        let contents = if table.has_any(&["fields"]) {
            table.choose(&["fields"]).and_then(|item| fields(&item)).map(Contents::Structs)
        } else {
            table.need(&["len", "init"]);
            member(table).map(|member| Contents::Scalars(Box::new(member)))
        };
        let (len, device) =
            (table.optional("len", Item::formula), table.optional("device", Item::quoted));
        let (mut memory, mut coherent, mut guard, mut symbol, mut module) = Default::default();
        if table.has_any(&["symbol"]) {
            symbol = table.choose(&["symbol"]).and_then(|item| item.field());
            module = table.optional("module", Item::field);
        } else {
            memory = table.optional("memory", Item::field);
            coherent = table.optional("coherent", Item::formula);
            guard = table.optional("guard", Item::formula);
            table.optional("module", |item| {
                item.refuse::<()>("`module` is for a buffer with `symbol`", "add one, or remove it")
            });
        }
        Some(Buffer { contents: contents?, len, memory, coherent, device, guard, symbol, module })
    })
}

fn fields(item: &Item) -> Option<Named<Member>> {
    let fields = item.named(|field| {
        if !is_identifier(field.key) || field.key == "init" {
            let message = format!("`{}` cannot name a field", field.key);
            return field.refuse(message, "use letters, digits and `_`, and not `init`");
        }
        field.table(&keys::FIELD, member)
    })?;
    if fields.is_empty() {
        return item.refuse("`fields` is empty", "add one, such as `x = { type = \"f32\" }`");
    }
    Some(fields)
}

fn member(table: &mut Table) -> Option<Member> {
    let element = table.required("type", |item| match item.value.as_str() {
        Some("ptr") => Some(None),
        _ => item.field().map(Some),
    });
    let init = table.optional("init", |item| match element {
        Some(None) => {
            let is_listed = item.value.is_array();
            Some(Initial::Pointers { entries: item.list(Item::field)?, is_listed })
        }
        _ => data(item).map(Initial::Data),
    });
    Some(Member { element: element?, init })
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
    let item = table.choose(keys::DATA_FORMS)?;
    match item.key {
        "file" => {
            let offset = table.optional("offset", Item::formula);
            Some(Data::File { path: item.field()?, offset })
        }
        "snapshot" => item.field().map(Data::Snapshot),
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
