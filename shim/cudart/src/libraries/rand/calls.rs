//! A `curandGenerator_t`, and the functions that take one.

use super::directions;
use super::ours::{Kind, Ours, Wanted};
use super::sobol::Sobol;
use super::status::{Result, Status};
use crate::api::Out;
use crate::context::Context;
use crate::driver::Driver;
use crate::error::{Error, unsupported};
use crate::handles::{Handle, Handles};
use crate::libraries::kernels::Kernels;
use crate::libraries::vendor::Library;
use crate::libraries::{export, submit};
use crate::platform;
use crate::queue::Queue;
use crate::stream::Stream;
use gpushim::abi::{self, Address, Isa};
use gpushim_locate::Tool;
use parking_lot::Mutex;
use std::sync::Arc;

/// As `curand.h` has it.
const VERSION: i32 = 10_309;
const QUASI_ORDERING: i32 = 201;

static GENERATORS: Handles<Arc<Mutex<Generator>>> = Handles::new();

/// A graph may keep it after `curandDestroyGenerator`.
struct Generator {
    /// `None` if it fills the host's memory, which a CPU device of its own then does for ours.
    stream: Option<Handle>,
    /// Before `maker`, since its drop waits for the device.
    kernels: Kernels,
    maker: Maker,
}

enum Maker {
    Vendor(Vendor),
    Ours(Ours),
    Sobol(Sobol),
}

/// A generator of cuRAND's.
struct Vendor {
    library: Library,
    handle: Handle,
}

/// Calls cuRAND's function of that name. It needs an `unsafe` block: the arguments are right for it.
macro_rules! forward {
    ($library:expr, $name:ident($($argument:expr => $of:ty),*)) => {{
        let function = $library.function::<unsafe extern "C" fn($($of),*) -> i32>(stringify!($name));
        match function.map(|function| function($($argument),*)) {
            Some(0) => Ok(()),
            status => Err(status.map_or(Status::INTERNAL_ERROR, Status)),
        }
    }};
}

impl Drop for Vendor {
    fn drop(&mut self) {
        // SAFETY: nothing else has the handle.
        _ = unsafe { forward!(self.library, curandDestroyGenerator(self.handle => Handle)) };
    }
}

fn create(out: Out<Handle>, generator: i32, on_host: bool) -> Result {
    out.check().map_err(|_| Status::NOT_INITIALIZED)?;
    let mut context = platform::enter()?;
    let is_nvidia = context.driver.isa() == Isa::NVIDIA;
    let maker = if is_nvidia && let Some(library) = Library::find(Tool::Curand) {
        let mut handle = 0;
        // SAFETY: both write a handle.
        unsafe {
            match on_host {
                true => {
                    forward!(library, curandCreateGeneratorHost(&mut handle => &mut Handle, generator => i32))
                }
                false => {
                    forward!(library, curandCreateGenerator(&mut handle => &mut Handle, generator => i32))
                }
            }
        }?;
        Maker::Vendor(Vendor { library, handle })
    } else if let Some(sobol) = Sobol::new(generator) {
        Maker::Sobol(sobol)
    } else {
        Maker::Ours(Ours::new(generator)?)
    };
    if on_host {
        let device = gpushim::Device::cpu().map_err(Error::from)?;
        context = Context::new(Driver { device, number: -1 })?;
    }
    let generator = Generator {
        stream: (!on_host).then_some(0),
        kernels: Kernels::new(context),
        maker,
    };
    out.offer(GENERATORS.add(Arc::new(Mutex::new(generator))));
    Ok(())
}

fn find(handle: Handle) -> Result<Arc<Mutex<Generator>>> {
    GENERATORS.get(handle).ok_or(Status::NOT_INITIALIZED)
}

/// Lets `work` use a generator in its stream's order. A host's generator has finished on return.
fn in_order(
    handle: Handle,
    work: impl Fn(&mut Maker, &mut Kernels, &Queue) -> Result + Send + Sync + 'static,
) -> Result {
    let shared = find(handle)?;
    let mut generator = shared.lock();
    let Some(stream) = generator.stream else {
        let Generator { maker, kernels, .. } = &mut *generator;
        let queue = kernels.context.legacy.queue.clone();
        return work(maker, kernels, &queue).and(queue.synchronize().map_err(Status::from));
    };
    drop(generator);
    submit(&Stream::get(stream)?, move |queue| {
        let Generator { maker, kernels, .. } = &mut *shared.lock();
        kernels.check(queue)?;
        let Maker::Vendor(Vendor { library, handle }) = *maker else {
            return work(maker, kernels, queue);
        };
        queue.push(|raw| {
            // SAFETY: the device is current, and has the stream.
            let set =
                unsafe { forward!(library, curandSetStream(handle => Handle, raw => abi::Stream)) };
            Ok(set.and_then(|()| work(maker, kernels, queue)))
        })?
    })
}

/// Exports functions that cuRAND's generators take as they are. The arms are for ours.
macro_rules! settings {
    ($(fn $name:ident($p:ident: $t:ty) { $($ours:pat => $body:expr,)* })*) => {$(export! {
        fn $name(generator: Handle, $p: $t) {
            match &mut find(generator)?.lock().maker {
                // SAFETY: the handle is the library's own.
                Maker::Vendor(it) => unsafe { forward!(it.library, $name(it.handle => Handle, $p => $t)) }?,
                $($ours => $body,)*
            }
            Ok(())
        }
    })*};
}

settings! {
    fn curandSetPseudoRandomGeneratorSeed(seed: u64) {
        Maker::Ours(ours) => ours.set_seed(seed),
        Maker::Sobol(_) => return Err(Status::TYPE_ERROR),
    }
    fn curandSetGeneratorOffset(offset: u64) {
        Maker::Ours(ours) => ours.set_offset(offset),
        Maker::Sobol(sobol) => sobol.offset = offset,
    }
    fn curandSetGeneratorOrdering(ordering: i32) {
        Maker::Ours(ours) => ours.set_ordering(ordering)?,
        Maker::Sobol(_) => (ordering == QUASI_ORDERING).then_some(()).ok_or(Status::OUT_OF_RANGE)?,
    }
    fn curandSetQuasiRandomGeneratorDimensions(dimensions: u32) {
        Maker::Ours(_) => return Err(Status::TYPE_ERROR),
        Maker::Sobol(sobol) => sobol.set_dimensions(dimensions as usize)?,
    }
}

/// Exports functions that draw a kind of number, of which some take a mean and a deviation.
macro_rules! draws {
    ($($name:ident $kind:ident $of:ident $(($mean:ident, $deviation:ident))?;)*) => {$(export! {
        fn $name(generator: Handle, to: Address, count: usize $(, $mean: $of, $deviation: $of)?) {
            let [mean, deviation, ..] = [$($mean.into(), $deviation.into(),)? 0.0, 1.0];
            let (kind, is_double) = (Kind::$kind, size_of::<$of>() == 8);
            let wanted = Wanted { to, count, kind, is_double, mean, deviation };
            // SAFETY: the program vouches for its memory.
            in_order(generator, move |maker, kernels, queue| unsafe {
                match maker {
                    Maker::Vendor(it) => forward!(it.library, $name(
                        it.handle => Handle, to => Address, count => usize $(, $mean => $of, $deviation => $of)?
                    )),
                    _ if count == 0 => Ok(()),
                    Maker::Ours(ours) => ours.generate(kernels, queue, wanted),
                    Maker::Sobol(sobol) => sobol.generate(kernels, queue, wanted),
                }
            })
        }
    })*};
}

draws! {
    curandGenerate Bits u32;
    curandGenerateLongLong Bits u64;
    curandGenerateUniform Uniform f32;
    curandGenerateUniformDouble Uniform f64;
    curandGenerateNormal Normal f32 (mean, deviation);
    curandGenerateNormalDouble Normal f64 (mean, deviation);
    curandGenerateLogNormal LogNormal f32 (mean, deviation);
    curandGenerateLogNormalDouble LogNormal f64 (mean, deviation);
}

export! {
    fn curandCreateGenerator(out: Out<Handle>, generator: i32) {
        create(out, generator, false)
    }

    fn curandCreateGeneratorHost(out: Out<Handle>, generator: i32) {
        create(out, generator, true)
    }

    fn curandDestroyGenerator(generator: Handle) {
        GENERATORS.remove(generator).map(drop).ok_or(Status::NOT_INITIALIZED)
    }

    fn curandGetVersion(version: Out<i32>) {
        version.set(VERSION).map_err(|_| Status::OUT_OF_RANGE)
    }

    fn curandSetStream(generator: Handle, stream: Handle) {
        if let Some(its) = &mut find(generator)?.lock().stream {
            *its = stream;
        }
        Ok(())
    }

    fn curandGenerateSeeds(generator: Handle) {
        in_order(generator, |maker, _, _| match maker {
            // SAFETY: the handle is the library's own.
            Maker::Vendor(it) => unsafe { forward!(it.library, curandGenerateSeeds(it.handle => Handle)) },
            Maker::Ours(ours) => {
                ours.restart();
                Ok(())
            }
            Maker::Sobol(_) => Ok(()),
        })
    }

    fn curandGetDirectionVectors32(out: Out<*const [u32; 32]>, set: i32) {
        give_vectors(out, set.wrapping_sub(101), &directions::NARROW)
    }

    fn curandGetDirectionVectors64(out: Out<*const [u64; 64]>, set: i32) {
        give_vectors(out, set.wrapping_sub(103), &directions::WIDE)
    }
}

/// Of each width's two sets, the second is scrambled.
fn give_vectors<T>(out: Out<*const T>, set: i32, vectors: &[T]) -> Result {
    match set {
        0 => return out.set(vectors.as_ptr()).map_err(|_| Status::OUT_OF_RANGE),
        1 => _ = unsupported("a scrambled set of direction vectors"),
        _ => {}
    }
    Err(Status::OUT_OF_RANGE)
}
