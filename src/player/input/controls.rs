//! The keys and the areas of the window that hold the open activity's controls.

use std::sync::Arc;

use super::keys::Keys;
use crate::pack::Pack;
use crate::playback::layout::Layout;

pub(crate) struct Controls {
    /// The pack that names the controls.
    pub(crate) pack: Arc<Pack>,
    pub(crate) keys: Keys,
    pub(crate) layout: Layout,
}
