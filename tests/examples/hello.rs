//! Prints Trefoil's first device, runs one kernel on it, and checks the result.

use trefoil_tests::*;

const SOURCE: &str = "
kernel void add(global const int *a, global const int *b, global int *sum) {
    size_t i = get_global_id(0);
    sum[i] = a[i] + b[i];
}";

fn main() {
    let cl = Cl::new();
    println!("Device: {} ({})", cl.device_info(CL_DEVICE_NAME).text(), cl.device_info(CL_DEVICE_VERSION).text());

    let numbers: Vec<i32> = (0..1024).collect();
    let squares: Vec<i32> = numbers.iter().map(|n| n * n).collect();
    let (a, b, sums) = (cl.buffer(&numbers), cl.buffer(&squares), cl.zeros::<i32>(numbers.len()));
    cl.kernel(SOURCE).args(&[&a, &b, &sums]).run(&[numbers.len()]);

    let expected: Vec<i32> = numbers.iter().map(|n| n + n * n).collect();
    assert_eq!(sums.read(), expected, "the device's sums are wrong");
    println!("Result: all {} sums are right", numbers.len());
}
