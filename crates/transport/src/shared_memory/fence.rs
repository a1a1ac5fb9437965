//! Fences in pairs of unequal cost. A light one is free; a heavy one makes the kernel turn every light one, wherever
//! it may be running, into a full fence. The side that runs often takes the light one.

use rustix::thread::{MembarrierCommand, membarrier};
use std::sync::OnceLock;

/// The frequent side.
#[inline(always)]
pub fn light() {
    #[cfg(test)]
    loom::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
    std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
}

/// Enrols this process for both heavy fences, and says whether the kernel offers them.
pub fn is_available() -> bool {
    static ENROLLED: OnceLock<bool> = OnceLock::new();
    let commands = [MembarrierCommand::RegisterPrivateExpedited, MembarrierCommand::RegisterGlobalExpedited];
    *ENROLLED.get_or_init(|| commands.into_iter().all(|command| membarrier(command).is_ok()))
}

/// The rare side, against this process's threads. False if the kernel refused.
pub fn heavy_in_process() -> bool {
    membarrier(MembarrierCommand::PrivateExpedited).is_ok()
}

/// The rare side, against all enrolled processes. False if the kernel refused.
pub(super) fn heavy_on_node() -> bool {
    membarrier(MembarrierCommand::GlobalExpedited).is_ok()
}
