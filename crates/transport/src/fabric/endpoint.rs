//! A libfabric endpoint with its slots of registered memory. All calls into the library are here.

use super::api::{self, Completion, Context, Fid, Info, Object};
use super::{HEAD, LONGEST_PAYLOAD};
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::ptr::{null, null_mut};
use tutti_base::{Error, Result, ensure, error, memcheck, memory};

pub(super) const RECEIVE_SLOTS: Range<usize> = 0..32;
pub(super) const SEND_SLOTS: Range<usize> = 32..96;
const SLOT: usize = (HEAD + LONGEST_PAYLOAD).next_multiple_of(128);
const LONGEST_ADDRESS: usize = 384;

/// What became of an attempt to send.
pub(super) enum Sent {
    /// The slot is free again.
    Copied,
    /// The slot is in use until its completion.
    Started,
    /// Try again after some progress.
    NotYet,
}

/// This process's place on the fabric. It needs one thread at a time, and lives as long as the process.
pub struct Endpoint {
    endpoint: *mut api::RawEndpoint,
    table: *mut Object<api::TableOps>,
    queue: *mut Object<api::QueueOps>,
    descriptor: *mut c_void,
    memory: *mut u8,
    contexts: *mut Context,
    inject_size: usize,
    describe: api::Describe,
}

// SAFETY: `FI_THREAD_DOMAIN` lets any thread call, one at a time, which `&mut self` sees to.
unsafe impl Send for Endpoint {}

fn failure(describe: api::Describe, action: &str, code: c_int) -> Error {
    // SAFETY: the library gives a constant string for any code.
    error!(Other, "libfabric cannot {action}: {}", unsafe { text(describe(code.abs())) })
}

unsafe fn text(string: *const c_char) -> String {
    // SAFETY: the caller vouches for a string that is not null.
    if string.is_null() { String::new() } else { unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned() }
}

/// Of the offers of the best provider, the one whose domain suits. See [`Endpoint::open`] for `interfaces`.
unsafe fn choose(offers: *mut Info, interfaces: Option<&str>) -> Result<*mut Info> {
    // SAFETY: the caller vouches for a list from the library.
    let domains: Vec<_> = unsafe {
        let all = std::iter::successors(Some(offers), |&offer| Some((*offer).next).filter(|next| !next.is_null()));
        let provider = |offer: *mut Info| text((*(*offer).fabric).provider);
        all.filter(|&offer| provider(offer) == provider(offers))
            .map(|offer| (offer, text((*(*offer).domain).name)))
            .collect()
    };
    let find = |suits: &dyn Fn(&str) -> bool| domains.iter().find(|(_, name)| suits(name)).map(|&(offer, _)| offer);
    let Some(wanted) = interfaces.filter(|wanted| !wanted.trim().is_empty()) else {
        return Ok(find(&|name| (name == "lo") == interfaces.is_none()).unwrap_or(offers));
    };
    wanted.split(',').find_map(|start| find(&|name| name.starts_with(start.trim()))).ok_or_else(|| {
        let names: std::collections::BTreeSet<_> = domains.iter().map(|(_, name)| name).collect();
        error!(Arg, "TUTTI_INTERFACES={wanted} names none of libfabric's domains, {names:?}")
    })
}

impl Endpoint {
    /// Loads libfabric, and opens an endpoint of its best provider for a job of `size`. `interfaces` lists the starts of
    /// domains' names, and is empty for any; with None, the job is on this machine alone.
    pub fn open(size: usize, interfaces: Option<&str>) -> Result<Self> {
        let unusable = |cause| error!(Other, "cannot load libfabric: {cause}; install it, or unset TUTTI_TRANSPORTS");
        // SAFETY: the library is never unloaded, and its functions have these types. Every object is used as its manual
        // page says, only after the call that opened it has succeeded, and the leaked memory outlives the endpoint.
        unsafe {
            let library: &Library = Box::leak(Box::new(Library::new("libfabric.so.1").map_err(unusable)?));
            let describe = *library.get::<api::Describe>(b"fi_strerror").map_err(unusable)?;
            let free = *library.get::<api::FreeInfo>(b"fi_freeinfo").map_err(unusable)?;
            let check = |action, code| if code == 0 { Ok(()) } else { Err(failure(describe, action, code)) };

            let hints = library.get::<api::DupInfo>(b"fi_dupinfo").map_err(unusable)?(null());
            ensure!(!hints.is_null(), NoMem, "libfabric has no memory");
            (*hints).capabilities = api::MSG | interfaces.map_or(0, |_| api::REMOTE_COMM);
            ((*hints).mode, *(*hints).endpoint_type) = (api::CONTEXT_MODES, api::EP_RDM);
            let wishes = &mut *(*hints).domain;
            (wishes.threading, wishes.data_progress) = (api::THREAD_DOMAIN, api::PROGRESS_MANUAL);
            (wishes.resource_management, wishes.mr_mode) = (api::RM_ENABLED, api::MR_MODES);
            let (mut offers, find) = (null_mut(), library.get::<api::GetInfo>(b"fi_getinfo").map_err(unusable)?);
            let found = find(api::VERSION, null(), null(), 0, hints, &mut offers);
            free(hints);
            check("find a provider of reliable messages (see FI_PROVIDER and `fi_info -t FI_EP_RDM`)", found)?;
            let info = choose(offers, interfaces)?;

            let (mut fabric, mut domain, mut table, mut queue, mut endpoint, mut region) = Default::default();
            let open_fabric = library.get::<api::OpenFabric>(b"fi_fabric").map_err(unusable)?;
            check("open its fabric", open_fabric((*info).fabric, &mut fabric, null_mut()))?;
            check("open a domain", ((*fabric).ops.domain)(fabric.cast(), info, &mut domain, null_mut()))?;
            let (ops, within) = ((*domain).ops, domain.cast());
            let mut wanted =
                api::TableAttributes { kind: (*(*info).domain).table_type, count: size, ..Default::default() };
            check("open a table of addresses", (ops.table)(within, &mut wanted, &mut table, null_mut()))?;
            let mut wanted = api::QueueAttributes { format: api::CQ_FORMAT_MSG, ..Default::default() };
            check("open a queue of completions", (ops.queue)(within, &mut wanted, &mut queue, null_mut()))?;
            check("open an endpoint", (ops.endpoint)(within, info, &mut endpoint, null_mut()))?;
            let bind =
                |to: *mut Fid, what: *mut Fid, flags| check("bind an endpoint", ((*to).ops.bind)(to, what, flags));
            let enable = |it: *mut Fid| check("enable an endpoint", ((*it).ops.control)(it, api::ENABLE, null_mut()));
            bind(endpoint.cast(), table.cast(), 0)?;
            bind(endpoint.cast(), queue.cast(), api::SEND | api::RECV)?;
            enable(endpoint.cast())?;

            let (bytes, access) = (SEND_SLOTS.end * SLOT, api::SEND | api::RECV);
            memory::ensure_room(bytes, 1, "the buffers of the network")?;
            let memory = vec![0; bytes].leak().as_mut_ptr();
            let registered =
                ((*domain).memory.register)(within, memory, bytes, access, 0, 1 << 30, 0, &mut region, null_mut());
            check("register memory (see ulimit -l)", registered)?;
            if (*(*info).domain).mr_mode & api::MR_ENDPOINT != 0 {
                bind(region.cast(), endpoint.cast(), 0).and_then(|()| enable(region.cast()))?;
            }
            let contexts = vec![Context::default(); SEND_SLOTS.end].leak().as_mut_ptr();
            let (descriptor, inject_size) = ((*region).descriptor, (*(*info).transmit).inject_size);
            free(offers);
            Ok(Self { endpoint, table, queue, descriptor, memory, contexts, inject_size, describe })
        }
    }

    /// What peers need to find it.
    pub fn card(&mut self) -> Result<String> {
        let (mut address, mut length) = ([0; LONGEST_ADDRESS], LONGEST_ADDRESS);
        // SAFETY: the endpoint is enabled, and the room is as long as it is said to be.
        match unsafe { ((*self.endpoint).connection.name)(self.endpoint.cast(), address.as_mut_ptr(), &mut length) } {
            0 => Ok(address[..length].iter().map(|byte| format!("{byte:02x}")).collect()),
            code => Err(failure(self.describe, "name an endpoint", code)),
        }
    }

    /// The address by which to send to the owner of `card`.
    pub(super) fn meet(&mut self, card: &str) -> Result<u64> {
        let (mut name, mut address) = ([0; LONGEST_ADDRESS + 1], 0);
        for (byte, at) in name[..LONGEST_ADDRESS].iter_mut().zip((0..card.len()).step_by(2)) {
            let parsed = card.get(at..at + 2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
            *byte = parsed.ok_or_else(|| error!(Other, "the launcher garbled an address: {card:?}"))?;
        }
        // SAFETY: the name has room for any address, and ends with a zero.
        match unsafe { ((*self.table).ops.insert)(self.table.cast(), name.as_ptr(), 1, &mut address, 0, null_mut()) } {
            1 => Ok(address),
            code => Err(failure(self.describe, "take an address; all ranks need the same FI_PROVIDER", code)),
        }
    }

    /// The first byte of a slot, which has room for any frame.
    pub(super) fn slot(&self, slot: usize) -> *mut u8 {
        assert!(slot < SEND_SLOTS.end);
        self.memory.wrapping_add(slot * SLOT)
    }

    fn was_taken(&self, action: &str, code: isize) -> Result<bool> {
        if code == 0 || code == api::AGAIN { Ok(code == 0) } else { Err(failure(self.describe, action, code as c_int)) }
    }

    /// Offers a slot that is not in use for the next message. False if that must be tried again.
    pub(super) fn receive(&mut self, slot: usize) -> Result<bool> {
        let (start, context) = (self.slot(slot), self.contexts.wrapping_add(slot));
        // SAFETY: the slot is registered, and it and its context last for ever.
        let code = unsafe {
            ((*self.endpoint).messages.receive)(
                self.endpoint.cast(),
                start,
                SLOT,
                self.descriptor,
                api::ADDR_UNSPEC,
                context,
            )
        };
        self.was_taken("receive", code)
    }

    /// Sends the first `bytes` of a slot that is not in use.
    pub(super) fn send(&mut self, slot: usize, bytes: usize, address: u64) -> Result<Sent> {
        assert!(bytes <= SLOT);
        let (start, context, endpoint) = (self.slot(slot), self.contexts.wrapping_add(slot), self.endpoint.cast());
        // SAFETY: as for `receive`.
        let (code, sent) = memcheck::unreported(|| unsafe {
            let messages = (*self.endpoint).messages;
            match bytes <= self.inject_size {
                true => ((messages.inject)(endpoint, start, bytes, address), Sent::Copied),
                false => ((messages.send)(endpoint, start, bytes, self.descriptor, address, context), Sent::Started),
            }
        });
        self.was_taken("send", code).map(|was_taken| if was_taken { sent } else { Sent::NotYet })
    }

    /// Makes progress, and gives each operation that has ended: its slot if it had one, and the bytes that it received.
    pub(super) fn completions(&mut self) -> impl Iterator<Item = (Option<usize>, Result<usize>)> + use<> {
        let (mut done, mut failed, queue) = ([Completion::default(); 16], api::Failure::default(), self.queue);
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
            Some(entry.context.wrapping_sub(first) / size_of::<Context>()).filter(|&slot| slot < SEND_SLOTS.end)
        };
        let error = error.map(|code| (slot(failed.completion), Err(failure(self.describe, "deliver a message", code))));
        done.into_iter().take(count).map(move |entry| (slot(entry), Ok(entry.length.min(SLOT)))).chain(error)
    }

    /// Lets the provider remove what it keeps outside the process.
    ///
    /// # Safety
    /// The endpoint must never be used again.
    pub(super) unsafe fn close(&mut self) {
        let endpoint = self.endpoint.cast::<Fid>();
        // SAFETY: it is open, as the caller closes it only once.
        unsafe { ((*endpoint).ops.close)(endpoint) };
    }
}
