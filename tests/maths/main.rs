//! Floating point: arithmetic, the maths library and conversions, compared with the host's.
//!
//! `MATHS_SAMPLES` sets how many random inputs each function gets. With `--nocapture`, each prints its largest error.

mod arithmetic;
mod check;
mod conversions;
mod forms;
mod functions;
mod real;

/// Makes a module of tests that run a generic function on each floating-point type.
#[macro_export]
macro_rules! for_each_type {
    ($($test:ident),*) => {$(
        mod $test {
            #[test]
            fn half() {
                super::$test::<$crate::real::Half>();
            }
            #[test]
            fn float() {
                super::$test::<f32>();
            }
            #[test]
            fn double() {
                super::$test::<f64>();
            }
        }
    )*};
}

/// A driver that Trefoil does not know gets the library's own division, roots, fma and denormals.
#[test]
fn nothing_known_of_the_driver() {
    let mask = format!("quirks,{}", std::env::var("TREFOIL_VULKAN_MASK").unwrap_or_default());
    trefoil_tests::in_child(&[("TREFOIL_VULKAN_MASK", &mask)], || {
        arithmetic::operations::<real::Half>();
        arithmetic::operations::<f32>();
        arithmetic::operations::<f64>();
        functions::exponentials::<f64>();
        functions::logarithms::<f32>();
        functions::logarithms::<f64>();
        conversions::half_storage_rounds_in_every_mode();
    });
}
