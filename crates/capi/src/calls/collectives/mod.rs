//! The collectives. Each body only picks the arguments that count on this rank, and serves all three forms.

pub(crate) mod movement;
pub(crate) mod neighbors;
pub(crate) mod plugins;
pub(crate) mod reductions;
pub(crate) mod shortcuts;

use crate::prelude::*;
use std::mem::MaybeUninit;
use tutti_collective as collective;

/// Runs, starts or prepares `call`.
#[inline(always)]
fn perform(comm: &Comm, call: collective::Call, form: Form) -> Result<()> {
    match form {
        Form::Blocking => comm.team().run_once(call),
        Form::Nonblocking(request) => comm.team().start(call).map(|started| request.set(started)),
        Form::Persistent(info, request) => prepare(comm, call, info, &request),
    }
}

#[inline(never)]
fn prepare(comm: &Comm, call: collective::Call, info: Option<Info>, request: &Out<Request>) -> Result<()> {
    let prepared = comm.team().persistent(call, info.as_ref().and_then(|info| info.text(collective::INFO_KEY)))?;
    request.set_persistent(comm.context(), move || prepared.start())
}

/// `root` as the collectives name it.
pub(super) fn collective_root(root: Root, comm: &Comm) -> collective::Root {
    Role::new(root, comm).root
}

/// What this rank is in a collective with a root.
#[derive(Clone, Copy)]
struct Role {
    root: collective::Root,
    /// Whether it has the root's arguments.
    is_root: bool,
    /// Whether it has the arguments of a rank that the root serves. Within one group, the root has both.
    is_served: bool,
}

impl Role {
    #[inline(always)]
    fn new(root: Root, comm: &Comm) -> Self {
        let (root, is_root) = match root {
            Root::Rank(rank) => (collective::Root::Rank(rank), rank == comm.rank() && !comm.is_inter()),
            Root::Here => (collective::Root::Here, true),
            Root::Null => (collective::Root::Elsewhere, false),
        };
        Self { root, is_root, is_served: matches!(root, collective::Root::Rank(_)) }
    }

    /// The block that this rank exchanges with the root, or `None` if it is the root's own and in place.
    #[inline(always)]
    fn block(self, block: Block) -> Result<Option<Buffer>> {
        match self.is_served {
            true if self.is_root && block.is_in_place() => Ok(None),
            true => block.buffer().map(Some),
            false => Ok(Some(Buffer::empty())),
        }
    }

    /// The root's block for each rank.
    #[inline(always)]
    fn blocks(self, blocks: impl PerPeer, comm: &Comm, room: List) -> Result<collective::Blocks> {
        if self.is_root { blocks.for_all(comm, room) } else { Ok(collective::Blocks::empty()) }
    }
}

/// Where a blocking call lists its blocks. It must outlive the call. With more peers, an allocation is lost in the rest.
type Room = MaybeUninit<[MaybeUninit<Buffer>; 32]>;
type List<'a> = &'a mut [MaybeUninit<Buffer>];

/// As much of `room` as a call of that form may use.
#[inline(always)]
fn lend<'a>(room: &'a mut Room, form: &Form) -> List<'a> {
    // SAFETY: its elements need no initialising.
    if matches!(form, Form::Blocking) { unsafe { room.assume_init_mut() } } else { &mut [] }
}

/// An argument with a block for each peer, in the plain form or in the v and w forms.
trait PerPeer: Copy {
    const IS_VARIED: bool;

    fn address(self) -> Address;

    /// # Safety
    /// `peers` must be the number of blocks that the standard gives the argument on this rank.
    unsafe fn for_peers(self, peers: usize, room: List) -> Result<collective::Blocks>;

    /// The blocks of a collective that serves the whole group, or the whole remote group.
    #[inline(always)]
    fn for_all(self, comm: &Comm, room: List) -> Result<collective::Blocks> {
        // SAFETY: that is how many the standard asks for.
        unsafe { self.for_peers(comm.peer_count(), room) }
    }
}

impl PerPeer for Block {
    const IS_VARIED: bool = false;

    #[inline]
    fn address(self) -> Address {
        self.address
    }

    #[inline(always)]
    unsafe fn for_peers(self, peers: usize, _: List) -> Result<collective::Blocks> {
        if peers == 0 {
            return Ok(collective::Blocks::empty());
        }
        let (count, datatype) = (self.count()?, self.datatype()?);
        // SAFETY: the caller's.
        unsafe { collective::Blocks::even(self.address.buffer(count, datatype)?, count, datatype, peers) }
    }
}

impl PerPeer for Blocks {
    const IS_VARIED: bool = true;

    #[inline]
    fn address(self) -> Address {
        self.address
    }

    #[inline(always)]
    unsafe fn for_peers(self, peers: usize, room: List) -> Result<collective::Blocks> {
        // SAFETY: the caller's, and a room outlives its call.
        unsafe {
            match room.get_mut(..peers).and_then(|list| self.plain_buffers(list)) {
                Some(list) => Ok(collective::Blocks::borrowed(list)),
                None => self.buffers(peers).map(collective::Blocks::listed),
            }
        }
    }
}

/// Whether a send argument is `MPI_IN_PLACE` where that is allowed. Elsewhere, reading the argument refuses it.
#[inline]
fn is_in_place(address: Address, comm: &Comm) -> bool {
    address.is_in_place() && !comm.is_inter()
}

/// A send buffer, or `None` in place.
#[inline]
fn input(block: Block, comm: &Comm) -> Result<Option<Buffer>> {
    if is_in_place(block.address, comm) { Ok(None) } else { block.buffer().map(Some) }
}
