//! Reads the pictures and sounds that authors hand in, whichever command names them.

pub(crate) mod ffmpeg;
pub(crate) mod lettering;
pub(crate) mod picture;
pub(crate) mod sequence;
pub(crate) mod sound;

/// True if an error came from writing the pack or from Ctrl-C, and not from the input file being read.
pub(crate) fn stops_the_job(error: &anyhow::Error) -> bool {
    error.is::<crate::pack::Error>() || error.is::<crate::support::progress::Interrupted>()
}
