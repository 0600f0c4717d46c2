//! Turns a game written in Rust into a pack. The pack has no pictures until the `render` example adds them.
//!
//! ```sh
//! cargo run --example tabulate -- gates.muto
//! ```

mod gates;

use std::error::Error;

use mutoscope::Pack;
use mutoscope::tabulate::{Options, tabulate};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("name the pack to write, such as gates.muto")?;

    // The budget is the most states that the pack may have. A larger one follows the game more closely.
    tabulate(&gates::Gates, &path, &Options::new(3000))?;

    let pack = Pack::open(&path)?;
    println!("{} has {} states", pack.title(), pack.states().len());
    Ok(())
}
