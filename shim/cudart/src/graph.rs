//! A graph: work, and what each piece of it waits for.

use crate::api::require;
use crate::error::{Error, Result};
use crate::handles::{self, Handle, Handles};
use crate::platform;
use crate::work::{Branch, Condition, Control, Work};
use gpushim::abi::Address;
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

static GRAPHS: Handles<Arc<Graph>> = Handles::new();
/// The graph of each node.
static NODES: Handles<Arc<Graph>> = Handles::new();
/// The conditions that no node has yet, each with the graph that it was made for.
static CONDITIONS: Handles<(Handle, Arc<Condition>)> = Handles::new();

pub struct Graph {
    pub handle: Handle,
    /// The device that was current at its making, whose reset destroys it.
    device: i32,
    /// In the order of their making, since handles only grow.
    pub nodes: Mutex<BTreeMap<Handle, Node>>,
}

/// A node that runs one of its graphs, or none, as a kernel has decided.
pub struct Conditional {
    pub condition: Arc<Condition>,
    pub control: Control,
    pub bodies: Vec<Arc<Graph>>,
    /// The program holds a pointer to these.
    pub _handles: Vec<Handle>,
}

#[derive(Clone)]
pub struct Node {
    pub content: Content,
    pub after: Vec<Handle>,
    /// The node that it is a clone of; 0 for none.
    pub original: Handle,
}

#[derive(Clone)]
pub enum Content {
    Work(Work),
    /// A graph that only this node has.
    Child(Arc<Graph>),
    Conditional(Arc<Conditional>),
}

impl Content {
    /// Its `cudaGraphNodeType`, and that in a word.
    pub fn sort(&self) -> (i32, &'static str) {
        match self {
            Self::Work(Work::Launch(_) | Work::Other(_)) => (0, "kernel"),
            Self::Work(Work::Transfer(_)) => (1, "copy"),
            Self::Work(Work::Fill(_)) => (2, "fill"),
            Self::Work(Work::Host(..)) => (3, "host"),
            Self::Child(_) => (4, "graph"),
            Self::Work(Work::Empty) => (5, "empty"),
            Self::Work(Work::Wait(_)) => (6, "wait"),
            Self::Work(Work::Record(_)) => (7, "record"),
            Self::Work(Work::Allocate(_)) => (10, "allocate"),
            Self::Work(Work::Free(_)) => (11, "free"),
            Self::Work(Work::Branch(_)) | Self::Conditional(_) => (13, "conditional"),
        }
    }

    pub fn is_memory(&self) -> bool {
        matches!(self, Self::Work(Work::Allocate(_) | Work::Free(_)))
    }

    /// Its work, in an order that can be run.
    pub fn flatten(&self) -> Result<Vec<Work>> {
        match self {
            Self::Work(Work::Empty) => Ok(Vec::new()),
            Self::Work(work) => Ok(vec![work.clone()]),
            Self::Child(graph) => graph.flatten(),
            Self::Conditional(node) => Ok(vec![Work::Branch(Arc::new(Branch {
                condition: node.condition.clone(),
                control: node.control,
                bodies: (node.bodies.iter().map(|body| body.as_body())).collect::<Result<_>>()?,
            }))]),
        }
    }
}

impl Graph {
    pub fn create() -> Arc<Self> {
        let graph = Arc::new(Self {
            handle: handles::fresh(),
            device: platform::current_number(),
            nodes: Mutex::default(),
        });
        GRAPHS.insert(graph.handle, graph.clone());
        graph
    }

    pub fn get(handle: Handle) -> Result<Arc<Self>> {
        GRAPHS.get(handle).ok_or(Error::InvalidValue)
    }

    pub fn of_node(node: Handle) -> Result<Arc<Self>> {
        NODES.get(node).ok_or(Error::InvalidValue)
    }

    /// Reads or changes a node of any graph.
    pub fn with_node<R>(node: Handle, visit: impl FnOnce(&mut Node) -> Result<R>) -> Result<R> {
        let graph = Self::of_node(node)?;
        let mut nodes = graph.nodes.lock();
        visit(nodes.get_mut(&node).ok_or(Error::InvalidValue)?)
    }

    fn flatten(&self) -> Result<Vec<Work>> {
        self.check_conditions()?;
        let mut works = Vec::new();
        for (_, node) in self.in_order()? {
            works.extend(node.content.flatten()?);
        }
        Ok(works)
    }

    /// Its work, if the program has not destroyed it, and it holds what CUDA allows in a body.
    fn as_body(&self) -> Result<Vec<Work>> {
        use Work::{Allocate, Free, Host, Record, Wait};
        let works = Self::get(self.handle)?.flatten()?;
        let is_barred =
            |work: &Work| matches!(work, Allocate(_) | Free(_) | Host(..) | Record(_) | Wait(_));
        require(!works.iter().any(is_barred))?;
        Ok(works)
    }

    pub fn add_condition(&self, condition: Arc<Condition>) {
        CONDITIONS.insert(condition.address() as Handle, (self.handle, condition));
    }

    /// A condition serves one node.
    pub fn take_condition(address: Address) -> Result<Arc<Condition>> {
        let taken = CONDITIONS.remove(address as Handle);
        Ok(taken.ok_or(Error::InvalidValue)?.1)
    }

    /// Its kernels could otherwise set a condition that went with the graph.
    pub fn check_conditions(&self) -> Result {
        require((CONDITIONS.values().iter()).all(|(graph, _)| *graph != self.handle))
    }

    /// A copy. CUDA makes none of a graph that allocates, frees or branches.
    pub fn duplicate(&self) -> Result<Arc<Self>> {
        let nodes = self.nodes.lock().clone();
        let branches = |node: &Node| matches!(node.content, Content::Conditional(_));
        if (nodes.values()).any(|node| node.content.is_memory() || branches(node))
            || self.check_conditions().is_err()
        {
            return Err(Error::NotSupported);
        }
        let copy = Self::create();
        let twins = BTreeMap::from_iter(nodes.keys().map(|&old| (old, NODES.add(copy.clone()))));
        for (original, node) in nodes {
            let node = Node {
                content: match node.content {
                    Content::Child(child) => Content::Child(child.duplicate()?),
                    work => work,
                },
                after: node.after.iter().map(|earlier| twins[earlier]).collect(),
                original,
            };
            copy.nodes.lock().insert(twins[&original], node);
        }
        Ok(copy)
    }

    pub fn destroy(&self) {
        GRAPHS.remove(self.handle);
        CONDITIONS.remove_all(|(graph, _)| *graph == self.handle);
        let nodes = std::mem::take(&mut *self.nodes.lock());
        nodes
            .into_iter()
            .for_each(|(handle, node)| forget(handle, node));
    }

    pub fn destroy_all(device: i32) {
        let graphs = GRAPHS.remove_all(|graph| graph.device == device);
        graphs.iter().for_each(|graph| graph.destroy());
    }

    /// Fails unless these are different nodes of this graph.
    pub fn check_members(&self, members: &[Handle]) -> Result {
        let nodes = self.nodes.lock();
        require(members.iter().all(|node| nodes.contains_key(node)))?;
        require(BTreeSet::from_iter(members).len() == members.len())
    }

    pub fn add(self: &Arc<Self>, content: Content, after: &[Handle]) -> Result<Handle> {
        self.check_members(after)?;
        let node = Node {
            content,
            after: after.to_vec(),
            original: 0,
        };
        let handle = NODES.add(self.clone());
        self.nodes.lock().insert(handle, node);
        Ok(handle)
    }

    pub fn remove(&self, handle: Handle) {
        let mut nodes = self.nodes.lock();
        for other in nodes.values_mut() {
            other.after.retain(|earlier| *earlier != handle);
        }
        if let Some(node) = nodes.remove(&handle) {
            if let Content::Conditional(gone) = &node.content {
                self.add_condition(gone.condition.clone());
            }
            forget(handle, node);
        }
    }

    /// Each edge as the earlier node and the later.
    pub fn edges(&self) -> Vec<(Handle, Handle)> {
        let mut edges = Vec::new();
        for (&to, node) in self.nodes.lock().iter() {
            edges.extend(node.after.iter().map(|&from| (from, to)));
        }
        edges
    }

    /// The nodes, each after all that it waits for. It fails for a cycle.
    pub fn in_order(&self) -> Result<Vec<(Handle, Node)>> {
        let nodes = self.nodes.lock();
        let (mut waits, mut later) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        let mut ready = BTreeSet::new();
        for (&handle, node) in nodes.iter() {
            waits.insert(handle, node.after.len());
            if node.after.is_empty() {
                ready.insert(handle);
            }
            for earlier in &node.after {
                later.entry(*earlier).or_default().push(handle);
            }
        }
        let mut order = Vec::new();
        while let Some(handle) = ready.pop_first() {
            order.push((handle, nodes[&handle].clone()));
            for next in later.remove(&handle).unwrap_or_default() {
                let count = waits.entry(next).or_default();
                *count -= 1;
                if *count == 0 {
                    ready.insert(next);
                }
            }
        }
        require(order.len() == nodes.len())?;
        Ok(order)
    }

    /// These nodes, and all that they wait for.
    pub fn ancestry(&self, of: &[Handle]) -> BTreeSet<Handle> {
        let (nodes, mut found, mut open) = (self.nodes.lock(), BTreeSet::new(), of.to_vec());
        while let Some(handle) = open.pop() {
            if found.insert(handle) {
                open.extend(nodes.get(&handle).into_iter().flat_map(|node| &node.after));
            }
        }
        found
    }
}

fn forget(handle: Handle, node: Node) {
    NODES.remove(handle);
    match node.content {
        Content::Child(child) => child.destroy(),
        Content::Conditional(node) => node.bodies.iter().for_each(|body| body.destroy()),
        Content::Work(_) => {}
    }
}
