//! What is to be published: a `game.toml` with its levels, or one pack as a game of one level.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use image::{DynamicImage, RgbImage, RgbaImage, imageops};

use crate::make::picture::icon;
use crate::pack::write::HeldPack;
use crate::pack::{FrameReader, Pack};
use crate::playback::decode::FrameDecoder;
use crate::playback::frames::placeholder;
use crate::playback::game_file::GameFile;
use crate::support::canvas::shrunk;
use crate::support::paths::resolve;
use crate::support::progress::Progress;

const ICON_SIDE: u32 = 256;

pub(crate) struct PublishedGame {
    pub(super) title: String,
    pub(super) icon: RgbaImage,
    /// The first picture of the first level.
    pub(super) cover: RgbImage,
    /// Each with the name under which its progress is saved.
    pub(super) levels: Vec<(String, HeldPack)>,
    pub(super) inputs: Vec<PathBuf>,
}

impl PublishedGame {
    pub(crate) fn open(path: &Path, progress: &dyn Progress) -> Result<Self> {
        let file = GameFile::is_at(path).then(|| GameFile::read(path, progress)).transpose()?;
        let listed = match &file {
            Some(file) => {
                Vec::from_iter(file.levels.iter().map(|level| (level.name.clone(), &*level.path)))
            }
            None => {
                let name = resolve(path).file_name().unwrap_or_default().display().to_string();
                vec![(name, path)]
            }
        };
        let hold = |(name, path)| Ok((name, checked(path)?));
        let levels = listed.into_iter().map(hold).collect::<Result<Vec<_>>>()?;
        let (first, icon_file) = (&levels[0].1, file.as_ref().and_then(|file| file.icon.clone()));
        let cover = first_picture(first)?;
        let packs = levels.iter().map(|(_, pack)| pack.path().to_owned());
        Ok(Self {
            title: file.map_or(first.title().to_owned(), |file| file.title),
            icon: icon_file.as_deref().map_or_else(|| Ok(middle_of(&cover)), icon)?,
            inputs: packs.chain(icon_file).chain([path.to_owned()]).collect(),
            cover,
            levels,
        })
    }
}

fn checked(path: &Path) -> Result<HeldPack> {
    let pack = HeldPack::open(path, &[])?;
    pack.check_graph()?;
    pack.check_index_and_sounds()?;
    Ok(pack)
}

fn first_picture(pack: &Pack) -> Result<RgbImage> {
    let (frame, mut reader) = (pack.graph().frame(pack.start())?, FrameReader::default());
    let decoded = reader.read(pack, frame)?.map(|stored| FrameDecoder::default().picture(stored));
    let decoded = decoded.transpose().with_context(|| pack.path().display().to_string())?;
    Ok(decoded.unwrap_or_else(|| placeholder(pack)).to_rgb())
}

fn middle_of(picture: &RgbImage) -> RgbaImage {
    let side = picture.width().min(picture.height());
    let [left, top] = [picture.width(), picture.height()].map(|length| (length - side) / 2);
    let square = imageops::crop_imm(picture, left, top, side, side).to_image();
    shrunk(DynamicImage::from(square).into_rgba8(), ICON_SIDE)
}
