//! Holds the source to its layout: header lines, no import circles, and the order of the folders.
//!
//! A file *imports* the file that defines an item which it names, in a `use` line or in code, and
//! through any re-exports. Test code does not count, nor do method calls, which name no path.
//!
//! A module is not held to import a child by declaring it or by re-exporting its items. A child
//! with an `impl` block for a type of its parent continues the parent, and may name its items.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use syn::visit::{self, Visit};

/// Each crate's root, with the heading under which `docs/architecture.md` orders its folders.
const CRATES: [(&str, Option<&str>); 5] = [
    ("netcode/src/lib.rs", Some("## The library's folders")),
    ("fps-demo/src/lib.rs", Some("## The demo's folders")),
    ("netcode/derive/src/lib.rs", None),
    ("hub/src/lib.rs", None),
    ("benches/trace/src/lib.rs", None),
];

/// Folders whose files may import each other in a circle.
const MAY_HAVE_CIRCLES: [&str; 1] = ["netcode/src/snapshot/"];

/// The examples in the docs `include!` this file, and that allows no header line.
const MAY_LACK_HEADER: &str = "netcode/tests/docs/race.rs";

/// Each file's text, by its path from the workspace's root.
type Sources = BTreeMap<String, String>;
/// A path such as `super::peer::Peer`. A module's own is counted from the crate's root.
type Names = Vec<String>;
/// Pairs of an importing and an imported file.
type Imports = BTreeSet<(String, String)>;

#[test]
fn every_file_starts_with_a_line_on_what_it_is_for() {
    let mut lacking = workspace();
    lacking.retain(|file, text| !has_header(text) && file != MAY_LACK_HEADER);
    assert!(lacking.is_empty(), "these need a first line `//! …`: {:#?}", lacking.keys());
}

#[test]
fn no_files_or_folders_import_each_other_in_a_circle() {
    let sources = workspace();
    let mut imports: Imports = CRATES.iter().flat_map(|it| imports(&sources, it.0)).collect();
    imports.retain(|(from, to)| {
        !MAY_HAVE_CIRCLES.iter().any(|folder| from.starts_with(folder) && to.starts_with(folder))
    });
    let circles = circles(&imports);
    assert!(circles.is_empty(), "move what both need into a file of its own: {circles:#?}");
}

#[test]
fn a_folder_imports_only_from_those_above_it_in_the_architecture() {
    let sources = workspace();
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/architecture.md");
    let page = fs::read_to_string(page).unwrap();
    for (root, heading) in CRATES {
        let Some(heading) = heading else { continue };
        let faults = against_the_order(&imports(&sources, root), root, &order(&page, heading));
        assert!(faults.is_empty(), "see `{heading}` in docs/architecture.md: {faults:#?}");
    }
}

#[test]
fn a_planted_circle_is_found_however_its_items_are_named() {
    let root = "mod a; mod b; pub use a::A; pub use b::B as Renamed;";
    let circles_with =
        |b| circles(&planted(&[("lib", root), ("a", "struct A(super::Renamed);"), ("b", b)]));
    assert_eq!(circles_with("struct B;"), [""; 0]);
    assert_eq!(circles_with("struct B; #[cfg(test)] mod tests { use crate::A; }"), [""; 0]);
    for b in [
        "use super::A; struct B;",
        "use crate::a::{self}; struct B(a::A);",
        "use super::*; struct B(A);",
        "struct B; fn make() { crate::A::new(); }",
        "struct B; fn make() { vec![super::A::new(); 2]; }",
    ] {
        assert_eq!(circles_with(b), ["src/a.rs -> src/b.rs -> src/a.rs"], "{b}");
    }
}

#[test]
fn a_child_may_name_its_parents_items_only_if_it_extends_one_of_its_types() {
    let parent = "mod child; struct Parent(child::Part); const LIMIT: u8 = 1;";
    let circles_with = |child| circles(&planted(&[("lib", parent), ("child", child)]));
    assert_eq!(circles_with("use super::{LIMIT, Parent}; struct Part; impl Parent {}"), [""; 0]);
    assert_eq!(circles_with("use super::LIMIT; struct Part;").len(), 1);
}

#[test]
fn a_circle_of_folders_and_an_import_from_below_are_found_where_no_files_form_one() {
    let imports = planted(&[
        ("lib", "mod high; mod low;"),
        ("high/mod", "mod user; struct High;"),
        ("high/user", "use crate::low::Low;"),
        ("low/mod", "struct Low(crate::high::High);"),
    ]);
    assert_eq!(circles(&imports), ["src/high/ -> src/low/ -> src/high/"]);
    let order = order("## Folders\n| `high` | uses `low` |\n| `low` | |\n## Next", "## Folders");
    let faults = against_the_order(&imports, "src/lib.rs", &order);
    assert_eq!(faults, ["src/high/user.rs imports src/low/mod.rs"]);
    assert_eq!(against_the_order(&imports, "src/lib.rs", &order[..1]).len(), 2);
}

#[test]
fn a_header_is_a_first_line_with_words() {
    assert!(has_header("//! Counts sheep.\n"));
    assert!(!["", "//!\n//! Late.", "// Plain.", "use a;\n//! Late."].into_iter().any(has_header));
}

fn planted(files: &[(&str, &str)]) -> Imports {
    let files = files.iter().map(|(name, text)| (format!("src/{name}.rs"), text.to_string()));
    imports(&files.collect(), "src/lib.rs")
}

fn workspace() -> Sources {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut paths = ["benches", "fps-demo", "hub", "netcode", "tests"].map(String::from).to_vec();
    let mut sources = Sources::new();
    while let Some(path) = paths.pop() {
        if path.ends_with(".rs") {
            sources.insert(path.clone(), fs::read_to_string(root.join(path)).unwrap());
        } else if root.join(&path).is_dir() && !path.ends_with("/target") {
            let entries = fs::read_dir(root.join(&path)).unwrap();
            paths.extend(entries.map(|it| format!("{path}/{}", it.unwrap().file_name().display())));
        }
    }
    sources
}

fn has_header(text: &str) -> bool {
    let words = text.lines().next().and_then(|line| line.strip_prefix("//! "));
    words.is_some_and(|words| !words.trim().is_empty())
}

/// The folders in the first column of the table under `heading`, row by row.
fn order<'a>(page: &'a str, heading: &str) -> Vec<Vec<&'a str>> {
    let section = page.lines().skip_while(|line| *line != heading).skip(1);
    let rows = section.take_while(|line| !line.starts_with("## "));
    let cells = rows.filter_map(|row| row.strip_prefix("| `")?.split('|').next());
    cells.map(|cell| cell.split('`').step_by(2).collect()).collect()
}

fn against_the_order(imports: &Imports, root: &str, order: &[Vec<&str>]) -> Vec<String> {
    let src = root.trim_end_matches("lib.rs");
    let folder = |file: &str| Some(file.strip_prefix(src)?.split_once('/')?.0.to_owned());
    let row = |folder: &str| order.iter().position(|row| row.contains(&folder));
    let faults = imports.iter().filter_map(|(from, to)| {
        let (user, used) = folder(from).zip(folder(to)).filter(|(user, used)| user != used)?;
        match row(&user).zip(row(&used)) {
            Some((user, used)) => (used >= user).then(|| format!("{from} imports {to}")),
            None => Some(format!("{from} imports {to}, and the table lacks one of their folders")),
        }
    });
    faults.collect()
}

/// Circles of files, and circles among the entries of one folder, where a subfolder counts as one.
fn circles(imports: &Imports) -> Vec<String> {
    let as_entries = |(from, to): &(String, String)| {
        let parts = from.split_inclusive('/').zip(to.split_inclusive('/'));
        let shared = parts.take_while(|(a, b)| a == b).count();
        let entry = |file: &str| file.split_inclusive('/').take(shared + 1).collect::<String>();
        Some((entry(from), entry(to))).filter(|(a, b)| !is_parent(a) && !is_parent(b))
    };
    let entries = imports.iter().filter_map(as_entries).collect();
    let mut found = BTreeSet::new();
    for graph in [imports, &entries] {
        for (start, _) in graph {
            // Each circle is told once, from its first member.
            let Some(mut circle) = shortest_circle(graph, start) else { continue };
            let first = (0..circle.len()).min_by_key(|&place| circle[place]).unwrap();
            circle.rotate_left(first);
            found.insert(format!("{} -> {}", circle.join(" -> "), circle[0]));
        }
    }
    found.into_iter().collect()
}

fn is_parent(file: &str) -> bool {
    file.ends_with("/mod.rs") || file.ends_with("/lib.rs")
}

fn shortest_circle<'a>(graph: &'a Imports, start: &'a str) -> Option<Vec<&'a str>> {
    let (mut paths, mut seen) = (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(path) = paths.pop_front() {
        let last = path[path.len() - 1];
        let onward = graph.range((last.to_owned(), String::new())..);
        for (_, to) in onward.take_while(|(from, _)| from == last) {
            if to == start {
                return Some(path);
            } else if seen.insert(to) {
                paths.push_back([&path[..], &[to]].concat());
            }
        }
    }
    None
}

fn imports(sources: &Sources, root: &str) -> Imports {
    let mut modules = Modules::default();
    let folder = root.trim_end_matches("lib.rs");
    modules.read(sources, folder, Names::new(), root, &parse(sources, root));
    let mut imports = Imports::new();
    for (at, module) in &modules.0 {
        let home = |path: &Names| modules.home_of(at, path);
        let parent = at.split_last().map(|(_, parent)| parent.to_vec());
        let continued =
            module.extended.iter().filter_map(home).find(|it| Some(it) == parent.as_ref());
        let named =
            module.named.iter().filter_map(home).filter(|it| Some(it) != continued.as_ref());
        let passed_on = module.re_exported.iter().filter_map(home).filter(|it| !it.starts_with(at));
        let files = named.chain(passed_on).map(|home| &modules.0[&home].file);
        let others = files.filter(|file| **file != module.file);
        imports.extend(others.map(|file| (module.file.clone(), file.clone())));
    }
    imports
}

fn parse(sources: &Sources, file: &str) -> Vec<syn::Item> {
    syn::parse_file(&sources[file]).unwrap_or_else(|error| panic!("{file}: {error}")).items
}

/// A crate's modules, by their paths.
#[derive(Default)]
struct Modules(BTreeMap<Names, Module>);

/// What a path leads to.
enum Target {
    Module(Names),
    ItemOf(Names),
}

impl Modules {
    fn read(&mut self, sources: &Sources, src: &str, at: Names, file: &str, items: &[syn::Item]) {
        let mut module = Module { file: file.to_owned(), ..Module::default() };
        for item in items.iter().filter(|item| !is_for_tests(item)) {
            let syn::Item::Mod(child) = item else {
                module.defined.extend(name_of(item).map(ToString::to_string));
                module.visit_item(item);
                continue;
            };
            let path = [&at[..], &[child.ident.to_string()]].concat();
            if let Some((_, items)) = &child.content {
                self.read(sources, src, path, file, items);
            } else {
                let files = [".rs", "/mod.rs"].map(|end| format!("{src}{}{end}", path.join("/")));
                let file = files.iter().find(|file| sources.contains_key(*file));
                let file = file.unwrap_or_else(|| panic!("neither of {files:?} exists"));
                self.read(sources, src, path, file, &parse(sources, file));
            }
        }
        self.0.insert(at, module);
    }

    /// The module that defines the item which `path` names in module `at`, if this crate does.
    fn home_of(&self, at: &Names, path: &Names) -> Option<Names> {
        match self.resolve(at, path, 0)? {
            Target::ItemOf(home) => Some(home),
            Target::Module(_) => None,
        }
    }

    fn resolve(&self, at: &Names, path: &[String], depth: usize) -> Option<Target> {
        let mut at = at.clone();
        for (place, name) in path.iter().enumerate() {
            match name.as_str() {
                "crate" => at.clear(),
                "super" => _ = at.pop(),
                "self" => {}
                _ => match self.look_up(&at, name, place + 1 == path.len(), depth) {
                    Some(Target::Module(inner)) => at = inner,
                    // An item that a macro defines is not seen, but its module is known.
                    None if place > 0 && !self.0[&at].used.contains_key(name) => {
                        return Some(Target::ItemOf(at));
                    }
                    item => return item,
                },
            }
        }
        Some(Target::Module(at))
    }

    fn look_up(&self, at: &Names, name: &str, is_last: bool, depth: usize) -> Option<Target> {
        /// Ends the search where globs or a `use` lead back to themselves.
        const MAX_DEPTH: usize = 8;

        let module = self.0.get(at).filter(|_| depth < MAX_DEPTH)?;
        let child = [&at[..], &[name.to_owned()]].concat();
        let child = self.0.contains_key(&child).then_some(Target::Module(child));
        // A function may have the name of a module.
        if child.is_some() && !is_last {
            return child;
        } else if module.defined.contains(name) {
            return Some(Target::ItemOf(at.clone()));
        } else if let Some(path) = module.used.get(name) {
            return self.resolve(at, path, depth + 1);
        }
        child.or_else(|| {
            module.globs.iter().find_map(|glob| match self.resolve(at, glob, depth + 1)? {
                Target::Module(other) => self.look_up(&other, name, is_last, depth + 1),
                Target::ItemOf(_) => None,
            })
        })
    }
}

/// The names that one module defines and uses.
#[derive(Default)]
struct Module {
    file: String,
    defined: BTreeSet<String>,
    /// What its `use` lines bring in, by name and by `*`.
    used: BTreeMap<String, Names>,
    globs: Vec<Names>,
    named: BTreeSet<Names>,
    re_exported: BTreeSet<Names>,
    /// The types of its `impl` blocks.
    extended: Vec<Names>,
}

impl Module {
    fn add_use(&mut self, mut path: Names, tree: &syn::UseTree, is_public: bool) {
        let (item, name) = match tree {
            syn::UseTree::Path(it) => {
                path.push(it.ident.to_string());
                return self.add_use(path, &it.tree, is_public);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|it| self.add_use(path.clone(), it, is_public));
            }
            syn::UseTree::Glob(_) => return self.globs.push(path),
            syn::UseTree::Name(it) => (&it.ident, None),
            syn::UseTree::Rename(it) => (&it.ident, Some(it.rename.to_string())),
        };
        path.extend(Some(item.to_string()).filter(|item| item != "self"));
        self.used.insert(name.unwrap_or_else(|| path[path.len() - 1].clone()), path.clone());
        if is_public { &mut self.re_exported } else { &mut self.named }.insert(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(Names::new(), &item.tree, !matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if let syn::Type::Path(extended) = &*item.self_ty {
            self.extended.push(names(&extended.path));
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.named.insert(names(path));
        visit::visit_path(self, path);
    }

    /// A macro's arguments need not parse, so paths are picked out of their text.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let text = call.tokens.to_string().replace(" :: ", "::");
        let code = text.split('"').step_by(2);
        let words =
            code.flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c)));
        let paths = words.filter(|word| word.contains("::"));
        self.named.extend(paths.map(|path| path.split("::").map(String::from).collect()));
        visit::visit_macro(self, call);
    }
}

fn names(path: &syn::Path) -> Names {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

fn name_of(item: &syn::Item) -> Option<&syn::Ident> {
    match item {
        syn::Item::Const(it) => Some(&it.ident),
        syn::Item::Enum(it) => Some(&it.ident),
        syn::Item::Fn(it) => Some(&it.sig.ident),
        syn::Item::Macro(it) => it.ident.as_ref(),
        syn::Item::Static(it) => Some(&it.ident),
        syn::Item::Struct(it) => Some(&it.ident),
        syn::Item::Trait(it) => Some(&it.ident),
        syn::Item::Type(it) => Some(&it.ident),
        _ => None,
    }
}

fn is_for_tests(item: &syn::Item) -> bool {
    let attributes = match item {
        syn::Item::Fn(it) => &it.attrs,
        syn::Item::Impl(it) => &it.attrs,
        syn::Item::Mod(it) => &it.attrs,
        syn::Item::Use(it) => &it.attrs,
        _ => return false,
    };
    let mut lists = attributes.iter().filter_map(|it| it.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}
