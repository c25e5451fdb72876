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

/// The lines of code under a folder, without comments, each with its file.
fn code_in(folder: impl AsRef<Path>) -> Vec<(PathBuf, String)> {
    let mut lines = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            lines.extend(code_in(path));
        } else if path.extension() == Some("rs".as_ref()) {
            let text = read(&path);
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            lines.extend(code.map(|line| (path.clone(), line.to_owned())));
        }
    }
    lines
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
fn a_whole_game_fits_in_150_lines_and_one_for_bevy_in_100() {
    assert!(read("netcode/examples/minimal.rs").lines().count() <= 150);
    assert!(read("netcode/bevy/examples/minimal.rs").lines().count() <= 100);
}

#[test]
fn a_public_server_fits_in_80_lines_and_its_client_in_20() {
    assert!(read("netcode/examples/dedicated.rs").lines().count() <= 80);
    let client = read("netcode/examples/dedicated_client.rs");
    assert!(client.lines().skip_while(|line| !line.starts_with("fn main")).count() <= 20);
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

#[test]
fn the_demo_and_the_examples_use_nothing_that_the_library_hides() {
    let library = code_in("netcode/src");
    let hidden = library.windows(2).filter(|pair| pair[0].1.trim() == "#[doc(hidden)]");
    let names: Vec<_> = hidden
        .filter_map(|pair| {
            let declared = pair[1].1.split(['(', '<', ':', ';', '{']).next()?;
            declared.split_whitespace().last()
        })
        .collect();
    assert!(names.contains(&"internals") && names.contains(&"simulation"), "{names:?}");
    for (file, line) in [code_in("fps-demo/src"), code_in("netcode/examples")].concat() {
        let is_used = |name| [".", "::"].iter().any(|to| line.contains(&format!("{to}{name}")));
        assert!(!names.iter().any(is_used), "{}: {line}", file.display());
    }
}
