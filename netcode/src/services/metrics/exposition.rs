//! A page in Prometheus's text format.

use super::Histogram;
use std::fmt::{Display, Write};

/// One page of metrics. Each name is written once; a counter's name ends in `_total`.
#[derive(Clone, Debug, Default)]
pub struct Exposition {
    text: String,
}

impl Exposition {
    /// The content type to serve the page with.
    pub const CONTENT_TYPE: &'static str = "text/plain; version=0.0.4; charset=utf-8";

    /// A count that only grows.
    pub fn counter(&mut self, name: &str, help: &str, value: u64) {
        self.describe(name, help, "counter");
        self.sample(name, None, value);
    }

    /// A count for each value of one label.
    pub fn counters(
        &mut self,
        name: &str,
        help: &str,
        label: &str,
        values: impl IntoIterator<Item = (impl Display, u64)>,
    ) {
        self.describe(name, help, "counter");
        for (label_value, value) in values {
            self.sample(name, Some((label, &label_value)), value);
        }
    }

    /// A value that rises and falls.
    pub fn gauge(&mut self, name: &str, help: &str, value: f64) {
        self.describe(name, help, "gauge");
        if value.is_infinite() {
            self.sample(name, None, if value > 0.0 { "+Inf" } else { "-Inf" });
        } else {
            self.sample(name, None, value);
        }
    }

    /// Durations, in buckets that double. The name should end in `_seconds`.
    pub fn histogram(&mut self, name: &str, help: &str, histogram: &Histogram) {
        self.describe(name, help, "histogram");
        let bucket = format!("{name}_bucket");
        for (bound, count) in histogram.cumulative() {
            self.sample(&bucket, Some(("le", &bound.as_secs_f64())), count);
        }
        self.sample(&bucket, Some(("le", &"+Inf")), histogram.count());
        self.sample(&format!("{name}_sum"), None, histogram.sum().as_secs_f64());
        self.sample(&format!("{name}_count"), None, histogram.count());
    }

    /// Adds the samples of several pages, with `label` on each to tell whose it is.
    #[doc(hidden)]
    pub fn merge<'a>(&mut self, label: &str, pages: impl IntoIterator<Item = (&'a str, &'a str)>) {
        // The format wants all samples of one name together.
        let mut families = Vec::<(&str, String)>::new();
        for (whose, page) in pages {
            let label = format!("{label}=\"{}\"", escape(whose).replace('"', "\\\""));
            for (description, samples) in families_of(page) {
                let known = families.iter().position(|(known, _)| *known == description);
                let place = known.unwrap_or(families.len());
                families.extend(known.is_none().then(|| (description, String::new())));
                for sample in samples.lines() {
                    let (name, rest) = sample.split_at(sample.find(['{', ' ']).unwrap_or(0));
                    let rest =
                        rest.strip_prefix('{').map_or(format!("}}{rest}"), |it| format!(",{it}"));
                    let _ = writeln!(families[place].1, "{name}{{{label}{rest}");
                }
            }
        }
        for (description, samples) in families {
            let _ = write!(self.text, "# HELP {description}\n{samples}");
        }
    }

    /// The page's text.
    pub fn finish(self) -> String {
        self.text
    }

    fn describe(&mut self, name: &str, help: &str, kind: &str) {
        let _ = writeln!(self.text, "# HELP {name} {}\n# TYPE {name} {kind}", escape(help));
    }

    fn sample(&mut self, name: &str, label: Option<(&str, &dyn Display)>, value: impl Display) {
        self.text.push_str(name);
        if let Some((label, text)) = label {
            let text = escape(&text.to_string()).replace('"', "\\\"");
            let _ = write!(self.text, "{{{label}=\"{text}\"}}");
        }
        let _ = writeln!(self.text, " {value}");
    }
}

/// Each name's description, without its first word, and its samples.
fn families_of(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.strip_prefix("# HELP ").into_iter().flat_map(|page| page.split("\n# HELP ")).map(
        |family| {
            let end = family.match_indices('\n').nth(1).map_or(family.len(), |(end, _)| end);
            (&family[..end], family[end..].trim_start())
        },
    )
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('\n', "\\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_pages_describe_each_name_once_and_label_each_sample() {
        let [one, other] = [1, 2].map(|count| {
            let mut page = Exposition::default();
            page.counter("a_total", "A.", count);
            page.counters("b_total", "B.", "cause", [("late", count)]);
            page.finish()
        });
        let mut page = Exposition::default();
        page.merge("server", [("x\"", &*one), ("y", &other)]);
        let expected = r#"# HELP a_total A.
# TYPE a_total counter
a_total{server="x\""} 1
a_total{server="y"} 2
# HELP b_total B.
# TYPE b_total counter
b_total{server="x\"",cause="late"} 1
b_total{server="y",cause="late"} 2
"#;
        assert_eq!(page.finish(), expected);
    }

    #[test]
    fn a_label_cannot_forge_a_sample() {
        let mut page = Exposition::default();
        page.counters("a_total", "A.", "map", [("x\"} 1\nb\\", 2)]);
        let expected = r#"a_total{map="x\"} 1\nb\\"} 2"#;
        assert_eq!(page.finish().lines().skip(2).collect::<Vec<_>>(), [expected]);
    }
}
