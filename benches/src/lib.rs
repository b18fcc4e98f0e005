//! The three ways to drive a GPU that the benchmark compares, behind one trait.

mod contenders {
    pub mod bare;
    pub mod cudarc;
    pub mod shim;
}

pub use contenders::{bare::Bare, cudarc::Cudarc, shim::Shim};

use anyhow::{Result, ensure};

/// How many threads the kernel has, and how many elements each of its buffers.
const WIDTH: u32 = 32;

/// A created stream and the `add` kernel, used as that API's manual suggests.
pub trait Contender: Sized + Send + 'static {
    /// Device memory of `u32`s.
    type Buffer: Send;
    /// Captured launches.
    type Graph;

    /// Opens the first NVIDIA GPU.
    fn new() -> Result<Self>;
    /// Another stream, with the same loaded kernel.
    fn sibling(&self) -> Result<Self>;
    /// Keeps the device current on this thread while the result lives.
    fn guard(&self) -> Result<impl Sized + use<Self>>;
    /// Allocates `len` elements, in stream order.
    fn alloc(&self, len: usize) -> Result<Self::Buffer>;
    /// Uploads pageable memory, which need not have arrived when this returns.
    fn send(&self, to: &mut Self::Buffer, from: &[u32]) -> Result<()>;
    /// Downloads into pageable memory, and waits until it has arrived.
    fn read(&self, to: &mut [u32], from: &Self::Buffer) -> Result<()>;
    /// Queues a copy within the device.
    fn copy(&self, to: &mut Self::Buffer, from: &Self::Buffer) -> Result<()>;
    /// Queues the kernel, with three buffers and a scalar.
    fn launch(&self, operands: &mut Operands<Self>) -> Result<()>;
    /// Waits for the stream.
    fn synchronize(&self) -> Result<()>;
    /// Records `count` such launches.
    fn capture(&self, operands: &mut Operands<Self>, count: u32) -> Result<Self::Graph>;
    /// Queues them, while their operands are alive.
    fn replay(&self, graph: &Self::Graph) -> Result<()>;

    /// Uploads pageable memory, and waits until it has arrived.
    fn write(&self, to: &mut Self::Buffer, from: &[u32]) -> Result<()> {
        self.send(to, from)?;
        self.synchronize()
    }

    /// A new buffer that holds `from`.
    fn upload(&self, from: &[u32]) -> Result<Self::Buffer> {
        let mut buffer = self.alloc(from.len())?;
        self.send(&mut buffer, from)?;
        Ok(buffer)
    }
}

/// The kernel's three buffers.
pub struct Operands<C: Contender> {
    a: C::Buffer,
    b: C::Buffer,
    sum: C::Buffer,
}

impl<C: Contender> Operands<C> {
    /// Buffers with which each launch adds `i + 1` to element `i` of the sum.
    pub fn new(contender: &C) -> Result<Self> {
        Ok(Self {
            a: contender.upload(&Vec::from_iter(0..WIDTH))?,
            b: contender.upload(&[1; WIDTH as usize])?,
            sum: contender.upload(&[0; WIDTH as usize])?,
        })
    }

    /// Checks that the kernel has run over all the elements that many times.
    pub fn check(&self, contender: &C, launches: u32) -> Result<()> {
        let mut sums = [0; WIDTH as usize];
        contender.read(&mut sums, &self.sum)?;
        let expected = (1..=WIDTH).map(|step| step.wrapping_mul(launches));
        ensure!(expected.eq(sums), "{launches} launches gave {sums:?}");
        Ok(())
    }
}

/// Runs the kernel once, checks its result, and says so on standard output.
pub fn first_result<C: Contender>(contender: C) -> Result<()> {
    let _guard = contender.guard()?;
    let mut operands = Operands::new(&contender)?;
    contender.launch(&mut operands)?;
    operands.check(&contender, 1)?;
    println!("right");
    Ok(())
}
