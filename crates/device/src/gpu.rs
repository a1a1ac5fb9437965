//! What Tutti keeps for each CUDA context whose memory it has been given.

use crate::driver::{Driver, Handle};
use crate::memory::{Allocation, Imports, Pool};
use crate::ptx::Kernel;
use crate::table::Tables;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::ffi::CString;
use std::sync::Mutex;
use tutti_base::{Result, lock};

/// Each kind of work has a stream, since each has an engine of its own on the device.
#[derive(Clone, Copy)]
pub enum Direction {
    Within,
    ToHost,
    FromHost,
}

/// A context, which the program owns, and Tutti's belongings in it. They end with the context.
pub struct Gpu {
    pub driver: &'static Driver,
    context: Handle,
    /// Unlike the handle, it is new after the device has been reset.
    pub context_id: u64,
    /// The same in every process, whichever devices each can see.
    pub uuid: [u8; 16],
    /// The driver lets one context on each device map another process's memory. The first that Tutti meets does.
    pub may_import: bool,
    streams: [Handle; 3],
    kernels: Mutex<FxHashMap<Kernel, Handle>>,
    pub scratch: Pool,
    pub pinned: Pool,
    pub tables: Tables,
    pub imports: Imports,
}

/// While it lives, a context is the calling thread's current one.
pub struct Current(&'static Driver);

impl Current {
    pub fn new(driver: &'static Driver, context: Handle) -> Result<Self> {
        // SAFETY: the driver checks the handle.
        unsafe { (driver.push_context)(context) }.check("enter the buffer's context").map(|()| Self(driver))
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: it undoes the push in `new`.
        _ = unsafe { (self.0.pop_context)(&mut 0) };
    }
}

impl Gpu {
    /// The one that works on `allocation`.
    pub fn of(driver: &'static Driver, allocation: &Allocation) -> Result<&'static Self> {
        static ALL: Mutex<Vec<&'static Gpu>> = Mutex::new(Vec::new());
        let context =
            if allocation.context == 0 { primary_context(driver, allocation.device)? } else { allocation.context };
        let mut id = 0;
        // SAFETY: the driver checks the handle.
        unsafe { (driver.context_id)(context, &mut id) }.check("identify the buffer's context")?;
        let mut all = lock(&ALL);
        if let Some(gpu) = all.iter().rfind(|gpu| gpu.context_id == id) {
            return Ok(gpu);
        }
        let gpu = Box::leak(Box::new(Self::new(driver, context, id, allocation.device)?));
        gpu.may_import = all.iter().find(|first| first.uuid == gpu.uuid).is_none_or(|first| first.context == context);
        all.push(gpu);
        Ok(gpu)
    }

    fn new(driver: &'static Driver, context: Handle, context_id: u64, device: i32) -> Result<Self> {
        // The streams neither wait for the program's nor queue behind them. The driver clamps the priority.
        const NON_BLOCKING: u32 = 1;
        const MOST_URGENT: i32 = -100;
        let (_current, mut uuid, mut streams) = (Current::new(driver, context)?, [0; 16], [0; 3]);
        // SAFETY: the driver writes only to the places given.
        unsafe {
            (driver.device_uuid)(&mut uuid, device).check("identify the device")?;
            for stream in &mut streams {
                (driver.create_stream)(stream, NON_BLOCKING, MOST_URGENT).check("create a stream")?;
            }
        }
        let (kernels, tables, imports) = Default::default();
        let (scratch, pinned) = (Pool::on_device(), Pool::pinned());
        Ok(Self {
            driver,
            context,
            context_id,
            uuid,
            may_import: false,
            streams,
            kernels,
            scratch,
            pinned,
            tables,
            imports,
        })
    }

    pub fn enter(&self) -> Result<Current> {
        Current::new(self.driver, self.context)
    }

    pub fn stream(&self, direction: Direction) -> Handle {
        self.streams[direction as usize]
    }

    /// The driver compiles a kernel at its first use. The context must be current.
    pub fn function(&self, kernel: Kernel) -> Result<Handle> {
        match lock(&self.kernels).entry(kernel) {
            Entry::Occupied(known) => Ok(*known.get()),
            Entry::Vacant(place) => {
                let (text, mut module, mut function) = (CString::new(kernel.text()).expect("PTX is text"), 0, 0);
                // SAFETY: both strings end in a zero.
                unsafe {
                    (self.driver.load_module)(&mut module, text.as_ptr()).check("compile a kernel")?;
                    (self.driver.find_function)(&mut function, module, Kernel::NAME.as_ptr()).check("find a kernel")?;
                }
                Ok(*place.insert(function))
            }
        }
    }
}

/// Memory from pools and from the virtual-memory calls belongs to a device, and to no context.
fn primary_context(driver: &Driver, device: i32) -> Result<Handle> {
    static RETAINED: Mutex<Vec<(i32, Handle)>> = Mutex::new(Vec::new());
    let mut retained = lock(&RETAINED);
    if let Some(&(_, context)) = retained.iter().find(|(known, _)| *known == device) {
        return Ok(context);
    }
    let mut context = 0;
    // SAFETY: the driver checks the device.
    unsafe { (driver.retain_primary_context)(&mut context, device) }.check("find the device's context")?;
    retained.push((device, context));
    Ok(context)
}
