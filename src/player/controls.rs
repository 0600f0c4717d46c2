//! The keys and the parts of the screen that hold an open game's controls.

use std::sync::Arc;

use super::keys::Keys;
use crate::pack::Pack;
use crate::playback::layout::Layout;

pub(crate) struct Controls {
    /// It names the controls.
    pub(super) pack: Arc<Pack>,
    pub(super) keys: Keys,
    pub(super) layout: Layout,
}
