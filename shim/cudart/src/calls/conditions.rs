//! Conditional nodes, and their handles.

use crate::api::{Out, api, require};
use crate::error::{Error, Result};
use crate::graph::{Conditional, Content, Graph};
use crate::handles::Handle;
use crate::platform;
use crate::work::{Condition, Control};
use gpushim::abi::Address;
use std::sync::Arc;

const ASSIGN_DEFAULT: u32 = 1;
/// More than a program would write, and few enough to make at once.
const MOST_BODIES: u32 = 1 << 16;

/// A `cudaConditionalNodeParams`.
#[repr(C)]
pub struct Parameters {
    handle: Address,
    control: i32,
    size: u32,
    bodies: *const Handle,
}

/// Makes a node's empty bodies, and tells the program where their handles are.
pub fn conditional(given: &mut Parameters) -> Result<Content> {
    let control = match (given.control, given.size) {
        (0, 1 | 2) => Control::If,
        (1, 1) => Control::While,
        (2, 1..=MOST_BODIES) => Control::Switch,
        _ => return Err(Error::InvalidValue),
    };
    let condition = Graph::take_condition(given.handle)?;
    let bodies = Vec::from_iter((0..given.size).map(|_| Graph::create()));
    let handles = Vec::from_iter(bodies.iter().map(|body| body.handle));
    given.bodies = handles.as_ptr();
    Ok(Content::Conditional(Arc::new(Conditional {
        condition,
        control,
        bodies,
        _handles: handles,
    })))
}

api! {
    fn cudaGraphConditionalHandleCreate(handle: Out<Address>, graph: Handle, default: u32, flags: u32) {
        let graph = Graph::get(graph)?;
        handle.check().and(require(flags <= ASSIGN_DEFAULT))?;
        let default = (flags == ASSIGN_DEFAULT).then_some(default);
        let condition = Condition::new(&platform::enter()?.driver, default)?;
        handle.set(condition.address())?;
        graph.add_condition(Arc::new(condition));
        Ok(())
    }
}
