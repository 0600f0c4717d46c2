//! Paints over the picture with egui: the screens' pages, and the open activity's overlay.

mod block;
mod controls;
mod headings;
mod hud;
mod menus;
mod pack;
mod picture;
mod text;
pub(crate) mod theme;

pub(super) use controls::taken_areas;
pub(crate) use controls::touch_targets;
pub(super) use headings::{darken_after_loss, panel_area};
pub(crate) use hud::{Hud, Mark, Texture, Textures};
pub(super) use menus::{backdrop, notice_and_fade, page};
pub(super) use pack::{PackOverlay, pack};
pub(crate) use picture::{OverlayPlace, PicturePainter};
