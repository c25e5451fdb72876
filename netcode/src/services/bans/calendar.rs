//! Expiry dates as people write them: `2031-05-17` or `2031-05-17T20:15:00Z`, in UTC.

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

pub(super) fn parse(text: &str) -> Option<u64> {
    let (date, time) = text.split_once(['T', 't']).unwrap_or((text, "0:0:0"));
    let [year, month, day] = three_numbers(date, '-')?;
    let [hour, minute, second] = three_numbers(time.trim_end_matches(['Z', 'z']), ':')?;
    let lengths = month_lengths(year);
    let (&length, earlier) = lengths.get(..usize::try_from(month).ok()?)?.split_last()?;
    let exists = (FIRST_YEAR..=LAST_YEAR).contains(&year) && (1..=length).contains(&day);
    (exists && hour < 24 && minute < 60 && second < 60).then(|| {
        let days = days_before(year) + earlier.iter().sum::<u64>() + day - 1;
        days * DAY + hour * 3600 + minute * 60 + second
    })
}

fn three_numbers(text: &str, separator: char) -> Option<[u64; 3]> {
    text.split(separator).map(|part| part.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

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
