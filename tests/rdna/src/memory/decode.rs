//! Decodes the vector memory instructions, whose names follow a grammar: space, action, options and type.

use super::transfer::{Action, Address, Piece, Space, Transfer};
use super::{atomic, element, take_cache_policy};
use crate::Result;
use crate::scalar::Source;
use crate::syntax::{Operand, Statement, Value, unknown};

fn take_word(words: &mut Vec<&str>, word: &str) -> bool {
    words.iter().position(|other| *other == word).map(|index| words.remove(index)).is_some()
}

impl Transfer {
    pub fn decode(statement: &mut Statement) -> Result<Self> {
        let mut words: Vec<&str> = statement.name.split('_').collect();
        let [is_pair, is_strided, is_short, high, names_result, ..] =
            ["2addr", "stride64", "d16", "hi", "rtn", "atomic", "num"].map(|word| take_word(&mut words, word));
        let [space, ref verb @ .., kind] = words[..] else { return unknown() };
        let Some((mut size, signed)) = element(kind) else { return unknown() };
        let asks_result = take_cache_policy(statement);
        let verb = verb.join("_");
        let is_atomic = verb != "load" && verb != "store";
        let has_result = verb == "load" || is_atomic && (names_result || asks_result);

        let mut operands = statement.operands.clone().into_iter();
        let mut next = || operands.next().ok_or_else(|| String::from("an operand is missing or unknown"));
        // A buffer instruction has one operand for its data and its result.
        let first = if has_result || space == "buffer" { Some(next()?.vector()?) } else { None };
        let lanes = next()?;
        let data = match first {
            Some(register) if verb == "load" || space == "buffer" => register,
            _ => next()?.vector()?,
        };
        if verb == "pk_add" {
            size = 4;
        }
        let words = size.div_ceil(4) as u16;
        let second_data = if space == "ds" { next().and_then(Operand::vector).ok() } else { None };
        let second_data = second_data.unwrap_or(data + words);

        let (vector, wide) = match lanes.value {
            Value::Nothing => (None, false),
            value => (Some(lanes.vector()?), matches!(value, Value::Vector(_, 2))),
        };
        let mut address = Address { vector, wide, uniform: Source::Constant(0) };
        let space = match space {
            "global" => Space::Global,
            "flat" => Space::Flat,
            "scratch" => Space::Scratch,
            "ds" => Space::Lds,
            "buffer" => {
                let (indexed, offset) = (statement.flag("idxen"), statement.flag("offen"));
                Space::Buffer { descriptor: next()?.scalar_target()?, indexed, offset }
            }
            _ => return unknown(),
        };
        if let Ok(operand) = next() {
            address.uniform = Source::new(operand, "")?;
        }

        let action = match &verb[..] {
            "load" => Action::Load { signed, half: is_short.then_some(high) },
            "store" => Action::Store { high },
            _ if is_pair => return unknown(),
            name => {
                let Some(update) = atomic::find(name, kind) else { return unknown() };
                Action::Atomic { update, second_data, result: first.filter(|_| has_result) }
            }
        };
        let mut offset = |name| statement.number(name).map(Option::unwrap_or_default);
        let pieces = if is_pair {
            let unit = size as i64 * if is_strided { 64 } else { 1 };
            let first = Piece { offset: offset("offset0")? * unit, register: data };
            vec![first, Piece { offset: offset("offset1")? * unit, register: second_data }]
        } else if matches!(space, Space::Buffer { .. }) && !is_atomic {
            // Each word has its own range check.
            let start = offset("offset")?;
            size = size.min(4);
            (0..words).map(|word| Piece { offset: start + 4 * i64::from(word), register: data + word }).collect()
        } else {
            vec![Piece { offset: offset("offset")?, register: data }]
        };
        Ok(Self { space, address, action, size, pieces: pieces.into() })
    }
}
