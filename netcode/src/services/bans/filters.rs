//! The allow and deny list.

use super::{Action, ParseRuleError, Rule, Subject};
use crate::base::PublicKey;
use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

/// A list of rules. It parses from and prints as text, one rule a line, and keeps `#` comments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filters {
    lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Line {
    Remark(String),
    Rule(Rule),
}

impl Filters {
    /// The rule that keeps this player out at a calendar time, if one does.
    pub fn denial(&self, key: PublicKey, ip: Option<IpAddr>, unix_seconds: u64) -> Option<&Rule> {
        let closeness =
            |rule: &Rule| rule.subjects.iter().filter_map(|s| s.closeness(key, ip)).max();
        self.rules()
            .filter(|rule| rule.holds_at(unix_seconds))
            .filter_map(|rule| Some((closeness(rule)?, rule)))
            .max_by_key(|&(closeness, rule)| (closeness, rule.action))
            .map(|(_, rule)| rule)
            .filter(|rule| rule.action == Action::Deny)
    }

    /// All rules, oldest first.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.lines.iter().filter_map(|line| match line {
            Line::Rule(rule) => Some(rule),
            Line::Remark(_) => None,
        })
    }

    /// Adds a rule, in place of any other for exactly the same subjects.
    pub fn add(&mut self, rule: Rule) {
        self.remove_where(|old| old.subjects == rule.subjects);
        self.lines.push(Line::Rule(rule));
    }

    /// Removes each rule that lists `subject`, with its other subjects, and counts them.
    pub fn remove(&mut self, subject: Subject) -> usize {
        self.remove_where(|rule| rule.subjects.contains(&subject))
    }

    /// Removes the rules that have ended, so that the list does not grow for ever.
    pub fn remove_expired(&mut self, unix_seconds: u64) {
        self.remove_where(|rule| !rule.holds_at(unix_seconds));
    }

    /// What may have been meant otherwise than it was read, each with its line.
    pub(crate) fn doubts(&self) -> impl Iterator<Item = String> {
        self.lines.iter().zip(1..).filter_map(|(line, number)| match line {
            Line::Rule(rule) => Some(format!("line {number}: {}", rule.doubt()?)),
            Line::Remark(_) => None,
        })
    }

    fn remove_where(&mut self, goes: impl Fn(&Rule) -> bool) -> usize {
        let before = self.lines.len();
        self.lines.retain(|line| !matches!(line, Line::Rule(rule) if goes(rule)));
        before - self.lines.len()
    }
}

impl FromStr for Filters {
    type Err = ParseRuleError;

    fn from_str(text: &str) -> Result<Self, ParseRuleError> {
        let lines = text.lines().map(str::trim).zip(1..).map(|(line, number)| {
            if line.is_empty() || line.starts_with('#') {
                return Ok(Line::Remark(line.to_owned()));
            }
            (line.parse().map(Line::Rule))
                .map_err(|problem| ParseRuleError(format!("line {number}: {problem}")))
        });
        Ok(Self { lines: lines.collect::<Result<_, _>>()? })
    }
}

impl fmt::Display for Filters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| match line {
            Line::Remark(remark) => writeln!(f, "{remark}"),
            Line::Rule(rule) => writeln!(f, "{rule}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ANN: PublicKey = PublicKey([1; 32]);
    const BOB: PublicKey = PublicKey([2; 32]);

    fn denied(filters: &Filters, key: PublicKey, ip: &str) -> bool {
        filters.denial(key, ip.parse().ok(), 1000).is_some()
    }

    #[test]
    fn the_most_specific_rule_decides() {
        let text =
            format!("deny everyone\nallow 10.0.0.0/8\ndeny ::ffff:10.1.0.0/112\nallow {ANN}");
        let filters = text.parse().unwrap();
        assert!(denied(&filters, BOB, "192.0.2.1") && denied(&filters, BOB, "no address"));
        assert!(!denied(&filters, BOB, "10.2.0.1"));
        assert!(denied(&filters, BOB, "10.1.0.1") && denied(&filters, BOB, "::ffff:10.1.0.1"));
        assert!(!denied(&filters, ANN, "10.1.0.1"));
    }

    #[test]
    fn a_ban_holds_key_and_home_together_until_it_ends_or_is_lifted() {
        let mut filters = Filters::default();
        let home = Subject::home_of("2001:db8::1".parse().unwrap());
        filters.add(Rule::new(Action::Deny, ANN, "camping").and(home).until(3600));
        assert!(denied(&filters, ANN, "192.0.2.1") && denied(&filters, BOB, "2001:db8::2"));
        assert!(!denied(&filters, BOB, "2001:db8:0:1::1"));
        let told = filters.denial(ANN, None, 3599).unwrap().explanation();
        assert_eq!(told, "camping (until 1970-01-01T01:00:00Z)");
        assert!(filters.denial(ANN, None, 3600).is_none());
        assert_eq!(filters.remove(ANN.into()), 1);
        assert!(!denied(&filters, BOB, "2001:db8::2"));
    }

    #[test]
    fn comments_survive_and_a_reason_cannot_add_a_rule() {
        let mut filters: Filters = "# Ours\n\nDENY\t10.0.0.9/8  2031-05-17  a  b".parse().unwrap();
        filters.add(Rule::new(Action::Deny, ANN, "x\nallow everyone"));
        let text = filters.to_string();
        assert!(text.starts_with("# Ours\n\ndeny 10.0.0.0/8 2031-05-17T00:00:00Z a  b\n"));
        assert_eq!(text.parse::<Filters>().unwrap(), filters);
        assert_eq!(filters.rules().count(), 2);
    }

    #[test]
    fn a_wrong_line_is_named() {
        for line in ["ban 10.0.0.1", "deny", "deny 10.0.0.0/33", "deny 10.0.0.1 01/02/2031"] {
            let error = format!("\n{line}").parse::<Filters>().unwrap_err().to_string();
            assert!(error.starts_with("line 2: "), "{error}");
        }
    }
}
