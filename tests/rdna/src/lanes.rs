//! Moves between lanes, and between registers that are chosen at run time.

use crate::group::Surroundings;
use crate::scalar::Source;
use crate::syntax::{Statement, Value};
use crate::wave::{EXEC, JUNK, LANES, M0, Row, VCC, Wave, lanes_of};
use crate::{Generation, Result};

/// The modifier that makes an instruction read its first source from other lanes.
#[derive(Clone)]
pub struct Dpp {
    /// The lane that each lane reads, if it has one.
    from: [Option<u8>; LANES],
    enabled: u64,
    /// A lane without a source reads 0, instead of being left out.
    reads_zero: bool,
    reads_inactive: bool,
}

impl Dpp {
    pub fn decode(statement: &mut Statement) -> Result<Option<Self>> {
        /// From a lane's place in its row of 16 and the modifier's number, the place that it reads.
        type Pattern = fn(i64, i64) -> i64;
        const PATTERNS: [(&str, Pattern); 7] = [
            ("row_shl", |lane, count| lane + count),
            ("row_shr", |lane, count| lane - count),
            ("row_ror", |lane, count| (lane - count) & 15),
            ("row_share", |_, lane| lane),
            ("row_xmask", |lane, mask| lane ^ mask),
            ("row_mirror", |lane, _| lane ^ 15),
            ("row_half_mirror", |lane, _| lane ^ 7),
        ];
        let eight = statement.list("dpp8");
        let reads_zero = eight.is_some() | statement.flag("bound_ctrl");
        let from = if let Some(list) = eight.or_else(|| statement.list("quad_perm")) {
            std::array::from_fn(|lane| Some((lane - lane % list.len()) as u8 + list[lane % list.len()]))
        } else if let Some((text, pattern)) = PATTERNS.iter().find_map(|(name, f)| Some((statement.take(name)?, f))) {
            std::array::from_fn(|lane| {
                let place = pattern(lane as i64 % 16, text.parse().unwrap_or(0));
                (0..16).contains(&place).then_some((lane as u8 & 16) | place as u8)
            })
        } else {
            return Ok(None);
        };
        let rows = statement.number("row_mask")?.unwrap_or(15);
        let banks = statement.number("bank_mask")?.unwrap_or(15);
        let enabled =
            (0..64).map(|lane| (((rows >> (lane / 16)) & (banks >> (lane / 4 % 4)) & 1) as u64) << lane).sum();
        Ok(Some(Self { from, enabled, reads_zero, reads_inactive: statement.flag("fi") }))
    }

    /// Shuffles the row, and returns the lanes that take part.
    pub fn apply(&self, row: &mut Row, half: usize, active: u32) -> u32 {
        let (before, mut lanes) = (*row, active & (self.enabled >> (half * LANES)) as u32);
        for (lane, from) in self.from.iter().enumerate() {
            let from = from.filter(|from| self.reads_inactive || (active >> from) & 1 != 0);
            row.0[lane] = from.map_or(0, |from| before.0[usize::from(from)]);
            if from.is_none() && !self.reads_zero {
                lanes &= !(1 << lane);
            }
        }
        lanes
    }
}

/// How each lane finds the lane that it reads.
pub enum Route {
    /// Within its row of 16, or the neighbouring row if `across` is 16, by four bits for each lane.
    Selected {
        selectors: [Source; 2],
        across: usize,
    },
    /// The same, by a vector register.
    Indexed {
        indices: u16,
        across: usize,
    },
    OtherHalf,
    /// By a byte address. With `pushed`, that names the lane to write instead.
    Addressed {
        addresses: u16,
        offset: u32,
        pushed: bool,
    },
    Swizzled(u16),
}

pub enum CrossLane {
    /// Reads the first active lane if none is named.
    Read {
        target: u8,
        source: u16,
        lane: Option<Source>,
    },
    Write {
        target: u16,
        source: Source,
        lane: Source,
    },
    Shuffle {
        target: u16,
        source: u16,
        route: Route,
        reads_inactive: bool,
        reads_zero: bool,
    },
    /// Adds `step` for each active lane to a word of the LDS, and gives them all its old value.
    Count {
        target: u16,
        offset: usize,
        step: i32,
    },
    /// M0 is added to the numbers of the registers that are marked.
    Relative {
        target: (Value, bool),
        source: (Value, bool),
    },
}

fn swizzled(lane: usize, pattern: usize) -> usize {
    let (low, middle, high) = (pattern & 31, (pattern >> 5) & 31, (pattern >> 10) & 31);
    let within = match pattern {
        0xe000.. => (((lane as u32).reverse_bits() >> 27) as usize >> low.count_ones()) | (lane & low),
        0xc000.. => (lane & low) | (if high & 1 == 0 { lane + middle } else { lane + 32 - middle } & !low),
        0x8000.. => (lane & !3) | ((pattern >> (2 * (lane & 3))) & 3),
        _ => ((lane & low) | middle) ^ high,
    };
    (lane & 32) | (within & 31)
}

impl CrossLane {
    pub fn decode(statement: &mut Statement) -> Result<Option<Self>> {
        let name = statement.name;
        let vector = |statement: &Statement, index| statement.operand(index)?.vector();
        let scalar = |index| Source::new(statement.operand(index)?, name);
        let across = if name.starts_with("v_permlanex") { 16 } else { 0 };
        let (route, source) = match name {
            "v_readfirstlane_b32" | "v_readlane_b32" => {
                let (target, source) = (statement.operand(0)?.scalar_target()?, vector(statement, 1)?);
                return Ok(Some(Self::Read { target, source, lane: scalar(2).ok() }));
            }
            "v_writelane_b32" => {
                return Ok(Some(Self::Write { target: vector(statement, 0)?, source: scalar(1)?, lane: scalar(2)? }));
            }
            "v_movrels_b32" | "v_movreld_b32" | "v_movrelsd_b32" | "s_movrels_b32" | "s_movreld_b32"
            | "s_movrels_b64" | "s_movreld_b64" => {
                let target = (statement.operand(0)?.value, name.contains("d_b"));
                return Ok(Some(Self::Relative {
                    target,
                    source: (statement.operand(1)?.value, name.contains("rels")),
                }));
            }
            "ds_append" | "ds_consume" => {
                let (target, offset) = (vector(statement, 0)?, statement.number("offset")?.unwrap_or(0) as usize);
                return Ok(Some(Self::Count { target, offset, step: if name == "ds_append" { 1 } else { -1 } }));
            }
            "v_permlane16_b32" | "v_permlanex16_b32" => {
                (Route::Selected { selectors: [scalar(2)?, scalar(3)?], across }, 1)
            }
            "v_permlane16_var_b32" | "v_permlanex16_var_b32" => {
                (Route::Indexed { indices: vector(statement, 2)?, across }, 1)
            }
            "v_permlane64_b32" => (Route::OtherHalf, 1),
            "ds_bpermute_b32" | "ds_bpermute_fi_b32" | "ds_permute_b32" => {
                let (addresses, offset) = (vector(statement, 1)?, statement.number("offset")?.unwrap_or(0) as u32);
                (Route::Addressed { addresses, offset, pushed: name == "ds_permute_b32" }, 2)
            }
            "ds_swizzle_b32" => {
                statement.take("offset");
                (Route::Swizzled(statement.immediate), 1)
            }
            _ => return Ok(None),
        };
        let options = statement.bits("op_sel").unwrap_or(0);
        Ok(Some(Self::Shuffle {
            target: vector(statement, 0)?,
            source: vector(statement, source)?,
            reads_inactive: options & 1 != 0 || matches!(name, "v_permlane64_b32" | "ds_bpermute_fi_b32"),
            reads_zero: options & 2 != 0 || name.starts_with("ds_"),
            route,
        }))
    }

    pub fn execute(&self, wave: &mut Wave, around: &mut Surroundings) -> Result<()> {
        let (active, lanes) = (wave.mask(EXEC), wave.lanes());
        match *self {
            Self::Read { target, source, lane } => {
                let lane = lane.map_or(active.trailing_zeros().into(), |lane| lane.read(wave));
                wave.set_scalar(target, wave.lane(source, lane as usize % lanes));
            }
            Self::Write { target, source, lane } => {
                wave.set_lane(target, lane.read(wave) as usize % lanes, source.read(wave) as u32);
            }
            Self::Shuffle { route: Route::OtherHalf, .. } if lanes == LANES => {}
            Self::Shuffle { target, source, ref route, reads_inactive, reads_zero } => {
                let mut values = [reads_zero.then_some(0); 2 * LANES];
                for lane in lanes_of(active) {
                    let other = route.other_lane(wave, lane, around.generation);
                    if matches!(route, Route::Addressed { pushed: true, .. }) {
                        values[other] = Some(wave.lane(source, lane));
                    } else if reads_inactive || (active >> other) & 1 != 0 {
                        values[lane] = Some(wave.lane(source, other));
                    }
                }
                for (lane, value) in lanes_of(active).filter_map(|lane| Some((lane, values[lane]?))) {
                    wave.set_lane(target, lane, value);
                }
            }
            Self::Count { target, offset, step } => {
                let words: &mut [u32] = bytemuck::cast_slice_mut(around.lds);
                let counter = words.get_mut(offset / 4).ok_or("the counter is outside the LDS")?;
                lanes_of(active).for_each(|lane| wave.set_lane(target, lane, *counter));
                *counter = counter.wrapping_add_signed(step * active.count_ones() as i32);
            }
            Self::Relative { target, source } => move_relative(wave, displace(wave, target)?, displace(wave, source)?)?,
        }
        Ok(())
    }
}

impl Route {
    fn other_lane(&self, wave: &Wave, lane: usize, generation: Generation) -> usize {
        match *self {
            Self::Selected { selectors, across } => {
                let selector = selectors[lane / 8 % 2].read(wave) >> (4 * (lane % 8));
                ((lane & !15) ^ across) | (selector as usize & 15)
            }
            Self::Indexed { indices, across } => ((lane & !15) ^ across) | (wave.lane(indices, lane) as usize & 15),
            Self::OtherHalf => lane ^ LANES,
            Self::Addressed { addresses, offset, .. } => {
                let reach = if generation == Generation::Gfx11 { LANES } else { wave.lanes() };
                lane - lane % reach + wave.lane(addresses, lane).wrapping_add(offset) as usize / 4 % reach
            }
            Self::Swizzled(pattern) => swizzled(lane, pattern.into()),
        }
    }
}

/// The register, or none if it is out of range. Compilers index arrays in registers speculatively, so that is no fault.
fn displace(wave: &Wave, (value, is_relative): (Value, bool)) -> Result<Option<Value>> {
    let by = if is_relative { u64::from(wave.scalar(M0)) } else { return Ok(Some(value)) };
    Ok(match value {
        Value::Vector(first, count) => {
            (u64::from(first) + by < wave.vector_registers.into()).then(|| Value::Vector(first + by as u16, count))
        }
        Value::Scalar(first, count) => {
            (u64::from(first) + by < VCC.into()).then(|| Value::Scalar(first + by as u8, count))
        }
        other => return Err(format!("{other:?} is no register")),
    })
}

fn move_relative(wave: &mut Wave, target: Option<Value>, source: Option<Value>) -> Result<()> {
    let source = source.unwrap_or(Value::Literal(JUNK.into()));
    match target {
        Some(Value::Scalar(target, count)) => {
            let value = Source::new(source.into(), if count == 2 { "b64" } else { "b32" })?.read(wave);
            wave.set_scalars(target, count == 2, value);
        }
        Some(Value::Vector(target, _)) => {
            for half in 0..wave.halves {
                let row = match source {
                    Value::Vector(source, _) => *wave.row(half, source),
                    uniform => Row([Source::new(uniform.into(), "b32")?.read(wave) as u32; LANES]),
                };
                let active = wave.active(half);
                wave.row_mut(half, target).merge(&row, active);
            }
        }
        _ => {}
    }
    Ok(())
}
