//! Finds LLVM and clang through `llvm-config`, and compiles the C++ shim against them.

use std::env;
use std::process::Command;

fn llvm_config(argument: &str) -> String {
    let program = env::var("LLVM_CONFIG").unwrap_or_else(|_| "llvm-config-22".into());
    let output = Command::new(&program)
        .arg(argument)
        .output()
        .unwrap_or_else(|error| panic!("cannot run {program} ({error}): install LLVM 22 or set LLVM_CONFIG"));
    assert!(output.status.success(), "{program} {argument} failed");
    String::from_utf8(output.stdout).expect("llvm-config prints UTF-8").trim().into()
}

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    println!("cargo::rerun-if-changed=shim");

    let mut shim = cc::Build::new();
    shim.cpp(true).debug(false).opt_level(1).warnings(false).define("NDEBUG", None);
    for flag in llvm_config("--cxxflags").split_whitespace() {
        shim.flag(flag);
    }
    shim.files(["shim/clang.cpp", "shim/ir.cpp", "shim/machine.cpp", "shim/passes.cpp"]).compile("trefoil-shim");

    let libraries = llvm_config("--libdir");
    println!("cargo::rustc-link-search=native={libraries}");
    println!("cargo::rustc-link-lib=dylib=clang-cpp");
    println!("cargo::rustc-link-lib=dylib=LLVM-22");
    println!("cargo::rustc-env=CLANG_HEADERS={libraries}/clang/22/include");
}
