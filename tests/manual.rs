//! Holds the manual to the code.

use std::fs;
use std::path::Path;

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap().replace('\r', "")
}

#[test]
fn the_tutorials_code_is_the_example_that_is_compiled() {
    let tutorial = read("docs/tutorial.md");
    let blocks = tutorial.split("```rust\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let example = read("netcode/examples/duel.rs");
    assert_eq!(blocks.collect::<Vec<_>>().join("\n"), example.split_once("\n\n").unwrap().1);
}

#[test]
fn a_whole_game_fits_in_150_lines() {
    assert!(read("netcode/examples/minimal.rs").lines().count() <= 150);
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for page in pages
        .filter(|path| path.extension().is_some_and(|e| e == "md"))
        .chain([root.join("README.md")])
    {
        for rest in read(&page).split("](").skip(1) {
            let target = rest.split([')', '#']).next().unwrap();
            let exists = target.contains("://") || page.with_file_name(target).exists();
            assert!(exists, "{} links to {target}", page.display());
        }
    }
}
