//! The commands that change and show the allow and deny list.

use crate::io::{FilterFile, unix_seconds};
use crate::runtime::{DedicatedServer, GameSettings};
use crate::services::admin::{Answer, Call};
use crate::services::bans::{Action, Filters, Rule, Subject};
use crate::sync::Game;

impl<G: Game, S: GameSettings> DedicatedServer<G, S> {
    pub(super) fn add_rule(&mut self, call: &Call<'_>, action: Action) -> Answer {
        let typed = call.required("the player, key, address or range")?;
        let is_time =
            |index| call.word(index).is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        let at = if call.word(1) == Some("for") && is_time(2) { 2 } else { 1 };
        let seconds = call.word(at).map(duration).transpose()?.flatten();
        let reason = call.rest(if seconds.is_some() { at + 1 } else { 1 });
        let mut rule = match (typed.parse::<Subject>(), self.find(call)?) {
            (Ok(subject), None) => Rule::new(action, subject, reason),
            // A player could take such a name to have someone else banned.
            (Ok(_), Some(player)) => {
                return Err(format!("{player} has that name: use the id, or kick first"));
            }
            (Err(problem), None) => return Err(format!("there is no such player, and {problem}")),
            (Err(_), Some(player)) => {
                let rule = Rule::new(action, self.human_key(player)?, reason);
                let client = self.connection_of(player).and_then(|id| self.connection(id));
                let ip = client.and_then(|client| client.address.ip());
                let home = ip.filter(|_| action == Action::Deny).map(Subject::home_of);
                home.into_iter().fold(rule, Rule::and)
            }
        };
        if let Some(seconds) = seconds {
            rule = rule.until(unix_seconds().saturating_add(seconds));
        }
        let added = format!("added: {rule}");
        self.io_worker.send(|file| change(file, |filters| filters.add(rule)), |_, ()| Ok(added))
    }

    pub(super) fn remove_rules(&mut self, call: &Call<'_>) -> Answer {
        let typed = call.required("the key, address or range")?;
        let subject = typed.parse::<Subject>().map_err(|problem| problem.to_string())?;
        let remove = move |file: &mut FilterFile| {
            let mut count = 0;
            change(file, |filters| count = filters.remove(subject)).map(|()| count)
        };
        self.io_worker.send(remove, move |_, count| match count {
            0 => Err(format!("no rule lists {subject}; see `bans`")),
            _ => Ok(format!("rules removed: {count}")),
        })
    }

    pub(super) fn list_rules(&mut self) -> Answer {
        let list = |file: &mut FilterFile| {
            let rules: Vec<_> = file.filters().rules().map(Rule::to_string).collect();
            Ok(if rules.is_empty() { "there are no rules".into() } else { rules.join("\n") })
        };
        self.io_worker.send(list, |_, rules| Ok(rules))
    }
}

fn change(file: &mut FilterFile, change: impl FnOnce(&mut Filters)) -> Result<(), String> {
    file.update(change).map_err(|error| format!("nothing changed: {error}"))
}

/// The seconds in a word such as `30m`, or `None` for a word that starts the reason. A mistyped
/// time is an error, since reading it as a reason would ban for ever.
fn duration(word: &str) -> Result<Option<u64>, String> {
    if !word.starts_with(|c: char| c.is_ascii_digit()) {
        return Ok(None);
    }
    let units = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400), ('w', 604_800)];
    let seconds = units.into_iter().find_map(|(unit, length)| {
        word.strip_suffix(unit)?.parse::<u64>().ok().filter(|&count| count > 0)?.checked_mul(length)
    });
    seconds.map(Some).ok_or(format!("{word} is not a time such as 90s, 30m, 12h, 7d or 2w"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistyped_time_is_not_taken_for_a_reason() {
        assert_eq!(duration("12h"), Ok(Some(43_200)));
        assert_eq!(duration("spam"), Ok(None));
        assert!(["30", "1.5h", "0m", "3days"].into_iter().all(|word| duration(word).is_err()));
    }
}
