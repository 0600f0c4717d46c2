//! Adds a tier of layers to the pack that the `tabulate` example wrote.
//!
//! ```sh
//! cargo run --example layers -- gates.muto
//! ```

#[allow(dead_code, reason = "this example only draws the game")]
mod gates;
#[path = "gates/layers.rs"]
mod layers;

use std::error::Error;

use mutoscope::render::{Options, render};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("name the pack to fill, such as gates.muto")?;
    let mut options = Options::new("layers");
    options.size = Some([480, 480]);
    let report = render(&layers::LayeredGates, &path, &options)?;
    println!("Rendered {} figures; the tier takes {} bytes", report.rendered, report.bytes);
    Ok(())
}
