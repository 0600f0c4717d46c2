//! Makes a whole JPEG of any stored frame, for programs that cannot read patches or layers. `Pack::jpeg` is
//! defined here because those have to be decoded and encoded again, which `pack` cannot do.

use std::borrow::Cow;

use anyhow::Result;

use super::samples::Samples;
use crate::codec::decode::FrameDecoder;
use crate::codec::encode::encode;
use crate::codec::original::FAITHFUL_QUALITY;
use crate::pack::{self, FrameReader, Offset, Pack, State, StoredFrame};

/// Returns the frame as one JPEG. A patched frame is encoded with its plate's tables, which leaves the
/// unchanged blocks as they were. A layered frame has its hero where the state at `offset` has him.
pub(crate) fn whole_jpeg<'a>(
    stored: &'a StoredFrame,
    offset: Offset,
    decoder: &mut FrameDecoder,
) -> Result<Cow<'a, [u8]>> {
    let Some(plate) = &stored.plate else { return Ok(Cow::Borrowed(&stored.bytes)) };
    let picture = decoder.picture(stored)?;
    if picture.hero.is_some() {
        return encode(&picture.compose(offset, &[]), FAITHFUL_QUALITY).map(Cow::Owned);
    }
    let planes = picture.to_planes().into_owned();
    Ok(Cow::Owned(Samples::of_decoded(planes, plate.bytes()).to_jpeg()?))
}

impl Pack {
    /// The state's picture from the best tier that has one, as a JPEG file. A frame that is stored as a
    /// patch is added to its plate and encoded again. So is one that is stored in layers, with the hero in this
    /// state's own place.
    pub fn jpeg(&self, state: State) -> Result<Option<Vec<u8>>, pack::Error> {
        let frame = self.graph().frame(state)?;
        let offset = self.graph().offset(state)?;
        let mut reader = FrameReader::default();
        let whole =
            |stored| whole_jpeg(stored, offset, &mut FrameDecoder::default()).map(Cow::into_owned);
        let damaged =
            |cause| pack::Error::invalid(self.path(), format!("frame {frame}: {cause:#}"));
        reader.read(self, frame)?.map(whole).transpose().map_err(damaged)
    }
}
