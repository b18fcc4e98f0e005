//! Pass 9: fits a kernel to one kind of gang and one instruction set.

mod edit;
mod index;
mod keep;
mod locals;
mod park;
mod rows;
mod split;
mod transpose;
mod unroll;

pub use rows::gains_by_rows;

use crate::flow::Flow;
use crate::gang::check;
use crate::ir::Function;
use crate::{Gang, Result, Simd, sink, tidy};

/// The least that a gang needs.
pub fn plain(function: &Function, flow: &Flow, gang: Gang) -> Function {
    let mut function = function.clone();
    keep::insert_keeps(&mut function, flow);
    if !gang.is_scalar() {
        locals::interleave_locals(&mut function, gang.lanes);
    }
    function
}

/// The kernel for each of the gangs. Tuning may hide what made a gang safe: it then goes without,
/// or is left out if it is nothing without.
pub fn for_gangs(
    function: &Function,
    gangs: &[Gang],
    simd: Simd,
) -> Result<Vec<(Gang, Function, Flow)>> {
    let mut kernels = Vec::new();
    for &gang in gangs {
        if let Ok((function, flow)) = tuned(function, gang, simd) {
            kernels.push((gang, function, flow));
        } else if gang.rows == 1 {
            let flow = Flow::new(function)?;
            kernels.push((gang, plain(function, &flow, gang), flow));
        }
    }
    Ok(kernels)
}

fn tuned(function: &Function, gang: Gang, simd: Simd) -> Result<(Function, Flow)> {
    let mut function = function.clone();
    if gang.rows > 1 {
        rows::join_rows(&mut function, gang.rows)?;
        tidy::tidy(&mut function);
        sink::sink(&mut function);
        tidy::remove_dead_code(&mut function);
    }
    if !gang.is_scalar() && !gang.packed {
        transpose::transpose_shared(&mut function, gang)?;
        tidy::remove_dead_code(&mut function);
        split::split_loops(&mut function, gang, simd)?;
        tidy::remove_dead_code(&mut function);
        park::park_sums(&mut function, gang, simd)?;
        unroll::unroll_walks(&mut function, gang)?;
        tidy::remove_dead_code(&mut function);
    }
    let flow = Flow::new(&function)?;
    let function = plain(&function, &flow, gang);
    check(&function, &flow, gang)?;
    Ok((function, flow))
}
