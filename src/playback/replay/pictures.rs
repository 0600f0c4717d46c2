//! Writes what the window would show of a run: as PNG files, a contact sheet or a video.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use image::{ImageFormat, Rgb, RgbImage};

use super::overlay::{Look, OverlayPainter};
use super::run::ReplayRun;
use super::sheet::Sheet;
use super::shown_frame::ShownFrame;
use super::video::Video;
use crate::pack::Pack;
use crate::playback::Showing;
use crate::support::canvas::{from_png, png};
use crate::support::output::Outputs;
use crate::support::progress::Progress;
use crate::support::text::counted;

pub(super) struct Pictures<'a> {
    pub folder: Option<&'a Path>,
    pub sheet: Option<&'a Path>,
    /// The path of the video, and the path of the WAV file that holds its sound.
    pub video: Option<(&'a Path, &'a Path)>,
    pub look: Look,
    pub outputs: &'a Outputs,
}

impl Pictures<'_> {
    /// Writes the pictures of a run that has `count` states.
    pub(super) fn write(
        &self,
        pack: &Pack,
        mut run: ReplayRun,
        count: u64,
        progress: &dyn Progress,
    ) -> Result<()> {
        let wants_all = self.folder.is_some() || self.video.is_some();
        let mut video = self.video.map(|(path, audio)| Video::new(path, audio, pack.frame_rate()));
        let mut sheet = self.sheet.map(|path| (path, Sheet::new(count)));
        let mut frame = ShownFrame::default();
        let mut lacks_hero = false;
        let mut damaged = 0;
        let painter = OverlayPainter::new(pack, self.look)?;
        for tick in 0..count {
            progress.advance(1)?;
            let is_wanted = wants_all || sheet.as_ref().is_some_and(|(_, sheet)| sheet.wants(tick));
            run.next(is_wanted.then_some(&mut frame), |_| {})?;
            if !is_wanted {
                continue;
            }
            let mut image = painter.paint(&frame, &run.playback)?;
            lacks_hero |= run.playback.subject().is_some_and(|it| painter.viewer.lacks_hero(&it));
            if run.playback.showing() == Some(Showing::Previous) {
                mark(&mut image);
                damaged += 1;
            }
            if let Some(folder) = self.folder {
                self.outputs.write_in_folder(&frame_path(folder, tick), &png(&image)?)?;
            }
            video.as_mut().map(|video| video.add(&image)).transpose()?;
            sheet.iter_mut().for_each(|(_, sheet)| sheet.add(tick, &image));
        }
        if lacks_hero {
            progress.warning(
                "frames with no anchors show more than the manifest's [view] asks, since the hero could be anywhere in them; render them in layers, or give [view] a variable to follow, such as across = { x = [-4, 4] }",
            );
        }
        if let Some((path, sheet)) = sheet {
            let saved = sheet.finish().save_with_format(path, ImageFormat::Png);
            saved.with_context(|| path.display().to_string())?;
        }
        video.map(Video::finish).transpose()?;
        self.folder.map(|folder| self.remove_old_frames(folder, count, progress)).transpose()?;
        if let Some(cause) = run.playback.first_damage() {
            let count = counted(damaged, "corrupt frame");
            bail!("the run shows {count}; `mutoscope verify` lists the damage. The first: {cause}");
        }
        Ok(())
    }

    /// Removes an earlier, longer run's frames, which would pass for the end of this run. A file counts as
    /// ours only if its bytes are exactly what we would write for its pixels.
    fn remove_old_frames(&self, folder: &Path, from: u64, progress: &dyn Progress) -> Result<()> {
        let is_ours = |path: &Path| {
            let bytes = std::fs::read(path).ok()?;
            let image = from_png(&bytes).ok()?;
            (png(image.as_rgb8()?).ok()? == bytes).then(|| self.outputs.check_place(path).ok())?
        };
        for path in (from..).map(|tick| frame_path(folder, tick)).take_while(|path| path.is_file())
        {
            if is_ours(&path).is_none() {
                progress.warning(&format!("{} is not from a replay, so it stays", path.display()));
                break;
            }
            std::fs::remove_file(&path).with_context(|| path.display().to_string())?;
            progress.advance(0)?;
        }
        Ok(())
    }
}

fn frame_path(folder: &Path, tick: u64) -> PathBuf {
    folder.join(format!("{tick:06}.png"))
}

/// Marks a corrupt frame with a red corner at the top left.
fn mark(image: &mut RgbImage) {
    let side = image.width().min(image.height()).div_ceil(10);
    for y in 0..side {
        (0..side - y).for_each(|x| image.put_pixel(x, y, Rgb([230, 40, 40])));
    }
}
