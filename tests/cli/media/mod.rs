//! Each kind of image and sound file. `artists` has those that need ffmpeg to make.

mod image_files;
mod sound_files;
