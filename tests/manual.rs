//! Holds the manual to the code.

use std::fs;
use std::path::{Path, PathBuf};

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap().replace('\r', "")
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs")).unwrap();
    files.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("md".as_ref()))
}

fn rust_blocks(page: &str) -> impl Iterator<Item = &str> {
    page.split("```rust\n").skip(1).map(|rest| rest.split_once("```").unwrap().0)
}

#[test]
fn the_tutorials_code_is_the_example_that_is_compiled() {
    let tutorial = read("docs/tutorial.md");
    let blocks = rust_blocks(&tutorial);
    let example = read("netcode/examples/duel.rs");
    assert_eq!(blocks.collect::<Vec<_>>().join("\n"), example.split_once("\n\n").unwrap().1);
}

#[test]
fn the_readmes_code_is_taken_from_the_minimal_example() {
    let (readme, example) = (read("README.md"), read("netcode/examples/minimal.rs"));
    for item in rust_blocks(&readme).flat_map(|block| block.split("\n\n")) {
        assert!(example.contains(item), "{item}");
    }
}

#[test]
fn the_rust_on_every_other_page_is_a_doctest() {
    let compiled = read("fps-demo/src/manual.rs");
    for page in pages().filter(|page| !page.ends_with("tutorial.md")) {
        let (text, name) = (read(&page), page.file_name().unwrap().to_string_lossy());
        assert!(!text.contains("```rust,ignore"), "{name}");
        assert!(!text.contains("```rust") || compiled.contains(&format!("/{name}\"")), "{name}");
    }
}

#[test]
fn a_whole_game_fits_in_150_lines() {
    assert!(read("netcode/examples/minimal.rs").lines().count() <= 150);
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for page in pages().chain([root.join("README.md")]) {
        for rest in read(&page).split("](").skip(1) {
            let target = rest.split([')', '#']).next().unwrap();
            let exists = target.contains("://") || page.with_file_name(target).exists();
            assert!(exists, "{} links to {target}", page.display());
        }
    }
}
