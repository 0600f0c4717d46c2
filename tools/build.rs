//! Gives the Windows program its icon and its manifest.

fn main() {
    println!("cargo::rerun-if-changed=assets/icon.ico");
    println!("cargo::rerun-if-changed=assets/windows.manifest");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "windows") {
        let mut resources = winresource::WindowsResource::new();
        resources.set_icon("assets/icon.ico").set_manifest_file("assets/windows.manifest");
        // A type check from another system has no resource compiler, and needs none.
        if let Err(error) = resources.compile() {
            println!("cargo::warning=the program gets no icon or manifest: {error}");
        }
    }
}
