//! Versions, the processor's name and the clock.

use crate::prelude::*;
use rustix::time::{ClockId, Timespec, clock_getres, clock_gettime};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

pub(crate) fn get_version(call: &Call, version: Out<i32>, subversion: Out<i32>) -> Result<()> {
    version.set(MPI_VERSION.int(call.flavor()));
    subversion.set(MPI_SUBVERSION.int(call.flavor()));
    Ok(())
}

pub(crate) fn get_library_version(call: &Call, version: StringOut, length: Out<usize>) -> Result<()> {
    let abi = if call.flavor() == Flavor::Mpich { "MPICH" } else { "standard" };
    length.set(version.set(format!("Tutti {} (MPI 5.0, {abi} ABI)", env!("CARGO_PKG_VERSION"))));
    Ok(())
}

pub(crate) fn get_processor_name(name: StringOut, length: Out<usize>) -> Result<()> {
    length.set(name.set(OsStr::from_bytes(rustix::system::uname().nodename().to_bytes())));
    Ok(())
}

#[inline]
pub(crate) fn wtime() -> f64 {
    seconds(clock_gettime(ClockId::Monotonic))
}

pub(crate) fn wtick() -> f64 {
    // The clock counts from boot, so after some months a double is coarser than the clock.
    let now = wtime();
    seconds(clock_getres(ClockId::Monotonic)).max(now.next_up() - now)
}

#[inline]
fn seconds(time: Timespec) -> f64 {
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

/// It is there for profilers to replace; the standard has the library itself do nothing.
pub(crate) fn pcontrol(_level: i32) -> Result<()> {
    Ok(())
}

pub(crate) fn mpix_query_cuda_support() -> i32 {
    tutti_device::is_supported().into()
}

pub(crate) fn mpix_gpu_query_support(gpu_type: i32, is_supported: Out<bool>) -> Result<()> {
    // As in `mpix.h`.
    const CUDA: i32 = 0;
    const HIP: i32 = 2;
    let choices = "MPIX_GPU_SUPPORT_CUDA, MPIX_GPU_SUPPORT_ZE or MPIX_GPU_SUPPORT_HIP";
    ensure!((CUDA..=HIP).contains(&gpu_type), Arg, "gpu_type: {gpu_type} is unknown; give {choices}");
    is_supported.set(gpu_type == CUDA && tutti_device::is_supported());
    Ok(())
}

/// Whether buffers may be in the memory of AMD's or Intel's GPUs.
pub(crate) fn never_supported() -> i32 {
    0
}
