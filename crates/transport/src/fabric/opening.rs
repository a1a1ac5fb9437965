//! Loading libfabric, choosing among its offers, and opening the objects of an endpoint.

use super::api::{self, Fid, Info, Object};
use super::endpoint::SLOT;
use libloading::Library;
use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::{null, null_mut};
use tutti_base::{Error, Result, ensure, error};

/// The open objects, and what their provider demands and allows. They last as long as the process.
pub(super) struct Provider {
    pub fabric: *mut Object<api::FabricOps>,
    pub domain: *mut api::Domain,
    pub table: *mut Object<api::TableOps>,
    pub queue: *mut Object<api::QueueOps>,
    pub endpoint: *mut api::RawEndpoint,
    /// What can be read when the queue has news, if the provider has such a thing.
    pub wait_descriptor: Option<c_int>,
    pub mr_mode: c_int,
    pub key_bytes: usize,
    pub inject_size: usize,
    pub longest_message: usize,
    pub describe: api::Describe,
}

pub(super) fn failure(describe: api::Describe, action: &str, code: c_int) -> Error {
    // SAFETY: the library gives a constant string for any code.
    error!(Other, "libfabric cannot {action}: {}", unsafe { text(describe(code.abs())) })
}

unsafe fn text(string: *const c_char) -> String {
    // SAFETY: the caller vouches for a string that is not null.
    if string.is_null() { String::new() } else { unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned() }
}

/// Of the offers of the best provider, the one whose domain suits.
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

/// Sets a variable that the user has not. Unlike `setenv`, it frees no list that another thread may be reading.
fn suggest(name: &str, value: usize) {
    /// Those made here, so that a leak checker does not miss one that has been replaced.
    static LISTS: std::sync::Mutex<Vec<usize>> = std::sync::Mutex::new(Vec::new());
    unsafe extern "C" {
        static mut environ: *const *const c_char;
    }
    let Some(entry) = CString::new(format!("{name}={value}")).ok().filter(|_| std::env::var_os(name).is_none()) else {
        return;
    };
    // SAFETY: the list ends with a null, as does the one that replaces it, which is never freed.
    unsafe {
        let list = environ;
        let entries = (0..).map_while(|index| list.as_ref().map(|_| *list.add(index)).filter(|entry| !entry.is_null()));
        environ = Vec::from_iter(entries.chain([entry.into_raw().cast_const(), null()])).leak().as_ptr();
        tutti_base::lock(&LISTS).push(environ.addr());
    }
}

/// Says what is needed, and which modes this transport can obey. A provider keeps only those that it demands.
unsafe fn fill_in(hints: &mut Info, is_remote: bool) {
    hints.capabilities = api::MSG | api::RMA | if is_remote { api::REMOTE_COMM } else { 0 };
    hints.mode = api::CONTEXT_MODES;
    // SAFETY: the caller vouches for hints from the library, which have all their parts.
    unsafe {
        ((*hints.endpoint).kind, (*hints.transmit).default_flags) = (api::EP_RDM, api::DELIVERY_COMPLETE);
        let wishes = &mut *hints.domain;
        (wishes.threading, wishes.data_progress) = (api::THREAD_DOMAIN, api::PROGRESS_MANUAL);
        (wishes.resource_management, wishes.mr_mode) = (api::RM_ENABLED, api::MR_MODES);
    }
}

impl Provider {
    /// See [`Endpoint::open`](super::Endpoint::open).
    pub(super) fn open(size: usize, interfaces: Option<&str>) -> Result<Self> {
        let unusable = |cause| error!(Other, "cannot load libfabric: {cause}; install it, or unset TUTTI_TRANSPORTS");
        // SAFETY: the library is never unloaded, and its functions have these types. Every object is used as its manual
        // page says, and only after the call that opened it has succeeded.
        unsafe {
            let library = std::mem::ManuallyDrop::new(Library::new("libfabric.so.1").map_err(unusable)?);
            let describe = *library.get::<api::Describe>(b"fi_strerror").map_err(unusable)?;
            let free = *library.get::<api::FreeInfo>(b"fi_freeinfo").map_err(unusable)?;
            let check = |action, code| if code == 0 { Ok(()) } else { Err(failure(describe, action, code)) };

            let hints = library.get::<api::DupInfo>(b"fi_dupinfo").map_err(unusable)?(null());
            ensure!(!hints.is_null(), NoMem, "libfabric has no memory");
            fill_in(&mut *hints, interfaces.is_some());
            let (mut offers, find) = (null_mut(), library.get::<api::GetInfo>(b"fi_getinfo").map_err(unusable)?);
            let found = find(api::VERSION, null(), null(), 0, hints, &mut offers);
            free(hints);
            check("find a provider (see FI_PROVIDER and `fi_info -t FI_EP_RDM -c FI_RMA`)", found)?;
            let info = choose(offers, interfaces)?;
            if text((*(*info).fabric).provider) == "tcp;ofi_rxm" {
                // Before libfabric 1.18, a message over 16 KiB would otherwise wait for a round trip of the provider's.
                suggest("FI_OFI_RXM_EAGER_LIMIT", SLOT);
            }
            // Only writes ask to complete that late. A frame's slot is free as soon as the provider is done with it.
            (*(*info).transmit).default_flags &= !api::DELIVERY_COMPLETE;

            let (mut fabric, mut domain, mut table, mut queue, mut endpoint) = Default::default();
            let open_fabric = library.get::<api::OpenFabric>(b"fi_fabric").map_err(unusable)?;
            check("open its fabric", open_fabric((*info).fabric, &mut fabric, null_mut()))?;
            check("open a domain", ((*fabric).ops.domain)(fabric.cast(), info, &mut domain, null_mut()))?;
            let (ops, within, attributes) = ((*domain).ops, domain.cast(), &*(*info).domain);
            let mut wanted = api::TableAttributes { kind: attributes.table_type, count: size, ..Default::default() };
            check("open a table of addresses", (ops.table)(within, &mut wanted, &mut table, null_mut()))?;
            let mut open_queue = |wait_object| {
                let mut wanted = api::QueueAttributes { format: api::CQ_FORMAT_MSG, wait_object, ..Default::default() };
                check("open a queue of completions", (ops.queue)(within, &mut wanted, &mut queue, null_mut()))
            };
            let can_wait = open_queue(api::WAIT_FD).is_ok();
            if !can_wait {
                open_queue(api::WAIT_NONE)?;
            }
            check("open an endpoint", (ops.endpoint)(within, info, &mut endpoint, null_mut()))?;
            check("bind an endpoint", Fid::bind(endpoint.cast(), table.cast(), 0))?;
            check("bind an endpoint", Fid::bind(endpoint.cast(), queue.cast(), api::SEND | api::RECV))?;
            check("enable an endpoint", Fid::control(endpoint.cast(), api::ENABLE, null_mut()))?;

            let mut descriptor: c_int = -1;
            let can_wait = can_wait && Fid::control(queue.cast(), api::GET_WAIT, (&raw mut descriptor).cast()) == 0;
            let provider = Self {
                fabric,
                domain,
                table,
                queue,
                endpoint,
                wait_descriptor: Some(descriptor).filter(|&descriptor| can_wait && descriptor >= 0),
                mr_mode: attributes.mr_mode,
                key_bytes: attributes.key_bytes,
                inject_size: (*(*info).transmit).inject_size,
                longest_message: (*(*info).endpoint).longest_message,
                describe,
            };
            free(offers);
            Ok(provider)
        }
    }
}
