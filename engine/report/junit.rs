//! Writes a report as JUnit XML, with a test suite for each pool (kind of machine).

use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestRerun, TestSuite};

use super::record::{Case, Report};
use super::render::{one_line, printable};
use crate::diagnostic::{Exit, Status};

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut xml = quick_junit::Report::new("hipscen");
    for (name, pool) in report.pools() {
        let mut suite = TestSuite::new(one_line(name));
        suite.set_time(duration(pool.cases.iter().map(|case| case.seconds).sum()));
        let property = |(label, value): (&str, String)| Property::new(label, one_line(&value));
        suite.add_properties(pool.facts().into_iter().map(property));
        suite.add_test_cases(pool.cases.iter().map(|case| test_case(case)));
        xml.add_test_suite(suite);
    }
    // A reader of JUnit sees no exit code, so each error of the run itself becomes a test case.
    let errors = report.diagnostics.iter().filter(|finding| finding.is_error());
    let mut faults = Vec::from_iter(errors.map(|error| (error.headline(), error.full_text())));
    if report.exit() == Exit::NothingRan {
        faults.push(("nothing ran", "no case was chosen, or all were skipped".to_owned()));
    }
    if !faults.is_empty() {
        let mut suite = TestSuite::new("hipscen");
        suite.add_test_cases(faults.into_iter().map(|(headline, full_text)| {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(one_line(headline)).set_description(printable(&full_text));
            let mut case = TestCase::new(one_line(headline), status);
            case.set_classname("hipscen").set_time(Duration::ZERO);
            case
        }));
        xml.add_test_suite(suite);
    }
    xml.serialize(out).map_err(io::Error::other)
}

fn test_case(case: &Case) -> TestCase {
    let mut status = match case.status {
        Status::Pass | Status::Flaky => TestCaseStatus::success(),
        Status::Skip | Status::Xfail if !case.fails_run() => TestCaseStatus::skipped(),
        Status::Skip | Status::Xfail | Status::Xpass | Status::Fail => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        Status::Cancelled | Status::Timeout | Status::Crash | Status::Invalid => {
            TestCaseStatus::non_success(NonSuccessKind::Error)
        }
    };
    let full_text = printable(&case.full_text());
    let headline = one_line(case.reason().map_or("", |reason| reason.headline()));
    if case.status == Status::Flaky {
        let mut failure = TestRerun::new(NonSuccessKind::Failure);
        failure.set_type("flaky").set_message(headline).set_stack_trace(full_text);
        status.add_rerun(failure);
    } else if let TestCaseStatus::Skipped { .. } = status {
        status.set_message(headline).set_description(full_text);
    } else {
        status.set_type(case.status.to_string()).set_message(headline).set_description(full_text);
    }
    // GitLab tells tests apart by class and name, and Jenkins splits a class at its last dot.
    let spec = case.id.split(':').next().unwrap_or_default();
    let class = [&case.pool, spec].map(|part| one_line(part).replace('.', "_")).join(".");
    let mut test = TestCase::new(one_line(&case.id), status);
    test.set_classname(class).set_time(duration(case.seconds));
    test
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}
