//! The table of diagnostic codes. `docs/reference/diagnostics.md` is generated from it.
//!
//! A family gives the status of a case that has one of its errors, and the exit code of a run that
//! has one outside any case. A row gives the code's meaning, its name, any status of its own, and
//! advice. Released names never change, since reports and known failures hold them.

super::code::table! {
    /// A spec, `hipscen.toml`, a fleet file or a file of known failures is malformed.
    Spec => (Invalid, Invalid) {
        /// A file or folder is missing, too large or not text.
        SpecUnreadable = "spec::unreadable", "Check the path, which starts at the file that names it.";
        /// The file is not TOML.
        SpecSyntax = "spec::syntax", "Mend the first such error. Text and expressions go in quotes.";
        /// The file is for a newer format.
        SpecVersion = "spec::version", "Install a newer hipscen.";
        /// The table has no such key.
        SpecUnknownKey = "spec::unknown_key", "Correct it. A top-level key goes above the first table.";
        /// The key does not go with the entry's others.
        SpecMisplacedKey = "spec::misplaced_key", "Remove it, or give it an entry of its own.";
        /// The entry lacks a key that it needs.
        SpecMissingKey = "spec::missing_key", "Add it.";
        /// The value is of the wrong kind, out of range, or not one of the choices.
        SpecValue = "spec::value", "Write what the help gives.";
        /// A name is reserved, declared twice, or used where it is not yet known.
        SpecName = "spec::name", "Rename it, or move the use to `[let]` or `when`.";
        /// Includes form a cycle, or nest too deep.
        SpecInclude = "spec::include", "Move what is shared to a fragment of its own.";
        /// A pattern cannot be used, as with a `{{regex}}` that does not compile.
        SpecPattern = "spec::pattern", "Mend the hole. Outside holes, text is literal.";
        /// The spec is past a [limit](limits.md).
        SpecLimit = "spec::limit", "Split it, or use fewer and larger steps.";
    }

    /// An [expression](expressions.md) cannot be parsed, typed or evaluated.
    Expr => (Invalid, Invalid) {
        /// The text is not an expression, or not a reference to a buffer.
        ExprSyntax = "expr::syntax", "Write C's operators, with casts as `f32(x)` and slices as `a[0..4]`.";
        /// A literal is malformed or too large, or would mean something else in C.
        ExprNumber = "expr::number", "Write `10` for `010`, and `u32(5)` for `5u`.";
        /// Comparisons are chained, as in `a < b < c`.
        ExprChainedComparison = "expr::chained_comparison", "Write `a < b && b < c`.";
        /// Nothing has this name here.
        ExprUnknownName = "expr::unknown_name", "Correct it, or declare it in `[params]` or `[let]`.";
        /// Text is compared with `backend`, an axis or a `for` list that never has that value. For `backend`, the text may be a param's.
        ExprUnknownValue = "expr::unknown_value", "Correct it, or add the value to the axis.";
        /// There is no such function.
        ExprUnknownFunction = "expr::unknown_function", "Use one of [the functions](expressions.md#functions).";
        /// The table, struct or device has no such field.
        ExprUnknownField = "expr::unknown_field", "Correct it. `hipscen devices` lists a device's.";
        /// An operand is of the wrong kind, or a condition is a number.
        ExprType = "expr::type", "Index the buffer, cast the value, or add the comparison.";
        /// A function has the wrong arguments.
        ExprArguments = "expr::arguments", "Call it as the help shows.";
        /// A range's variable hides another name.
        ExprNameClash = "expr::name_clash", "Rename the variable.";
        /// A `[let]` uses itself.
        ExprCycle = "expr::cycle", "Define one of the names without the others.";
        /// A value needed before the run depends on `i`, a buffer's contents or a measurement.
        ExprNotConstant = "expr::not_constant", "Use params, or move it to an expectation.";
        /// A divisor is zero, in floats too.
        ExprDivisionByZero = "expr::division_by_zero", "Guard it with `?:`, or write `inf` or `nan`.";
        /// An index is outside its buffer or array.
        ExprOutOfRange = "expr::out_of_range", "Correct it, or guard it with `?:`.";
        /// A shift's count is not 0 to 63.
        ExprShift = "expr::shift", "Correct it.";
        /// `min` or `max` goes over nothing, or an expectation's `all` or negated `any` [never looks at anything](expressions.md#reductions).
        ExprEmptyRange = "expr::empty_range", "Correct the range, or leave the expectation out with `when`.";
        /// A range of a reduction or a `for` ends below its start, and never has a term.
        ExprReversedRange = "expr::reversed_range", "Write the lower bound first.";
        /// The buffer's type cannot hold a computed value.
        ExprConversion = "expr::conversion", "Cast it, if that is meant.";
        /// An expected value [overflows](expressions.md#overflow), or does not fit the buffer's type.
        ExprOverflow = "expr::overflow", "Use a wider type, or cast it if wrapping is meant.";
        /// More than 128 levels of nesting, `[let]` included, or 16 of reductions.
        ExprTooDeep = "expr::too_deep", "Write a long sum as `sum(k in 0..n, ...)`.";
        /// More than 200,000 operations once expanded, a range longer than 2^40, or a constant that takes more than about 10^8 operations.
        ExprTooLarge = "expr::too_large", "Check the bounds, or put the values in a file.";
        /// hipscen has a bug.
        ExprInternal = "expr::internal", "Report it, with the spec.";
    }

    /// The case cannot be planned. `hipscen check` finds these without running a kernel.
    Plan => (Invalid, Invalid) {
        /// There is no such buffer or field, or none on that device.
        PlanUnknownBuffer = "plan::unknown_buffer", "Correct the name, or pick the device with `@`.";
        /// There is no such module, or it cannot be used in this way.
        PlanUnknownModule = "plan::unknown_module", "Declare it, and name it with `module` if there are several.";
        /// `after` or `seconds` names an id that it cannot use.
        PlanUnknownStep = "plan::unknown_step", "Give the step that `id`.";
        /// A `wait` or a `call` names a stream that no step of the device has.
        PlanUnknownStream = "plan::unknown_stream", "Correct the name, or the `device`. For calls alone, put them in a group with that `stream`.";
        /// The runtime lacks the function of a `call`.
        PlanUnknownFunction = "plan::unknown_function", "Give its [exact symbol](gpus.md#raw-calls), or require a newer runtime.";
        /// The device does not exist, or an entry uses `dev` and has no `device`.
        PlanNoDevice = "plan::no_device", "Add `device = \"each\"`, or raise `[requires] devices`.";
        /// The arguments do not fit the kernel's signature.
        PlanArgument = "plan::argument", "Compare them with the signature in the help.";
        /// The device cannot launch this grid, block or shared memory.
        PlanBadLaunch = "plan::bad_launch", "Change it, or expect `error = \"invalid_launch\"`.";
        /// A slice is outside its buffer, or cannot be used here.
        PlanBadSlice = "plan::bad_slice", "Slices are half open: `a[0..len(a)]` is all of `a`.";
        /// The step cannot be on that stream.
        PlanBadStream = "plan::bad_stream", "Remove its `stream`.";
        /// Two lengths differ.
        PlanLength = "plan::length", "Change a `len`, or take a slice.";
        /// Two types differ, or a struct is used where a field is needed.
        PlanElementType = "plan::element_type", "Use one type, or name a field.";
        /// The buffer's type cannot hold a given value.
        PlanConversion = "plan::conversion", "Change the value, or cast it.";
        /// A data file is missing, malformed, of another type, a Git LFS pointer, or [of no declared format](input-files.md#data-files).
        PlanDataFile = "plan::data_file", "Check its path and its `dtype`, or convert it as the message says.";
        /// A `save` goes to a file outside `${tmp}` that the same case reads.
        PlanSavesOverInput = "plan::saves_over_input", "Save to another file, or into `${tmp}`.";
        /// The initial values of a buffer with no `init` are read.
        PlanNoInit = "plan::no_init", "Give it an `init`.";
        /// A `symbol` buffer does not match its variable.
        PlanSymbol = "plan::symbol", "Give it the variable's type and size, and write no `const` one.";
        /// `prefetch` names memory that is not managed.
        PlanNotManaged = "plan::not_managed", "Give it `memory = \"managed\"`.";
        /// A buffer is used before its `alloc` or after its `free`.
        PlanLifetime = "plan::lifetime", "Move the step.";
        /// Steps wait for each other, or `init`s read each other.
        PlanCycle = "plan::cycle", "Remove an `after`, or move the step.";
        /// An exported program [cannot hold](../reference/export.md#what-is-refused) this.
        PlanExport = "plan::export", "Export a copy of the spec without it.";
        /// A warning: the program has another device's facts built in.
        PlanExportFacts = "plan::export_facts", "Export it with the GPU's `--backend`.";
        /// A warning: the program's expected values come from the host's maths library.
        PlanExportMaths = "plan::export_maths", "If the verdict hangs on one ulp, give them as a file.";
        /// A warning: under `order = "explicit"`, nothing orders two steps that conflict.
        PlanUnordered = "plan::unordered", "Add `after`, or put both on one stream.";
        /// A step or a check of values comes after an expected fault.
        PlanAfterFault = "plan::after_fault", "Make the fault the last step, and check values before it.";
        /// It cannot be told beforehand whether a program [opens the spec](steps.md#programs).
        PlanOpening = "plan::opening", "Put `wait = \"device\"` before it, or list the features in `[requires]`.";
        /// `seconds` names steps that have no [time](expectations.md#time) there.
        PlanNotTimed = "plan::not_timed", "Time a step on a stream, on the expectation's device.";
        /// `entered` or `hits` has nothing to count.
        PlanNotCounted = "plan::not_counted", "Set `[profile] coverage = true`, and check the name or line.";
        /// The case checks nothing, or an expectation [cannot fail](expectations.md#checks-that-cannot-fail).
        PlanChecksNothing = "plan::checks_nothing", "Add an `[[expect]]` that applies to it, or mend the one shown.";
    }

    /// A module cannot be compiled or loaded.
    Kernel => (Invalid, Invalid) {
        /// The source does not compile.
        KernelCompile = "kernel::compile", "Mend it, or the module's `include_dirs`, `defines` or [`skip_includes`](sources.md#headers).";
        /// The module has no such kernel or variable.
        KernelUnknown = "kernel::unknown", "Name it as in C++: `ops::square<float>`.";
        /// A `binary` cannot be read or used.
        KernelBadBinary = "kernel::bad_binary", "See what `hipscen inspect` says of it.";
        /// The targets cannot be packed together.
        KernelBundle = "kernel::bundle", "Give each the same kernels and parameters.";
        /// The `--built` suite lacks the module, or has a [stale one](built-suites.md).
        KernelNotBuilt = "kernel::not_built", "Run `hipscen build` again, with the run's `--set`.";
        /// The module cannot be compiled for coverage, or its mapping cannot be read.
        KernelCoverage = "kernel::coverage", "Use a compiler that [has it](../guide/coverage.md).";
        /// The profile of `[profile] use` cannot be applied.
        KernelProfile = "kernel::profile", "Make it again from this source.";
    }

    /// Coverage was asked for, and is incomplete.
    Coverage => (Fail, Invalid) {
        /// A warning: under `--coverage`, this module gives no counts.
        CoverageNotInstrumented = "coverage::not_instrumented", "Launch it from another spec too.";
    }

    /// A result is not what the spec expects.
    Expect => (Fail, Invalid) {
        /// A buffer differs from its `equals`.
        ExpectMismatch = "expect::mismatch", "Start at the first index. For rounding, give a [tolerance](expectations.md#values).";
        /// A `that` or an `all` is false.
        ExpectCondition = "expect::condition", "Start from the values shown.";
        /// A check or a `save` read [memory that nothing wrote](unwritten-memory.md).
        ExpectNeverWritten = "expect::never_written", "Check that the grid covers it, or give it an `init`.";
        /// Something wrote just outside a buffer.
        ExpectOverrun = "expect::overrun", "Check the kernel's bounds. `--sanitize` finds the line.";
        /// A buffer that no step may write has changed, or one that a check [takes as an input](expectations.md#checks-that-cannot-fail).
        ExpectInputChanged = "expect::input_changed", "Look for a cast of `const`, or an overrun. To read the first values, write `x.init[i]`.";
        /// Every expected value is NaN, and the spec never wrote `nan`.
        ExpectNanReference = "expect::nan_reference", "Check the range of the inputs, or write `nan`.";
        /// A buffer of zeros would be within the tolerance.
        ExpectLooseTolerance = "expect::loose_tolerance", "Narrow it, use `rel`, or expect 0.";
        /// A [snapshot](../reference/snapshots.md) does not exist yet.
        ExpectNoSnapshot = "expect::no_snapshot", "Record it with `--bless`.";
        /// `--bless` left a snapshot as it was.
        ExpectNotRecorded = "expect::not_recorded", "Mend what the message names, and bless again.";
        /// Text is not as expected.
        ExpectText = "expect::text", "White space counts, and so does the last line break.";
        /// An expected file cannot be read.
        ExpectFile = "expect::file", "A path starts at the spec's folder, and programs run in `${tmp}`.";
        /// The case reads a file beside its spec, and wrote a different one of that name in `${tmp}`.
        ExpectStaleFile = "expect::stale_file", "Read `${tmp}/NAME`, or rename one of the two.";
        /// A program ended with another code.
        ExpectExit = "expect::exit", "Read its output, or set `exit`.";
        /// A step with `error` succeeded, or failed in another way.
        ExpectError = "expect::error", "If the runtime is right, list its answer in `error`.";
        /// A module with `fails = true` compiled.
        ExpectBuild = "expect::build", "Check that the source still has its fault.";
    }

    /// The device or its runtime reported an error.
    Device => (Fail, Invalid) {
        /// A kernel touched memory that it may not.
        DeviceFault = "device::fault", "Check its pointers and indices. `--sanitize` finds the line.";
        /// A kernel's `assert` failed.
        DeviceAssert = "device::assert", "Read its message on stderr.";
        /// A kernel trapped.
        DeviceTrap = "device::trap", "Look for a trap, a division by zero or deep recursion.";
        /// Some of what kernels printed may be lost.
        DeviceOutputLost = "device::output_lost", "Print less, or raise `[limits] printf_buffer`.";
        /// The runtime refused a step, or ran out of memory.
        DeviceError = "device::error", "If it should, say so with `error`.";
    }

    /// The [sanitizer](sanitizer.md#findings) found a bug in a kernel.
    Sanitize => (Fail, Invalid) {
        /// An access is outside its buffer or array.
        SanitizeOutOfBounds = "sanitize::out_of_bounds", "Check the index against the length.";
        /// A pointer is null, or leads to no known memory.
        SanitizeWildPointer = "sanitize::wild_pointer", "Check where it comes from. `extern __shared__` needs the launch's `shared`.";
        /// Freed memory is used.
        SanitizeUseAfterFree = "sanitize::use_after_free", "Free it after its last use.";
        /// A block is freed twice, or is not from `malloc`.
        SanitizeInvalidFree = "sanitize::invalid_free", "Free each once, by the pointer that it came as.";
        /// An address is not aligned for its type.
        SanitizeMisaligned = "sanitize::misaligned", "Align it, or use a narrower type.";
        /// A byte is read before anything writes it.
        SanitizeUninitialised = "sanitize::uninitialised", "Write it first, or give its buffer an `init`.";
        /// Nothing orders two accesses, and one writes.
        SanitizeRace = "sanitize::race", "Put a barrier between them, or make both atomic.";
        /// A block's threads wait at different barriers.
        SanitizeDivergentBarrier = "sanitize::divergent_barrier", "Move the barrier out of the branch.";
        /// A warp function names a lane that takes no part.
        SanitizeInactiveLane = "sanitize::inactive_lane", "Check the mask, the width and `--warp-size`.";
    }

    /// Something happened to the worker that ran the case, or to a file that it writes.
    Run => (Fail, Invalid) {
        /// The case ran past its time limit.
        RunTimeout = "run::timeout" => Timeout, "Look for a wait that never ends, or raise `timeout`.";
        /// The worker died.
        RunCrash = "run::crash" => Crash, "Read the end of its output, or run it [under a debugger](../guide/profiling.md#wrappers).";
        /// The case printed more than its [limit](limits.md).
        RunOutputLimit = "run::output_limit", "Print less.";
        /// A program cannot be started.
        RunExec = "run::exec", "Check its name, and list it in `[requires] tools`.";
        /// A `save` cannot write its file, or [may not replace it](output-files.md).
        RunSave = "run::save", "Save into `${tmp}`, or remove the file.";
        /// An LLVM profile cannot be written, or another file is in its place.
        RunProfile = "run::profile", "Point `LLVM_PROFILE_FILE` at a free place that can be written.";
        /// The compiler gave no verdict on the source, or no assembly.
        RunCompiler = "run::compiler", "Check the module's headers, `targets` and `options`, and the free disk space.";
        /// The `--wrapper` failed, or found something.
        RunWrapper = "run::wrapper", "Read its log.";
        /// A worker did not start.
        RunNoWorker = "run::no_worker", "See what `hipscen devices` says.";
        /// The system refused something, such as a scratch folder.
        RunSystem = "run::system", "Check `TMPDIR`, free space and the process's limits.";
        /// The run was interrupted or killed first.
        RunCancelled = "run::cancelled" => Cancelled, "Run it again.";
        /// `--fail-fast` stopped the run, or a GPU that the case needs was taken out.
        RunStopped = "run::stopped" => Cancelled, "Run it again.";
        /// A warning: it passed only when retried.
        RunFlaky = "run::flaky" => Flaky, "Read the earlier attempts' findings.";
        /// A warning: a GPU stopped answering, and was taken out.
        RunGpuLost = "run::gpu_lost", "Check it with the vendor's tool.";
        /// A warning: the case ran again, since its GPU was taken out.
        RunMoved = "run::moved", "Check whether this case is what stops the GPU.";
        /// A warning or note: a file for `--artifacts` was not kept.
        RunArtifacts = "run::artifacts", "Read the reason. The verdict stands.";
        /// A note: the end of a failed case's output.
        RunOutput = "run::output", "`--artifacts` keeps the output.";
        /// A note: `--bless` wrote this snapshot.
        RunRecorded = "run::recorded", "Check that the change is meant.";
        /// A note: the case failed only with [another filler](unwritten-memory.md#other-fillers) in unwritten memory, or a saved file was removed for that reason.
        RunUnconfirmed = "run::unconfirmed", "Find the read of unwritten memory, or what varies from run to run.";
        /// A note: which turn of `--repeat` this was.
        RunRepeat = "run::repeat", "Nothing needs doing.";
        /// A note: the trace has only the case's first steps.
        RunTraceLimit = "run::trace_limit", "Trace a smaller case.";
        /// A note: what `check` left out, since it runs no program or call.
        RunUnchecked = "run::unchecked", "Run the case.";
    }

    /// The case cannot run here. A skip is a note, and never a pass.
    Skip => (Skip, Invalid) {
        /// The case is for another backend.
        SkipBackend = "skip::backend", "Choose that one with `--backend`.";
        /// It is for another processor.
        SkipArch = "skip::arch", "Run it there, or widen `arch` or `targets`.";
        /// Too few devices qualify.
        SkipDevices = "skip::devices", "`--devices N` shares the GPUs that there are.";
        /// The device or backend lacks a feature that it uses.
        SkipFeature = "skip::feature", "Run it on one that has it.";
        /// It reads a property that the device lacks.
        SkipProperty = "skip::property", "Guard it with `device.supports.NAME`.";
        /// `[requires] when` is false.
        SkipWhen = "skip::when", "Run it where that holds.";
        /// A program or a compiler is missing, or too old.
        SkipTool = "skip::tool", "Install it on `PATH`.";
        /// A kernel uses what [the CPU device lacks](sources.md#what-the-cpu-device-skips).
        SkipConstruct = "skip::construct", "Run it on a GPU.";
        /// It needs a file that its own programs make, and only `run` runs those.
        SkipOpening = "skip::opening", "Run the case.";
        /// A known failure has `outcome = "skip"`.
        SkipKnown = "skip::known", "Remove the entry once it is mended.";
        /// An error: it was skipped under `--deny-skips`.
        SkipDenied = "skip::denied", "Meet its need, or list it as a known failure.";
    }

    /// The case is listed as a [known failure](../reference/known-failures.md).
    Known => (Fail, Invalid) {
        /// A note: it failed as its entry says.
        KnownXfail = "known::xfail" => Xfail, "Nothing needs doing.";
        /// A known failure passed.
        KnownXpass = "known::xpass" => Xpass, "Remove the entry, or narrow its `when`.";
        /// A note: it has an entry, and failed in another way.
        KnownOther = "known::other", "Treat it as a new failure.";
        /// A warning: an entry matches no case.
        KnownUnmatched = "known::unmatched", "Remove it, or compare it with `hipscen list`.";
    }

    /// Reports are missing or repeated, or come from a run that did not end.
    Report => (Fail, Failed) {
        /// A report that was named does not exist.
        ReportMissing = "report::missing", "Find out why its run wrote none.";
        /// A pool lacks a shard, or some of its cases.
        ReportLostShard = "report::lost_shard", "Give every shard's report.";
        /// A pool has a shard twice.
        ReportRepeatedShard = "report::repeated_shard", "Give each report once, and each kind of machine its own `--pool`.";
        /// A pool has a case twice.
        ReportRepeatedCase = "report::repeated_case", "Give each report once, and each kind of machine its own `--pool`.";
        /// A warning: the report is of a run that did not end.
        ReportRecovered = "report::recovered", "Run its unfinished cases again.";
        /// A warning: a killed run would lose its results, since the journal cannot be written.
        ReportJournal = "report::journal", "Check the report's folder.";
    }

    /// A shard that was submitted to Slurm went wrong.
    Fleet => (Cancelled, Failed) {
        /// A shard never finished.
        FleetLostShard = "fleet::lost_shard", "Read its log, and check the pool's `time` and `setup`.";
        /// A warning: a shard ended early, and was submitted again.
        FleetResubmitted = "fleet::resubmitted", "Read its log.";
        /// A shard chose other cases than were chosen here.
        FleetOtherSuite = "fleet::other_suite", "Give the nodes the same specs, at the same paths.";
        /// The jobs cannot be followed or cancelled.
        FleetSlurm = "fleet::slurm", "Check `squeue`, and cancel them with `scancel`.";
    }

    /// The machine lacks something that the whole run needs.
    Backend => (Cancelled, BackendUnusable) {
        /// The backend is absent or broken.
        BackendUnusable = "backend::unusable", "See what `hipscen devices` says, or name another.";
        /// The compiler that is needed is missing.
        BackendNoCompiler = "backend::no_compiler", "Install it, or run a [built suite](built-suites.md).";
        /// Every GPU has stopped answering.
        BackendNoGpuLeft = "backend::no_gpu_left", "Check them with the vendor's tool.";
        /// Slurm is not usable here.
        BackendNoSlurm = "backend::no_slurm", "Run it where `squeue` works.";
    }

    /// The command line asks for something that cannot be done.
    Command => (Fail, Invalid) {
        /// A path names no spec, there is not exactly one fleet file, or a man page cannot be written.
        CommandPath = "command::path", "Check the path, or name the file.";
        /// A note: no case was chosen, or every case of a test target was skipped.
        CommandNoCase = "command::no_case", "Loosen `--tag` or `--filter`.";
        /// A `--tag` or a `--filter` matches no case. It is a warning if no case was chosen at all.
        CommandUnmatched = "command::unmatched", "Correct it.";
        /// Several cases were chosen, for what holds one.
        CommandCases = "command::cases", "Choose with `--filter` or `--set`.";
        /// `new` cannot read or compile the file, or write the draft.
        CommandNew = "command::new", "Give `--kernel`, `--include-dir`, `--define` or `--out`.";
        /// `export` cannot write the file, or [may not replace it](output-files.md).
        CommandExport = "command::export", "Name a new file with `--out`, or remove the old one.";
        /// `HIPSCEN_FLAGS` holds what [a test](../guide/cargo-test.md) cannot use.
        CommandFlags = "command::flags", "Remove that flag.";
        /// No chosen spec has that param or axis.
        CommandSet = "command::set", "Correct the name.";
        /// `--shard` is malformed, or `auto` finds no scheduler.
        CommandShard = "command::shard", "Give `K/N`, with K from 1.";
        /// There is no such device.
        CommandDevice = "command::device", "Devices count from 0.";
        /// `--warp-size` is given for a GPU.
        CommandWarpSize = "command::warp_size", "Leave it out, or choose the CPU.";
        /// `--sanitize` is given for a GPU.
        CommandSanitize = "command::sanitize", "Choose the CPU, or use the vendor's [as a wrapper](../guide/profiling.md#wrappers).";
        /// `inspect` cannot read the file.
        CommandBinary = "command::binary", "Name a [GPU binary](binaries.md), or a program that holds one.";
        /// The folder cannot be used as a built suite.
        CommandBuilt = "command::built", "Name a new folder for `build`, and that one for `--built`.";
        /// A report cannot be read or written, or [may not replace the file](output-files.md) that is there.
        CommandReport = "command::report", "Check its path.";
        /// What the command prints cannot be written.
        CommandStdout = "command::stdout", "Check the file or the disk that stdout goes to.";
        /// The folder for `--artifacts` cannot be made.
        CommandArtifacts = "command::artifacts", "Name one that can be written.";
        /// A fleet's `--out` cannot be used.
        CommandOut = "command::out", "Name a folder that can be written, and that the nodes share.";
        /// There is no such pool, or it cannot run.
        CommandPool = "command::pool", "Check its name and its `args`.";
        /// `sbatch` refused a pool.
        CommandSubmit = "command::submit", "Check the pool's Slurm options with `--dry-run`.";
    }
}
