//! Events, their one source, and the enumerations that name their values.
#![allow(clippy::too_many_arguments, reason = "the standard's")]

use super::{TOOLS, Tools, count, entry, find, fresh_handle, refusal, tell, tell_hints, tools};
use crate::prelude::*;
use std::cell::Cell;
use std::sync::{Mutex, MutexGuard};
use tutti_datatype::Predefined;
use tutti_engine::{Context, Event, Occurrence};

type Callback = unsafe extern "C" fn(instance: Word, registration: Word, safety: i32, data: usize);
type DroppedCallback = unsafe extern "C" fn(count: i64, registration: Word, source: i32, safety: i32, data: usize);
type FreeCallback = unsafe extern "C" fn(registration: Word, safety: i32, data: usize);

/// From the least to the most that a callback promises.
const SAFETIES: [(Constant, usize); 4] = [
    (MPI_T_CB_REQUIRE_NONE, 0),
    (MPI_T_CB_REQUIRE_MPI_RESTRICTED, 1),
    (MPI_T_CB_REQUIRE_THREAD_SAFE, 2),
    (MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE, 3),
];
/// Callbacks run one at a time with no lock held, so nothing is asked of them. It is 0 in both ABIs.
const REQUIRED_SAFETY: i32 = MPI_T_CB_REQUIRE_NONE.int(Flavor::Standard);
const SOURCES: &[&str] = &["tutti"];
const VALUE_BYTES: usize = size_of::<i64>();

#[derive(Clone, Copy)]
pub(super) struct Registration {
    event: Event,
    /// That of the communicator that it is bound to.
    context: Option<Context>,
    /// It hears of nothing that happened earlier.
    since: i64,
    callbacks: [Option<(Callback, usize)>; SAFETIES.len()],
    dropped: Option<DroppedCallback>,
}

/// Held while callbacks run.
static DELIVERING: Mutex<()> = Mutex::new(());

thread_local! {
    /// The instance that this thread's callback was shown, with its handle.
    static SHOWN: Cell<Option<(Word, Occurrence)>> = const { Cell::new(None) };
}

/// Has the engine record what the registrations want.
pub(super) fn update_listening(tools: MutexGuard<'_, Tools>) {
    let listening = tools.registrations.0.values().filter(|one| one.callbacks.iter().any(Option::is_some));
    Event::listen(listening.map(|registration| registration.event));
    drop(tools);
    Event::set_listener(deliver);
}

/// Runs the callbacks for all that has happened, unless they are running already.
pub(super) fn deliver() {
    let Ok(_alone) = DELIVERING.try_lock() else { return };
    while let Some((occurrence, dropped)) = Event::next() {
        let instance = fresh_handle();
        SHOWN.set(Some((instance, occurrence)));
        let handles: Vec<_> = lock(&TOOLS).registrations.0.keys().copied().collect();
        for handle in handles {
            // An earlier callback may have freed or changed it.
            let registration = lock(&TOOLS).registrations.0.get(&handle).copied();
            if let Some(registration) = registration {
                registration.notify(handle, instance, &occurrence, dropped);
            }
        }
        SHOWN.set(None);
    }
}

impl Registration {
    fn notify(self, handle: Word, instance: Word, occurrence: &Occurrence, dropped: u64) {
        let Some(&(callback, data)) = self.callbacks.iter().flatten().next() else { return };
        if occurrence.event != self.event || occurrence.time < self.since {
            return;
        }
        // SAFETY: the tool vouched for both functions when it registered them.
        unsafe {
            if let Some(on_dropped) = self.dropped.filter(|_| dropped > 0) {
                on_dropped(dropped as i64, handle, 0, REQUIRED_SAFETY, data);
            }
            if self.context.is_none_or(|context| context == occurrence.context) {
                callback(instance, handle, REQUIRED_SAFETY, data);
            }
        }
    }
}

fn shown(instance: Word) -> Result<Occurrence> {
    let shown = SHOWN.get().filter(|&(handle, _)| handle == instance);
    shown.map(|(_, occurrence)| occurrence).ok_or_else(|| refusal(MPI_T_ERR_INVALID_HANDLE))
}

/// The enumeration of an event's fields is known by the event's index, counted from 1.
fn enumerated(enumeration: Word) -> Result<Event> {
    drop(tools()?);
    let event = Event::ALL.iter().find(|&&event| event as Word + 1 == enumeration);
    event.copied().ok_or_else(|| refusal(MPI_T_ERR_INVALID_HANDLE))
}

pub(crate) fn t_enum_get_info(enumeration: Word, items: Option<Out<usize>>, name: ToolString) -> Result<()> {
    let event = enumerated(enumeration)?;
    tell(items, event.fields().len());
    name.set(&format!("{}_fields", event.name()));
    Ok(())
}

pub(crate) fn t_enum_get_item(
    enumeration: Word,
    index: i32,
    value: Option<Out<usize>>,
    name: ToolString,
) -> Result<()> {
    name.set(entry(&enumerated(enumeration)?.fields(), index)?);
    tell(value, index as usize);
    Ok(())
}

pub(crate) fn t_source_get_num(number: Out<i32>) -> Result<()> {
    count(SOURCES, number)
}

pub(crate) fn t_source_get_info(
    index: i32,
    name: ToolString,
    description: ToolString,
    ordering: Option<Out<Constant>>,
    ticks_per_second: Option<Out<i64>>,
    max_ticks: Option<Out<i64>>,
    info: Option<New<SharedInfo>>,
) -> Result<()> {
    name.set(entry(SOURCES, index)?);
    description.set("All of Tutti's events, timed by this process's monotonic clock.");
    tell(ordering, MPI_T_SOURCE_ORDERED);
    tell(ticks_per_second, 1_000_000_000);
    tell(max_ticks, i64::MAX);
    tell_hints(info)
}

pub(crate) fn t_source_get_timestamp(index: i32, timestamp: Out<i64>) -> Result<()> {
    entry(SOURCES, index).map(|_| timestamp.set(Event::clock()))
}

pub(crate) fn t_event_get_num(number: Out<i32>) -> Result<()> {
    count(Event::ALL, number)
}

pub(crate) fn t_event_get_index(name: &str, index: Out<i32>) -> Result<()> {
    find(Event::ALL, |event| event.name() == name, index)
}

pub(crate) fn t_event_get_info(
    index: i32,
    name: ToolString,
    verbosity: Option<Out<Constant>>,
    datatypes: Lazy,
    displacements: Lazy,
    elements: Option<Out<i32>>,
    enumeration: Option<Out<i64>>,
    info: Option<New<SharedInfo>>,
    description: ToolString,
    binding: Option<Out<Constant>>,
) -> Result<()> {
    let event = entry(Event::ALL, index)?;
    let fields = event.fields().len();
    let room = elements.as_ref().map_or(0, |room| room.get().clamp(0, fields as i32) as usize);
    let length = |array: Lazy| if array.word() == 0 { 0 } else { room };
    // SAFETY: each array is null, or holds as many as `num_elements` says.
    let (datatypes, displacements) =
        unsafe { (datatypes.new_objects(length(datatypes))?, displacements.slice_mut(length(displacements))?) };
    datatypes.iter().for_each(|place| place.set(predefined_type(Predefined::Count)));
    displacements.iter_mut().zip((0_i64..).step_by(VALUE_BYTES)).for_each(|(place, offset)| *place = offset);
    tell(elements, fields as i32);
    name.set(event.name());
    description.set(event.description());
    tell(verbosity, MPI_T_VERBOSITY_USER_DETAIL);
    tell(enumeration, event as Word + 1);
    tell(binding, if event.concerns_messages() { MPI_T_BIND_MPI_COMM } else { MPI_T_BIND_NO_OBJECT });
    tell_hints(info)
}

pub(crate) fn t_event_handle_alloc(index: i32, object: Lazy, _: Option<&Info>, handle: Out<i64>) -> Result<()> {
    let event = entry(Event::ALL, index)?;
    // SAFETY: for an event that is bound to a communicator, `obj_handle` points to its handle.
    let comm = event.concerns_messages().then(|| unsafe { object.object_at::<Communicator>() }).transpose()?;
    let (context, callbacks) = (comm.map(|comm| comm.context()), [None; SAFETIES.len()]);
    handle.set(tools()?.registrations.add(Registration {
        event,
        context,
        since: Event::clock(),
        callbacks,
        dropped: None,
    }));
    Ok(())
}

pub(crate) fn t_event_register_callback(
    handle: Word,
    safety: Choice,
    _: Option<&Info>,
    data: usize,
    callback: Lazy,
) -> Result<()> {
    let mut tools = tools()?;
    // SAFETY: it is null or such a function.
    let callback = unsafe { callback.function::<Callback>() };
    tools.registrations.get(handle)?.callbacks[safety.select(&SAFETIES)?] = callback.map(|callback| (callback, data));
    update_listening(tools);
    Ok(())
}

pub(crate) fn t_event_set_dropped_handler(handle: Word, callback: Lazy) -> Result<()> {
    // SAFETY: it is null or such a function.
    let callback = unsafe { callback.function::<DroppedCallback>() };
    tools()?.registrations.get(handle).map(|registration| registration.dropped = callback)
}

pub(crate) fn t_event_handle_free(handle: Word, data: usize, callback: Lazy) -> Result<()> {
    deliver();
    let mut tools = tools()?;
    tools.registrations.remove(handle)?;
    update_listening(tools);
    // The free callback comes last, so wait for any that another thread is running.
    drop(SHOWN.get().is_none().then(|| lock(&DELIVERING)));
    // SAFETY: it is null or such a function, which the tool vouches for.
    unsafe {
        if let Some(on_free) = callback.function::<FreeCallback>() {
            on_free(handle, REQUIRED_SAFETY, data);
        }
    }
    Ok(())
}

pub(crate) fn t_event_handle_set_info(handle: Word, _: Option<&Info>) -> Result<()> {
    tools()?.registrations.get(handle).map(drop)
}

pub(crate) fn t_event_handle_get_info(handle: Word, info: New<SharedInfo>) -> Result<()> {
    t_event_handle_set_info(handle, None).and_then(|()| tell_hints(Some(info)))
}

pub(crate) fn t_event_callback_set_info(handle: Word, safety: Choice, info: Option<&Info>) -> Result<()> {
    t_event_handle_set_info(handle, info).and(safety.select(&SAFETIES)).map(drop)
}

pub(crate) fn t_event_callback_get_info(handle: Word, safety: Choice, info: New<SharedInfo>) -> Result<()> {
    t_event_callback_set_info(handle, safety, None).and_then(|()| tell_hints(Some(info)))
}

/// # Safety
/// `buffer` must have room for `values`.
unsafe fn store(values: &[i64], buffer: Lazy) -> Result<()> {
    // SAFETY: the caller's.
    let places = unsafe { buffer.slice_mut::<[u8; VALUE_BYTES]>(values.len()) }?;
    places.iter_mut().zip(values).for_each(|(place, value)| *place = value.to_ne_bytes());
    Ok(())
}

pub(crate) fn t_event_read(instance: Word, index: i32, buffer: Lazy) -> Result<()> {
    // SAFETY: the buffer holds that element.
    unsafe { store(&[entry(&shown(instance)?.values, index)?], buffer) }
}

pub(crate) fn t_event_copy(instance: Word, buffer: Lazy) -> Result<()> {
    // SAFETY: the buffer holds all the elements.
    unsafe { store(&shown(instance)?.values, buffer) }
}

pub(crate) fn t_event_get_timestamp(instance: Word, timestamp: Out<i64>) -> Result<()> {
    shown(instance).map(|occurrence| timestamp.set(occurrence.time))
}

pub(crate) fn t_event_get_source(instance: Word, source: Out<i32>) -> Result<()> {
    shown(instance).map(|_| source.set(0))
}
