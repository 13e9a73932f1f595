//! Translates pointers to shared virtual memory, where the host's addresses are not the device's.
//!
//! Pointers keep the host's values everywhere: in registers, in memory, in comparisons and in `printf`. Only an access
//! adds the distance that [`trefoil_protocol::arena`]'s table gives. It runs on optimised code, since alias analysis
//! could not see through the addition.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_llvm::{Builder, GepFlags, IntPredicate, Opcode, Use, Value, ValueKind};
use trefoil_protocol::arena::{PAGE_BYTES, PAGES};
use trefoil_protocol::{ArgFact, Input};

use super::access::{access_of, derives_address, may_be_global};
use super::entry::{Entry, Source};
use crate::data;

/// Where an address finds its distance.
#[derive(Clone, Copy, PartialEq)]
enum Lookup {
    /// It is never in shared memory.
    None,
    /// It stays in the allocation that this argument points into, so one look at the table serves all its accesses.
    AtArgument(Value),
    AtAccess,
}

pub fn shared_pointers(entry: &Entry) {
    if !entry.specialization.translates {
        return;
    }
    let operands = |user: Value| (0..user.operand_count()).map(move |index| Use { user, index });
    let is_accessed =
        |operand: &Use| may_be_global(operand.user.operand(operand.index)) && !access_of(*operand).is_empty();
    let accesses: Vec<_> = entry.function.instructions().flat_map(operands).filter(is_accessed).collect();
    let sources: FxHashMap<_, _> = entry.parameters().map(|(source, parameter)| (parameter, source)).collect();
    let (mut lookups, mut of_arguments) = (FxHashMap::default(), FxHashMap::default());
    for Use { user, index } in accesses {
        let (address, builder) = (user.operand(index), Builder::before(user));
        let offset_from = |it: &Value| it.is_op(Opcode::GetElementPtr).then(|| it.operand(0));
        let base = std::iter::successors(Some(address), offset_from).last().unwrap_or(address);
        let distance = match *lookups.entry(base).or_insert_with(|| lookup(entry, &sources, base)) {
            Lookup::None => continue,
            Lookup::AtArgument(it) => {
                *of_arguments.entry(it).or_insert_with(|| distance(entry, &Builder::after(it), it))
            }
            Lookup::AtAccess => distance(entry, &builder, address),
        };
        user.set_operand(index, builder.gep(builder.context().int(8), address, &[distance], GepFlags::empty()));
    }
}

fn lookup(entry: &Entry, sources: &FxHashMap<Value, Source>, address: Value) -> Lookup {
    let of_origin = |origin: Value| match sources.get(&origin) {
        _ if !may_be_global(origin) => Lookup::None,
        // Shared memory can be reached in other ways, so it is never distinct.
        Some(Source::Input(Input::Arg(index), _)) => match entry.fact(*index) {
            ArgFact::Buffer { distinct: true, .. } => Lookup::None,
            _ => Lookup::AtArgument(origin),
        },
        Some(_) => Lookup::None,
        None if is_in_segment(origin) => Lookup::None,
        None => Lookup::AtAccess,
    };
    let (mut pending, mut seen, mut found) = (vec![address], FxHashSet::default(), None);
    while let Some(value) = pending.pop() {
        if value.is_instruction() && derives_address(value) && may_be_global(value) {
            pending.extend(value.operands().filter(|it| it.ty().address_space().is_some() && seen.insert(*it)));
        } else if found.replace(of_origin(value)).is_some_and(|other| Some(other) != found) {
            return Lookup::AtAccess;
        }
    }
    found.unwrap_or(Lookup::AtAccess)
}

/// Whether a pointer is a constant one to the program's own data.
fn is_in_segment(pointer: Value) -> bool {
    let mut globals = Vec::new();
    if pointer.is(ValueKind::Global) || pointer.is(ValueKind::Expression) {
        data::find_globals(pointer, &mut globals);
    }
    !globals.is_empty()
}

fn distance(entry: &Entry, builder: &Builder, pointer: Value) -> Value {
    let (context, long) = (builder.context(), builder.context().int(64));
    let offset = builder.sub(builder.cast(Opcode::PtrToInt, pointer, long), entry.input(Input::ArenaStart));
    let page = builder.binary(Opcode::LShr, offset, context.const_u64(PAGE_BYTES.ilog2().into()));
    let outside = context.const_u64(PAGES);
    let page = builder.select(builder.icmp(IntPredicate::Ult, page, outside), page, outside);
    let distance =
        builder.load(long, builder.gep(long, entry.input(Input::ArenaTable), &[page], GepFlags::IN_BOUNDS), 8);
    distance.set_metadata("invariant.load", Some(context.metadata_node(&[])));
    distance
}
