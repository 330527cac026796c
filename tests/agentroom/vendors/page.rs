//! What the user posts on the page reaches a CLI's model.

use super::work;
use crate::support::clis::{Cli, Model, Reply, play};
use crate::support::{Browser, Room, assert_has};
use crate::view::serve;

#[test]
fn a_post_comes_through_the_hook() {
    let room = Room::with(&[]);
    let ((_view, url), browser) = (serve(&room), Browser::start());
    browser.open(&url);
    for cli in [Cli::Claude, Cli::Codex] {
        let post = format!("Stop now, {}", cli.name());
        browser.fill("textarea", &post);
        browser.press("textarea", "Enter");
        browser.see(&format!(".message:has-text('{post}')"));
        let model = Model::start(&room.home, |turn| play(&[Reply::Shell("true".into())], turn));
        assert_has(&work(&room, &model, cli, &[]), &post);
    }
}
