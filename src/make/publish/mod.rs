//! Publishes a game as a web site, or as a folder with the native player.
//! docs/publishing.md is the manual, and docs/site.md describes a site's files.

mod alike_figures;
mod archive;
mod billboards;
mod bundles;
mod columns;
mod demand;
mod emblem;
pub(crate) mod forecast;
pub(crate) mod front;
mod game;
mod graph;
mod grouping;
mod level;
mod level_names;
mod listing;
mod media;
pub(crate) mod native;
mod page;
mod parts;
mod pictures;
mod places;
mod player;
mod qoa;
mod range_coder;
mod routing;
pub(crate) mod serve;
pub(crate) mod site;
mod site_files;
mod site_folder;
mod source;
mod stand_ins;
mod trim;
mod unfinished;
mod video;
mod work_folder;

pub(crate) use archive::is_zip;
pub(crate) use game::Request;
pub(crate) use level::LevelReport;
