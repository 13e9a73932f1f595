//! Links the library's functions in rounds: what the module calls, then what those call once their facts are folded.

use std::collections::BTreeMap;

use trefoil_llvm::{Module, Value};
use trefoil_protocol::{OptionFlags, Target};

use crate::archive::{self, Piece};
use crate::flatten::flatten;
use crate::{Arithmetic, Error, facts, group_slots};

/// The symbols to take from one piece, by their functions' places in it.
type Wanted = BTreeMap<usize, String>;

/// Defines each function of the library that the module uses and does not define itself.
///
/// The definitions are `linkonce_odr`, and not yet inlined. They may call the work-item functions and the code
/// generator's primitives.
pub fn link(module: &Module, target: &Target, flags: OptionFlags) -> Result<(), Error> {
    loop {
        Arithmetic { target, flags }.replace(*module);
        let round = missing(*module);
        if round.is_empty() {
            group_slots::define(*module, target);
            return Ok(());
        }
        for (&piece, wanted) in &round {
            link_piece(*module, piece, wanted)?;
        }
        fold_facts(*module, target, flags)?;
        let linked = round.values().flat_map(Wanted::values).filter_map(|symbol| module.function(symbol));
        linked.filter(|function| function.value_type().return_type().float_bits().is_some()).for_each(flatten);
    }
}

fn declarations(module: Module) -> impl Iterator<Item = Value> {
    module.functions().filter(|function| function.is_declaration())
}

fn missing(module: Module) -> BTreeMap<Piece, Wanted> {
    let mut round = BTreeMap::<Piece, Wanted>::new();
    for function in declarations(module) {
        let symbol = function.name();
        let Some((piece, ordinal)) = archive::find(&symbol) else { continue };
        if function.is_used() {
            // If a function is wanted under two names, the other comes up again in the next round.
            round.entry(piece).or_default().insert(ordinal, symbol);
        } else {
            // LLVM would link it for the declaration alone.
            function.erase();
        }
    }
    round
}

fn link_piece(module: Module, piece: Piece, wanted: &Wanted) -> Result<(), Error> {
    let error = |reason| Error { symbol: wanted.values().next().cloned().unwrap_or_default(), reason };
    let source = module.context().lazy_static_bitcode(piece.bitcode()).map_err(error)?;
    let functions: Vec<_> = source.functions().collect();
    for (&ordinal, symbol) in wanted {
        // libclc's functions have a prefix in their piece.
        functions[ordinal].set_name(symbol);
        // Calls that a pass made have no convention yet, and a mismatch would be undefined.
        for call in module.function(symbol).into_iter().flat_map(Value::calls) {
            call.set_calling_convention(functions[ordinal].calling_convention());
        }
    }
    module.link(source).map_err(error)
}

fn fold_facts(module: Module, target: &Target, flags: OptionFlags) -> Result<(), Error> {
    let mut askers = Vec::new();
    for fact in declarations(module) {
        let Some(value) = facts::value(&fact.name(), target, flags) else { continue };
        for call in fact.calls() {
            if !askers.contains(&call.function()) {
                askers.push(call.function());
            }
            call.replace_and_erase(call.ty().const_int(value));
        }
        fact.erase();
    }
    askers.into_iter().try_for_each(|function| {
        function.run_passes("sccp,simplifycfg,dce").map_err(|reason| Error { symbol: function.name(), reason })
    })
}
