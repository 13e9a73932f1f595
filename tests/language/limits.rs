//! Programs that are large are built, and those past a limit are refused with its name.

use crate::{assert_refused, ints_from};

#[test]
fn a_long_expression_and_deep_blocks_are_built() {
    let (open, sum, close) = ("{".repeat(1000), " + 1".repeat(20_000), "}".repeat(1000));
    assert_eq!(ints_from(&format!("kernel void k(global int *p) {open} *p = *p {sum}; {close}"), "", 1), [20_000]);
}

#[test]
fn brackets_past_the_limit() {
    let (open, close) = ("(".repeat(100_000), ")".repeat(100_000));
    assert_refused(&format!("kernel void k(global int *p) {{ *p = {open}1{close}; }}"), "", &["nesting level", "2048"]);
}

#[test]
fn calls_that_would_inline_without_end() {
    let levels: String = (1..60).map(|n| format!("int f{n}(int x) {{ return f{0}(f{0}(x)); }}\n", n - 1)).collect();
    let source =
        format!("int f0(int x) {{ return x * x + 1; }}\n{levels}kernel void k(global int *p) {{ *p = f59(*p); }}");
    assert_refused(&source, "", &["instructions; the limit is"]);
}

#[test]
fn a_table_that_is_too_large() {
    assert_refused(
        "int table[1L << 32]; kernel void k(global int *p) { *p = table[*p]; }",
        "-cl-std=CL3.0",
        &["'table'", "limit"],
    );
}
