//! A libfabric endpoint with its slots of registered memory. Once it is open, all calls into the library are here.

use super::api::{self, Completion, Context, Fid};
use super::label::HEAD;
use super::opening::{Provider, failure};
use super::{LONGEST_PAYLOAD, RemoteAddress, RemoteCopy};
use crate::random_bytes;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::os::fd::BorrowedFd;
use std::ptr::null_mut;
use tutti_base::{Result, ensure, error, memcheck, memory};

/// Each operation has a slot, and with it a context for the provider.
pub(super) const RECEIVE_SLOTS: Range<usize> = 0..32;
pub(super) const SEND_SLOTS: Range<usize> = 32..96;
/// These have no memory. They are for copies to and from the caller's.
pub(super) const BARE_SLOTS: Range<usize> = 96..160;
pub(super) const SLOT: usize = (HEAD + LONGEST_PAYLOAD + LONGEST_ADDRESS).next_multiple_of(128);
const LONGEST_ADDRESS: usize = 384;
/// A key that is taken already is drawn again, this often at most.
const DRAWS: usize = 8;

/// What became of an attempt to send.
pub(super) enum Sent {
    /// The slot is free again.
    Copied,
    /// The slot is in use until its completion.
    Started,
    /// Try again after some progress.
    NotYet,
}

/// Registered memory, until it is [released](Endpoint::release).
pub(super) struct Region {
    handle: *mut api::Region,
    descriptor: *mut c_void,
    pub remote: RemoteAddress,
}

// SAFETY: only the endpoint uses the pointers.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

/// This process's place on the fabric. It needs one thread at a time, and lives as long as the process.
pub struct Endpoint {
    provider: Provider,
    memory: *mut u8,
    /// That of the slots' memory.
    descriptor: *mut c_void,
    contexts: *mut Context,
    address: Vec<u8>,
}

// SAFETY: `FI_THREAD_DOMAIN` lets any thread call, one at a time, which `&mut self` sees to.
unsafe impl Send for Endpoint {}

impl Endpoint {
    /// Loads libfabric, and opens an endpoint of its best provider for a job of `size`. `interfaces` lists the starts of
    /// domains' names, and is empty for any; with None, the job is on this machine alone.
    pub fn open(size: usize, interfaces: Option<&str>) -> Result<Self> {
        let provider = Provider::open(size, interfaces)?;
        let longest = provider.longest_message;
        ensure!(longest >= SLOT, Other, "libfabric's provider sends only {longest} bytes at once; set FI_PROVIDER");
        let (mut address, mut length, endpoint) = (vec![0; LONGEST_ADDRESS], LONGEST_ADDRESS, provider.endpoint);
        // SAFETY: the endpoint is enabled, and the room is as long as it is said to be.
        match unsafe { ((*endpoint).connection.name)(endpoint.cast(), address.as_mut_ptr(), &mut length) } {
            0 => address.truncate(length),
            code => return Err(failure(provider.describe, "name an endpoint", code)),
        }
        memory::ensure_room(SEND_SLOTS.end, SLOT, "the buffers of the network")?;
        let memory = vec![0; SEND_SLOTS.end * SLOT].leak().as_mut_ptr();
        let contexts = vec![Context::default(); BARE_SLOTS.end].leak().as_mut_ptr();
        let mut opened = Self { provider, memory, descriptor: null_mut(), contexts, address };
        let access = api::SEND | api::RECV | api::READ | api::WRITE;
        // SAFETY: the memory lasts for ever.
        opened.descriptor = unsafe { opened.register(memory, SEND_SLOTS.end * SLOT, access) }?.descriptor;
        Ok(opened)
    }

    /// What peers need to find it.
    pub fn card(&self) -> String {
        self.address.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The inverse of [`Endpoint::card`].
    pub(super) fn read_card(card: &str) -> Result<Vec<u8>> {
        let byte = |at| u8::from_str_radix(card.get(at..at + 2)?, 16).ok();
        let address = (0..card.len()).step_by(2).map(byte).collect::<Option<_>>();
        address.ok_or_else(|| error!(Other, "the launcher garbled an address: {card:?}"))
    }

    pub(super) fn address(&self) -> &[u8] {
        &self.address
    }

    /// The handle by which to reach the endpoint that has `address`.
    pub(super) fn meet(&mut self, address: &[u8]) -> Result<u64> {
        let (name, mut handle, table) = ([address, &[0; LONGEST_ADDRESS]].concat(), 0, self.provider.table);
        // SAFETY: the name is longer than any address, and ends with a zero.
        match unsafe { ((*table).ops.insert)(table.cast(), name.as_ptr(), 1, &mut handle, 0, null_mut()) } {
            1 => Ok(handle),
            code => Err(failure(self.provider.describe, "take an address; all ranks need the same FI_PROVIDER", code)),
        }
    }

    /// Whether even the local side of a copy must be registered.
    pub(super) fn demands_local_regions(&self) -> bool {
        self.provider.mr_mode & api::MR_LOCAL != 0
    }

    pub(super) fn longest_copy(&self) -> usize {
        self.provider.longest_message
    }

    /// # Safety
    /// The memory must stay mapped, and open to that `access`, until the region is released.
    pub(super) unsafe fn register(&mut self, start: *mut u8, bytes: usize, access: u64) -> Result<Region> {
        let Provider { domain, endpoint, mr_mode, key_bytes, describe, .. } = self.provider;
        let (mut handle, mut code) = (null_mut(), api::KEY_IN_USE);
        for _ in 0..DRAWS {
            // Whoever reaches the endpoint and knows a key reaches its memory, so a key must be hard to guess.
            let drawn = if mr_mode & api::MR_PROV_KEY == 0 { u64::from_ne_bytes(random_bytes()?) } else { 0 };
            let key = drawn >> (64 - 8 * key_bytes.clamp(1, 8));
            // SAFETY: as the caller promises.
            code = unsafe {
                ((*domain).memory.register)(domain.cast(), start, bytes, access, 0, key, 0, &mut handle, null_mut())
            };
            if code != api::KEY_IN_USE {
                break;
            }
        }
        // SAFETY: the handle is used only if the region was made. A key is final only once that is enabled.
        unsafe {
            if code == 0 && mr_mode & api::MR_ENDPOINT != 0 {
                code = Fid::bind(handle.cast(), endpoint.cast(), 0);
                code = if code == 0 { Fid::control(handle.cast(), api::ENABLE, null_mut()) } else { code };
                if code != 0 {
                    Fid::close(handle.cast());
                }
            }
            if code != 0 {
                return Err(failure(describe, "register memory (see ulimit -l)", code));
            }
            let address = if mr_mode & api::MR_VIRT_ADDR != 0 { start.expose_provenance() as u64 } else { 0 };
            Ok(Region {
                handle,
                descriptor: (*handle).descriptor,
                remote: RemoteAddress { address, key: (*handle).key },
            })
        }
    }

    /// No operation may still use the region.
    pub(super) fn release(&mut self, region: Region) {
        // SAFETY: the handle is open, since only this takes a region.
        unsafe { Fid::close(region.handle.cast()) };
    }

    /// The first byte of a slot, which has room for any frame.
    pub(super) fn slot(&self, slot: usize) -> *mut u8 {
        assert!(slot < SEND_SLOTS.end);
        self.memory.wrapping_add(slot * SLOT)
    }

    fn was_taken(&self, action: &str, code: isize) -> Result<bool> {
        match code {
            0 | api::AGAIN => Ok(code == 0),
            _ => Err(failure(self.provider.describe, action, code as c_int)),
        }
    }

    /// Offers a slot that is not in use for the next message. False if that must be tried again.
    pub(super) fn receive(&mut self, slot: usize) -> Result<bool> {
        let (start, context, endpoint) = (self.slot(slot), self.contexts.wrapping_add(slot), self.provider.endpoint);
        // SAFETY: the slot is registered, and it and its context last for ever.
        let code = unsafe {
            ((*endpoint).messages.receive)(endpoint.cast(), start, SLOT, self.descriptor, api::ADDR_UNSPEC, context)
        };
        self.was_taken("receive", code)
    }

    /// Sends the first `bytes` of a slot that is not in use.
    pub(super) fn send(&mut self, slot: usize, bytes: usize, peer: u64) -> Result<Sent> {
        assert!(bytes <= SLOT);
        let (start, context, endpoint) = (self.slot(slot), self.contexts.wrapping_add(slot), self.provider.endpoint);
        // SAFETY: as for `receive`.
        let (code, sent) = memcheck::unreported(|| unsafe {
            let (messages, endpoint) = ((*endpoint).messages, endpoint.cast());
            match bytes <= self.provider.inject_size {
                true => ((messages.inject)(endpoint, start, bytes, peer), Sent::Copied),
                false => ((messages.send)(endpoint, start, bytes, self.descriptor, peer, context), Sent::Started),
            }
        });
        self.was_taken("send", code).map(|was_taken| if was_taken { sent } else { Sent::NotYet })
    }

    /// Starts a copy under a slot that is not in use. False if that must be tried again. A write completes only when
    /// the peer can see it.
    ///
    /// # Safety
    /// The local bytes must last until the completion. They must lie in the slot if that has memory, and else in
    /// `region` if the provider demands one.
    pub(super) unsafe fn copy(
        &mut self,
        slot: usize,
        copy: RemoteCopy,
        region: Option<&Region>,
        peer: u64,
    ) -> Result<bool> {
        assert!(slot < BARE_SLOTS.end);
        let (context, endpoint) = (self.contexts.wrapping_add(slot), self.provider.endpoint);
        let in_slot = if BARE_SLOTS.contains(&slot) { null_mut() } else { self.descriptor };
        let mut descriptor = region.map_or(in_slot, |region| region.descriptor);
        let local = libc::iovec { iov_base: copy.local.cast(), iov_len: copy.bytes };
        let remote = api::RemoteRange { address: copy.remote.address, length: copy.bytes, key: copy.remote.key };
        let message = api::CopyMessage {
            local: &local,
            descriptors: &mut descriptor,
            local_count: 1,
            peer,
            remote: &remote,
            remote_count: 1,
            context,
            data: 0,
        };
        // SAFETY: as the caller promises. Without `FI_ASYNC_IOV`, the provider keeps no pointer to the lists.
        let code = unsafe {
            match copy.is_write {
                true => ((*endpoint).copies.write)(endpoint.cast(), &message, api::COMPLETION | api::DELIVERY_COMPLETE),
                false => ((*endpoint).copies.read)(endpoint.cast(), &message, api::COMPLETION),
            }
        };
        self.was_taken("access remote memory", code)
    }

    /// Makes progress, and gives each operation that has ended: its slot if it had one, and the bytes that it received.
    pub(super) fn completions(&mut self) -> impl Iterator<Item = (Option<usize>, Result<usize>)> + use<> {
        let (mut done, mut failed, queue) = ([Completion::default(); 16], api::Failure::default(), self.provider.queue);
        // SAFETY: both calls are given room for as many entries as they may write.
        let (count, error) = unsafe {
            match ((*queue).ops.read)(queue.cast(), done.as_mut_ptr(), done.len()) {
                api::AVAIL => (0, (((*queue).ops.read_error)(queue.cast(), &mut failed, 0) > 0).then_some(failed.code)),
                api::AGAIN => (0, None),
                count => (count.max(0) as usize, (count < 0).then_some(count as c_int)),
            }
        };
        let first = self.contexts.addr();
        let slot = move |entry: Completion| {
            Some(entry.context.wrapping_sub(first) / size_of::<Context>()).filter(|&slot| slot < BARE_SLOTS.end)
        };
        let error = error
            .map(|code| (slot(failed.completion), Err(failure(self.provider.describe, "finish a transfer", code))));
        done.into_iter().take(count).map(move |entry| (slot(entry), Ok(entry.length.min(SLOT)))).chain(error)
    }

    /// What can be read once there is more to do. None if the provider has no such thing, or has work now.
    pub(super) fn prepare_wait(&mut self) -> Option<BorrowedFd<'static>> {
        let Provider { fabric, queue, wait_descriptor, .. } = self.provider;
        let descriptor = wait_descriptor?;
        // SAFETY: the queue has a descriptor, which stays open since the queue is never closed.
        unsafe {
            (((*fabric).ops.try_wait)(fabric.cast(), &mut queue.cast(), 1) == 0)
                .then(|| BorrowedFd::borrow_raw(descriptor))
        }
    }

    /// Lets the provider remove what it keeps outside the process.
    ///
    /// # Safety
    /// The endpoint must never be used again.
    pub(super) unsafe fn close(&mut self) {
        // SAFETY: it is open, as the caller closes it only once.
        unsafe { Fid::close(self.provider.endpoint.cast()) };
    }
}
