use std::path::{Path, PathBuf};

use salver_core::clock::rfc3339;
use serde_json::Value;

use super::*;

fn times(expression: &str, zone: &str, after: &str, count: usize) -> Vec<String> {
    let schedule = Schedule::parse(expression, Some(zone_named(zone).unwrap())).unwrap();
    schedule.times_after(after.parse::<Timestamp>().unwrap().as_millisecond()).take(count).map(rfc3339).collect()
}

/// Where Salver's rule for clock changes departs from Quartz's. The times are UTC, in 2027.
const CLOCK_CHANGES: [(&str, &str, &str, &str); 15] = [
    ("0 30 2 * * ?", "America/New_York", "03-12T00:00", "03-12T07:30 03-13T07:30 03-14T07:00 03-15T06:30"),
    ("0 0 2 * * ?", "America/New_York", "03-12T00:00", "03-12T07:00 03-13T07:00 03-14T07:00 03-15T06:00"),
    ("0 30 2 * * ?", "Europe/Berlin", "03-26T00:00", "03-26T01:30 03-27T01:30 03-28T01:00 03-29T00:30"),
    ("0 0 2 * * ?", "Europe/Berlin", "03-26T00:00", "03-26T01:00 03-27T01:00 03-28T01:00 03-29T00:00"),
    ("0 0 0 * * ?", "America/Santiago", "09-03T00:00", "09-03T04:00 09-04T04:00 09-05T04:00 09-06T03:00"),
    ("0 30 1 * * ?", "America/New_York", "11-05T00:00", "11-05T05:30 11-06T05:30 11-07T05:30 11-08T06:30"),
    ("0 0 * * * ?", "America/New_York", "11-07T03:50", "11-07T04:00 11-07T05:00 11-07T06:00 11-07T07:00"),
    (
        "0 */30 * * * ?",
        "America/New_York",
        "11-07T03:50",
        "11-07T04:00 11-07T04:30 11-07T05:00 11-07T05:30 11-07T06:00",
    ),
    ("0 */15 * * * ?", "America/New_York", "11-07T05:10", "11-07T05:15 11-07T05:30 11-07T05:45 11-07T06:00"),
    ("0 30 2 * * ?", "Europe/Berlin", "10-29T00:00", "10-29T00:30 10-30T00:30 10-31T00:30 11-01T01:30"),
    ("0 0 * * * ?", "Europe/Berlin", "10-30T22:50", "10-30T23:00 10-31T00:00 10-31T01:00 10-31T02:00"),
    ("0 */30 * * * ?", "Europe/Berlin", "10-30T22:50", "10-30T23:00 10-30T23:30 10-31T00:00 10-31T00:30 10-31T01:00"),
    ("0 */15 * * * ?", "Europe/Berlin", "10-31T00:10", "10-31T00:15 10-31T00:30 10-31T00:45 10-31T01:00"),
    ("0 30 1 * * ?", "America/New_York", "11-07T06:10", "11-08T06:30"),
    ("0 0,30 2,3 * * ?", "Europe/Berlin", "03-28T00:59", "03-28T01:00 03-28T01:30 03-29T00:00"),
];

fn in_2027(time: &str) -> String {
    format!("2027-{time}:00Z")
}

#[test]
fn a_skipped_time_runs_just_after_and_a_repeated_one_once() {
    for (expression, zone, after, expected) in CLOCK_CHANGES {
        let expected: Vec<_> = expected.split(' ').map(in_2027).collect();
        assert_eq!(times(expression, zone, &in_2027(after), expected.len()), expected, "{expression} {zone} {after}");
    }
}

#[test]
fn times_and_refusals_agree_with_quartz() {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../../shared/samples");
    let file = std::env::var_os("SALVER_SAMPLES").map_or(beside, PathBuf::from).join("quartz/next-fire.json");
    if !file.exists() && std::env::var_os("CI").is_none() {
        return eprintln!("skipped, because {} is missing", file.display());
    }
    let samples: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let mut compared = 0;
    for case in samples["cases"].as_array().unwrap() {
        let [tag, expression, zone, after] =
            ["tag", "expression", "zone", "after"].map(|key| case[key].as_str().unwrap());
        if tag != "quirk"
            && !CLOCK_CHANGES.iter().any(|ours| (ours.0, ours.1, &*in_2027(ours.2)) == (expression, zone, after))
        {
            let expected: Vec<String> = serde_json::from_value(case["next_utc"].clone()).unwrap();
            assert_eq!(times(expression, zone, after, 5), expected, "{expression} {zone} {after}");
            compared += 1;
        }
    }
    assert_eq!(compared, 54);

    let rejected = samples["rejected"].as_array().unwrap().iter().map(|case| case["expression"].as_str().unwrap());
    let accepted: Vec<_> = rejected.filter(|expression| Schedule::parse(expression, None).is_ok()).collect();
    assert_eq!(accepted, ["0 */60 * * * ?", "0 0/60 * * * ?", "0 0 */24 * * ?", "0 9 * * 1"]);
}

#[test]
fn five_fields_and_whole_steps_mean_what_their_writers_do() {
    // 2027-01-01 is a Friday.
    let cases = [
        ("0 */60 * * * ?", "01-01T01:00 01-01T02:00"),
        ("0 0 */24 * * ?", "01-02T00:00 01-03T00:00"),
        ("0 0 9 ? * 1", "01-03T09:00 01-10T09:00"),
        ("0 9 * * 1", "01-04T09:00 01-11T09:00"),
        ("0 9 * * 0", "01-03T09:00"),
        ("0 9 * * 7", "01-03T09:00"),
        ("0 9 * * sat-mon", "01-02T09:00 01-03T09:00 01-04T09:00 01-09T09:00"),
        ("0 9 * * 6-7", "01-02T09:00 01-03T09:00 01-09T09:00"),
        ("0 9 5 * 1", "01-04T09:00 01-05T09:00 01-11T09:00"),
        ("0 9 */2 * 1", "01-11T09:00 01-25T09:00"),
        ("0 0 9 LW 1,2 ?", "01-29T09:00 02-26T09:00"),
    ];
    for (expression, expected) in cases {
        let expected: Vec<_> = expected.split(' ').map(in_2027).collect();
        assert_eq!(times(expression, "UTC", "2027-01-01T00:00:00Z", expected.len()), expected, "{expression}");
    }
}

#[test]
fn words_say_what_an_expression_means() {
    let cases = [
        ("0 */60 * * * ?", "Every hour"),
        ("*/15 * * * *", "Every 15 minutes"),
        ("*/30 * * * * ?", "Every 30 seconds"),
        ("0 */45 * * * ?", "At minutes 0 and 45 every hour"),
        ("0 15 */2 * * ?", "At minute 15 every 2 hours"),
        ("0 */10 9-17 ? * MON-FRI", "Every 10 minutes in hours 9 to 17, on Monday to Friday"),
        ("0 0 8-20 * * ?", "At hours 8 to 20"),
        ("0 30 2 * * ?", "Every day at 02:30"),
        ("0 0 9,18 ? * 1", "At 09:00 and 18:00, on Sunday"),
        ("0 9 1 * 1", "At 09:00, on day 1 of the month and also on Monday"),
        ("0 0 17 ? NOV 6L 2027", "At 17:00, on the last Friday of the month, in November, in 2027"),
        ("0 0 10 ? * 2#1", "At 10:00, on the first Monday of the month"),
    ];
    for (expression, words) in cases {
        assert_eq!(Schedule::parse(expression, None).unwrap().in_words(), words);
    }
}

#[test]
fn a_mistake_is_named() {
    let cases = [
        ("0 */90 * * * ?", "step for the minute"),
        ("0 0 9 * * *", "sixth field"),
        ("0 0 9 ? * 0", "1 is Sunday"),
        ("0 0 0 * * 1", "fourth field. With six fields, 1 is Sunday"),
        ("0 0 0 15 * 1-5", "1 is Sunday"),
        ("0 9 ? * 1", "1 is Sunday"),
        ("0 9 * * ?", "has five"),
        ("0 0 9x * * ?", "hour is \"9X\""),
        ("0 0 9 5L * ?", "day of the month is \"5L\""),
        ("0 0 9 ? * 周一", "day of the week is"),
        ("", "not a schedule"),
    ];
    for (expression, cause) in cases {
        let refusal = Schedule::parse(expression, None).unwrap_err().message;
        assert!(refusal.contains(cause), "{expression}: {refusal}");
    }
}

#[test]
fn est_has_new_yorks_summer_time() {
    assert_eq!(zone_named("est").unwrap().iana_name(), Some("America/New_York"));
}
