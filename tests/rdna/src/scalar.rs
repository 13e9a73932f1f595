//! The scalar unit's integer instructions. Its float instructions come from the vector tables.

use crate::Result;
use crate::syntax::{Operand, Statement, Value};
use crate::vector::{Format, condition, relation};
use crate::wave::{DISCARD, EXEC, SCC, Wave};

#[derive(Clone, Copy)]
pub enum Source {
    Register { register: u8, wide: bool },
    Constant(u64),
}

impl Source {
    /// The end of the instruction's name says how a constant is extended.
    pub fn new(operand: Operand, name: &str) -> Result<Self> {
        let format = match name.rsplit('_').next() {
            Some("i64") => Format::I64,
            Some("b64" | "u64") => Format::U64,
            _ => Format::U32,
        };
        Ok(match operand.value {
            Value::Scalar(register, count) => Self::Register { register, wide: count > 1 },
            value => Self::Constant(format.constant(value)?),
        })
    }

    #[inline(always)]
    pub fn read(self, wave: &Wave) -> u64 {
        match self {
            Self::Register { register, wide } => wave.scalars(register, wide),
            Self::Constant(value) => value,
        }
    }
}

/// Sources are zero-extended, and the result is cut to the size of its register. The last argument is SCC.
type Function = fn(u64, u64, &mut bool) -> u64;

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    /// SCC is what the function leaves.
    Plain,
    /// SCC says whether the result is not zero.
    Tested,
    /// As `Tested`, but the result goes to EXEC, and EXEC's old value to the target.
    SavesExec,
    /// As `Tested`, and the result goes to EXEC too.
    WritesExec,
    /// The function gives a relation, and SCC says whether it is one of these.
    Compares(u32),
}

pub struct Alu {
    function: Function,
    effect: Effect,
    sources: [Source; 2],
    target: u8,
    wide: bool,
}

fn signed(value: u64) -> i64 {
    (value as i32).into()
}

fn carrying(sum: u64, scc: &mut bool) -> u64 {
    *scc = sum >> 32 != 0;
    sum
}

fn overflowing(sum: i64, scc: &mut bool) -> u64 {
    *scc = i32::try_from(sum).is_err();
    sum as u64
}

fn choose(first: bool, a: u64, b: u64, scc: &mut bool) -> u64 {
    *scc = first;
    if first { a } else { b }
}

fn ones(count: u64) -> u64 {
    1u64.checked_shl(count as u32).map_or(!0, |bit| bit - 1)
}

/// The field of `value` whose width is in bits 16 to 22 of `control`.
fn signed_field(value: i64, control: u64) -> u64 {
    match (control >> 16) & 127 {
        0 => 0,
        width => ((value << (64 - width.min(64))) >> (64 - width.min(64))) as u64,
    }
}

fn position(found: bool, position: u32) -> u64 {
    if found { position.into() } else { !0 }
}

/// Operations of either width that set SCC if their result is not zero.
fn bitwise(name: &str) -> Option<Function> {
    Some(match name {
        "and" => |a, b, _| a & b,
        "or" => |a, b, _| a | b,
        "xor" => |a, b, _| a ^ b,
        "nand" => |a, b, _| !(a & b),
        "nor" => |a, b, _| !(a | b),
        "xnor" => |a, b, _| !(a ^ b),
        "and_not0" => |a, b, _| !a & b,
        "and_not1" => |a, b, _| a & !b,
        "or_not0" => |a, b, _| !a | b,
        "or_not1" => |a, b, _| a | !b,
        "not" => |a, _, _| !a,
        "bcnt1_i32" => |a, _, _| a.count_ones().into(),
        "wqm" => |a, _, _| ((a | (a >> 1) | (a >> 2) | (a >> 3)) & 0x1111_1111_1111_1111) * 15,
        "quadmask" => |a, _, _| (0..16).map(|quad| u64::from((a >> (4 * quad)) & 15 != 0) << quad).sum(),
        _ => return None,
    })
}

/// The others that set SCC if their result is not zero.
fn tested(name: &str) -> Option<Function> {
    Some(match name {
        "lshl_b32" => |a, b, _| a << (b & 31),
        "lshl_b64" => |a, b, _| a << (b & 63),
        "lshr_b32" => |a, b, _| a >> (b & 31),
        "lshr_b64" => |a, b, _| a >> (b & 63),
        "ashr_i32" => |a, b, _| (signed(a) >> (b & 31)) as u64,
        "ashr_i64" => |a, b, _| (a as i64 >> (b & 63)) as u64,
        "bfe_u32" => |a, b, _| (a >> (b & 31)) & ones((b >> 16) & 127),
        "bfe_u64" => |a, b, _| (a >> (b & 63)) & ones((b >> 16) & 127),
        "bfe_i32" => |a, b, _| signed_field(signed(a) >> (b & 31), b),
        "bfe_i64" => |a, b, _| signed_field(a as i64 >> (b & 63), b),
        "abs_i32" => |a, _, _| signed(a).unsigned_abs(),
        "absdiff_i32" => |a, b, _| signed(a.wrapping_sub(b)).unsigned_abs(),
        "bcnt0_i32_b32" => |a, _, _| (a as u32).count_zeros().into(),
        "bcnt0_i32_b64" => |a, _, _| a.count_zeros().into(),
        _ => return None,
    })
}

/// Where there is one source, `b` is the old value of the target.
fn plain(name: &str) -> Option<Function> {
    Some(match name {
        "mov_b32" | "mov_b64" | "movk_i32" => |a, _, _| a,
        "cselect_b32" | "cselect_b64" | "cmov_b32" | "cmov_b64" | "cmovk_i32" => |a, b, scc| if *scc { a } else { b },
        "add_u32" | "add_co_u32" => |a, b, scc| carrying(a + b, scc),
        "sub_u32" | "sub_co_u32" => |a, b, scc| carrying(a.wrapping_sub(b), scc),
        "addc_u32" | "add_co_ci_u32" => |a, b, scc| carrying(a + b + u64::from(*scc), scc),
        "subb_u32" | "sub_co_ci_u32" => |a, b, scc| carrying(a.wrapping_sub(b + u64::from(*scc)), scc),
        "add_i32" | "add_co_i32" | "addk_i32" | "addk_co_i32" => |a, b, scc| overflowing(signed(a) + signed(b), scc),
        "sub_i32" | "sub_co_i32" => |a, b, scc| overflowing(signed(a) - signed(b), scc),
        "add_nc_u64" => |a, b, _| a.wrapping_add(b),
        "sub_nc_u64" => |a, b, _| a.wrapping_sub(b),
        "lshl1_add_u32" => |a, b, scc| carrying((a << 1) + b, scc),
        "lshl2_add_u32" => |a, b, scc| carrying((a << 2) + b, scc),
        "lshl3_add_u32" => |a, b, scc| carrying((a << 3) + b, scc),
        "lshl4_add_u32" => |a, b, scc| carrying((a << 4) + b, scc),
        "mul_i32" | "mulk_i32" | "mul_u64" => |a, b, _| a.wrapping_mul(b),
        "mul_hi_u32" => |a, b, _| (a * b) >> 32,
        "mul_hi_i32" => |a, b, _| ((signed(a) * signed(b)) >> 32) as u64,
        "min_u32" => |a, b, scc| choose(a < b, a, b, scc),
        "max_u32" => |a, b, scc| choose(a >= b, a, b, scc),
        "min_i32" => |a, b, scc| choose(signed(a) < signed(b), a, b, scc),
        "max_i32" => |a, b, scc| choose(signed(a) >= signed(b), a, b, scc),
        "bfm_b32" => |a, b, _| ones(a & 31) << (b & 31),
        "bfm_b64" => |a, b, _| ones(a & 63) << (b & 63),
        "brev_b32" => |a, _, _| a.reverse_bits() >> 32,
        "brev_b64" => |a, _, _| a.reverse_bits(),
        "bitset0_b32" => |a, b, _| b & !(1 << (a & 31)),
        "bitset0_b64" => |a, b, _| b & !(1 << (a & 63)),
        "bitset1_b32" => |a, b, _| b | (1 << (a & 31)),
        "bitset1_b64" => |a, b, _| b | (1 << (a & 63)),
        "bitreplicate_b64_b32" => |a, _, _| (0..32).map(|bit| (((a >> bit) & 1) * 3) << (2 * bit)).sum(),
        "ctz_i32_b32" | "ctz_i32_b64" => |a, _, _| position(a != 0, a.trailing_zeros()),
        "clz_i32_u32" => |a, _, _| position(a != 0, (a as u32).leading_zeros()),
        "clz_i32_u64" => |a, _, _| position(a != 0, a.leading_zeros()),
        "cls_i32" => |a, _, _| leading_signs(signed(a), 32),
        "cls_i32_i64" => |a, _, _| leading_signs(a as i64, 0),
        "sext_i32_i8" => |a, _, _| a as i8 as u64,
        "sext_i32_i16" => |a, _, _| a as i16 as u64,
        "pack_ll_b32_b16" => |a, b, _| (a & 0xffff) | (b << 16),
        "pack_lh_b32_b16" => |a, b, _| (a & 0xffff) | (b & !0xffff),
        "pack_hl_b32_b16" => |a, b, _| (a >> 16) | (b << 16),
        "pack_hh_b32_b16" => |a, b, _| (a >> 16) | (b & !0xffff),
        _ => return None,
    })
}

/// How many bits equal the sign, the first `skipped` aside, or all ones if all do.
pub fn leading_signs(value: i64, skipped: u32) -> u64 {
    let differing = value ^ (value >> 63);
    position(differing != 0, differing.leading_zeros() - skipped)
}

fn comparison(name: &str) -> Option<(Function, u32)> {
    let (start, kind) = name.rsplit_once('_')?;
    if let Some(wanted) = start.strip_prefix("bitcmp") {
        let bit: Function = match kind {
            "b32" => |a, b, _| 1 << ((a >> (b & 31)) & 1),
            _ => |a, b, _| 1 << ((a >> (b & 63)) & 1),
        };
        return Some((bit, if wanted == "1" { 2 } else { 1 }));
    }
    let relations = condition(start.strip_prefix("cmp_").or(start.strip_prefix("cmpk_"))?)?;
    match kind {
        "u32" | "u64" => Some((|a, b, _| relation(a, b).into(), relations)),
        "i32" => Some((|a, b, _| relation(signed(a), signed(b)).into(), relations)),
        _ => None,
    }
}

impl Alu {
    pub fn decode(statement: &Statement) -> Result<Option<Self>> {
        let Some(name) = statement.name.strip_prefix("s_") else { return Ok(None) };
        let (stem, _) = name.rsplit_once('_').unwrap_or_default();
        let on_exec = |suffix, effect| Some((bitwise(stem.strip_suffix(suffix)?)?, effect));
        let found = (plain(name).map(|function| (function, Effect::Plain)))
            .or_else(|| Some((tested(name).or(bitwise(stem))?, Effect::Tested)))
            .or_else(|| comparison(name).map(|(function, relations)| (function, Effect::Compares(relations))))
            .or_else(|| on_exec("_saveexec", Effect::SavesExec))
            .or_else(|| on_exec("_wrexec", Effect::WritesExec));
        let Some((function, effect)) = found else { return Ok(None) };

        let source = |index| Source::new(statement.operand(index)?, name);
        let (first, mut second) = (statement.operand(0)?, source(1)?);
        let has_short_constant = ["movk_", "cmovk_", "addk_", "mulk_", "cmpk_"].iter().any(|k| name.starts_with(k));
        if has_short_constant && name.ends_with("i32") {
            second = Source::Constant((statement.immediate as i16 as u32).into());
        }
        let wide = matches!(first.value, Value::Scalar(_, 2)) || first.value == Value::Nothing && name.ends_with("64");
        let (target, sources) = match effect {
            Effect::Compares(_) => (DISCARD, [source(0)?, second]),
            Effect::SavesExec | Effect::WritesExec => {
                (first.scalar_target()?, [second, Source::Register { register: EXEC, wide }])
            }
            _ => (first.scalar_target()?, [second, source(if statement.operands.len() > 2 { 2 } else { 0 })?]),
        };
        Ok(Some(Self { function, effect, sources, target, wide }))
    }

    #[inline(always)]
    pub fn execute(&self, wave: &mut Wave) {
        let (a, b, mut scc) = (self.sources[0].read(wave), self.sources[1].read(wave), wave.scalar(SCC) != 0);
        let mut result = (self.function)(a, b, &mut scc);
        match self.effect {
            Effect::Plain => {}
            Effect::Compares(relations) => scc = result as u32 & relations != 0,
            effect => {
                scc = if self.wide { result != 0 } else { result as u32 != 0 };
                if effect != Effect::Tested {
                    wave.set_scalars(EXEC, self.wide, result);
                }
                if effect == Effect::SavesExec {
                    result = b;
                }
            }
        }
        wave.set_scalars(self.target, self.wide, result);
        wave.set_scalar(SCC, scc.into());
    }
}
