//! Runs an expression on many inputs, and compares its results with a reference.

use bytemuck::Pod;
use opencl_sys::CL_FP_DENORM;
use trefoil_tests::Cl;

use crate::real::{Real, inputs, power_of_two};

/// A bound in ulps for half, float and double.
pub type Ulps = [f64; 3];
/// The reference, rounded to the nearest.
pub const EXACT: Ulps = [0.0; 3];

/// Evaluates `expression` with `x`, `y` and `z` from each input. `second`, `count` and `counts` take second results.
pub fn evaluate<I: Pod, O: Pod>(
    cl: &Cl,
    types: [&str; 2],
    expression: &str,
    options: &str,
    input: &[I],
    arity: usize,
) -> Vec<O> {
    let [from, to] = types;
    let source = format!(
        "#ifdef cl_khr_fp16
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #endif
        typedef {from} T;
        kernel void f(global {to} *out, global const T *in) {{
            in += get_global_id(0) * {arity};
            T x = in[0], y = in[1 % {arity}], z = in[2 % {arity}], second;
            int count;
            int3 counts;
            out[get_global_id(0)] = ({expression});
        }}"
    );
    let count = input.len() / arity;
    let out = cl.zeros::<O>(count);
    cl.kernel_with(source, options).args(&[&out, &cl.buffer(input)]).run(&[count]);
    out.read()
}

pub fn config<T: Real>(cl: &Cl) -> u64 {
    cl.device_info(T::CONFIG).value()
}

/// Gathers failures, and reports them all when it is dropped.
pub struct Checker<T: Real> {
    pub cl: Cl,
    pub options: &'static str,
    pub flushes: bool,
    failures: Vec<String>,
    real: std::marker::PhantomData<T>,
}

impl<T: Real> Checker<T> {
    /// `None` if the device lacks the type.
    pub fn new() -> Option<Self> {
        let cl = Cl::new();
        let config = config::<T>(&cl);
        let flushes = config & CL_FP_DENORM == 0;
        (config != 0).then(|| Self { cl, options: "", flushes, failures: Vec::new(), real: std::marker::PhantomData })
    }

    pub fn unary(&mut self, expression: &str, ulps: Ulps, reference: impl Fn(f64) -> f64) {
        self.on(&inputs(), expression, ulps, |[x]| reference(x));
    }

    pub fn binary(&mut self, expression: &str, ulps: Ulps, reference: impl Fn(f64, f64) -> f64) {
        self.on(&inputs(), expression, ulps, |[x, y]| reference(x, y));
    }

    pub fn on<const N: usize>(
        &mut self,
        inputs: &[[T; N]],
        expression: &str,
        ulps: Ulps,
        reference: impl Fn([f64; N]) -> f64,
    ) {
        let results: Vec<T> = evaluate(&self.cl, [T::NAME; 2], expression, self.options, inputs.as_flattened(), N);
        let bound = ulps[T::INDEX];
        let (mut worst, mut wrong) = (0f64, Vec::new());
        for (input, got) in inputs.iter().zip(results) {
            let (input, got) = (input.map(T::get), got.get());
            let error = error::<T>(got, reference(input), bound);
            if error <= bound {
                let is_flushed = self.flushes && got == 0.0;
                worst = worst.max(if is_flushed { 0.0 } else { error });
            } else if !(self.flushes && is_right_if_flushed::<T, N>(input, got, bound, &reference)) {
                wrong.push(
                    input
                        .map(Some)
                        .into_iter()
                        .chain([Some(got), Some(reference(input))])
                        .flatten()
                        .collect::<Vec<_>>(),
                );
            }
        }
        println!("{:6} {expression:40} {worst:.2} ulp of {bound}", T::NAME);
        if !wrong.is_empty() {
            let examples: Vec<_> = wrong.iter().step_by(wrong.len().div_ceil(4)).collect();
            self.failures.push(format!(
                "{} {expression}: {} wrong; inputs, result, reference: {examples:?}",
                T::NAME,
                wrong.len()
            ));
        }
    }
}

impl<T: Real> Drop for Checker<T> {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.failures.is_empty(), "\n{}", self.failures.join("\n"));
    }
}

/// In ulps. A NaN, and the sign of a zero, must be as in the reference.
fn error<T: Real>(got: f64, reference: f64, bound: f64) -> f64 {
    let rounded = T::nearest(reference).get();
    if got.is_nan() || reference.is_nan() {
        return if got.is_nan() == reference.is_nan() { 0.0 } else { f64::INFINITY };
    }
    if bound == 0.0 || rounded.is_infinite() && got == rounded || reference == 0.0 && got == 0.0 {
        return if got.to_bits() == rounded.to_bits() { 0.0 } else { f64::INFINITY };
    }
    // An infinity stands for the number after the largest.
    let half_of = |x: f64| if x.is_infinite() { power_of_two(T::MAX_EXPONENT).copysign(x) } else { x / 2.0 };
    let difference = if got.is_infinite() { 2.0 * (half_of(got) - half_of(reference)) } else { got - reference };
    difference.abs() / T::ulp(reference)
}

/// Without denormals, each denormal input and result may count as a zero of either sign.
fn is_right_if_flushed<T: Real, const N: usize>(
    input: [f64; N],
    got: f64,
    bound: f64,
    reference: impl Fn([f64; N]) -> f64,
) -> bool {
    (0..3usize.pow(N as u32)).any(|choice| {
        let flushed = std::array::from_fn(|at| match input[at] {
            x if x != 0.0 && x.abs() < T::smallest_normal() => [x, 0.0, -0.0][choice / 3usize.pow(at as u32) % 3],
            x => x,
        });
        let wanted = reference(flushed);
        let may_vanish =
            (wanted != 0.0 || flushed != input) && wanted.abs() <= T::smallest_normal() + bound * T::ulp(0.0);
        error::<T>(got, wanted, bound) <= bound || (may_vanish && got == 0.0)
    })
}
