//! A kernel's arguments on their way from files to the device and back.

use crate::argument::Argument;
use crate::element::{Element, Family};
use crate::fenced::Fenced;
use crate::npy::{self, Array};
use crate::output::{Draft, Output};
use crate::terminal::{self, Usage};
use anyhow::{Context, Result, bail, ensure};
use gpushim::{Buffer, Kernel, Stream};
use std::path::Path;

/// Arguments whose files have been read, and found fit to write.
pub struct Operands(Vec<Operand>);

enum Operand {
    Scalar(Element, Vec<u8>),
    /// An array that starts zeroed has no bytes yet.
    Array(Array, Option<Output>),
}

/// [`Operands`] with their arrays on a device.
pub struct OnDevice<'a> {
    stream: &'a Stream,
    operands: Vec<Operand>,
    /// One for each array, in order.
    buffers: Vec<Fenced>,
}

impl Operands {
    /// No output may be the file `program`, or another output.
    pub fn read(arguments: &[Argument], program: &Path) -> Result<Self> {
        let mut operands = Vec::new();
        for argument in arguments {
            let output = |path: &Path| {
                let output = Output::new(path)?;
                let twice = outputs(&operands).any(|other| other.replaces(output.path()));
                ensure!(
                    !twice,
                    Usage(format!("two arguments would write {}", path.display()))
                );
                let message = format!(
                    "an output would replace the kernel's file {}",
                    path.display()
                );
                ensure!(!output.replaces(program), Usage(message));
                Ok(Some(output))
            };
            operands.push(match argument.clone() {
                Argument::Scalar(element, bytes) => Operand::Scalar(element, bytes),
                Argument::In(path) => Operand::Array(Array::open(&path)?, None),
                Argument::InOut(path) => Operand::Array(Array::open(&path)?, output(&path)?),
                Argument::Out {
                    path,
                    element,
                    shape,
                } => Operand::Array(
                    Array {
                        element,
                        shape,
                        bytes: Vec::new(),
                    },
                    output(&path)?,
                ),
            });
        }
        Ok(Self(operands))
    }

    /// Catches what the launch's own check of sizes lets through, such as `i32:2` for a `float`.
    pub fn check_types(&self, kernel: &Kernel) -> Result<()> {
        let info = kernel.info();
        let types = info
            .parameter_types
            .as_deref()
            .filter(|types| types.len() == self.0.len());
        for (index, (operand, declared)) in self.0.iter().zip(types.unwrap_or_default()).enumerate()
        {
            let place = format!("argument {} of `{}`", index + 1, info.name);
            let pointee = declared
                .strip_prefix('*')
                .and_then(|rest| rest.split(' ').nth(1));
            let wanted = pointee.unwrap_or(declared).parse::<Element>().ok();
            let differs = |given: Element| {
                let is_float = |element: Element| element.family == Family::Float;
                wanted.filter(|&w| w.bytes != given.bytes || is_float(w) != is_float(given))
            };
            match (operand, pointee) {
                // A null pointer is the one that can be typed.
                (Operand::Scalar(_, bytes), Some(_)) if bytes.iter().any(|&byte| byte != 0) => {
                    bail!("{place} is a pointer; give it an array, such as in:a.npy")
                }
                (Operand::Scalar(given, _), None) if let Some(wanted) = differs(*given) => {
                    bail!("{place} is {wanted}, not {given}; write it as {wanted}:VALUE")
                }
                (Operand::Array(..), None)
                    if let Some(wanted) = wanted.filter(|w| w.to_string() != "u64") =>
                {
                    bail!("{place} is a scalar, not an array; write it as {wanted}:VALUE")
                }
                // Some kernels are meant to see the same bytes as another type.
                (Operand::Array(array, _), Some(_))
                    if let Some(wanted) = differs(array.element) =>
                {
                    terminal::warn(format_args!(
                        "{place} points to {wanted}, and its array holds {}",
                        array.element
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn upload(mut self, stream: &Stream) -> Result<OnDevice<'_>> {
        let buffers = arrays(&mut self.0).map(|(array, _)| {
            let length = npy::byte_count(array.element, &array.shape).unwrap_or(usize::MAX);
            let mut buffer = Fenced::new(stream, length)?;
            match &*std::mem::take(&mut array.bytes) {
                [] => stream.fill(buffer.inside_mut()?, 0),
                bytes => stream.write(buffer.inside_mut()?, bytes),
            }?;
            Ok(buffer)
        });
        let buffers = buffers
            .collect::<Result<_>>()
            .context("the arrays do not fit on the device")?;
        Ok(OnDevice {
            stream,
            operands: self.0,
            buffers,
        })
    }
}

impl OnDevice<'_> {
    pub fn arguments(&mut self) -> gpushim::Result<Vec<gpushim::Argument<'_>>> {
        let mut buffers = self.buffers.iter_mut();
        let arguments = self.operands.iter().filter_map(|operand| match operand {
            Operand::Scalar(_, bytes) => Some(Ok(gpushim::Argument::raw(bytes))),
            Operand::Array(..) => Some(buffers.next()?.inside_mut().map(gpushim::Argument::writes)),
        });
        arguments.collect()
    }

    /// Fails if the kernel wrote just outside an array.
    pub fn check_bounds(&self) -> Result<()> {
        let arrays = (1..)
            .zip(&self.operands)
            .filter_map(|(number, operand)| match operand {
                Operand::Array(array, _) => Some((number, array)),
                Operand::Scalar(..) => None,
            });
        for ((number, array), buffer) in arrays.zip(&self.buffers) {
            if let Some(place) = buffer.breach(self.stream)? {
                bail!(
                    "the kernel wrote {place} of argument {number}, an array of {} {}; check its \
                     length, the scalars, --grid and --block. No file was changed.",
                    array.shape.iter().product::<usize>(),
                    array.element
                );
            }
        }
        Ok(())
    }

    /// Each array that has an output file, and its buffer.
    fn results(&mut self) -> impl Iterator<Item = (&mut Array, &mut Fenced)> {
        let all = arrays(&mut self.operands).zip(&mut self.buffers);
        all.filter_map(|((array, output), buffer)| output.map(|_| (array, buffer)))
    }

    /// Copies of what the kernel is to change, for [`restore`](Self::restore).
    pub fn snapshot(&mut self) -> Result<Vec<Buffer<u8>>> {
        let stream = self.stream;
        let copies = self.results().map(|(_, buffer)| {
            let mut copy = stream.alloc(buffer.inside()?.len())?;
            stream.copy(&mut copy, buffer.inside()?)?;
            Ok(copy)
        });
        copies.collect()
    }

    pub fn restore(&mut self, snapshot: &[Buffer<u8>]) -> Result<()> {
        let stream = self.stream;
        Ok(self
            .results()
            .zip(snapshot)
            .try_for_each(|((_, buffer), copy)| stream.copy(buffer.inside_mut()?, copy))?)
    }

    /// Keeps the results as they are now, for [`save`](Self::save).
    pub fn download(&mut self) -> Result<()> {
        let stream = self.stream;
        for (array, buffer) in self.results() {
            array.bytes = stream.download(buffer.inside()?)?;
        }
        Ok(())
    }

    /// Writes every output file, or none.
    pub fn save(mut self) -> Result<()> {
        let drafts = arrays(&mut self.operands)
            .filter_map(|(array, output)| Some(output?.draft(|file| array.write(file))));
        drafts
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .try_for_each(Draft::commit)
    }
}

fn arrays(operands: &mut [Operand]) -> impl Iterator<Item = (&mut Array, Option<&Output>)> {
    operands.iter_mut().filter_map(|operand| match operand {
        Operand::Array(array, output) => Some((array, output.as_ref())),
        Operand::Scalar(..) => None,
    })
}

fn outputs(operands: &[Operand]) -> impl Iterator<Item = &Output> {
    operands.iter().filter_map(|operand| match operand {
        Operand::Array(_, output) => output.as_ref(),
        Operand::Scalar(..) => None,
    })
}
