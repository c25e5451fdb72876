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

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('\n', "\\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_cannot_forge_a_sample() {
        let mut page = Exposition::default();
        page.counters("a_total", "A.", "map", [("x\"} 1\nb\\", 2)]);
        let expected = r#"a_total{map="x\"} 1\nb\\"} 2"#;
        assert_eq!(page.finish().lines().skip(2).collect::<Vec<_>>(), [expected]);
    }
}
