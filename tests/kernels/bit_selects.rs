//! `(x & M) | (y & ~M)` under a condition, which LLVM before 23 gets wrong for lavapipe on AVX-512. Whether it does
//! depends on the order of the operands and on the sense of the condition.

use trefoil_tests::*;

/// Each takes some bits from `y` and the others from `x`. For a width, it gives the mask of the former.
type Form = (&'static str, fn(u32) -> u64);

const FORMS: &[Form] = &[
    ("x & ~(T)0x1234 | y & 0x1234", |_| 0x1234),
    ("y & 0x777 | x & ~(T)0x777", |_| 0x777),
    ("(x ^ y) & 0x50f ^ x", |_| 0x50f),
    ("(x >> 5 << 5) + y % 32", |_| 31),
    ("bitselect(y, x, (T)0x35)", |_| !0x35),
    ("AS(T, copysign(AS(F, x), AS(F, y)))", |bits| 1 << (bits - 1)),
    ("AS(T, fabs(AS(F, x))) | y & ~((T)-1 / 2)", |bits| 1 << (bits - 1)),
    ("AS(T, (HALVES)(AS(HALVES, x).x, AS(HALVES, y).y))", |bits| !0 << (bits / 2)),
    ("AS(T, (HALVES)(AS(HALVES, y).x, AS(HALVES, x).y))", |bits| !(!0 << (bits / 2))),
];

/// Each sets `x` to `FORM` if `c` is 1 and `d` is 0, and leaves it if they are the other way round.
const CONDITIONS: [&str; 6] = [
    "x = c ? FORM : x;",
    "x = d ? x : FORM;",
    "x = AS(T, as_float(d << 29) > 1e-30f ? AS(F, x) : AS(F, (T)(FORM)));",
    "if (c) x = FORM, atomic_inc(counts);",
    "if (!d) x = FORM, atomic_inc(counts);",
    "for (uint turn = 0; turn < c; turn++) y += atomic_and(counts + 1, 0), x = FORM;",
];

const LOADS: [&str; 2] = ["T x = all[0] * 3, y = all[1];", "T y = all[1], x = all[0] * 3;"];
const ITEMS: usize = 8;

fn check(bits: u32, types: &str) {
    let (cl, mut random) = (Cl::new(), fastrand::Rng::with_seed(1));
    let cases: Vec<_> = FORMS.iter().flat_map(|form| LOADS.map(|load| (form, load))).collect();
    let mut wrong: Vec<String> = Vec::new();
    for condition in CONDITIONS {
        let text = |(form, load): &(&Form, &str)| format!("{load} {}", condition.replace("FORM", form.0));
        let blocks = cases
            .iter()
            .map(|case| format!("{{ uint c = all[2] & 3, d = all[2] >> 2; {} all[0] = x; all += 3; }}\n", text(case)));
        let source = format!(
            "kernel void f(global ulong *all, global uint *counts) {{ all += get_global_id(0) * {}; {} }}",
            3 * cases.len(),
            blocks.collect::<String>()
        );
        // Once tripled, no number is a NaN.
        let mut number = || random.u64(..) >> (64 - bits) & !(15 << (bits - 5));
        let inputs: Vec<_> =
            (0..ITEMS * cases.len()).map(|at| [number(), number(), [4, 1][at / cases.len() % 2]]).collect();
        let all = cl.buffer(&inputs);
        let kernel = cl.kernel_with(source, &format!("{types} -DAS(T,X)=__builtin_astype(X,T)"));
        kernel.args(&[&all, &cl.zeros::<u32>(2)]).run(&[ITEMS]);
        for (([x, y, c], [result, ..]), case) in inputs.into_iter().zip(all.read()).zip(cases.iter().cycle()) {
            let mask = case.0.1(bits) * (c & 1);
            if result != (x.wrapping_mul(3) & !mask | y & mask) & (u64::MAX >> (64 - bits)) {
                wrong.push(text(case));
            }
        }
    }
    wrong.sort();
    wrong.dedup();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn of_32_bits() {
    check(32, "-DT=uint -DF=float -DHALVES=ushort2");
}

#[test]
fn of_64_bits() {
    if Cl::new().has_extension("cl_khr_fp64") {
        check(64, "-DT=ulong -DF=double -DHALVES=uint2");
    }
}
