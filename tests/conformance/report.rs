//! The counts for each suite, and every result that differs from what was expected.

use crate::expected::Expected;
use crate::journal::Journal;
use crate::process::{Outcome, Test};

/// Returns whether everything was as expected.
pub fn print(tests: &[Test], journal: &Journal, expected: &Expected) -> bool {
    println!("\n{:28} {:>6} {:>6} {:>6}", "suite", "pass", "skip", "fail");
    for suite in tests.chunk_by(|a, b| a.suite() == b.suite()) {
        let count = |outcome| suite.iter().filter(|test| journal.outcome(&test.name) == Some(outcome)).count();
        let (passed, skipped) = (count(Outcome::Pass), count(Outcome::Skip));
        println!("{:28} {passed:6} {skipped:6} {:6}", suite[0].suite(), suite.len() - passed - skipped);
    }
    let mut differences = 0;
    for test in tests {
        let wanted = expected.outcomes(&test.name);
        if let Some(outcome) = journal.outcome(&test.name).filter(|outcome| !wanted.contains(outcome)) {
            println!("new {outcome}: {} (expected: {})", test.name, wanted[0]);
            differences += 1;
        }
    }
    println!("{} as expected, {differences} not", tests.len() - differences);
    differences == 0
}
