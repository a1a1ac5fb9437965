//! Partitioned transfers by rank. `partitions` must cover `buffer`.

use crate::Communicator;
use tutti_base::Result;
use tutti_datatype::Buffer;
use tutti_engine::{PartitionedReceive, PartitionedSend, Partitions};

impl Communicator {
    /// Prepares a partitioned send. It does not wait for the receiver.
    pub fn partitioned_send(
        &self,
        buffer: Buffer,
        partitions: Partitions,
        to: Option<usize>,
        tag: i32,
    ) -> Result<PartitionedSend> {
        let to = to.map(|rank| self.peer(rank)).transpose()?;
        PartitionedSend::new(self.engine(), buffer, partitions, to, self.envelope(self.rank(), tag)?)
    }

    /// Prepares a partitioned receive. It does not wait for the sender.
    pub fn partitioned_receive(
        &self,
        buffer: Buffer,
        partitions: Partitions,
        source: Option<usize>,
        tag: i32,
    ) -> Result<PartitionedReceive> {
        let from = source.map(|rank| self.peer(rank)).transpose()?;
        PartitionedReceive::new(self.engine(), buffer, partitions, from, self.envelope(source.unwrap_or(0), tag)?)
    }
}
