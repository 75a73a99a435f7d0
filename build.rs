fn main() {
    // The built-in suites are embedded by a macro, which cannot tell Cargo what it read.
    println!("cargo::rerun-if-changed=suites");
}
