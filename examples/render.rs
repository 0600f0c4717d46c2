//! Adds pictures to the pack that the `tabulate` example wrote. `mutoscope play` can then play it.
//!
//! ```sh
//! cargo run --example render -- gates.muto
//! ```

mod gates;

use std::error::Error;

use mutoscope::render::{Options, render};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("name the pack to fill, such as gates.muto")?;

    // A tier is a named set of frames of one size. Frames that the tier already has are not drawn again.
    let mut options = Options::new("preview");
    options.size = Some([320, 320]);
    let report = render(&gates::Gates, &path, &options)?;

    println!("Rendered {} frames; the tier takes {} bytes", report.rendered, report.bytes);
    Ok(())
}
