//! CUDA memory, and kernels over the datatypes' normal form.
//!
//! The crate links to nothing of NVIDIA's and never loads the driver: it uses the one that the program has loaded.
//! After [`install`], a [`Buffer`](tutti_datatype::Buffer) over device memory packs, unpacks, copies and reduces through
//! it. Those who want more than that queue [`Work`] on [`View`]s, show memory to other processes with a [`Card`], and
//! pass long streams through the host with a [`Relay`].

mod buffers;
mod driver;
mod gpu;
mod memory;
mod presence;
mod ptx;
mod relay;
mod table;
mod view;
mod work;

pub use memory::{Card, StandIn};
pub use presence::{install, is_supported};
pub use ptx::Formula;
pub use relay::Relay;
pub use view::View;
pub use work::Work;
