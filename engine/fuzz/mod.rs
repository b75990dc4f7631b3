//! A mutation fuzzer for tests. Each reader has its target beside it; `docs/reference/limits.md` has the method.

mod allocations;
mod mutator;
mod watchdog;

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub use allocations::peak;
use mutator::Mutator;
use watchdog::{Clock, watch};

/// The CPU time of one input that counts as a hang, in a debug build.
const PATIENCE: Duration = Duration::from_secs(30);
/// The memory at which a search is cut short, to spare the machine.
const CEILING: usize = 2 << 30;
const LOG_EVERY: Duration = Duration::from_secs(10);
/// How many accepted inputs, and how many refused ones, are kept to breed from.
const POOL: usize = 512;

pub struct Target<R> {
    pub name: &'static str,
    pub seeds: Vec<Vec<u8>>,
    /// The dictionary: what the format gives a meaning to, and values at its edges.
    pub words: Vec<&'static str>,
    pub is_text: bool,
    /// How many inputs an ordinary test run tries.
    pub inputs: u64,
    /// The most bytes that reading one may hold.
    pub memory: usize,
    /// Reads one input, or says why it is refused.
    pub read: R,
}

#[derive(Default)]
struct Tally {
    inputs: u64,
    accepted: u64,
    refusals: HashSet<String>,
    slowest: Duration,
    most_held: usize,
    /// Each kind of failure, with its first message and input.
    failures: BTreeMap<String, (String, Vec<u8>)>,
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().expect(name))
}

/// A message without the numbers and quotations that differ from input to input.
fn kind_of(message: &str) -> String {
    let unquoted = message.split(['`', '\'', '"', '\n']).step_by(2).take(2);
    unquoted.flat_map(str::chars).filter(char::is_ascii_lowercase).take(48).collect()
}

impl<R: Fn(&[u8]) -> Result<(), String> + Send + 'static> Target<R> {
    /// Fails the test on a panic, a hang or too much memory, and names a file with the input.
    pub fn fuzz(self) {
        if let Some(saved) = std::env::var_os("HIPSCEN_FUZZ_INPUT") {
            return println!("{:?}", (self.read)(&std::fs::read(saved).unwrap()));
        }
        let name = format!("hipscen-fuzz-{}-{}", self.name, std::process::id());
        let latest = std::env::temp_dir().join(name);
        let seconds = setting("HIPSCEN_FUZZ_SECONDS").map(Duration::from_secs);
        let tally = self.search_watched(seconds, latest.clone());
        let saved = tally.failures.values().enumerate().map(|(number, (message, input))| {
            let path = latest.with_extension(number.to_string());
            std::fs::write(&path, input).unwrap();
            format!("{}: {message}\n", path.display())
        });
        let failures: String = saved.collect();
        assert!(failures.is_empty(), "{failures}");
        let Tally { inputs, accepted, .. } = tally;
        assert!(accepted > inputs / 50, "only {accepted} of {inputs} get through the reader");
        assert!(tally.refusals.len() > 3, "the mutations hardly reach the reader");
    }

    fn search_watched(self, seconds: Option<Duration>, latest: PathBuf) -> Tally {
        let path = latest.clone();
        let tally = watch(PATIENCE, move |counter| self.search(seconds, &path, counter));
        let tally = tally.unwrap_or_else(|| panic!("{}: it hangs", latest.display()));
        std::fs::remove_file(latest).unwrap();
        tally
    }

    /// Each input is in the file `latest` while it is read, since an abort leaves no time to save it.
    fn search(&self, seconds: Option<Duration>, latest: &Path, counter: &AtomicU64) -> Tally {
        let (file, clock) = (File::create_new(latest).unwrap(), Clock::of_this_thread());
        let seed = setting("HIPSCEN_FUZZ_SEED").unwrap_or(0);
        let mut mutator = Mutator::new(seed, self.words.clone(), self.is_text);
        let [mut accepted, mut refused] = [self.seeds.clone(), self.seeds.clone()];
        let (mut tally, mut logged) = (Tally::default(), Duration::ZERO);
        allocations::cap(CEILING);
        while seconds.map_or(tally.inputs < self.inputs, |seconds| clock.now() < seconds) {
            let [parent, donor] = [(); 2].map(|()| {
                let pool = [&self.seeds, &accepted, &accepted, &refused][mutator.below(4)];
                &pool[mutator.below(pool.len())]
            });
            let input = mutator.mutant(parent, donor);
            file.write_all_at(&input, 0).and_then(|()| file.set_len(input.len() as u64)).unwrap();
            counter.fetch_add(1, Relaxed);
            let pool = match self.try_one(&input, clock, &mut tally) {
                Some(Ok(())) => Some(&mut accepted),
                Some(Err(why)) => tally.refusals.insert(kind_of(&why)).then_some(&mut refused),
                None => None,
            };
            // Long inputs would crowd out the rest, and are slow.
            if let Some(pool) =
                pool.filter(|_| self.seeds.iter().any(|it| input.len() < it.len() + 256))
            {
                if pool.len() >= POOL {
                    pool.swap_remove(mutator.below(POOL));
                }
                pool.push(input);
            }
            if seconds.is_some() && clock.now() > logged + LOG_EVERY {
                logged = clock.now();
                self.log(&tally, logged);
            }
        }
        if seconds.is_some() {
            self.log(&tally, clock.now());
        }
        tally
    }

    /// The reader's answer, or `None` for a failure, which goes in the tally.
    fn try_one(&self, input: &[u8], clock: Clock, tally: &mut Tally) -> Option<Result<(), String>> {
        let start = clock.now();
        let (answer, held) = peak(|| catch_unwind(AssertUnwindSafe(|| (self.read)(input))));
        tally.inputs += 1;
        tally.slowest = tally.slowest.max(clock.now() - start);
        tally.most_held = tally.most_held.max(held);
        let failure = match answer {
            Ok(_) if held > self.memory => format!("it held {held} bytes of {}", self.memory),
            Ok(answer) => {
                tally.accepted += u64::from(answer.is_ok());
                return Some(answer);
            }
            Err(panic) => {
                let literal = panic.downcast_ref::<&str>().copied();
                let text = literal.or(panic.downcast_ref::<String>().map(String::as_str));
                format!("it panicked: {}", text.unwrap_or_default())
            }
        };
        tally.failures.entry(kind_of(&failure)).or_insert_with(|| (failure, input.to_vec()));
        None
    }

    /// Straight to stderr, which the test harness does not hold back.
    fn log(&self, tally: &Tally, spent: Duration) {
        let Tally { inputs, accepted, slowest, most_held, .. } = tally;
        let line = format!(
            "{}: {spent:.0?} of CPU, {inputs} inputs, {accepted} accepted, {} kinds of refusal, \
             slowest {slowest:.1?}, most held {} KiB, {} failures\n",
            self.name,
            tally.refusals.len(),
            most_held >> 10,
            tally.failures.len(),
        );
        _ = std::io::stderr().write_all(line.as_bytes());
    }
}

#[test]
fn a_planted_panic_and_a_planted_glut_are_found_with_their_inputs() {
    let read = |input: &[u8]| {
        assert!(!input.starts_with(b"boom"), "planted");
        std::hint::black_box(vec![0_u8; usize::from(input.starts_with(b"glut")) << 20]);
        Ok(())
    };
    let (seeds, words) = (vec![b"a b".to_vec()], vec!["boom", "glut"]);
    let target =
        Target { name: "planted", seeds, words, is_text: true, inputs: 300, memory: 500_000, read };
    let folder = tempfile::tempdir().unwrap();
    let tally = target.search_watched(None, folder.path().join("latest"));
    let found =
        Vec::from_iter(tally.failures.values().map(|(why, input)| (&why[..7], &input[..4])));
    assert_eq!(found, [("it held", &b"glut"[..]), ("it pani", b"boom")]);
}
