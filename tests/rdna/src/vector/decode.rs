//! Binds an operation of the tables to an instruction's operands and modifiers.

use super::execute::{Alu, Place, Source, Target};
use super::{Format, table};
use crate::Result;
use crate::code::Instruction;
use crate::lanes::Dpp;
use crate::syntax::{Operand, Statement, Value, unknown};
use crate::wave::{EXEC, SCC, VCC};

/// Which halves of its registers one operation uses and which it negates, with a bit for each source.
#[derive(Clone, Copy, Default)]
struct Selection {
    high: u8,
    negated: u8,
    /// The sources of a mixed-precision instruction that are halves.
    halves: u8,
    high_result: bool,
}

/// What the instruction's name and modifiers say, whichever halves it works on.
struct Form {
    name: String,
    operands: Vec<Operand>,
    /// The register that takes the flags, if no operand names it.
    flags: Option<u8>,
    /// The last source, if it is neither an operand, VCC nor the target.
    implied: Option<Place>,
    clamp: bool,
    factor: f64,
    dpp: Option<Box<Dpp>>,
    is_packed: bool,
}

impl Form {
    fn new(statement: &mut Statement) -> Result<Self> {
        let prefixes = ["v_dual_", "v_pk_", "v_s_", "v_", "s_"];
        let Some(name) = prefixes.iter().find_map(|prefix| statement.name.strip_prefix(prefix)) else {
            return unknown();
        };
        let mut name = name.replace("_nc_", "_").replace("_num_", "_");
        let mut flags = statement.name.starts_with("s_cmp_").then_some(SCC);
        if let Some(rest) = name.strip_prefix("cmpx_") {
            (name, flags) = (format!("cmp_{rest}"), Some(EXEC));
        }
        let mut implied = None;
        if let Some((condition, kind)) = name.strip_prefix("cmp_").and_then(|rest| rest.split_once('_')) {
            if let Some(relations) = table::condition(condition) {
                (name, implied) = (format!("cmp_{kind}"), Some(Place::Constant(relations.into())));
            }
        } else if name.starts_with("mbcnt_") {
            implied = Some(Place::LanesBelow { high: name.starts_with("mbcnt_hi") });
        } else if name == "dot4_i32_iu8" {
            implied = Some(Place::Constant(statement.bits("neg_lo").unwrap_or(0).into()));
        }
        let factor = statement.number("mul")?.unwrap_or(1) as f64 / statement.number("div")?.unwrap_or(1) as f64;
        Ok(Self {
            name,
            operands: statement.operands.clone(),
            flags,
            implied,
            clamp: statement.flag("clamp"),
            factor,
            dpp: Dpp::decode(statement)?.map(Box::new),
            is_packed: statement.name.starts_with("v_pk_"),
        })
    }

    fn bind(&self, selection: Selection) -> Result<Alu> {
        let Some(mut operation) = table::find(&self.name) else { return unknown() };
        let format = operation.result;
        if self.clamp && !format.is_float() && format != Format::Mask {
            let saturating = table::find(&format!("{}_clamp", self.name));
            operation = saturating.ok_or("unknown modifier `clamp`")?;
        }
        let mut operands = self.operands.iter().copied();
        let mut next = || operands.next().ok_or("an operand is missing or unknown");
        let mut written = if format == Format::Mask { None } else { Some(next()?) };
        let flags = match self.flags {
            None if operation.has_flag => Some(next()?.scalar_target()?),
            implied => implied,
        };
        if let Some(written) = &mut written {
            written.high |= selection.high_result;
        }

        let mut sources = Vec::new();
        for (index, mut format) in operation.sources.into_iter().enumerate() {
            let chosen = |bits: u8| (bits >> index) & 1 != 0;
            if chosen(selection.halves) {
                format = Format::Mixed;
            }
            sources.push(match (next(), self.implied) {
                (Ok(mut operand), _) => {
                    operand.high |= chosen(selection.high);
                    operand.negated ^= chosen(selection.negated);
                    if let (Value::Float(value), true, false) = (operand.value, self.is_packed, format.is_float()) {
                        operand.value = Value::Literal((value as f32).to_bits().into());
                    }
                    Source::of_operand(operand, format)?
                }
                (_, Some(place)) => Source::new(place, Format::U32),
                _ if format == Format::Mask => Source::new(Place::Scalar(VCC), format),
                (Err(missing), _) => Source::of_operand(written.ok_or(missing)?, format)?,
            });
        }
        if next().is_ok() {
            return Err("too many operands".into());
        }

        let register = match written {
            Some(Operand { value: Value::Vector(register, _), .. }) => register,
            Some(scalar) => scalar.scalar_target()?.into(),
            None => 0,
        };
        let target = Target {
            register,
            format,
            high: written.is_some_and(|operand| operand.high),
            clamp: self.clamp && format.is_float(),
            saturate: self.clamp || self.name.starts_with("cvt_"),
            factor: self.factor,
        };
        Ok(Alu::new(operation.kernel, sources, target, flags, self.dpp.clone()))
    }
}

fn pair(first: Alu, second: Alu) -> Instruction {
    Instruction::Pair(Box::new([first, second]))
}

pub fn decode_dual(first: &mut Statement, second: &mut Statement) -> Result<Instruction> {
    Ok(pair(Form::new(first)?.bind(Selection::default())?, Form::new(second)?.bind(Selection::default())?))
}

pub fn decode(statement: &mut Statement) -> Result<Instruction> {
    let mut form = Form::new(statement)?;
    let mut selection = Selection::default();
    if let Some(kind) = form.name.strip_prefix("swap_") {
        form.name = format!("mov_{kind}");
        let first = form.bind(selection)?;
        form.operands.reverse();
        return Ok(pair(first, form.bind(selection)?));
    }
    if form.is_packed {
        let mut select = |halves, default, signs, high_result| Selection {
            high: statement.bits(halves).unwrap_or(default),
            negated: statement.bits(signs).unwrap_or(0),
            halves: 0,
            high_result,
        };
        let (low, high) = (select("op_sel", 0, "neg_lo", false), select("op_sel_hi", 7, "neg_hi", true));
        return Ok(pair(form.bind(low)?, form.bind(high)?));
    }
    if form.name.starts_with("fma_mix") {
        selection.high = statement.bits("op_sel").unwrap_or(0);
        selection.halves = statement.bits("op_sel_hi").unwrap_or(0);
        selection.high_result = form.name == "fma_mixhi_f16";
    } else if form.name == "cvt_hi_f32_f16" {
        (form.name, selection.high) = ("cvt_f32_f16".into(), 1);
    } else if form.name.starts_with("dot") {
        // These take whole registers, so a selection of halves is left to be refused.
    } else if let Some(list) = statement.list("op_sel") {
        selection.high = list.iter().rev().fold(0, |bits, bit| (bits << 1) | bit);
        selection.high_result = list.last() == Some(&1);
    }
    let alu = form.bind(selection)?;
    let is_uniform = statement.name.starts_with("s_") || statement.name.starts_with("v_s_");
    Ok(if is_uniform { Instruction::Uniform(alu) } else { Instruction::Vector(alu) })
}
