//! Each sort of node: adding one, reading it, and changing it in a graph or in an instance.

use super::conditions::{self, conditional};
use super::copies::{self, Copy3D, box_copy, line_copy};
use super::pools::{self, Access, Properties};
use crate::allocation::{self, Owner};
use crate::api::{Out, api, array, require};
use crate::error::{Error, Result, unsupported};
use crate::event::Event;
use crate::graph::{Content, Graph};
use crate::handles::Handle;
use crate::instance::Instance;
use crate::module::Function;
use crate::platform;
use crate::reservation::Reservation;
use crate::work::{Arguments, Dim3, Fill, HostFunction, Launch, Rows, Shape, Work};
use gpushim::abi::Address;

/// A `cudaKernelNodeParams`.
#[repr(C)]
struct KernelParameters {
    kernel: usize,
    grid: Dim3,
    block: Dim3,
    shared_bytes: u32,
    arguments: Arguments,
    extra: usize,
}

/// A `cudaMemsetParams`.
#[repr(C)]
struct FillParameters {
    address: Address,
    pitch: usize,
    value: u32,
    element_bytes: u32,
    width: usize,
    height: usize,
}

/// A `cudaHostNodeParams`.
#[repr(C)]
struct HostParameters {
    function: Option<HostFunction>,
    data: usize,
}

/// A `cudaMemAllocNodeParams`.
#[repr(C)]
struct AllocationParameters {
    properties: Properties,
    accesses: *const Access,
    access_count: usize,
    bytes: usize,
    address: Address,
}

/// A `cudaGraphNodeParams`.
#[repr(C)]
struct AnyParameters {
    sort: i32,
    reserved: [i32; 3],
    /// Those of that sort.
    own: [u64; 29],
}

/// A `cudaMemcpyNodeParams`.
#[repr(C)]
struct CopyParameters {
    flags: [i32; 4],
    copy: Copy3D,
}

/// # Safety
/// Its arguments are the kernel's.
unsafe fn kernel(parameters: Option<&KernelParameters>) -> Result<Content> {
    let given = parameters.ok_or(Error::InvalidValue)?;
    let function = Function::get(&platform::enter()?.driver, given.kernel)?;
    if given.extra != 0 && given.arguments.is_null() {
        return Err(unsupported("a kernel node with its arguments in `extra`"));
    }
    let shape = Shape::new(given.grid, given.block, given.shared_bytes as usize);
    shape.check(&function, given.arguments)?;
    // SAFETY: passed on from the caller.
    let launch = unsafe { Launch::new(function, shape, given.arguments) };
    Ok(Content::Work(Work::Launch(launch)))
}

/// A node cannot copy or fill nothing.
fn some(work: Result<Option<Work>>) -> Result<Content> {
    platform::enter()?;
    work?.map(Content::Work).ok_or(Error::InvalidValue)
}

fn fill(parameters: Option<&FillParameters>) -> Result<Content> {
    let given = parameters.ok_or(Error::InvalidValue)?;
    let rows = Rows::new(given.address, given.pitch, given.height);
    let extent = [
        given.width.saturating_mul(given.element_bytes as usize),
        given.height,
        1,
    ];
    let fill = Fill::new(rows, extent, given.value, given.element_bytes);
    some(fill.map(|fill| fill.map(Work::Fill)))
}

fn host(parameters: Option<&HostParameters>) -> Result<Content> {
    let given = parameters.ok_or(Error::InvalidValue)?;
    let function = given.function.ok_or(Error::InvalidValue)?;
    Ok(Content::Work(Work::Host(function, given.data)))
}

fn event(handle: Handle, work: fn(std::sync::Arc<Event>) -> Work) -> Result<Content> {
    let event = Event::get(handle).map_err(|_| Error::InvalidValue)?;
    Ok(Content::Work(work(event)))
}

/// # Safety
/// It has as many accesses as it says.
unsafe fn allocate(given: &mut AllocationParameters) -> Result<Content> {
    let driver = given.properties.driver()?;
    require(given.bytes > 0)?;
    // SAFETY: as required.
    pools::grant(&driver, unsafe {
        array(given.accesses, given.access_count)
    }?)?;
    let memory = Reservation::new(&driver, given.bytes)?;
    given.address = memory.0.address;
    Ok(Content::Work(Work::Allocate(memory)))
}

fn free(address: Address) -> Result<Content> {
    let memory = allocation::find(address).ok_or(Error::InvalidValue)?;
    require(memory.address == address && memory.owner == Owner::Graph)?;
    Ok(Content::Work(Work::Free(address)))
}

fn child(graph: Handle) -> Result<Content> {
    Graph::get(graph)?.duplicate().map(Content::Child)
}

/// # Safety
/// It holds the parameters of its sort, which are as that sort requires.
unsafe fn any(given: &mut AnyParameters) -> Result<Content> {
    let (first, own) = (given.own[0], given.own.as_mut_ptr());
    // SAFETY: as required. Each sort's parameters fit there.
    unsafe {
        match given.sort {
            0 => kernel(own.cast::<KernelParameters>().as_ref()),
            1 => some(box_copy(Some(&(*own.cast::<CopyParameters>()).copy))),
            2 => fill(own.cast::<FillParameters>().as_ref()),
            3 => host(own.cast::<HostParameters>().as_ref()),
            4 => child(first as Handle),
            5 => Ok(Content::Work(Work::Empty)),
            6 => event(first as Handle, Work::Wait),
            7 => event(first as Handle, Work::Record),
            8 | 9 => Err(unsupported("a node with an external semaphore")),
            10 => allocate(&mut *own.cast()),
            11 => free(first),
            13 => conditional(&mut *own.cast::<conditions::Parameters>()),
            _ => Err(Error::InvalidValue),
        }
    }
}

/// # Safety
/// Unless null, `after` holds `count` handles.
unsafe fn add(
    (node, graph, after, count): (Out<Handle>, Handle, *const Handle, usize),
    content: impl FnOnce() -> Result<Content>,
) -> Result {
    // SAFETY: as required.
    let (graph, after) = (Graph::get(graph)?, unsafe { array(after, count) }?);
    node.check().and(graph.check_members(after))?;
    node.set(graph.add(content()?, after)?)
}

fn set(node: Handle, content: Content) -> Result {
    Graph::with_node(node, |node| {
        require(node.content.sort() == content.sort())?;
        node.content = content;
        Ok(())
    })
}

fn set_in(instance: Handle, node: Handle, content: Content) -> Result {
    Instance::get(instance)?.lock().set(node, &content)
}

/// Exports the three calls that take a sort's parameters, given how its content is made of them.
macro_rules! sorts {
    ($($add:ident $set:ident $set_in:ident($($p:ident: $t:ty),*) => $content:expr;)*) => {api! {$(
        fn $add(node: Out<Handle>, graph: Handle, after: *const Handle, count: usize, $($p: $t),*) {
            let content = || $content;
            // SAFETY: the program passes that many handles.
            unsafe { add((node, graph, after, count), content) }
        }

        fn $set(node: Handle, $($p: $t),*) {
            set(node, $content?)
        }

        fn $set_in(instance: Handle, node: Handle, $($p: $t),*) {
            set_in(instance, node, $content?)
        }
    )*}};
}

sorts! {
    cudaGraphAddKernelNode cudaGraphKernelNodeSetParams cudaGraphExecKernelNodeSetParams
    // SAFETY: the program passes the kernel's arguments.
    (given: Option<&KernelParameters>) => unsafe { kernel(given) };

    cudaGraphAddMemcpyNode cudaGraphMemcpyNodeSetParams cudaGraphExecMemcpyNodeSetParams
    (given: Option<&Copy3D>) => some(box_copy(given));

    cudaGraphAddMemcpyNode1D cudaGraphMemcpyNodeSetParams1D cudaGraphExecMemcpyNodeSetParams1D
    (to: Address, from: Address, bytes: usize, kind: i32) => some(line_copy(to, from, bytes, kind));

    cudaGraphAddMemcpyNodeToSymbol cudaGraphMemcpyNodeSetParamsToSymbol
    cudaGraphExecMemcpyNodeSetParamsToSymbol
    (symbol: usize, from: Address, bytes: usize, offset: usize, kind: i32)
    => some(copies::to_symbol(symbol, from, bytes, offset, kind));

    cudaGraphAddMemcpyNodeFromSymbol cudaGraphMemcpyNodeSetParamsFromSymbol
    cudaGraphExecMemcpyNodeSetParamsFromSymbol
    (to: Address, symbol: usize, bytes: usize, offset: usize, kind: i32)
    => some(copies::from_symbol(to, symbol, bytes, offset, kind));

    cudaGraphAddMemsetNode cudaGraphMemsetNodeSetParams cudaGraphExecMemsetNodeSetParams
    (given: Option<&FillParameters>) => fill(given);

    cudaGraphAddHostNode cudaGraphHostNodeSetParams cudaGraphExecHostNodeSetParams
    (given: Option<&HostParameters>) => host(given);

    cudaGraphAddEventRecordNode cudaGraphEventRecordNodeSetEvent
    cudaGraphExecEventRecordNodeSetEvent
    (handle: Handle) => event(handle, Work::Record);

    cudaGraphAddEventWaitNode cudaGraphEventWaitNodeSetEvent cudaGraphExecEventWaitNodeSetEvent
    (handle: Handle) => event(handle, Work::Wait);
}

/// Exports calls that read a node whose content has the pattern.
macro_rules! readers {
    ($($name:ident -> $t:ty: $content:pat => $value:expr;)*) => {api! {$(
        fn $name(node: Handle, out: Out<$t>) {
            Graph::with_node(node, |node| match &node.content {
                $content => out.set($value),
                _ => Err(Error::InvalidValue),
            })
        }
    )*}};
}

readers! {
    cudaGraphKernelNodeGetParams -> KernelParameters: Content::Work(Work::Launch(launch)) =>
    KernelParameters {
        kernel: launch.function.host,
        grid: launch.shape.grid,
        block: launch.shape.block,
        shared_bytes: launch.shape.shared_bytes as u32,
        arguments: launch.arguments.as_ptr().cast(),
        extra: 0,
    };

    cudaGraphMemcpyNodeGetParams -> Copy3D: Content::Work(Work::Transfer(transfer)) =>
    Copy3D::of(transfer);

    cudaGraphMemsetNodeGetParams -> FillParameters: Content::Work(Work::Fill(fill)) =>
    FillParameters {
        address: fill.rows.address,
        pitch: fill.rows.pitch,
        value: fill.pattern,
        element_bytes: fill.pattern_bytes,
        width: fill.extent[0] / fill.pattern_bytes as usize,
        height: fill.extent[1],
    };

    cudaGraphHostNodeGetParams -> HostParameters: Content::Work(Work::Host(function, data)) =>
    HostParameters { function: Some(*function), data: *data };

    cudaGraphMemAllocNodeGetParams -> AllocationParameters: Content::Work(Work::Allocate(memory)) =>
    AllocationParameters {
        properties: Properties::of(&memory.0.driver),
        accesses: std::ptr::null(),
        access_count: 0,
        bytes: memory.0.bytes,
        address: memory.0.address,
    };

    cudaGraphMemFreeNodeGetParams -> Address: Content::Work(Work::Free(address)) => *address;
    cudaGraphChildGraphNodeGetGraph -> Handle: Content::Child(graph) => graph.handle;
    cudaGraphEventRecordNodeGetEvent -> Handle: Content::Work(Work::Record(e)) => e.raw.0.addr();
    cudaGraphEventWaitNodeGetEvent -> Handle: Content::Work(Work::Wait(e)) => e.raw.0.addr();
}

api! {
    fn cudaGraphAddEmptyNode(node: Out<Handle>, graph: Handle, after: *const Handle, count: usize) {
        // SAFETY: the program passes that many handles.
        unsafe { add((node, graph, after, count), || Ok(Content::Work(Work::Empty))) }
    }

    fn cudaGraphAddChildGraphNode(
        node: Out<Handle>, graph: Handle, after: *const Handle, count: usize, other: Handle,
    ) {
        // SAFETY: the program passes that many handles.
        unsafe { add((node, graph, after, count), || child(other)) }
    }

    fn cudaGraphExecChildGraphNodeSetParams(instance: Handle, node: Handle, child: Handle) {
        set_in(instance, node, Content::Child(Graph::get(child)?))
    }

    fn cudaGraphAddMemAllocNode(
        node: Out<Handle>, graph: Handle, after: *const Handle, count: usize,
        given: Option<&mut AllocationParameters>,
    ) {
        let given = given.ok_or(Error::InvalidValue)?;
        // SAFETY: the program passes that many handles, and accesses.
        unsafe { add((node, graph, after, count), || allocate(given)) }
    }

    fn cudaGraphAddMemFreeNode(
        node: Out<Handle>, graph: Handle, after: *const Handle, count: usize, address: Address,
    ) {
        // SAFETY: the program passes that many handles.
        unsafe { add((node, graph, after, count), || free(address)) }
    }

    fn cudaGraphAddNode(
        node: Out<Handle>, graph: Handle, after: *const Handle, count: usize,
        given: Option<&mut AnyParameters>,
    ) {
        let given = given.ok_or(Error::InvalidValue)?;
        // SAFETY: the program passes that many handles, and parameters of the sort that it names.
        unsafe { add((node, graph, after, count), || any(given)) }
    }
}
