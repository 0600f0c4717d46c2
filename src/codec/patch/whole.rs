//! Makes a whole JPEG of any stored frame, for programs that cannot read patches. `Pack::jpeg` is defined here
//! because a patch has to be decoded and encoded again, which `pack` cannot do.

use std::borrow::Cow;

use anyhow::Result;

use super::samples::Samples;
use crate::codec::decode::FrameDecoder;
use crate::pack::{self, FrameReader, Pack, State, StoredFrame};

/// Returns the frame as one JPEG. A patched frame is encoded with its plate's tables, which leaves the
/// unchanged blocks as they were.
pub(crate) fn whole_jpeg<'a>(
    stored: &'a StoredFrame,
    decoder: &mut FrameDecoder,
) -> Result<Cow<'a, [u8]>> {
    let Some(plate) = &stored.plate else { return Ok(Cow::Borrowed(&stored.bytes)) };
    let planes = decoder.picture(stored)?.to_planes().into_owned();
    Ok(Cow::Owned(Samples::of_decoded(planes, plate.bytes()).to_jpeg()?))
}

impl Pack {
    /// The state's picture from the best tier that has one, as a JPEG file. A frame that is stored as a
    /// patch is added to its plate and encoded again.
    pub fn jpeg(&self, state: State) -> Result<Option<Vec<u8>>, pack::Error> {
        let frame = self.graph().frame(state)?;
        let mut reader = FrameReader::default();
        let whole = |stored| whole_jpeg(stored, &mut FrameDecoder::default()).map(Cow::into_owned);
        let damaged =
            |cause| pack::Error::invalid(self.path(), format!("frame {frame}: {cause:#}"));
        reader.read(self, frame)?.map(whole).transpose().map_err(damaged)
    }
}
