//! Finds a kernel's symbol through a variable that points to it.

use object::{Object, ObjectSymbol, RelocationTarget, SymbolKind};

/// The name of the generated variable that holds the address of the kernel at `index`.
pub fn pointer(index: usize) -> String {
    format!("hipscen_address_{index}")
}

/// The symbol of the function whose address the loader stores in `variable`.
pub fn function_pointed_to(code: &[u8], variable: &str) -> Option<String> {
    let file = object::File::parse(code).ok()?;
    let place = file.symbol_by_name(variable)?.address();
    let (_, relocation) = file.dynamic_relocations()?.find(|&(at, _)| at == place)?;
    let function = file.dynamic_symbols().find(|symbol| match relocation.target() {
        RelocationTarget::Symbol(index) => symbol.index() == index,
        _ => {
            symbol.kind() == SymbolKind::Text
                && symbol.address() == relocation.addend().cast_unsigned()
        }
    })?;
    function.name().ok().map(str::to_owned)
}
