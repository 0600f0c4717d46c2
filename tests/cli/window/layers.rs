//! A layered pack in the real window.

use image::imageops::crop_imm;

use crate::rules::view::{layered_with_bar, set_view};
use crate::support::*;
use crate::window::desktop::*;

#[test]
#[ignore = "needs Xvfb; tools/test runs it"]
fn a_wide_and_an_upright_window_show_the_view_that_replay_does() {
    let workspace = layered_with_bar();
    set_view(&workspace, "zoom = 1.3\nacross = { x = [-20, 40] }");
    let desktop = Desktop::new(&workspace);
    // The hint and the buttons lie below the rows that are compared.
    for (size, rows) in [("640x360", 210), ("270x480", 330)] {
        workspace.replay("", &format!("--frames out --screen {size}"));
        let wanted = workspace.image("out/000000.png");
        let command = workspace.command(&format!("play game.muto --size {size} --log log.csv"));
        let game = desktop.start(command);
        wait_for(&format!("replay's picture at {size}"), || {
            let [shown, wanted] = [&game.screenshot(), &wanted]
                .map(|picture| crop_imm(picture, 0, 0, picture.width(), rows).to_image());
            shown.dimensions() == wanted.dimensions() && psnr(&shown, &wanted) > 45.0
        });
    }
}
