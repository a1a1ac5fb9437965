//! Reading a call's arguments before and after it runs, with the conversions of their kinds.
//!
//! Every `unsafe` block here rests on the contract of [`kinds`]: each word is read as the kind that its row gives it.

use super::plan::HandleParameter;
use crate::kinds::{self, Argument, HandleCell, ItemType};
use crate::observation::{Function, Observed, Proceed, Row};
use crate::prelude::*;

/// The `int`s of a status in either ABI.
const STATUS_INTS: usize = MPI_F_STATUS_SIZE.int(Flavor::Standard) as usize;

#[derive(Clone, Copy)]
pub(super) struct Arguments<'a> {
    call: &'a Call,
    words: &'a [Word],
    pub row: &'static Row,
    pub function: Function,
    /// As it was called.
    pub name: &'static str,
}

/// Buffers, each with its datatype.
pub(super) type Typed = Vec<(Buffer, &'static Type)>;

/// The statuses that a call has filled, which are the checker's own if the program wants none.
pub(super) struct Filled {
    statuses: Option<Statuses>,
    _room: Vec<i32>,
}

impl Filled {
    pub fn get(&self, index: usize) -> Option<UserStatus> {
        self.statuses?.get(index).0
    }
}

impl<'a> Arguments<'a> {
    pub fn new(&Observed { call, name, function, words }: &Observed<'a>) -> Self {
        Self { call, words, row: function.row(), function, name }
    }

    pub fn flavor(self) -> Flavor {
        self.call.flavor()
    }

    /// The first parameter of one of `kinds`.
    pub fn find(self, kinds: &[&str]) -> Option<usize> {
        self.row.parameters.iter().position(|parameter| kinds.contains(&parameter.kind))
    }

    pub fn at(self, index: usize) -> Argument {
        self.call.argument(self.row.parameters[index].name, self.words[index])
    }

    pub fn of_kind(self, kind: &str) -> Option<Argument> {
        self.find(&[kind]).map(|index| self.at(index))
    }

    pub fn named(self, name: &str) -> Option<Lazy> {
        kinds::lazy(self.at(self.row.place_of(name)?)).ok()
    }

    /// The `nth` of those that the parameter at `index` names in brackets.
    fn need(self, index: usize, nth: usize) -> Option<Lazy> {
        self.named(self.row.parameters[index].needs.get(nth)?)
    }

    pub fn comm(self) -> Option<&'static Comm> {
        kinds::object(self.of_kind("comm")?).ok()
    }

    /// The handle whose address is given.
    pub fn handle_at(self, (index, kind): HandleParameter) -> Option<Word> {
        // SAFETY: see above.
        unsafe { HandleCell::at(self.at(index), kind) }.ok().map(HandleCell::get)
    }

    /// What the call has stored in its `int` results of `kind`, of which there are `length`.
    pub fn results(self, kind: &str, length: usize) -> Option<&'a [i32]> {
        // SAFETY: see above.
        unsafe { kinds::slice(self.of_kind(kind)?, length) }.ok()
    }

    pub fn is_in_place(self, index: usize) -> bool {
        kinds::address(self.at(index)).is_ok_and(Address::is_in_place)
    }

    /// `count` of `datatype` at the address at `index`. The standard must make the caller vouch for that many.
    pub fn items(self, index: usize, count: usize, datatype: &Type) -> Option<Buffer> {
        // SAFETY: see above.
        unsafe { kinds::address(self.at(index)).ok()?.buffer(count, datatype) }.ok()
    }

    /// The count and the datatype of the buffer at `index`, which has one of each.
    pub fn shape(self, index: usize) -> Option<(usize, &'static Type)> {
        let count = self.need(index, 0)?.count().ok()?;
        Some((count, self.need(index, 1)?.for_count(count).ok()?))
    }

    /// Whether the buffer at `index` has a count for each peer.
    pub fn is_varied(self, index: usize) -> bool {
        self.row.parameters[index].kind.contains("_blocks")
    }

    /// The blocks of a buffer that [is varied](Self::is_varied), on a rank where it is significant for `peers`.
    pub fn blocks(self, index: usize, peers: usize) -> Option<Typed> {
        let (counts, displacements, datatypes) = (self.need(index, 0)?, self.need(index, 1)?, self.need(index, 2)?);
        let spacing = match self.row.parameters[index].kind.rsplit('_').next() {
            Some("w") => Spacing::Bytes,
            Some("far") => Spacing::FarBytes,
            _ => Spacing::Elements,
        };
        let blocks = kinds::blocks(self.at(index), counts, displacements, datatypes, spacing).ok()?;
        // SAFETY: see above.
        let (buffers, datatypes) = unsafe {
            let each = (spacing != Spacing::Elements).then(|| datatypes.handles(ObjectKind::Datatype, peers));
            (blocks.buffers(peers).ok()?, each.unwrap_or_else(|| Ok(vec![datatypes; peers])).ok()?)
        };
        let typed = |(buffer, datatype): (Buffer, Lazy)| Some((datatype.for_count(buffer.len()).ok()?, buffer));
        buffers
            .into_iter()
            .zip(datatypes)
            .map(|block| typed(block).map(|(datatype, buffer)| (buffer, datatype)))
            .collect()
    }

    /// The `recvcounts` of a rank whose group has `size` ranks.
    pub fn shares(self, size: usize) -> Option<Vec<usize>> {
        // SAFETY: see above.
        Some(unsafe { self.named("recvcounts")?.counts(size) }.ok()?.iter().collect())
    }

    /// The requests that the call is given by address, or makes.
    pub fn slots(self) -> Vec<RequestSlot> {
        let Some(index) = self.find(&["request_slot", "request_out", "requests", "const_requests"]) else {
            return Vec::new();
        };
        let length = self.need(index, 0).map_or(Ok(1), Lazy::count);
        // SAFETY: see above; one handle's address is an array of one.
        let slots = length.and_then(|length| unsafe { kinds::requests(self.at(index), length) });
        slots.map_or_else(|_| Vec::new(), |slots| slots.iter().collect())
    }

    /// Replaces the request that the call has made.
    pub fn replace_request(self, request: Request) {
        // SAFETY: see above.
        self.of_kind("request_out").and_then(|made| unsafe { kinds::out(made) }.ok()).inspect(|made| made.set(request));
    }

    /// Runs the call, with room for its statuses, of which an array holds `most`.
    pub fn run(self, proceed: Proceed, most: usize) -> (Result<()>, Filled) {
        let Some(index) = self.find(&["status_out", "statuses"]) else {
            return (proceed(self.words), Filled { statuses: None, _room: Vec::new() });
        };
        let length = if self.row.parameters[index].kind == "statuses" { most } else { 1 };
        let (mut words, mut room) = (self.words.to_vec(), Vec::new());
        if words[index] == MPI_STATUS_IGNORE.word(self.flavor()) && length > 0 {
            room.resize(length * STATUS_INTS, 0);
            words[index] = room.as_mut_ptr() as Word;
        }
        // SAFETY: see above; the room lives as long as the result.
        let statuses = unsafe { kinds::statuses(self.call.argument("", words[index]), length) }.ok();
        (proceed(&words), Filled { statuses, _room: room })
    }
}
