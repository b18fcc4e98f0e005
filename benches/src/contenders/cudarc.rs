//! cudarc's safe API, as it comes.

use crate::{Contender, Operands, WIDTH};
use anyhow::{Context, Result};
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaGraph, CudaSlice, CudaStream, LaunchConfig, PushKernelArg,
};
use std::sync::Arc;

/// cudarc.
pub struct Cudarc {
    stream: Arc<CudaStream>,
    kernel: CudaFunction,
}

impl Contender for Cudarc {
    type Buffer = CudaSlice<u32>;
    type Graph = CudaGraph;

    fn new() -> Result<Self> {
        let context = CudaContext::new(0)?;
        let module = context.load_module(include_str!("../../kernels/add.ptx").into())?;
        Ok(Self {
            stream: context.new_stream()?,
            kernel: module.load_function("add")?,
        })
    }

    fn sibling(&self) -> Result<Self> {
        Ok(Self {
            stream: self.stream.context().new_stream()?,
            kernel: self.kernel.clone(),
        })
    }

    fn guard(&self) -> Result<impl Sized + use<>> {
        Ok(self.stream.context().bind_to_thread()?)
    }

    #[inline]
    fn alloc(&self, len: usize) -> Result<Self::Buffer> {
        // SAFETY: any bytes are `u32`s.
        Ok(unsafe { self.stream.alloc(len) }?)
    }

    fn send(&self, to: &mut Self::Buffer, from: &[u32]) -> Result<()> {
        Ok(self.stream.memcpy_htod(from, to)?)
    }

    fn read(&self, to: &mut [u32], from: &Self::Buffer) -> Result<()> {
        self.stream.memcpy_dtoh(from, to)?;
        self.synchronize()
    }

    fn copy(&self, to: &mut Self::Buffer, from: &Self::Buffer) -> Result<()> {
        Ok(self.stream.memcpy_dtod(from, to)?)
    }

    #[inline]
    fn launch(&self, on: &mut Operands<Self>) -> Result<()> {
        let shape = LaunchConfig {
            grid_dim: (1, 1, 1),
            block_dim: (WIDTH, 1, 1),
            shared_mem_bytes: 0,
        };
        let mut launch = self.stream.launch_builder(&self.kernel);
        launch.arg(&on.a).arg(&on.b).arg(&mut on.sum).arg(&WIDTH);
        // SAFETY: the arguments match the kernel, and each buffer has an element for each thread.
        unsafe { launch.launch(shape) }?;
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    fn capture(&self, operands: &mut Operands<Self>, count: u32) -> Result<CudaGraph> {
        // SAFETY: these buffers are only ever used on this stream. Waiting for their events, which
        // were recorded before the capture, would spoil it.
        unsafe { self.stream.context().disable_event_tracking() };
        (self.stream).begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED)?;
        (0..count).try_for_each(|_| self.launch(operands))?;
        // It needs some flag, and this one does nothing to a graph that allocates no memory.
        let flag = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        self.stream.end_capture(flag)?.context("no graph")
    }

    fn replay(&self, graph: &CudaGraph) -> Result<()> {
        Ok(graph.launch()?)
    }
}
