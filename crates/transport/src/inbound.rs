//! Everything that arrives on one lane: its inbox, the rings that busy peers have opened, its sockets, and the fabric.

use crate::fabric::{Fabric, FabricReader};
use crate::frame::{Begun, Frame, Header, SHORT_PAYLOAD};
use crate::shared_memory::channel::{CELLS, Channel, LINE, Reader};
use crate::shared_memory::link::{RING_BLOCK, RING_BYTES, RING_OPENED, STORE_OFFSET};
use crate::shared_memory::pallets::WATCHED_PAYLOAD;
use crate::sockets::Sockets;
use crate::{Neighbour, Node, SharedAddress};
use std::sync::Arc;
use tutti_base::{Result, error};

/// Whether to read on from the same channel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// Take its next frame too.
    Continue,
    /// Leave the rest where it is, for now.
    Pause,
}

/// Whoever frames are for.
pub trait Recipient {
    /// Acts on a frame.
    fn deliver(&mut self, frame: Frame<'_>) -> Flow;

    /// Where the payload of a frame that is still arriving will go, if that is known. It is then put there, and
    /// delivered from there under the header that is given. The place must stay writable until then.
    fn place(&mut self, frame: Begun) -> Option<(Header, *mut u8)>;

    /// A peer behind a socket has exited, and all its frames have been delivered.
    fn departed(&mut self, peer: usize);
}

/// What [`Inbound::source_of`] holds for a peer across a network.
const NO_CHANNEL: u8 = u8::MAX;

struct Source {
    reader: Reader,
    /// A ring's writer.
    writer: Option<Arc<Neighbour>>,
}

#[cold]
fn wake_writers(node: &Node, writer: Option<&Neighbour>) {
    writer.map_or_else(|| node.wake_all(), |writer| node.wake(writer));
}

impl Source {
    #[inline(always)]
    fn take<T>(&mut self, node: &Node, look: impl FnOnce(Frame<'_>) -> Option<T>) -> Option<T> {
        let writer = self.writer.as_deref();
        self.reader.take(
            look,
            #[inline(always)]
            move || wake_writers(node, writer),
        )
    }
}

/// The receiving side of a lane.
pub struct Inbound {
    node: &'static Node,
    /// The inbox, then the rings.
    sources: Vec<Source>,
    /// Which of them each peer writes to; the inbox for those past the end.
    source_of: Vec<u8>,
    /// Where the next look at all of them starts, so that none starves and a frame that was seen stays the first.
    first: usize,
    sockets: Sockets,
    fabric: Option<Box<FabricReader>>,
    lane: usize,
}

impl Inbound {
    /// This process's side of `lane`. There must be just one.
    pub fn new(node: &'static Node, lane: usize) -> Self {
        Self {
            node,
            sources: vec![Source { reader: Reader::new(node.own().inbox(lane), None), writer: None }],
            source_of: vec![],
            first: 0,
            sockets: Sockets::default(),
            fabric: Fabric::get().map(|fabric| Box::new(FabricReader::new(fabric, lane))),
            lane,
        }
    }

    /// Looks up to `tries` times for the next frame of the channel that `peer` writes to, which others may share.
    /// It probably has `expected` bytes, and is consumed if `accept` returns `Some`.
    #[inline(always)]
    pub fn take_next<T>(
        &mut self,
        peer: usize,
        tries: u32,
        expected: usize,
        mut accept: impl FnMut(Frame<'_>) -> Option<T>,
    ) -> Option<T> {
        let source = self.sources.get_mut(self.source_of.get(peer).map_or(0, |&source| usize::from(source)))?;
        let lines = if (SHORT_PAYLOAD + 1..=WATCHED_PAYLOAD).contains(&expected) {
            expected.div_ceil(LINE as usize)
        } else {
            0
        };
        for _ in 0..tries {
            source.reader.prefetch_payload(lines as u32);
            let mut has_come = false;
            let taken = source.take(
                self.node,
                #[inline(always)]
                |frame| {
                    has_come = true;
                    accept(frame)
                },
            );
            if has_come {
                return taken;
            }
            std::hint::spin_loop();
        }
        None
    }

    /// Like [`Inbound::take_next`], for the next frame of any channel. It gives up at once if there are sockets.
    #[inline]
    pub fn take_any<T>(&mut self, tries: u32, mut accept: impl FnMut(Frame<'_>) -> Option<T>) -> Option<T> {
        let (count, tries) = (self.sources.len(), if self.sockets.is_empty() { tries } else { 0 });
        for _ in 0..tries.div_ceil(count.div_ceil(4) as u32) {
            for index in (self.first..count).chain(0..self.first) {
                let mut has_come = false;
                let taken = self.sources[index].take(self.node, |frame| {
                    has_come = true;
                    accept(frame)
                });
                if has_come {
                    self.first = index + usize::from(taken.is_some());
                    return taken;
                }
            }
            std::hint::spin_loop();
        }
        None
    }

    /// Passes waiting frames to `recipient`, a bounded number from each channel. True if there were any.
    #[inline(always)]
    pub fn poll(&mut self, recipient: &mut impl Recipient) -> Result<bool> {
        let (mut any, mut opened) = (false, None);
        let (later, sooner) = self.sources.split_at_mut(self.first);
        for source in sooner.iter_mut().chain(later) {
            let mut look = |frame: Frame<'_>| {
                any = true;
                if frame.header.kind != RING_OPENED {
                    return Some(recipient.deliver(frame));
                }
                opened = Some((frame.from, frame.header.words[0]));
                Some(Flow::Pause)
            };
            for taken in 0..CELLS {
                if taken > 1 {
                    source.reader.prefetch_cells();
                }
                if source.take(self.node, &mut look) != Some(Flow::Continue) {
                    break;
                }
            }
        }
        if !self.sockets.is_empty() || self.node.network.has_fresh(self.lane) {
            any |= self.poll_sockets(recipient)?;
        }
        if self.fabric.is_some() {
            any |= self.poll_fabric(recipient);
        }
        opened.map_or(Ok(any), |(peer, address)| self.add_ring(peer, address).map(|()| true))
    }

    #[inline(never)]
    fn poll_sockets(&mut self, recipient: &mut impl Recipient) -> Result<bool> {
        let network = &self.node.network;
        let is_fresh = network.has_fresh(self.lane);
        for connection in if is_fresh { network.take_fresh(self.lane) } else { Vec::new() } {
            self.set_source(connection.peer, NO_CHANNEL);
            self.sockets.add(connection)?;
        }
        Ok(self.sockets.poll(network, self.lane, recipient) | is_fresh)
    }

    #[inline(never)]
    fn poll_fabric(&mut self, recipient: &mut impl Recipient) -> bool {
        let mut last = None;
        let deliver = |frame: Frame<'_>| {
            last = Some(frame.from);
            recipient.deliver(frame)
        };
        let happened = self.fabric.as_mut().is_some_and(|reader| reader.poll(deliver));
        last.inspect(|&peer| self.set_source(peer, NO_CHANNEL));
        happened
    }

    fn set_source(&mut self, peer: usize, source: u8) {
        self.source_of.resize(self.source_of.len().max(peer + 1), 0);
        self.source_of[peer] = source;
    }

    #[cold]
    fn add_ring(&mut self, peer: usize, address: u64) -> Result<()> {
        let found = self.node.neighbour(peer).zip(SharedAddress::from_bits(address));
        let (writer, address) =
            found.ok_or_else(|| error!(Intern, "process {peer} announced a ring that is not there"))?;
        let (block, pallets) = (writer.resolve(address, RING_BLOCK)?, writer.pallets(self.lane));
        pallets.locate(peer, self.node.own_peer(), block.wrapping_add(STORE_OFFSET));
        // SAFETY: the writer made this block for the ring, and the source keeps its mapping.
        let channel = unsafe { Channel::at(block, RING_BYTES) };
        self.set_source(peer, self.sources.len() as u8);
        self.sources.push(Source { reader: Reader::new(channel, Some(pallets)), writer: Some(writer.clone()) });
        Ok(())
    }
}
