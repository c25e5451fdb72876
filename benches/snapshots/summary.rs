//! Tables and plots of whatever has been measured, in the form that the docs use.

use crate::coders::{Coder, Pass};
use crate::matches::{Subject, USUAL};
use crate::plot;
use crate::recording::Source;
use std::path::Path;

pub fn publish(subjects: &[Subject]) {
    let measured: Vec<_> = subjects.iter().filter(|it| it.recording.get().is_some()).collect();
    if measured.is_empty() {
        return;
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("snapshots");
    let write = |name, text: &str| std::fs::write(folder.join(name), text).unwrap();
    std::fs::create_dir_all(&folder).unwrap();

    let tables = [sizes(&measured), times(&measured)].join("\n");
    println!("\n{tables}");
    write("summary.md", &tables);
    if let Some(svg) = plot::bandwidth(&measured) {
        write("bandwidth.svg", &svg);
    }
    let usual = measured.iter().find(|subject| subject.name == USUAL.name());
    if let Some(profile) = usual.and_then(|subject| subject.profile.get()) {
        write("profile.txt", &format!("{profile}\n"));
        write("profile.svg", &profile.to_svg());
    }
    println!("The summary, a profile and plots are in {}", folder.display());
}

fn row(first: &str, cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let cells: String = cells.into_iter().map(|cell| format!(" {} |", cell.as_ref())).collect();
    format!("| {first} |{cells}\n")
}

fn heading(first: &str, titles: &[&str]) -> String {
    row(first, titles) + &row("---", titles.iter().map(|_| "---:"))
}

fn sizes(subjects: &[&Subject]) -> String {
    let titles = [&Coder::ALL.map(Coder::name)[..], &["on the wire, or share of the engine's"]];
    let mut table = heading("Bytes a snapshot", &titles.concat());
    for subject in subjects {
        let last = match subject.recording().source {
            Source::Demo { wire_bytes_per_second } => {
                format!("{:.1} kB/s", wire_bytes_per_second / 1e3)
            }
            Source::Trace { engine_bytes } => {
                format!("{:.3}", subject.mean_size(Coder::Fragwire) / engine_bytes)
            }
        };
        let sizes = Coder::ALL.map(|coder| format!("{:.0}", subject.mean_size(coder)));
        table += &row(&subject.name, sizes.into_iter().chain([last]));
    }
    table
}

fn times(subjects: &[&Subject]) -> String {
    let titles = [&Pass::ALL.map(Pass::name)[..], &["fragwire / xor-zstd"]];
    let mut table = heading("µs a snapshot", &titles.concat());
    for subject in subjects.iter().filter(|subject| subject.is_timed) {
        let micros = |pass| subject.best_time(pass).map(|time| time.as_secs_f64() * 1e6);
        let [ours, zstd] =
            [Coder::Fragwire, Coder::XorZstd].map(|coder| micros(Pass::Encode(coder)));
        let ratio = ours.zip(zstd).map(|(ours, zstd)| format!("{:.2}", ours / zstd));
        let cells = Pass::ALL.map(|pass| micros(pass).map(|micros| format!("{micros:.1}")));
        table +=
            &row(&subject.name, cells.into_iter().chain([ratio]).map(Option::unwrap_or_default));
    }
    table
}
