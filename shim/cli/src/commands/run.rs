//! `gpushim run`.

use crate::argument::Argument;
use crate::choice::{self, DeviceOption};
use crate::files::Files;
use crate::operands::Operands;
use crate::program::{Program, SourceOptions};
use crate::start::Start;
use crate::terminal::{self, Format};
use anyhow::Result;
use gpushim::{Bundle, Device, ErrorKind, Grid, Kernel, Module, Source, Stream};
use gpushim_bundle::{Contents, Image};
use gpushim_compile::BundleBuilder;
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Arguments of the kernel:
  i32:5  u64:7  f32:2.5    a scalar: i8 to i64, u8 to u64, f16 to f64, bool:true, c64:1,-2
  in:a.npy                 an array that the kernel reads
  inout:a.npy              an array that is written back to its file
  out:c.npy:f32:1024       a zeroed array that is written to a file; 32x32 gives it a shape
  raw:in:a.npy             an array whose bytes the kernel is meant to see as another type

Examples:
  gpushim run k.cu saxpy --grid 4 --block 256 i32:1000 f32:2 in:x.npy inout:y.npy
  gpushim run k.gpushim 'ns::sum<float, 4>' --grid 8 --block 256 --shared 1024 \\
      --device gpu --repeat 100 in:x.npy out:sums.npy:f32:8";

const MOST_REPEATS: i64 = 10_000_000;

/// Launch a kernel from a source file, a bundle or a vendor's image, on .npy arrays
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// Source, a bundle, PTX, a cubin, a fatbin or an AMD code object
    file: PathBuf,
    /// The kernel's name as written in C++
    kernel: String,
    /// The kernel's arguments, in order; see below
    #[arg(value_name = "ARG", value_parser = Argument::parser())]
    arguments: Vec<Argument>,
    /// Blocks in the grid
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent)]
    grid: [u64; 3],
    /// Threads in a block
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extent)]
    block: [u64; 3],
    /// Dynamic shared memory for each block
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: usize,
    #[command(flatten)]
    device: DeviceOption,
    /// Time this many more launches; the output files still hold the result of one
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=MOST_REPEATS))]
    repeat: u32,
    /// Look for bad accesses, races and unset values, on the CPU; with a finding, write no file
    #[arg(long)]
    pub check: bool,
    #[command(flatten)]
    pub format: Format,
    #[command(flatten)]
    options: SourceOptions,
}

fn extent(text: &str) -> Result<[u64; 3], &'static str> {
    let sizes = text.split([',', 'x', 'X']).map(|size| {
        // "1,024" would otherwise be a second dimension.
        let size = Some(size.trim()).filter(|size| !size.starts_with('0'))?;
        size.parse().ok()
    });
    match sizes.collect::<Option<Vec<_>>>().as_deref() {
        Some(&[x]) => Ok([x, 1, 1]),
        Some(&[x, y]) => Ok([x, y, 1]),
        Some(&[x, y, z]) => Ok([x, y, z]),
        _ => Err("give one to three whole numbers above 0, such as 1024 or 16,16"),
    }
}

#[derive(Serialize)]
pub struct Report {
    device: String,
    device_name: String,
    kernel: String,
    /// Of the repeats or, with none, of the one launch.
    median_ms: f64,
    min_ms: f64,
    timed_launches: usize,
    /// Under the checker, which makes any finding an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    findings: Option<[(); 0]>,
}

impl Run {
    pub fn run(&self) -> Result<Report> {
        let program = Program::open(&self.file, &self.options)?;
        let mut files = Files::default();
        files.reads(&self.file, "the kernel's file")?;
        let operands = Operands::read(&self.arguments, &mut files)?;
        let module = self.load(&program)?;
        files.includes(module.files())?;
        files.runs_itself()?;
        let kernel = module.kernel(self.kernel.trim())?;
        if let Some(types) = parameter_types(&kernel, &program) {
            operands.check_types(&kernel.info().name, &types)?;
        }
        let stream = kernel.device().stream()?;
        let mut operands = operands.upload(&stream)?;
        // A driver has no address for a variable that it has optimised away.
        let variables = (module.global_symbols()).filter_map(|symbol| module.global(symbol).ok());
        let memory = operands.buffers().chain(variables);
        let start = Start::keep(&stream, memory.take_while(|_| self.repeat > 0))?;
        if !kernel.device().info().gpu {
            crate::os::blame_faults_on_the_kernel();
        }

        let first = self.launch(&stream, &kernel, &operands.arguments()?)?;
        operands.check_bounds()?;
        operands.download()?;
        let mut changes = start.changes(&stream)?;
        let repeats = (0..self.repeat).map(|_| {
            changes.undo(&stream)?;
            self.launch(&stream, &kernel, &operands.arguments()?)
        });
        let times = repeats.collect::<Result<Vec<_>>>()?;
        operands.save()?;
        Ok(Report::new(
            &kernel,
            if times.is_empty() { vec![first] } else { times },
        ))
    }

    fn load(&self, program: &Program) -> Result<Module> {
        Ok(match program {
            Program::Source(source) => self.compile(source)?,
            Program::Bundle(bundle) => {
                let device = self.choose(Some(bundle))?;
                // SAFETY: the user asked to run this file.
                let load = |device: &Device| unsafe { device.load_bundle(bundle) };
                if bundle.source.is_none() && bundle.images_for(std::env::consts::ARCH).is_empty() {
                    load(&device)?
                } else {
                    self.or_on_the_cpu(&device, load)?
                }
            }
            Program::Image(code, targets) => {
                let images = targets.iter().map(|target| {
                    Image::from_parts(target.clone(), &code[..], Contents::default())
                });
                let as_bundle =
                    Some(Bundle::new(images.collect())).filter(|bundle| !bundle.images.is_empty());
                // SAFETY: as above.
                unsafe { self.choose(as_bundle.as_ref())?.load_image(code) }?
            }
        })
    }

    fn choose(&self, bundle: Option<&Bundle>) -> Result<Device> {
        let choice = self.device.choose(bundle)?;
        for other in choice
            .passed_over
            .iter()
            .filter(|other| choice::is_news(other))
        {
            terminal::warn(format_args!("not using {}: {}", other.name, other.reason));
        }
        Ok(choice.device)
    }

    fn compile(&self, source: &Source) -> Result<Module> {
        self.or_on_the_cpu(&self.choose(None)?, |device| {
            let _progress = terminal::progress(format!("compiling for {}", device.id()));
            // The CPU then compiles no other. A GPU compiles all, and one cache entry serves each.
            match self.kernel.contains('<') || !device.info().gpu {
                true => device.compile(source.clone().kernel(self.kernel.trim())),
                false => device.compile(source),
            }
        })
    }

    /// If any device will do, the CPU stands in for a GPU that has no compiler which suits its chip
    /// and driver, or whose driver is too old for the code.
    fn or_on_the_cpu(
        &self,
        device: &Device,
        load: impl Fn(&Device) -> gpushim::Result<Module>,
    ) -> Result<Module> {
        use ErrorKind::{IncompatibleImage, NotFound, Unsupported};
        match load(device) {
            Err(error)
                if matches!(error.kind(), NotFound | Unsupported | IncompatibleImage)
                    && device.info().gpu
                    && self.device.is_auto() =>
            {
                terminal::warn(format_args!(
                    "not using {}: {}",
                    device.id(),
                    error.message().lines().next().unwrap_or_default()
                ));
                Ok(load(&Device::cpu()?)?)
            }
            outcome => Ok(outcome?),
        }
    }

    /// Runs the kernel once, and tells how many milliseconds it took.
    fn launch(
        &self,
        stream: &Stream,
        kernel: &Kernel,
        arguments: &[gpushim::Argument],
    ) -> Result<f64> {
        let grid = Grid::new(self.grid, self.block).shared_memory(self.shared);
        let start = stream.record()?;
        // SAFETY: the user asked to run this kernel on these arguments.
        unsafe { stream.launch(kernel, grid, arguments) }?;
        let end = stream.record()?;
        stream.synchronize()?;
        Ok(end.elapsed_since(&start)?.as_secs_f64() * 1e3)
    }
}

/// Each parameter's type, with a pointer to vectors as one to their parts.
fn parameter_types(kernel: &Kernel, program: &Program) -> Option<Vec<String>> {
    let plain = |(name, part): (&String, &Option<String>)| match part {
        Some(part) => format!("*mut {part}"),
        None => name.clone(),
    };
    let (info, device) = (kernel.info(), kernel.device().info());
    if let Some(types) = &info.parameter_types {
        return Some(types.iter().zip(&info.parameter_parts).map(plain).collect());
    }
    // A GPU's image does not tell those of an `extern "C"` kernel, and a bundle finds them out.
    let Program::Source(source) = program else {
        return None;
    };
    let builder = BundleBuilder::new(source.clone()).target(&device.arch);
    let bundle = builder.ok()?.build(|_| {}).ok()?.bundle;
    let listed = bundle.images.first()?.contents.kernel(&info.name).ok()?;
    (listed.parameters.iter().flatten())
        .map(|p| Some(plain((p.type_name.as_ref()?, &p.part))))
        .collect()
}

impl Report {
    fn new(kernel: &Kernel, mut times: Vec<f64>) -> Self {
        times.sort_by(f64::total_cmp);
        let count = times.len();
        Self {
            device: kernel.device().id().into(),
            device_name: kernel.device().info().name.clone(),
            kernel: kernel.info().name.clone(),
            median_ms: times[(count - 1) / 2].midpoint(times[count / 2]),
            min_ms: times[0],
            timed_launches: count,
            findings: gpushim::is_checking().then_some([]),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} on {} ({}): {:.4} ms",
            self.kernel, self.device, self.device_name, self.median_ms
        )?;
        if self.timed_launches > 1 {
            write!(f, ", the median of {} launches", self.timed_launches)?;
        }
        if self.findings.is_some() {
            write!(f, "; the checker has no findings")?;
        }
        Ok(())
    }
}
