//! `hipscen run --watch`: runs the suite, and then again the cases that each saved file affects.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use super::run::{Prepared, RunArguments};
use super::{Outcome, system_error};
use crate::diagnostic::Status;
use crate::report::{Reporter, Summary, Terminal, one_line, print, print_diagnostic};
use crate::spec::{discover, load};
use crate::suite::{Entry, Suite};
use crate::supervisor::{self, Event, FileWatcher, Interrupt, WorkerPool};

/// Runs until an interrupt. The exit code follows from each case's latest result.
pub fn watch(arguments: &RunArguments) -> Outcome {
    let interrupt = Interrupt::on_signals().map_err(|error| system_error(&error))?;
    let (mut watcher, mut workers) = (FileWatcher::default(), WorkerPool::default());
    let mut latest: HashMap<String, (Status, bool)> = HashMap::new();
    let mut began = SystemTime::now();
    let mut prepared = arguments.prepare()?;
    loop {
        let Prepared { mut suite, mut options, allow_empty, paths, settings_files } = prepared;
        let mut specs = discover(&paths).0;
        let (mut incomplete, settings) = (unloadable(&suite), suite.settings.clone());
        if settings_files.iter().any(|file| watcher.has_changed(file)) {
            watcher.forget_cases();
        }
        let ids = HashSet::<&str>::from_iter(suite.entries.iter().map(|entry| entry.id()));
        latest.retain(|id, _| ids.contains(id.as_str()));
        watcher.keep_affected(&mut suite);
        settings_files.iter().for_each(|file| watcher.add(file, began));

        options.case.is_watched = true;
        let (mut terminal, mut summary) = (Terminal::new(&options.case), Summary::default());
        if !(suite.entries.is_empty() && suite.problems.is_empty()) {
            supervisor::run(&suite, &options, &interrupt, &mut workers, &mut |event| {
                terminal.observe(&event);
                match event {
                    Event::CaseFinished(result) => {
                        watcher.note(result, began);
                        latest
                            .insert(result.info.id.clone(), (result.status(), result.fails_run()));
                    }
                    _ => summary.observe(&event),
                }
            });
        }
        latest.values().for_each(|&(status, fails_run)| summary.add_case(status, fails_run, &[]));
        for output in watcher.end_run() {
            let path = one_line(&output.to_string_lossy());
            print(&format!("{path} changes during each run, so that starts no further one.\n"));
        }
        print(&format!("Watching for changes: {}. Ctrl-C ends it.\n\n", summary.tally()));
        workers.warm_up(&interrupt);

        let mut prepare_failed = false;
        prepared = loop {
            let has_other_specs = || {
                discover(&paths).0 != specs
                    || incomplete.iter().any(|path| load(path, &settings).is_ok())
                    || prepare_failed && arguments.prepare().is_ok()
            };
            if !watcher.wait(&interrupt, has_other_specs) {
                return Ok(summary.exit(allow_empty));
            }
            began = SystemTime::now();
            match arguments.prepare() {
                Ok(prepared) => break prepared,
                Err(errors) => {
                    errors.iter().for_each(|error| {
                        print_diagnostic(error);
                        summary.add_problem(Some(error.code.family()), error.severity);
                    });
                    watcher.forget_cases();
                    (specs, incomplete, prepare_failed) = (discover(&paths).0, Vec::new(), true);
                }
            }
        };
    }
}

/// The specs that cannot be loaded, which `watch` tries again at intervals. Such a spec may include
/// a file that is missing, and it has no cases through which that file would be watched.
fn unloadable(suite: &Suite) -> Vec<Arc<Path>> {
    let is_lacking = |entry: &&Entry| matches!(entry, Entry::Invalid { path, .. } if load(path, &suite.settings).is_err());
    suite.entries.iter().filter(is_lacking).map(|entry| Arc::clone(entry.path())).collect()
}
