use anyhow::Result;

use super::Terminal;
use super::values::parse_size;

/// Open the title screen and the library of packs. This is what runs with no arguments
#[derive(clap::Args, Default)]
pub(super) struct Library {
    /// The window's size in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Start in fullscreen
    #[arg(long)]
    fullscreen: bool,
}

impl Library {
    #[cfg(feature = "player")]
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let Self { size, fullscreen } = self;
        let options = crate::player::Options { size, fullscreen, ..Default::default() };
        super::window::open(options, terminal).map(drop)
    }

    #[cfg(not(feature = "player"))]
    pub(super) fn run(self, _: &Terminal) -> Result<()> {
        anyhow::bail!(super::window::NO_WINDOW)
    }
}
