//! The integer functions on every type, against exact arithmetic.

use crate::*;

#[derive(Clone, Copy)]
struct Integer {
    name: &'static str,
    bits: u32,
    is_signed: bool,
}

impl Integer {
    fn least(self) -> i128 {
        if self.is_signed { -(1 << (self.bits - 1)) } else { 0 }
    }

    fn most(self) -> i128 {
        self.least() + (1 << self.bits) - 1
    }

    fn wrap(self, value: i128) -> i128 {
        value.wrapping_sub(self.least()).rem_euclid(1 << self.bits) + self.least()
    }

    fn saturate(self, value: i128) -> i128 {
        value.clamp(self.least(), self.most())
    }

    fn unsigned(self, value: i128) -> u128 {
        value.rem_euclid(1 << self.bits) as u128
    }

    /// Only the product of two `ulong`s can pass `i128`.
    fn high_product(self, a: i128, b: i128) -> i128 {
        if self.is_signed { (a * b) >> self.bits } else { ((a as u128 * b as u128) >> self.bits) as i128 }
    }
}

/// Results are compared modulo the type's range.
type Oracle = fn(Integer, [i128; 3]) -> i128;

const FUNCTIONS: &[(&str, Oracle)] = &[
    ("abs(a)", |_, [a, ..]| a.abs()),
    ("abs_diff(a, b)", |_, [a, b, _]| (a - b).abs()),
    ("add_sat(a, b)", |ty, [a, b, _]| ty.saturate(a + b)),
    ("sub_sat(a, b)", |ty, [a, b, _]| ty.saturate(a - b)),
    ("hadd(a, b)", |_, [a, b, _]| (a + b) >> 1),
    ("rhadd(a, b)", |_, [a, b, _]| (a + b + 1) >> 1),
    ("clamp(a, min(b, c), max(b, c))", |_, [a, b, c]| a.clamp(b.min(c), b.max(c))),
    ("clz(a)", |ty, [a, ..]| (ty.unsigned(a).leading_zeros() + ty.bits - 128).into()),
    ("ctz(a)", |ty, [a, ..]| a.trailing_zeros().min(ty.bits).into()),
    ("popcount(a)", |ty, [a, ..]| ty.unsigned(a).count_ones().into()),
    ("mul_hi(a, b)", |ty, [a, b, _]| ty.high_product(a, b)),
    ("mad_hi(a, b, c)", |ty, [a, b, c]| ty.high_product(a, b) + c),
    ("mad_sat(a, b, c)", |ty, [a, b, c]| ty.saturate(a.saturating_mul(b).saturating_add(c))),
    ("rotate(a, b)", |ty, [a, b, _]| {
        let doubled = ty.unsigned(a) << b.rem_euclid(ty.bits.into());
        (doubled | (doubled >> ty.bits)) as i128
    }),
    ("bitselect(a, b, c)", |_, [a, b, c]| (a & !c) | (b & c)),
    ("bit_reverse(a)", |ty, [a, ..]| (ty.unsigned(a).reverse_bits() >> (128 - ty.bits)) as i128),
    ("bitfield_insert(a, b, 3, 4)", |_, [a, b, _]| (a & !0x78) | ((b << 3) & 0x78)),
    ("bitfield_insert(a, b, 0, BITS)", |_, [_, b, _]| b),
    ("bitfield_extract_unsigned(a, BITS - 5, 5)", |ty, [a, ..]| (ty.unsigned(a) >> (ty.bits - 5)) as i128),
    ("bitfield_extract_signed(a, 2, 5)", |_, [a, ..]| (a << 121) >> 123),
    ("bitfield_extract_signed(a, BITS, 0)", |_, _| 0),
];

/// Every triple of the type's edge values, and then arbitrary ones.
fn operands(ty: Integer, count: usize) -> Vec<[i128; 3]> {
    let edges = [0, 1, -1, 2, ty.least(), ty.least() + 1, ty.most(), ty.most() / 2, 1 << (ty.bits / 2)];
    let triples = edges.into_iter().flat_map(|a| edges.into_iter().flat_map(move |b| edges.map(|c| [a, b, c])));
    let bits = noise(3 * count);
    let arbitrary = bits.chunks(3).map(|it| [0, 1, 2].map(|index| it[index].into()));
    triples.chain(arbitrary).take(count).map(|triple| triple.map(|value| ty.wrap(value))).collect()
}

fn check_functions(ty: Integer, lanes: usize) {
    const COUNT: usize = 1200;
    let Integer { name, bits, .. } = ty;
    let (n, load, store) = match lanes {
        1 => (String::new(), "(p)[i]".to_owned(), "(p)[i] = v".to_owned()),
        n => (n.to_string(), format!("vload{n}(i, p)"), format!("vstore{n}(v, i, p)")),
    };
    let calls = FUNCTIONS.iter().enumerate();
    let calls: String =
        calls.map(|(row, (call, _))| format!("STORE(convert_long{n}({call}), out + {row} * {COUNT});")).collect();
    let source = format!(
        "#define LOAD(p) convert_{name}{n}({load})\n#define STORE(v, p) {store}\n#define BITS {bits}
        kernel void f(global long *in, global long *out) {{
            size_t i = get_global_id(0);
            {name}{n} a = LOAD(in), b = LOAD(in + {COUNT}), c = LOAD(in + 2 * {COUNT});
            {calls}
        }}"
    );
    let (cl, operands) = (Cl::new(), operands(ty, COUNT));
    let columns: Vec<_> = (0..3).flat_map(|column| operands.iter().map(move |it| it[column] as i64)).collect();
    let out = cl.zeros::<i64>(FUNCTIONS.len() * COUNT);
    cl.kernel_with(source, CL3).args(&[&cl.buffer(&columns), &out]).run(&[COUNT / lanes]);
    for ((call, oracle), results) in FUNCTIONS.iter().zip(out.read().chunks(COUNT)) {
        for (&operands, &result) in operands.iter().zip(results) {
            assert_eq!(ty.wrap(result.into()), ty.wrap(oracle(ty, operands)), "{call} on {name}{n} {operands:?}");
        }
    }
}

const TYPES: [(&str, &str, u32); 4] =
    [("char", "uchar", 8), ("short", "ushort", 16), ("int", "uint", 32), ("long", "ulong", 64)];

#[test]
fn scalars_are_exact() {
    for (signed, unsigned, bits) in TYPES {
        check_functions(Integer { name: signed, bits, is_signed: true }, 1);
        check_functions(Integer { name: unsigned, bits, is_signed: false }, 1);
    }
}

#[test]
fn vectors_are_exact() {
    check_functions(Integer { name: "char", bits: 8, is_signed: true }, 8);
    check_functions(Integer { name: "ushort", bits: 16, is_signed: false }, 4);
    check_functions(Integer { name: "int", bits: 32, is_signed: true }, 3);
    check_functions(Integer { name: "ulong", bits: 64, is_signed: false }, 2);
}

#[test]
fn narrow_products_and_upsampling() {
    let source = "kernel void f(global long *out, int a, int b) {
        out[0] = mul24(a, b);
        out[1] = mad24((int2)a, (int2)b, (int2)(0, 7)).y;
        out[2] = upsample((char)a, (uchar)b);
        out[3] = upsample(a, (uint)b);
    }";
    let cl = Cl::new();
    let out = cl.zeros::<i64>(4);
    cl.kernel(source).args(&[&out, &-3, &200]).run(&[1]);
    assert_eq!(out.read(), [-600, -593, -3 * 256 + 200, (-3 << 32) + 200]);
}

#[test]
fn dot_products_of_bytes_follow_their_signs_and_saturate() {
    let source = "kernel void f(global uint *in, global long *out) {
        size_t i = get_global_id(0);
        uint a = in[2 * i], b = in[2 * i + 1];
        out += 6 * i;
        out[0] = dot(as_uchar4(a), as_uchar4(b));
        out[1] = dot(as_char4(a), as_char4(b));
        out[2] = dot_4x8packed_us_int(a, b);
        out[3] = dot_4x8packed_su_int(a, b);
        out[4] = dot_acc_sat(as_uchar4(a), as_uchar4(b), UINT_MAX - 60000);
        out[5] = dot_acc_sat_4x8packed_ss_int(a, b, INT_MIN + 100);
    }";
    let (cl, pairs) = (Cl::new(), noise(256));
    let out = cl.zeros::<i64>(6 * pairs.len());
    // The extension does not depend on the version of the language.
    cl.kernel(source).args(&[&cl.buffer(&pairs), &out]).run(&[pairs.len()]);
    for (pair, results) in pairs.iter().zip(out.read().chunks(6)) {
        let bytes = pair.to_le_bytes();
        let byte =
            |index: usize, is_signed| if is_signed { (bytes[index] as i8).into() } else { i64::from(bytes[index]) };
        let dot = |left, right| (0..4).map(|lane| byte(lane, left) * byte(lane + 4, right)).sum::<i64>();
        let (uu, ss) = (dot(false, false), dot(true, true));
        let saturated = [i64::from(u32::MAX) + (uu - 60000).min(0), i64::from(i32::MIN) + (ss + 100).max(0)];
        assert_eq!(results, [uu, ss, dot(false, true), dot(true, false), saturated[0], saturated[1]], "{bytes:?}");
    }
}
