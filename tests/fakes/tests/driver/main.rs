//! The fakes answer as real drivers do, and notice what they claim to notice.

mod answers;
mod rules;

use gpushim_fakes::{Fake, Loaded, Setup};

const PTX: &str = ".version 8.0\n.target sm_75\n.address_size 64\n\
    .visible .entry add(.param .u64 a, .param .u64 b, .param .u64 c, .param .u32 n) { ret; }\n\0";

/// A loaded fake, called by name. All of a driver's parameters are integers or pointers.
struct Driver {
    loaded: Loaded,
    _fake: Fake,
}

/// A pointer as an argument.
fn at<T: ?Sized>(value: *const T) -> usize {
    value.expose_provenance()
}

impl Driver {
    fn new(setup: Setup) -> Self {
        let fake = setup.install();
        let loaded = fake.load();
        Self {
            loaded,
            _fake: fake,
        }
    }

    /// A CUDA driver with device 0's context current.
    fn started(setup: Setup) -> Self {
        let driver = Self::new(setup);
        driver.ok("cuInit", &[0]);
        driver.enter(0);
        driver
    }

    fn enter(&self, device: usize) {
        let context = self.get("cuDevicePrimaryCtxRetain", &[device]);
        self.ok("cuCtxSetCurrent", &[context]);
    }

    fn call(&self, symbol: &str, arguments: &[usize]) -> i32 {
        type U = usize;
        type Entry = unsafe extern "C" fn(U, U, U, U, U, U, U, U, U, U, U) -> i32;
        let [a, b, c, d, e, f, g, h, i, j, k] =
            std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        // SAFETY: on x86-64 a C function ignores arguments past its own, and the tests give valid
        // pointers.
        unsafe {
            self.loaded.symbol::<Entry>(symbol).expect(symbol)(a, b, c, d, e, f, g, h, i, j, k)
        }
    }

    #[track_caller]
    fn ok(&self, symbol: &str, arguments: &[usize]) {
        assert_eq!(self.call(symbol, arguments), 0, "{symbol}");
    }

    /// Makes a call whose first parameter receives the result.
    fn try_get(&self, symbol: &str, arguments: &[usize]) -> Result<usize, i32> {
        let mut result = 0;
        match self.call(symbol, &[&[at(&raw mut result)], arguments].concat()) {
            0 => Ok(result),
            code => Err(code),
        }
    }

    #[track_caller]
    fn get(&self, symbol: &str, arguments: &[usize]) -> usize {
        self.try_get(symbol, arguments).expect(symbol)
    }

    fn kernel(&self, ptx: &str) -> usize {
        let module = self.get("cuModuleLoadData", &[at(ptx)]);
        self.get("cuModuleGetFunction", &[module, at(c"add")])
    }

    fn launch(&self, kernel: usize, grid: usize, block: usize, shared: usize) -> i32 {
        let arguments = [&0u64; 4];
        let shape = [kernel, grid, 1, 1, block, 1, 1, shared, 0, at(&arguments)];
        self.call("cuLaunchKernel", &shape)
    }
}
