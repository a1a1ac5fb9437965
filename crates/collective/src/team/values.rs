//! Blocking collectives on plain values, for the library's own use.
//!
//! Between two groups they exchange with the other group, as MPI's do.

use super::Team;
use crate::call::{Blocks, Call, Root};
use bytemuck::{Pod, Zeroable};
use tutti_base::Result;
use tutti_datatype::{Buffer, Datatype, Operation, Reduction};

/// # Safety
/// The buffer must not outlive `values`, nor be written.
unsafe fn input<T: Pod>(values: &[T]) -> Buffer {
    // SAFETY: the caller's promise is passed on.
    unsafe { Buffer::from_raw(values.as_ptr().cast_mut().cast(), size_of_val(values)) }
}

/// # Safety
/// The buffer must not outlive the borrow of `values`.
unsafe fn output<T: Pod>(values: &mut [T]) -> Buffer {
    // SAFETY: the caller's promise is passed on, and any bytes are a value.
    unsafe { Buffer::from_raw(values.as_mut_ptr().cast(), size_of_val(values)) }
}

fn zeroed<T: Pod>(count: usize) -> Vec<T> {
    vec![Zeroable::zeroed(); count]
}

impl Team {
    /// Returns when every rank has called it.
    pub fn barrier(&self) -> Result<()> {
        self.run(&Call::barrier().internal())
    }

    /// Gives every rank the root's `values`.
    pub fn broadcast<T: Pod>(&self, values: &mut [T], root: Root) -> Result<()> {
        // SAFETY: the call ends before the borrow does.
        self.run(&Call::broadcast(unsafe { output(values) }, root).internal())
    }

    /// Every peer's `values`, one after another. All must give equally many.
    pub fn allgather<T: Pod>(&self, values: &[T]) -> Result<Vec<T>> {
        let mut all = zeroed::<T>(values.len() * self.peer_count());
        // SAFETY: the call ends before the borrows do, and `all` has a block for each peer.
        let call = unsafe {
            Call::allgather(Some(input(values)), Blocks::packed(all.as_mut_ptr().cast(), size_of_val(values)))
        };
        self.run(&call.internal()).map(|()| all)
    }

    /// Every peer's `values`, however many each gives.
    pub fn allgatherv<T: Pod>(&self, values: &[T]) -> Result<Vec<Vec<T>>> {
        // SAFETY: the call ends before the borrow does.
        let own = unsafe { input(values) };
        self.receive_varied(self.allgather(&[values.len()])?, |all| Call::allgather(Some(own), all))
    }

    /// Gives each peer an equal part of `values`, and returns the parts for this rank.
    pub fn alltoall<T: Pod>(&self, values: &[T]) -> Result<Vec<T>> {
        let (mut all, each) = (zeroed::<T>(values.len()), size_of_val(values) / self.peer_count());
        // SAFETY: the call ends before the borrows do, and both arrays have a block for each peer.
        let (send, receive) = unsafe {
            (Blocks::packed(values.as_ptr().cast_mut().cast(), each), Blocks::packed(all.as_mut_ptr().cast(), each))
        };
        self.run(&Call::alltoall(Some(send), receive).internal()).map(|()| all)
    }

    /// Gives each peer its own list, and returns the lists for this rank.
    pub fn alltoallv<T: Pod>(&self, lists: &[Vec<T>]) -> Result<Vec<Vec<T>>> {
        let counts = self.alltoall(&lists.iter().map(Vec::len).collect::<Vec<_>>())?;
        // SAFETY: the call ends before the borrow does.
        let send = Blocks::listed(lists.iter().map(|list| unsafe { input(list) }).collect());
        self.receive_varied(counts, |all| Call::alltoall(Some(send), all))
    }

    /// Replaces each of `values` by the combination, in rank order, of every peer's.
    pub fn allreduce<T: Pod>(&self, values: &mut [T], combine: fn(T, T) -> T) -> Result<()> {
        let operation = Operation::user(false, move |left, right, count, _| {
            let (left, right) = (left.cast::<T>(), right.cast::<T>());
            // SAFETY: an operation is shown `count` elements, and any bytes are a value.
            (0..count).for_each(|at| unsafe {
                right.add(at).write_unaligned(combine(left.add(at).read_unaligned(), right.add(at).read_unaligned()));
            });
        });
        let reduction = Reduction::new(&operation, &Datatype::BYTE.contiguous(size_of::<T>() as i64)?)?;
        let own = values.to_vec();
        // SAFETY: the call ends before the borrows do.
        self.run(&unsafe { Call::allreduce(Some(input(&own)), output(values), reduction) }.internal())
    }

    fn peer_count(&self) -> usize {
        self.remote().unwrap_or(self.members()).len()
    }

    fn receive_varied<T: Pod>(&self, counts: Vec<usize>, call: impl FnOnce(Blocks) -> Call) -> Result<Vec<Vec<T>>> {
        let mut lists: Vec<_> = counts.into_iter().map(zeroed).collect();
        // SAFETY: the call ends before the lists are used.
        let blocks = Blocks::listed(lists.iter_mut().map(|list| unsafe { output(list) }).collect());
        self.run(&call(blocks).internal()).map(|()| lists)
    }
}
