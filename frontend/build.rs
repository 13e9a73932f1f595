fn main() {
    // The driver's threads, and the handles that it gave out, outlive any `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libtrefoil.so.0");
    println!("cargo::rerun-if-changed=build.rs");
}
