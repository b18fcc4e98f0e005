//! gpushim, with all its checks.

use crate::{Contender, Operands, WIDTH};
use anyhow::Result;
use gpushim::{Buffer, Device, Graph, Grid, Kernel, Stream};

/// gpushim.
pub struct Shim {
    stream: Stream,
    kernel: Kernel,
}

impl Shim {
    /// Opens any device.
    pub fn on(selector: &str) -> Result<Self> {
        let device = Device::select(selector)?;
        Ok(Self {
            stream: device.stream()?,
            kernel: device
                .load(gpushim::include_bundle!("add"))?
                .kernel("add")?,
        })
    }

    #[inline]
    fn launch_on(&self, stream: &Stream, on: &mut Operands<Self>) -> gpushim::Result<()> {
        // SAFETY: the arguments match the kernel, and each buffer has an element for each thread.
        unsafe {
            stream.launch(
                &self.kernel,
                Grid::new(1, WIDTH),
                (&on.a, &on.b, &mut on.sum, WIDTH),
            )
        }
    }
}

impl Contender for Shim {
    type Buffer = Buffer<u32>;
    type Graph = Graph;

    fn new() -> Result<Self> {
        Self::on("cuda:0")
    }

    fn sibling(&self) -> Result<Self> {
        Ok(Self {
            stream: self.stream.device().stream()?,
            kernel: self.kernel.clone(),
        })
    }

    fn guard(&self) -> Result<impl Sized + use<>> {
        Ok(self.stream.device().activate()?)
    }

    #[inline]
    fn alloc(&self, len: usize) -> Result<Self::Buffer> {
        Ok(self.stream.alloc(len)?)
    }

    fn send(&self, to: &mut Self::Buffer, from: &[u32]) -> Result<()> {
        Ok(self.stream.write(to, from)?)
    }

    fn read(&self, to: &mut [u32], from: &Self::Buffer) -> Result<()> {
        Ok(self.stream.read(to, from)?)
    }

    fn copy(&self, to: &mut Self::Buffer, from: &Self::Buffer) -> Result<()> {
        Ok(self.stream.copy(to, from)?)
    }

    #[inline]
    fn launch(&self, operands: &mut Operands<Self>) -> Result<()> {
        Ok(self.launch_on(&self.stream, operands)?)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    fn capture(&self, operands: &mut Operands<Self>, count: u32) -> Result<Graph> {
        let record =
            |stream: &Stream| (0..count).try_for_each(|_| self.launch_on(stream, operands));
        Ok(self.stream.device().capture(record)?)
    }

    fn replay(&self, graph: &Graph) -> Result<()> {
        Ok(self.stream.replay(graph)?)
    }
}
