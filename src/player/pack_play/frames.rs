//! Gets the current state's picture to the GPU, or something in its place.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail};

use super::Player;
use crate::pack::Pack;
use crate::playback::lookahead::Lookahead;
use crate::playback::picture::{self, Absent};
use crate::player::Totals;
use crate::player::gpu;
use crate::study::bench::meter::Look;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Showing {
    /// At this level, which is zero for the best.
    Picture(usize),
    Placeholder,
    /// The picture before a corrupt one.
    Previous,
}

impl Player {
    pub(super) fn reopen_frames(&mut self) -> Result<()> {
        let pack = Pack::open(self.pack.path())?;
        if pack.graph().about().hash != self.pack.graph().about().hash {
            bail!("{}: another pack has taken its place", pack.path().display());
        }
        self.lookahead = Lookahead::start(
            Arc::clone(&self.pack),
            Arc::new(pack.preferring(self.tier.as_deref())),
            Arc::clone(&self.sounds),
            self.disk.clone(),
        )?;
        self.uploaded = None;
        Ok(())
    }

    /// Whether the GPU has the best picture of the current state that there is. One that was
    /// missing may have been rendered since, and a soft one read again from a better tier.
    pub(super) fn is_up_to_date(&mut self) -> Result<bool> {
        let frame = self.frame()?;
        let level = match self.uploaded.filter(|(uploaded, _)| *uploaded == frame) {
            None => return Ok(false),
            Some((_, Showing::Picture(level))) => level,
            Some(_) => usize::MAX,
        };
        Ok(!self
            .lookahead
            .picture(frame)
            .is_some_and(|picture| picture.content.is_ok() && picture.level < level))
    }

    /// False if the picture is still on its way.
    pub(super) fn upload(&mut self, screen: &mut gpu::Screen, totals: &mut Totals) -> Result<bool> {
        let frame = self.frame()?;
        if let Some(live) = &mut self.live {
            live.show(
                screen,
                &self.pack,
                self.session.state(),
                self.bake.is_some() || self.pacer.is_none(),
            )?;
            self.uploaded = Some((frame, Showing::Picture(0)));
        }
        if self.is_up_to_date()? {
            self.note_look(match self.uploaded {
                Some((_, Showing::Picture(level))) => Look::Level(level),
                _ => Look::Blank,
            });
            return Ok(true);
        }
        let picture = self.lookahead.picture(frame).cloned();
        self.note_look(Look::at(picture.as_ref()));
        let Some(picture) = picture else { return Ok(false) };
        let showing = match picture.content.as_ref().map_err(|absent| &**absent) {
            Ok(planes) => {
                screen.upload(planes);
                Showing::Picture(picture.level)
            }
            Err(Absent::NotRendered) => Showing::Placeholder,
            Err(Absent::Lost(cause)) => bail!(cause.clone()),
            Err(Absent::Damaged(cause)) => {
                totals.first_damage.get_or_insert_with(|| cause.clone());
                Showing::Previous
            }
        };
        let before = self.uploaded.replace((frame, showing)).map(|(_, showing)| showing);
        if matches!((before, showing), (None, Showing::Previous))
            || (showing == Showing::Placeholder && before != Some(showing))
        {
            screen.upload(self.placeholder.get_or_insert_with(|| picture::placeholder(&self.pack)));
        }
        Ok(true)
    }

    /// Tells the meter whether the picture was there, and only then sets the threads to work on the next.
    fn note_look(&mut self, found: Look) {
        let now = self.now();
        self.gauge.iter_mut().for_each(|gauge| gauge.meter.looked(now, found));
        self.first_frame = self.first_frame.or_else(|| (found != Look::NotYet).then(Instant::now));
        if self.live.is_none() {
            self.lookahead.follow(self.session.state(), self.session.likely_control());
        }
    }

    fn frame(&self) -> Result<u32> {
        Ok(self.pack.graph().frame(self.session.state())?)
    }
}
