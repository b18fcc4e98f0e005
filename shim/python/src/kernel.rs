//! `gpushim.Kernel`, and what `kernel[grid, block]` gives.

use crate::code::{Code, Functions};
use crate::launch::{self, Function, Shape};
use crate::place::Place;
use crate::{lock, wait};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use std::sync::Arc;

const USAGE: &str =
    "launch a kernel as kernel[grid, block](*args), or with [grid, block, shared_bytes]";

/// A `__global__` function. Launch it as `kernel[grid, block](*args)`.
///
/// `grid` and `block` are integers, or tuples of up to three. A third item gives each block that
/// many bytes of dynamic shared memory. The kernel runs on the device of its arrays.
#[pyclass(frozen, module = "gpushim")]
pub struct Kernel {
    /// The module that it belongs to.
    #[pyo3(get)]
    module: Py<PyAny>,
    /// The name that it was asked for by.
    #[pyo3(get)]
    pub name: String,
    code: Py<Code>,
    functions: Functions,
}

/// A kernel with its grid and block. Call it with the kernel's arguments, as often as you like.
#[pyclass(frozen, module = "gpushim")]
pub struct Launcher {
    kernel: Py<Kernel>,
    shape: Shape,
}

#[pymethods]
impl Kernel {
    #[new]
    fn new(module: Bound<'_, PyAny>, name: String) -> PyResult<Self> {
        let code = module.getattr("_code")?.cast_into::<Code>()?.unbind();
        Ok(Self {
            module: module.unbind(),
            functions: code.get().kernel(&name),
            name,
            code,
        })
    }

    fn __getitem__(this: &Bound<'_, Self>, key: &Bound<'_, PyAny>) -> PyResult<Launcher> {
        let key = key
            .cast::<PyTuple>()
            .ok()
            .filter(|key| matches!(key.len(), 2 | 3));
        let key = key.ok_or_else(|| PyTypeError::new_err(USAGE))?;
        let shape = Shape {
            blocks: extent(&key.get_item(0)?, "the grid")?,
            threads: extent(&key.get_item(1)?, "the block")?,
            shared_bytes: match key.len() {
                3 => size(&key.get_item(2)?, "the shared memory")?,
                _ => 0,
            },
        };
        let kernel = this.clone().unbind();
        Ok(Launcher { kernel, shape })
    }

    #[pyo3(signature = (*_arguments))]
    fn __call__(&self, _arguments: &Bound<'_, PyTuple>) -> PyResult<()> {
        Err(PyTypeError::new_err(USAGE))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
        let find = self.module.bind(py).getattr("kernel")?;
        Ok((find, (self.name.clone(),)))
    }

    fn __repr__(&self) -> String {
        format!("<gpushim.Kernel {}>", self.name)
    }
}

#[pymethods]
impl Launcher {
    #[pyo3(signature = (*arguments))]
    fn __call__(&self, arguments: &Bound<'_, PyTuple>) -> PyResult<()> {
        launch::launch(self.kernel.get(), &self.shape, arguments)
    }
}

impl Kernel {
    pub fn on(&self, py: Python<'_>, place: &'static Place) -> PyResult<Arc<Function>> {
        let is_here = |function: &&Arc<Function>| std::ptr::eq(function.place, place);
        if let Some(function) = lock(&self.functions).iter().rfind(is_here) {
            return Ok(function.clone());
        }
        let (loaded, name) = (self.code.get().on(py, place)?, self.name.clone());
        let prints = loaded.prints;
        let found = wait::in_background(py, move || loaded.kernel(&name))?;
        let (kernel, parameters) = place.check(py, found)?;
        if self.name.contains('<') {
            place.keep_instance(&kernel);
        }
        let function = Arc::new(Function::new(place, kernel, parameters, prints));
        lock(&self.functions).push(function.clone());
        Ok(function)
    }

    /// What its parameters are made of. `name` is its name in C++.
    pub fn shapes(
        &self,
        py: Python<'_>,
        place: &'static Place,
        name: &str,
    ) -> PyResult<Option<Vec<u32>>> {
        let loaded = self.code.get().on(py, place)?;
        let (name, asked) = (name.to_owned(), self.name.clone());
        wait::in_background(py, move || loaded.shapes(&name, &asked))
    }

    /// Each of `count` parameters as the source declares it, or nothing if it does not plainly.
    pub fn declarations(&self, py: Python<'_>, count: usize) -> Vec<String> {
        let ask = || {
            let signatures = py.import("gpushim._signatures")?;
            let arguments = (self.code.call_method0(py, "texts")?, &self.name, count);
            signatures.call_method1("parameters", arguments)?.extract()
        };
        ask().unwrap_or_default()
    }
}

fn size(object: &Bound<'_, PyAny>, what: &str) -> PyResult<u64> {
    object.extract().map_err(|error: PyErr| {
        match error.is_instance_of::<PyOverflowError>(object.py()) {
            true => PyValueError::new_err(format!("{what} cannot have a size of {object}")),
            false => PyTypeError::new_err(format!("{what} takes integers, and got {object:?}")),
        }
    })
}

fn extent(object: &Bound<'_, PyAny>, what: &str) -> PyResult<[u64; 3]> {
    let mut sizes = [1; 3];
    if !object.is_instance_of::<PyTuple>() && !object.is_instance_of::<PyList>() {
        sizes[0] = size(object, what)?;
        return Ok(sizes);
    }
    let dimensions = object.len()?;
    if !(1..=3).contains(&dimensions) {
        let message = format!("{what} has one to three dimensions, and got {object}");
        return Err(PyValueError::new_err(message));
    }
    for (axis, slot) in sizes[..dimensions].iter_mut().enumerate() {
        *slot = size(&object.get_item(axis)?, what)?;
    }
    Ok(sizes)
}
