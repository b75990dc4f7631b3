//! Tests that, for random specs, every order that a plan allows gives the result of file order.

mod model;
mod mutations;
mod specs;

use std::io;
use std::path::Path;
use std::sync::Arc;

use petgraph::algo::has_path_connecting;
use petgraph::graph::{DiGraph, NodeIndex};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Plan, Wait};
use crate::device::Backend;
use crate::device::cpu::Cpu;
use crate::module::{Image, Kernel, Parameter, ParameterKind};
use crate::scenario::{Assignment, Machine, Op, Overrides, PlanEnvironment, Unit, resolve};
use crate::spec::{SourceFile, Spec, expand};

struct Nothing;

impl PlanEnvironment for Nothing {
    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn size(&self, _: &Path) -> Option<u64> {
        None
    }

    fn is_folder(&self, _: &Path) -> bool {
        false
    }

    fn has_entry_point(&self, _: &str) -> bool {
        false
    }

    fn graphs_span_devices(&self) -> bool {
        true
    }

    fn has_tool(&self, _: &str) -> bool {
        false
    }

    fn tool_version(&self, _: &str) -> Option<Vec<u64>> {
        None
    }
}

/// Every kernel takes `(T* out, const T* in)`, and the module `counting` has a variable.
fn image(unit: &Unit) -> Arc<Image> {
    let pointer = |read_only| Parameter {
        spelling: String::new(),
        kind: ParameterKind::Pointer { element: None, read_only },
    };
    let kernel = |name: &String| Kernel {
        accesses: Default::default(),
        name: name.clone(),
        symbol: name.clone(),
        parameters: vec![pointer(false), pointer(true)],
    };
    Arc::new(Image {
        bytes: Vec::new(),
        kernels: unit.request.kernels.iter().map(kernel).collect(),
        variables: Vec::new(),
        has_writable_variables: unit.name == "counting",
        prints: false,
        messages: String::new(),
        assembly: None,
        counters: None,
    })
}

fn plan(text: &str) -> Plan {
    let path = Path::new("random.toml");
    let files = vec![SourceFile { path: path.into(), text: text.to_owned() }];
    let spec = Spec::from_files(&files).unwrap();
    let case = expand(&spec, path, "spec", files, &[]).unwrap().remove(0);
    let cpu = Cpu::new();
    let (runtime, devices) = (cpu.runtime().clone(), cpu.devices().to_vec());
    let machine = Machine { rotation: 0, runtime, devices, is_build_target: false };
    let assignment = Assignment { machine: &machine, least: 1, ordinals: vec![0; specs::DEVICES] };
    let scenario = resolve(&spec, &case, &assignment, Overrides::default(), &Nothing).unwrap();
    let images: Vec<_> = scenario.units.iter().map(image).collect();
    Plan::new(scenario, &images).unwrap()
}

/// Whether the plan would order the two nodes of this wait even without it.
fn is_implied(plan: &Plan, waiter: NodeIndex, left_out: Wait) -> bool {
    // Each node is two points in this graph: when it is submitted, and when it is complete.
    let (submitted, complete) =
        (|node: NodeIndex| 2 * node.index() as u32, |node: NodeIndex| 2 * node.index() as u32 + 1);
    let mut before = DiGraph::<(), ()>::new();
    for (position, &node) in plan.order.iter().enumerate() {
        let (own, action) = (&plan.graph[node], plan.action(node));
        let mut edges = vec![(submitted(node), complete(node))];
        for &earlier in &plan.order[..position] {
            let other = &plan.graph[earlier];
            if plan.action(earlier).device == action.device {
                let done = if other.synchronous { complete(earlier) } else { submitted(earlier) };
                edges.push((done, submitted(node)));
                if matches!(action.op, Op::Wait(None)) {
                    edges.push((complete(earlier), complete(node)));
                }
            }
            if own.stream.is_some() && own.stream == other.stream {
                edges.push((complete(earlier), complete(node)));
            }
        }
        for &wait in own.waits.iter().filter(|&&wait| (node, wait) != (waiter, left_out)) {
            edges.push(match wait {
                Wait::Host(earlier) => (complete(earlier), submitted(node)),
                Wait::Stream(earlier) => (complete(earlier), complete(node)),
            });
        }
        before.extend_with_edges(edges);
    }
    let (earlier, moment) = match left_out {
        Wait::Host(earlier) => (earlier, submitted(waiter)),
        Wait::Stream(earlier) => (earlier, complete(waiter)),
    };
    has_path_connecting(&before, complete(earlier).into(), moment.into(), None)
}

fn gives_the_result_of_file_order(plan: &Plan) -> Result<(), TestCaseError> {
    let expected = model::in_file_order(plan);
    for seed in 0..20 {
        prop_assert_eq!(&model::in_some_order(plan, seed), &expected, "order {}", seed);
    }
    Ok(())
}

proptest! {
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_order_that_a_plan_allows_gives_the_result_of_file_order(text in specs::any_spec()) {
        gives_the_result_of_file_order(&plan(&text))?;
    }

    #[test]
    fn every_order_that_graphs_allow_gives_the_result_of_file_order(text in specs::any_spec()) {
        gives_the_result_of_file_order(&plan(&format!("mode = 'graph'\n{text}")))?;
    }

    #[test]
    fn no_wait_is_implied_by_the_others(text in specs::any_spec()) {
        let plan = plan(&text);
        for node in plan.graph.node_indices() {
            for &wait in &plan.graph[node].waits {
                prop_assert!(!is_implied(&plan, node, wait), "{:?} of {:?}", wait, node);
            }
        }
    }
}

/// Shows that the model can tell a wrong plan from a right one.
#[test]
fn a_plan_that_lacks_any_one_wait_gives_another_result() {
    let text = specs::spec(&[
        "fill = 'first[0..4]'\nvalue = 1",
        "fill = 'first[4..8]'\nvalue = 2",
        "copy = 'first'\nto = 'second'",
        "launch = 'k'\nmodule = 'pure'\ngrid = 1\nblock = 1\nargs = ['own@2', 'second']",
        "copy = 'own@2'\nto = 'pinned'",
        "copy = 'pinned'\nto = 'pageable'",
    ]);
    let waiters: Vec<_> = {
        let plan = plan(&text);
        plan.graph.node_indices().filter(|&node| !plan.graph[node].waits.is_empty()).collect()
    };
    assert_eq!(waiters.len(), 3);
    for waiter in waiters {
        let mut plan = plan(&text);
        plan.graph[waiter].waits.pop();
        let expected = model::in_file_order(&plan);
        assert!((0..50).any(|seed| model::in_some_order(&plan, seed) != expected), "{waiter:?}");
    }
}

#[test]
fn independent_steps_get_a_stream_each_and_no_wait() {
    let plan = plan(&specs::spec(&["for = { k = '0..8' }\nfill = 'first[k..k + 1]'\nvalue = 1"]));
    assert_eq!(plan.streams.len(), 8);
    assert!(plan.graph.node_weights().all(|node| node.waits.is_empty() && !node.signals));
}

#[test]
fn a_graph_ends_at_a_host_step_and_is_replayed_for_a_repeat() {
    let fill = "fill = 'first'\nvalue = 1";
    let nested =
        "repeat = 2\nsteps = [{ wait = 'device' }, { fill = 'first', value = 1, repeat = 3 }]";
    let text = specs::spec(&[
        fill,
        "copy = 'first'\nto = 'second'",
        "repeat = 5\nsteps = [{ fill = 'first', value = 1 }, { fill = 'own', value = 2 }]",
        fill,
        &format!("{fill}\nblocking = true"),
        nested,
    ]);
    let plan = plan(&format!("mode = 'graph'\n{text}"));
    let batches = plan.batches.iter().map(|batch| (batch.steps.clone(), batch.replays));
    assert_eq!(
        Vec::from_iter(batches),
        [(0..2, 1), (2..22, 5), (22..23, 1), (25..28, 3), (29..32, 3)]
    );
}

#[test]
fn a_repeat_is_timed_by_iteration_and_a_for_loop_as_a_whole() {
    let inner = "{ id = 'inner', fill = 'first', value = 1 }, { fill = 'pinned', value = 1 }";
    let text = specs::spec(&[
        "fill = 'first'\nvalue = 1\nfor = { k = '0..2' }",
        "fill = 'first'\nvalue = 1\nrepeat = 2",
        &format!("repeat = 2\nsteps = [{inner}, {{ fill = 'first', value = 2, repeat = 2 }}]"),
    ]);
    let sum = "seconds('s0') + seconds('s1') + seconds('s2') + seconds('inner')";
    let plan = plan(&format!("{text}[[expect]]\nthat = \"{sum} > 0\""));
    let samples = |id: &str| plan.measurements.timings[&(id.to_owned(), 0)].spans();
    assert_eq!(samples("s0"), [[0, 1]]);
    assert_eq!(samples("s1"), [[2], [3]]);
    assert_eq!(samples("s2"), [[4, 6, 7], [8, 10, 11]]);
    assert_eq!(samples("inner"), [[4], [8]]);
}
