//! Programs that no device could run fail when they are built, and the log says why.

use crate::assert_refused;

#[test]
fn a_syntax_error_has_its_line_and_column() {
    assert_refused("kernel void k(global int *p) {\n  *p = ;\n}", "", &[":2:8: error: expected expression"]);
}

#[test]
fn every_undefined_name_is_listed() {
    let source = "int first(int); int second(void); extern constant int table[];
        kernel void k(global int *p) { *p = first(second()) + table[*p]; }";
    assert_refused(source, "", &["function 'first'", "function 'second'", "variable 'table'"]);
}

#[test]
fn recursion_is_named() {
    let source =
        "int odd(int); int even(int n) { return n ? odd(n - 1) : 1; } int odd(int n) { return n && even(n - 1); }
        kernel void k(global int *p) { *p = even(*p); }";
    assert_refused(source, "", &["'even' is recursive"]);
}

#[test]
fn inline_assembly_is_refused() {
    assert_refused(
        r#"kernel void k(global int *p) { __asm__("mov.u32 %0, 1;" : "=r"(*p)); }"#,
        "",
        &["inline assembly"],
    );
}

#[test]
fn warnings_can_be_errors() {
    assert_refused("kernel void k(global int *p) { *p == 1; }", "-Werror", &["result unused"]);
}
