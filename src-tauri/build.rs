fn main() {
    tauri_build::build();
    // AI apps launch `salver` at every start, and relocating it took over half of that time. docs/performance.md has
    // what this costs. The desktop app stays position-independent.
    let is = |name, value| std::env::var(name).as_deref() == Ok(value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        println!("cargo:rustc-link-arg-bin=salver=-no-pie");
    }
}
