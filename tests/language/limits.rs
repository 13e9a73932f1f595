//! Programs that are large are built, and those past a limit are refused with its name.

use trefoil_tests::in_child;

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

#[test]
fn macros_that_would_fill_the_memory() {
    let levels: String = (1..40).map(|n| format!("#define M{n}(x) M{0}(M{0}(x))\n", n - 1)).collect();
    let source = format!("#define M0(x) x + x\n{levels}kernel void k(global int *p) {{ *p = M39(1); }}");
    in_child(&[("TREFOIL_BUILD_MEMORY", &"256")], || {
        assert_refused(&source, "", &["the limit is 256"]);
        assert_eq!(ints_from("kernel void k(global int *p) { *p = 256; }", "", 1), [256]);
    });
}

#[test]
fn operators_that_would_fill_the_stack() {
    let source = format!("kernel void k(global int *p) {{ *p = {}1; }}", "~".repeat(5_000_000));
    assert_refused(&source, "", &["limit on nesting"]);
}
