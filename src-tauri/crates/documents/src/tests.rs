use std::hint::black_box;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Job, Kind, Limits, Refusal, run, serve_if_asked};

const MIB: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
enum Trial {
    Hold { mib: usize },
    Say { mib: usize },
    Spin,
    Panic,
    Abort,
    ListVariables,
}

impl Job for Trial {
    type Answer = String;

    fn limits(&self) -> Limits {
        let time = if matches!(self, Self::Spin) { Duration::from_millis(200) } else { Duration::from_secs(60) };
        Limits { time, memory_mib: 32, answer_mib: 2 }
    }

    fn work(self) -> Result<String, String> {
        match self {
            Self::Hold { mib } => Ok(black_box((0..mib).map(|_| vec![1u8; MIB]).collect::<Vec<_>>()).len().to_string()),
            Self::Say { mib } => Ok("x".repeat(mib * MIB)),
            Self::Spin => loop {
                std::hint::spin_loop();
            },
            Self::Panic => panic!("as a parser may"),
            Self::Abort => std::process::exit(134),
            Self::ListVariables => Ok(std::env::vars().map(|(name, _)| name + " ").collect()),
        }
    }
}

/// A reader is this program, run with this test's name.
#[test]
fn document_reader_process() {
    const KINDS: &[Kind] = &[Kind::of::<Trial>()];
    serve_if_asked(KINDS);
    assert_eq!(run(Trial::Say { mib: 1 }).unwrap().unwrap().len(), MIB);
}

#[test]
fn a_job_past_a_limit_is_refused_and_the_next_is_done() {
    let trials = [
        (Trial::Hold { mib: 33 }, Refusal::Memory(32)),
        (Trial::Say { mib: 3 }, Refusal::Answer(2)),
        (Trial::Spin, Refusal::Time(Duration::from_millis(200))),
        (Trial::Panic, Refusal::Crash),
        (Trial::Abort, Refusal::Crash),
    ];
    for (trial, refusal) in trials {
        assert_eq!(run(trial).unwrap(), Err(refusal));
        assert_eq!(run(Trial::Hold { mib: 30 }).unwrap(), Ok("30".into()));
    }
}

#[test]
fn many_callers_at_once_each_get_their_own_answer() {
    std::thread::scope(|scope| {
        for mib in 0..20 {
            scope.spawn(move || assert_eq!(run(Trial::Hold { mib }).unwrap(), Ok(mib.to_string())));
        }
    });
}

#[test]
fn a_reader_gets_only_the_listed_variables() {
    let names = run(Trial::ListVariables).unwrap().unwrap();
    assert!(names.contains("PATH ") && !names.contains("CARGO") && !names.contains("SALVER"), "{names}");
}
