//! SPIR-V's operations on the active lanes of a sub-group, which is a wave.

use trefoil_llvm::{Builder, IntPredicate, Opcode, Type, Value};
use trefoil_protocol::amdgpu::WAVE_SIZE;

/// SPIR-V's group operations. The others reduce.
const INCLUSIVE_SCAN: u64 = 1;
const EXCLUSIVE_SCAN: u64 = 2;

/// The control of a data-parallel move that reads the lane whose number differs in the four bits added to it.
const ROW_XMASK: u32 = 0x160;
const ROW_LANES: u32 = 16;

/// How many of a mask's lanes come before this one.
pub fn lanes_below(b: &Builder, mask: Value) -> Value {
    b.intrinsic("llvm.amdgcn.mbcnt.lo", &[], &[mask, mask.ty().zero()])
}

/// `OpGroupNonUniform` and `name`, with the operands that follow its scope.
pub fn operation(b: &Builder, name: &str, args: &[Value]) -> Option<Value> {
    let (context, word) = (b.context(), b.context().int(32));
    let ballot = |holds| b.intrinsic("llvm.amdgcn.ballot", &[word], &[holds]);
    let is_zero = |value| b.icmp(IntPredicate::Eq, value, word.zero());
    let shuffle = |value, lane| b.intrinsic("llvm.amdgcn.ds.bpermute", &[], &[b.mul(lane, word.const_int(4)), value]);
    Some(match (name, args) {
        ("Elect", []) => is_zero(lanes_below(b, ballot(context.const_bool(true)))),
        ("All", &[holds]) => is_zero(ballot(b.not(holds))),
        ("Any", &[holds]) => b.not(is_zero(ballot(holds))),
        ("Ballot", &[holds]) => b.insert_element(word.vector(4).zero(), ballot(holds), word.zero()),
        ("BroadcastFirst", &[value]) => b.intrinsic("llvm.amdgcn.readfirstlane", &[word], &[value]),
        ("Shuffle", &[value, lane]) => shuffle(value, lane),
        ("ShuffleXor", &[value, mask]) => shuffle(value, b.xor(lanes_below(b, word.all_ones()), mask)),
        (_, &[extent, value]) => Arithmetic::named(name, value.ty())?.across(b, value, extent.as_u64()?, WAVE_SIZE),
        (_, &[extent, value, cluster]) => {
            Arithmetic::named(name, value.ty())?.across(b, value, extent.as_u64()?, cluster.as_u64()? as u32)
        }
        _ => return None,
    })
}

enum Operator {
    Instruction(Opcode),
    Intrinsic(&'static str),
}

struct Arithmetic {
    operator: Operator,
    identity: Value,
}

impl Arithmetic {
    fn named(name: &str, ty: Type) -> Option<Self> {
        use Operator::*;
        let sign = || Some(1 << (ty.int_bits()? - 1));
        let (operator, identity) = match name {
            "IAdd" => (Instruction(Opcode::Add), ty.zero()),
            "IMul" => (Instruction(Opcode::Mul), ty.const_int(1)),
            "FAdd" => (Instruction(Opcode::FAdd), ty.zero()),
            "FMul" => (Instruction(Opcode::FMul), ty.const_float(1.0)),
            "BitwiseAnd" => (Instruction(Opcode::And), ty.all_ones()),
            "BitwiseOr" => (Instruction(Opcode::Or), ty.zero()),
            "BitwiseXor" => (Instruction(Opcode::Xor), ty.zero()),
            "UMin" => (Intrinsic("llvm.umin"), ty.all_ones()),
            "UMax" => (Intrinsic("llvm.umax"), ty.zero()),
            "SMin" => (Intrinsic("llvm.smin"), ty.const_int(sign()? - 1)),
            "SMax" => (Intrinsic("llvm.smax"), ty.const_int(sign()?)),
            "FMin" => (Intrinsic("llvm.minnum"), ty.const_float(f64::INFINITY)),
            "FMax" => (Intrinsic("llvm.maxnum"), ty.const_float(f64::NEG_INFINITY)),
            _ => return None,
        };
        Some(Self { operator, identity })
    }

    fn combine(&self, b: &Builder, left: Value, right: Value) -> Value {
        match self.operator {
            Operator::Instruction(opcode) => b.binary(opcode, left, right),
            Operator::Intrinsic(name) => b.intrinsic(name, &[left.ty()], &[left, right]),
        }
    }

    /// All lanes run, the inactive ones with the identity. Each step joins two neighbouring clusters: `total` is that
    /// of a lane's cluster, and `before` that of its earlier lanes.
    fn across(&self, b: &Builder, value: Value, extent: u64, lanes: u32) -> Value {
        let (ty, word) = (value.ty(), b.context().int(32));
        let own = b.intrinsic("llvm.amdgcn.set.inactive", &[ty], &[value, self.identity]);
        let (mut total, mut before) = (own, self.identity);
        for distance in (0..lanes.ilog2()).map(|step| 1 << step) {
            let other = exchange(b, total, distance);
            if matches!(extent, INCLUSIVE_SCAN | EXCLUSIVE_SCAN) {
                let later = (0..WAVE_SIZE).filter(|lane| lane & distance != 0).map(|lane| 1 << lane).sum();
                let is_later = b.intrinsic("llvm.amdgcn.inverse.ballot", &[word], &[word.const_int(later)]);
                before = b.select(is_later, self.combine(b, other, before), before);
            }
            total = self.combine(b, other, total);
        }
        let result = match extent {
            INCLUSIVE_SCAN => self.combine(b, before, own),
            EXCLUSIVE_SCAN => before,
            _ => total,
        };
        b.intrinsic("llvm.amdgcn.strict.wwm", &[ty], &[result])
    }
}

/// The value of the lane whose number differs in this one bit.
fn exchange(b: &Builder, value: Value, bit: u32) -> Value {
    let (ty, context) = (value.ty(), b.context());
    let (number, flag) = (|it| context.const_u32(it), |it| context.const_bool(it));
    let (intrinsic, controls) = match bit {
        // Each lane picks its own place in the other row.
        ROW_LANES => ("llvm.amdgcn.permlanex16", [number(0x7654_3210), number(0xfedc_ba98), flag(false), flag(false)]),
        // All rows and banks take part.
        _ => ("llvm.amdgcn.update.dpp", [number(ROW_XMASK + bit), number(0xf), number(0xf), flag(true)]),
    };
    b.intrinsic(intrinsic, &[ty], &[&[ty.poison(), value], &controls[..]].concat())
}
