//! Making a window: each rank prepares its own part, and all exchange cards.

use super::{Exposure, Flavor, Memory, Peer, Route, Window, hints};
use crate::access::{Errands, Tray, own_tray};
use crate::messages::{DirectCard, Service};
use crate::shared::{Control, Shareable};
use bytemuck::{Pod, Zeroable};
use std::mem::ManuallyDrop;
use std::sync::Mutex;
use tutti_base::{Error, Result, ensure, error, memcheck};
use tutti_collective::Root;
use tutti_datatype::{Buffer, Datatype};
use tutti_engine::{Engine, Fabric, Process, SharedAddress, SharedBlock};
use tutti_world::{Communicator, Info};

/// What a rank tells the others. The shared addresses are 0 where there is none.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Card {
    base: usize,
    size: usize,
    unit: usize,
    /// Where its memory is, in the heap of rank `keeper`.
    shared: u64,
    /// 0 if the rank has failed.
    control: u64,
    tray: u64,
    keeper: u32,
    number: i32,
    direct: DirectCard,
}

/// A rank's memory, before the window exists.
struct Part {
    memory: Memory,
    /// The rank whose heap holds it, and the place there.
    shared: Option<(usize, SharedAddress)>,
    block: Option<SharedBlock>,
}

/// Refuses what cannot be a window's memory. Gives whether it is on a GPU.
pub(super) fn check_memory(base: *mut u8, size: usize) -> Result<bool> {
    ensure!(!base.is_null() || size == 0, Base, "base: it is NULL, but the size is {size}; give the memory's address");
    // SAFETY: the buffer is only asked what kind of memory it is.
    Ok(unsafe { Buffer::new(base, size, &Datatype::BYTE) }?.is_on_device())
}

fn failure_of(rank: usize) -> Error {
    error!(Win, "rank {rank} could not make its part of the window; its own error says why")
}

impl Part {
    fn given(comm: &Communicator, memory: Memory) -> Self {
        let shared = comm.engine().shared_address_of(memory.base, memory.size).map(|address| (comm.rank(), address));
        Self { memory, shared, block: None }
    }

    fn allocated(comm: &Communicator, size: usize, unit: usize, info: &Info) -> Result<Self> {
        let alignment = info.memory_alignment()?;
        if size == 0 {
            return Ok(Self::given(comm, Memory { base: std::ptr::null_mut(), size, unit }));
        }
        let block = comm.engine().allocate_shared(size.saturating_add(alignment - 1))?;
        let base = block.pointer().map_addr(|address| address.next_multiple_of(alignment));
        Ok(Self { block: Some(block), ..Self::given(comm, Memory { base, size, unit }) })
    }

    /// A stretch of one block, which rank 0 allocates for all. `sizes` are every rank's.
    fn contiguous(comm: &Communicator, sizes: &[usize], unit: usize, info: &Info) -> Result<Self> {
        let sum = |sizes: &[usize]| sizes.iter().fold(0_usize, |sum, &size| sum.saturating_add(size));
        let whole = (comm.rank() == 0).then(|| Self::allocated(comm, sum(sizes).max(1), unit, info)).transpose();
        let shared = whole.as_ref().ok().and_then(|whole| whole.as_ref()?.shared);
        let mut start = [shared.map_or(0, |(_, address)| address.to_bits())];
        comm.team().broadcast(&mut start, Root::Rank(0))?;
        let block = whole?.and_then(|whole| whole.block);
        let own = (start[0] != 0).then(|| start[0] + sum(&sizes[..comm.rank()]) as u64);
        let (address, size) =
            (own.and_then(SharedAddress::from_bits).ok_or_else(|| failure_of(0))?, sizes[comm.rank()]);
        let base = comm.engine().resolve(comm.peer(0)?, address, size)?;
        Ok(Self { memory: Memory { base, size, unit }, shared: Some((0, address)), block })
    }
}

/// The constructors. Each is collective over an intracommunicator, and fails on every rank if it fails on one.
impl Window {
    /// A window over the caller's own memory.
    ///
    /// # Safety
    /// The memory must stay valid until the window is freed, and other ranks may read and write it meanwhile.
    pub unsafe fn create(comm: &Communicator, memory: Memory, info: &Info) -> Result<Self> {
        let part = check_memory(memory.base, memory.size).map(|_| Part::given(comm, memory));
        Self::open(comm, Flavor::Created, part, info)
    }

    /// A window over new, zeroed memory, which the ranks of this machine can map.
    pub fn allocate(comm: &Communicator, size: usize, unit: usize, info: &Info) -> Result<Self> {
        Self::open(comm, Flavor::Allocated, Part::allocated(comm, size, unit, info), info)
    }

    /// As [`Window::allocate`], for ranks that all share memory. Their parts follow one another with no gap, unless
    /// every rank's `info` allows it.
    pub fn allocate_shared(comm: &Communicator, size: usize, unit: usize, info: &Info) -> Result<Self> {
        comm.check_intra()?;
        ensure!(
            all_are_neighbours(comm),
            RmaShared,
            "comm: its ranks do not all share memory; split it with MPI_Comm_split_type and MPI_COMM_TYPE_SHARED"
        );
        let allows_gaps = info.flag(hints::NONCONTIGUOUS) == Some(true);
        let wishes = comm.team().allgather(&[[size, allows_gaps.into()]])?;
        let part = match wishes.iter().all(|&[_, allows_gaps]| allows_gaps != 0) {
            true => Part::allocated(comm, size, unit, info),
            false => Part::contiguous(comm, &wishes.iter().map(|&[size, _]| size).collect::<Vec<_>>(), unit, info),
        };
        Self::open(comm, Flavor::Shared, part, info)
    }

    /// A window with no memory until some is [attached](Window::attach).
    pub fn dynamic(comm: &Communicator, info: &Info) -> Result<Self> {
        let memory = Memory { base: std::ptr::null_mut(), size: 0, unit: 1 };
        Self::open(comm, Flavor::Dynamic, Ok(Part::given(comm, memory)), info)
    }

    fn open(parent: &Communicator, flavor: Flavor, part: Result<Part>, info: &Info) -> Result<Self> {
        parent.check_intra()?;
        let comm = parent.duplicate();
        let exposed = part.and_then(|part| Exposure::new(&comm, flavor, part));
        let cards = parent.team().allgather(&[exposed.as_ref().map_or(Card::zeroed(), |(_, card)| *card)])?;
        let (mut exposure, _) = exposed?;
        if let Some(rank) = cards.iter().position(|card| card.control == 0) {
            return Err(failure_of(rank));
        }
        let peers = comm.members().iter().zip(&cards).map(|(process, card)| Peer::new(&comm, flavor, process, card));
        let peers = peers.collect::<Result<Box<[_]>>>();
        // Mapping the others' parts may fail on some ranks only.
        let mut first_to_fail = [if peers.is_ok() { usize::MAX } else { comm.rank() }];
        parent.team().allreduce(&mut first_to_fail, usize::min)?;
        let peers = peers?;
        if first_to_fail[0] != usize::MAX {
            return Err(failure_of(first_to_fail[0]));
        }
        exposure.lend_to_user(flavor, comm.rank(), &peers);
        // From here on, other ranks may use it.
        let exposure = ManuallyDrop::new(exposure);
        let (epochs, links, has_links, hints) = (Default::default(), Mutex::default(), false.into(), Mutex::default());
        let window = Self { comm, peers, epochs, flavor, exposure, links, has_links, hints };
        window.adopt_hints(info).map(|()| window)
    }
}

fn is_neighbour(engine: &Engine, process: Process) -> bool {
    process == engine.me() || engine.shares_memory_with(process)
}

fn all_are_neighbours(comm: &Communicator) -> bool {
    comm.members().iter().all(|process| is_neighbour(comm.engine(), process))
}

impl Exposure {
    fn new(comm: &Communicator, flavor: Flavor, Part { memory, shared, block }: Part) -> Result<(Self, Card)> {
        let (engine, Memory { base, size, unit }) = (comm.engine(), memory);
        ensure!(unit > 0, Disp, "disp_unit: it is 0; give the size of an element, or 1 for bytes");
        let control_block = engine.allocate_shared(size_of::<Control>())?;
        let control = Control::at(engine, engine.me(), control_block.address())?;
        if check_memory(base, size)? {
            control.directory.note_device_memory();
        }
        let is_private = comm.size() > 1 && (flavor == Flavor::Dynamic || size > 0 && shared.is_none());
        // With no tray the others send messages, and do not have the kernel write where memcheck cannot see it.
        let tray = (is_private && !memcheck::is_running()).then(|| own_tray(engine)).transpose()?;
        let service = (is_private || !all_are_neighbours(comm)).then(|| {
            control.guard.require();
            Service::subscribe(comm, control, flavor == Flavor::Dynamic)
        });
        let service = service.transpose()?;
        let is_direct = Fabric::get().is_some() && !control.directory.has_device_memory() && !all_are_neighbours(comm);
        // SAFETY: the memory is the window's for as long as the exposure lasts.
        let (registration, direct) = is_direct.then(|| unsafe { DirectCard::expose(base, size) }).flatten().unzip();
        let card = Card {
            base: base.expose_provenance(),
            size,
            unit,
            shared: shared.map_or(0, |(_, address)| address.to_bits()),
            control: control_block.address().to_bits(),
            tray: tray.map_or(0, SharedAddress::to_bits),
            keeper: shared.map_or(0, |(keeper, _)| keeper as u32),
            number: service.as_ref().map_or(0, |service| service.number),
            direct: direct.unwrap_or(DirectCard::zeroed()),
        };
        Ok((
            Self {
                service,
                control,
                attachments: Mutex::default(),
                lent: Vec::new(),
                _registration: registration,
                _blocks: (control_block, block),
            },
            card,
        ))
    }

    /// Tells memcheck which of the library's shared memory is now the user's.
    fn lend_to_user(&mut self, flavor: Flavor, own_rank: usize, peers: &[Peer]) {
        for (rank, peer) in peers.iter().enumerate().filter(|_| memcheck::is_running()) {
            if let Route::Mapped(start) = peer.route
                && (flavor == Flavor::Shared || flavor == Flavor::Allocated && rank == own_rank)
            {
                self.lent.push(memcheck::Lent::new(start, peer.size));
            }
        }
    }
}

impl Peer {
    fn new(comm: &Communicator, flavor: Flavor, process: Process, card: &Card) -> Result<Self> {
        let (engine, &Card { base, size, unit, number, .. }) = (comm.engine(), card);
        let [shared, control, tray] = [card.shared, card.control, card.tray]
            .map(|bits| SharedAddress::from_bits(bits).filter(|_| is_neighbour(engine, process)));
        let block = control.map(|control| Control::at(engine, process, control)).transpose()?;
        let route = match (shared, control.zip(tray)) {
            _ if block.is_some_and(|block| block.directory.has_device_memory()) => Route::Messages,
            _ if process == engine.me() && flavor != Flavor::Dynamic => Route::Mapped(base),
            (Some(shared), _) => {
                Route::Mapped(engine.resolve(comm.peer(card.keeper as usize)?, shared, size)?.expose_provenance())
            }
            (None, Some((control, tray))) if engine.can_copy_remotely(process) => {
                let tray = Tray::at(engine, process, tray)?;
                Route::Kernel((!engine.is_crowded()).then_some(Errands { tray, control }))
            }
            _ => Route::Messages,
        };
        Ok(Self {
            process,
            base,
            size,
            unit,
            route,
            control: block,
            permit: Default::default(),
            link: Default::default(),
            number,
            direct: card.direct.route(engine, process, base),
        })
    }
}
