//! A graph that is ready to launch. It runs its nodes one after another, on the launching stream.

use crate::api::require;
use crate::driver::{Driver, Raw, call};
use crate::error::{Error, Result, unsupported};
use crate::graph::{Content, Graph};
use crate::handles::{Handle, Handles};
use crate::queue::Queue;
use crate::work::Work;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;

pub static INSTANCES: Handles<Arc<Mutex<Instance>>> = Handles::new();

pub struct Instance {
    pub driver: Driver,
    pub flags: u64,
    steps: Vec<Step>,
    /// The place of each node's step.
    places: BTreeMap<Handle, usize>,
    /// `None` after a change. Recording costs more than a launch, so it waits for the second.
    plan: Option<Vec<Piece>>,
    was_launched_as_is: bool,
    /// Where it was last launched. Its launches never overlap.
    last: Option<Arc<Queue>>,
}

/// What a node does.
struct Step {
    node: Handle,
    sort: i32,
    /// The places of the steps that it waits for.
    after: Vec<usize>,
    works: Vec<Work>,
    is_enabled: bool,
}

enum Piece {
    Work(Work),
    Recording(Recording),
}

/// Launches, copies and fills, as one graph of the plugin's.
struct Recording {
    driver: Driver,
    raw: Raw,
    _works: Vec<Work>,
}

/// Why an instance cannot take another graph's parameters.
pub enum Mismatch {
    /// A node that waits for other nodes than before, if the two have as many.
    Topology(Option<Handle>),
    Sort(Handle),
}

impl Recording {
    fn new(driver: &Driver, works: &[Work]) -> Result<Self> {
        let queue = Queue::new(driver, 0)?;
        // SAFETY: the device is current, and the stream is idle and nobody else's.
        queue.push(|raw| unsafe { call!(driver, capture_begin(raw)) })?;
        let recorded = works.iter().try_for_each(|work| work.run(&queue));
        // SAFETY: the device is still current, and the stream is capturing.
        let raw = Raw::create(|out| unsafe { call!(driver, capture_end(queue.raw.0, out)) })?;
        let recording = Self {
            driver: driver.clone(),
            raw,
            _works: works.to_vec(),
        };
        recorded.map(|()| recording)
    }

    fn launch(&self, queue: &Queue) -> Result {
        // SAFETY: the device is current, and the instance's lock keeps other launches away.
        queue.push(|raw| unsafe { call!(self.driver, graph_launch(raw, self.raw.0)) })
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if self.driver.enter_to_finish().is_ok() {
            // SAFETY: the device is current, and a queue has kept this until its launches ended.
            _ = unsafe { call!(self.driver, graph_destroy(self.raw.0)) };
        }
    }
}

fn steps(graph: &Graph) -> Result<(Vec<Step>, BTreeMap<Handle, usize>)> {
    graph.check_conditions()?;
    let (mut steps, mut places) = (Vec::new(), BTreeMap::new());
    for (handle, node) in graph.in_order()? {
        places.insert(handle, steps.len());
        steps.push(Step {
            node: handle,
            sort: node.content.sort().0,
            after: node.after.iter().map(|earlier| places[earlier]).collect(),
            works: node.content.flatten()?,
            is_enabled: true,
        });
    }
    Ok((steps, places))
}

fn devices_of(work: &Work) -> Vec<&Driver> {
    match work {
        Work::Launch(launch) => vec![&launch.function.driver],
        Work::Branch(branch) => branch
            .bodies
            .iter()
            .flatten()
            .flat_map(devices_of)
            .collect(),
        _ => Vec::new(),
    }
}

impl Instance {
    /// It belongs to the device of its kernels, or without any to `current`.
    pub fn new(graph: &Graph, current: &Driver, flags: u64) -> Result<Self> {
        let (steps, places) = steps(graph)?;
        let mut devices = (steps.iter().flat_map(|step| &step.works)).flat_map(devices_of);
        let driver = devices.next().unwrap_or(current).clone();
        if devices.any(|other| *other != driver) {
            return Err(unsupported("a graph with kernels of several devices"));
        }
        drop(devices);
        let mut instance = Self {
            driver,
            flags,
            steps,
            places,
            plan: None,
            was_launched_as_is: false,
            last: None,
        };
        instance.prepare()?;
        Ok(instance)
    }

    pub fn get(handle: Handle) -> Result<Arc<Mutex<Self>>> {
        INSTANCES.get(handle).ok_or(Error::InvalidValue)
    }

    fn works(&self) -> impl Iterator<Item = &Work> {
        let enabled = self.steps.iter().filter(|step| step.is_enabled);
        enabled.flat_map(|step| &step.works)
    }

    /// Hands each stretch that can be recorded to the plugin.
    pub fn prepare(&mut self) -> Result {
        if self.plan.is_some() {
            return Ok(());
        }
        let (works, mut plan) = (Vec::from_iter(self.works().cloned()), Vec::new());
        let can_record = self.driver.entries().capture_begin.is_some();
        for stretch in works.chunk_by(|a, b| can_record && a.is_recordable() && b.is_recordable()) {
            plan.push(match stretch {
                [work] => Piece::Work(work.clone()),
                _ => Piece::Recording(Recording::new(&self.driver, stretch)?),
            });
        }
        self.plan = Some(plan);
        Ok(())
    }

    pub fn launch(&mut self, queue: &Arc<Queue>, frees_first: bool) -> Result {
        require(queue.driver == self.driver)?;
        let is_taken = |work: &Work| matches!(work, Work::Allocate(memory) if memory.is_in_use());
        require(frees_first || !self.works().any(is_taken))?;
        if std::mem::replace(&mut self.was_launched_as_is, true) {
            self.prepare()?;
        }
        if let Some(last) = &self.last {
            queue.wait_for(last)?;
        }
        self.last = Some(queue.clone());
        (self.works().filter_map(Work::branch)).try_for_each(|branch| branch.reset(queue))?;
        let Some(plan) = &self.plan else {
            return self.works().try_for_each(|work| work.replay(queue));
        };
        plan.iter().try_for_each(|piece| match piece {
            Piece::Work(work) => work.replay(queue),
            Piece::Recording(recording) => recording.launch(queue),
        })
    }

    /// Drops the plan and `old` once the launches so far have ended.
    fn retire(&mut self, old: impl Send + 'static) -> Result {
        self.was_launched_as_is = false;
        let plan = self.plan.take();
        match &self.last {
            Some(queue) if !queue.has_finished(queue.ticket()) => queue.keep((plan, old), 0),
            _ => Ok(()),
        }
    }

    fn step(&mut self, node: Handle) -> Result<&mut Step> {
        let place = self.places.get(&node).ok_or(Error::InvalidValue)?;
        Ok(&mut self.steps[*place])
    }

    /// Gives a node other parameters.
    pub fn set(&mut self, node: Handle, content: &Content) -> Result {
        let works = content.flatten()?;
        require(
            works
                .iter()
                .flat_map(devices_of)
                .all(|device| *device == self.driver),
        )?;
        let step = self.step(node)?;
        require(step.sort == content.sort().0 && step.works.len() == works.len())?;
        let old = std::mem::replace(&mut step.works, works);
        self.retire(old)
    }

    /// Whether a launch, copy or fill runs. `change` may say otherwise from now on.
    pub fn enabled(&mut self, node: Handle, change: Option<bool>) -> Result<bool> {
        let step = self.step(node)?;
        require(step.sort <= 2)?;
        let was = step.is_enabled;
        step.is_enabled = change.unwrap_or(was);
        if step.is_enabled != was {
            self.retire(())?;
        }
        Ok(was)
    }

    /// Takes the parameters of a graph of the same shape, or says how the shapes differ.
    pub fn update(&mut self, graph: &Graph) -> Result<Option<Mismatch>> {
        let (mut new, _) = steps(graph)?;
        let devices = || (new.iter().flat_map(|step| &step.works)).flat_map(devices_of);
        require(devices().all(|device| *device == self.driver))?;
        if new.len() != self.steps.len() {
            return Ok(Some(Mismatch::Topology(None)));
        }
        for (old, new) in self.steps.iter().zip(&new) {
            if old.after != new.after {
                return Ok(Some(Mismatch::Topology(Some(new.node))));
            }
            if old.sort != new.sort {
                return Ok(Some(Mismatch::Sort(new.node)));
            }
        }
        for (old, new) in self.steps.iter_mut().zip(&mut new) {
            std::mem::swap(&mut old.works, &mut new.works);
        }
        self.retire(new).map(|()| None)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        let steps = std::mem::take(&mut self.steps);
        _ = self.retire(steps);
    }
}
