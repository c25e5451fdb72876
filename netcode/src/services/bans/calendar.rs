//! Expiry dates as people write them: `2031-05-17`, `2031-05-17 20:15` or `2031-05-17T20:15:00Z`.

const DAY: u64 = 86_400;
const FIRST_YEAR: u64 = 1970;
const LAST_YEAR: u64 = 9999;

fn month_lengths(year: u64) -> [u64; 12] {
    let leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    [31, 28 + u64::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
}

fn days_before(year: u64) -> u64 {
    let leap_days = |year: u64| (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400;
    (year - FIRST_YEAR) * 365 + leap_days(year) - leap_days(FIRST_YEAR)
}

pub(super) fn format(unix_seconds: u64) -> String {
    let unix_seconds = unix_seconds.min(days_before(LAST_YEAR + 1) * DAY - 1);
    let (days, seconds) = (unix_seconds / DAY, unix_seconds % DAY);
    let mut year = FIRST_YEAR + days / 366;
    while days_before(year + 1) <= days {
        year += 1;
    }
    let (mut month, mut day) = (0, days - days_before(year));
    while day >= month_lengths(year)[month] {
        day -= month_lengths(year)[month];
        month += 1;
    }
    let (hour, minute, second) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
    format!("{year}-{:02}-{:02}T{hour:02}:{minute:02}:{second:02}Z", month + 1, day + 1)
}

/// The moment that `text` starts with, and the rest of it. It is in UTC unless it names an offset.
pub(super) fn parse_start(text: &str) -> Option<(u64, &str)> {
    let (first, mut rest) = split_word(text);
    let (date, time) = first.split_once(['T', 't']).map_or((first, None), |(d, t)| (d, Some(t)));
    let (mut clock, mut is_complete) = (Clock::default(), false);
    if let Some(time) = time {
        clock = Clock::parse(time)?;
    } else if let (word, after) = split_word(rest)
        && let Some(apart) = Clock::parse(word)
    {
        (clock, rest) = (apart, after);
    } else {
        is_complete = true;
    }
    while let (word, after) = split_word(rest)
        && !is_complete
    {
        match clock.with(word) {
            Some(amended) => (clock, rest) = (amended, after),
            None => is_complete = true,
        }
    }
    let seconds = start_of_day(date)? + clock.hour * 3600 + clock.seconds;
    Some((seconds.saturating_add_signed(-clock.offset.unwrap_or(0)), rest))
}

/// Whether a reason that follows a date starts like a time or a zone which was not understood.
pub(super) fn starts_like_a_time(reason: &str) -> bool {
    const ZONES: &str = "cet cest eet eest west bst msk ist jst kst aest aedt nzst nzdt \
        est edt cst cdt mst mdt pst pdt utc gmt am pm a.m. p.m. local";

    let is_time = |word: &str| {
        let unsigned = word.trim_start_matches(['+', '-']);
        let after = unsigned.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_marked = [":", ".", "h", "am", "pm"].iter().any(|mark| after.starts_with(mark));
        after != unsigned && (is_marked || unsigned != word || after.is_empty() && word.len() == 4)
    };
    let is_zone = |word: &str| {
        let region = word.split_once('/').map(|(region, _)| region);
        ZONES.split(' ').any(|zone| zone == word)
            || matches!(
                region,
                Some("africa" | "america" | "asia" | "australia" | "europe" | "pacific")
            )
    };
    let mut words =
        reason.split_whitespace().take(2).map(|it| it.trim_matches(['(', ')', ',']).to_lowercase());
    words.any(|word| is_time(&word) || is_zone(&word))
}

pub(super) fn split_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

/// A time of day.
#[derive(Clone, Copy, Default)]
struct Clock {
    hour: u64,
    seconds: u64,
    /// Seconds ahead of UTC, if that was said.
    offset: Option<i64>,
}

impl Clock {
    fn parse(text: &str) -> Option<Self> {
        let end = text.find(|c: char| !c.is_ascii_digit() && c != ':').unwrap_or(text.len());
        let (digits, suffix) = text.split_at(end);
        let [hour, minute, second] =
            three_numbers(digits, ':').or_else(|| three_numbers(&format!("{digits}:0"), ':'))?;
        let clock = (hour < 24 && minute < 60 && second < 60).then(|| Self {
            hour,
            seconds: minute * 60 + second,
            offset: None,
        })?;
        if suffix.is_empty() { Some(clock) } else { clock.with(suffix) }
    }

    /// With `am`, `pm`, `Z`, `UTC` or an offset such as `+02:00`. Nothing follows a zone.
    fn with(self, word: &str) -> Option<Self> {
        let word =
            Some(word.to_lowercase()).filter(|it| self.offset.is_none() && !it.is_empty())?;
        if let Some(half) = ["am", "pm"].iter().position(|half| *half == word.replace('.', "")) {
            return (self.hour <= 12)
                .then(|| Self { hour: self.hour % 12 + 12 * half as u64, ..self });
        }
        let named = ["z", "utc", "gmt"].iter().find_map(|zone| word.strip_prefix(zone));
        let offset = match named.unwrap_or(&word).replace(':', "") {
            none if none.is_empty() && named.is_some() => 0,
            // Alone, `-1` may start the reason.
            signed if signed.starts_with(['+', '-']) && (named.is_some() || signed.len() > 2) => {
                let number = i64::from(signed.parse::<i16>().ok()?);
                let minutes =
                    if signed.len() <= 3 { number * 60 } else { number / 100 * 60 + number % 100 };
                Some(minutes * 60).filter(|_| minutes.abs() <= 14 * 60)?
            }
            _ => return None,
        };
        Some(Self { offset: Some(offset), ..self })
    }
}

fn start_of_day(date: &str) -> Option<u64> {
    let [year, month, day] = three_numbers(date, '-')?;
    let lengths = month_lengths(year);
    let (&length, earlier) = lengths.get(..usize::try_from(month).ok()?)?.split_last()?;
    let exists = (FIRST_YEAR..=LAST_YEAR).contains(&year) && (1..=length).contains(&day);
    exists.then(|| (days_before(year) + earlier.iter().sum::<u64>() + day - 1) * DAY)
}

fn three_numbers(text: &str, separator: char) -> Option<[u64; 3]> {
    text.split(separator).map(|part| part.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Option<u64> {
        Some(parse_start(text)?.0)
    }

    #[test]
    fn a_time_is_read_however_it_is_written_and_what_follows_is_the_reason() {
        let moment = parse("2031-05-17T20:15:00Z").unwrap();
        for time in [
            " 20:15",
            "T20:15",
            "  20:15:00 UTC",
            " 8:15 PM",
            " 8:15pm",
            " 8:15 p.m.",
            " 22:15 +02:00",
            "T15:15-0500",
            " 21:15 GMT+1",
        ] {
            assert_eq!(
                parse_start(&format!("2031-05-17{time} spam")),
                Some((moment, "spam")),
                "{time}"
            );
        }
        assert_eq!(parse_start("2031-05-17T20:15:00Z 9:30 -1"), Some((moment, "9:30 -1")));
        assert_eq!(parse_start("2031-05-17 20:15 -1 karma").unwrap().1, "-1 karma");
        assert!(
            [
                "25:15",
                "8pm",
                "20.15 x",
                "20h",
                "CEST x",
                "PST",
                "8 pm",
                "at 20:15",
                "2015",
                "(cest)",
                "Europe/Berlin",
                "+2"
            ]
            .into_iter()
            .all(starts_like_a_time)
        );
        assert!(!["", "3 warnings", "BOT", "spam"].into_iter().any(starts_like_a_time));
    }

    #[test]
    fn dates_come_back_as_written_and_impossible_ones_are_refused() {
        assert_eq!(format(1_709_251_199), "2024-02-29T23:59:59Z");
        assert_eq!(parse("2000-03-01"), Some(951_868_800));
        assert_eq!(format(u64::MAX), "9999-12-31T23:59:59Z");
        for seconds in (0..5_000_000_000).step_by(999_983) {
            assert_eq!(parse(&format(seconds)), Some(seconds));
        }
        for text in ["2023-02-29", "2024-13-01", "2024-00-01", "01-02-2024", "2024-01-01T24:00:00"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
