//! Fills a tier by shrinking the frames of a larger one.

use std::path::Path;

use anyhow::{Context, Result, bail};
use image::imageops::{self, FilterType};

use super::options::{Options, Report};
use super::task::Task;
use crate::make::encode::encode_compactly;
use crate::make::tiers::named_tier;
use crate::pack::FrameReader;
use crate::pack::write::HeldPack;
use crate::playback::decode::decode_frame;
use crate::playback::planes::Planes;
use crate::support::progress::Progress;

/// Shrinks the frames that the tier `source` has.
pub(crate) fn derive(
    pack: &Path,
    source: &str,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Report> {
    let pack = HeldPack::open(pack, &[source, &options.tier])?;
    pack.check_graph()?;
    let from = named_tier(&pack, source)?;
    let task = Task::new(&pack, options, progress)?;
    let ([width, height], [from_width, from_height]) = (task.size, from.size());
    let fitting_height = (width * from_height + from_width / 2) / from_width;
    if source == options.tier {
        bail!("tier {source} cannot be derived from itself; name a new one");
    } else if width > from_width || height > from_height {
        bail!("tier {source} is {from_width}x{from_height}, so {width}x{height} is not smaller");
    } else if height.abs_diff(fitting_height) > 1 + height / 100 {
        bail!(
            "{width}x{height} would distort tier {source}, which is {from_width}x{from_height}; try {width}x{}",
            fitting_height.max(1)
        );
    }
    let make = |_, batch: &[u32]| {
        let (mut reader, mut planes) = (FrameReader::default(), Planes::default());
        let shrink = |&frame: &u32| {
            let jpeg = reader.read_from(&pack, source, frame)?.unwrap_or_default();
            decode_frame(jpeg, None, &mut planes)
                .with_context(|| format!("frame {frame} of tier {source}"))?;
            let smaller = imageops::resize(&planes.to_rgb(), width, height, FilterType::CatmullRom);
            encode_compactly(&smaller, options.quality)
        };
        Ok(batch.iter().map(shrink).collect())
    };
    // A picture that is still to be redone would stay in the new tier for good.
    task.run(|frame| from.is_done(frame), |_| None, rayon::current_num_threads(), &make)
}
