//! The keys and the parts of the screen that hold an open game's controls.

use std::sync::Arc;

use super::keys::Keys;
use crate::pack::Pack;
use crate::playback::layout::Layout;

pub(crate) struct Controls {
    /// It names the controls.
    pub(crate) pack: Arc<Pack>,
    pub(crate) keys: Keys,
    pub(crate) layout: Layout,
}
