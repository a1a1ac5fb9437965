//! How elements are stored in a file.

use crate::{Data, Direction, lock};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use tutti_base::{Result, ensure, error};
use tutti_datatype::{Buffer, Datatype, Predefined, external32};

/// A user's data representation.
pub trait Converter: Send + Sync {
    /// The bytes that `element` takes in a file.
    fn size_of(&self, element: Predefined) -> Result<usize>;

    /// Whether data that moves this way needs [`Converter::convert`]. If not, it moves as it is.
    fn converts(&self, direction: Direction) -> bool;

    /// Converts these basic `elements` of `data` from or into `stored`, where they follow each other.
    fn convert(&self, direction: Direction, data: &Data, elements: Range<usize>, stored: &mut [u8]) -> Result<()>;
}

#[derive(Clone)]
enum Method {
    Native,
    External32,
    User(Arc<dyn Converter>),
}

/// A named way to store elements.
#[derive(Clone)]
pub struct Representation {
    name: Arc<str>,
    method: Method,
}

static REGISTERED: Mutex<Vec<Representation>> = Mutex::new(Vec::new());

impl Representation {
    /// The longest name, in bytes.
    pub const LONGEST_NAME: usize = 127;

    /// The bytes of memory, unchanged.
    pub fn native() -> Self {
        Self { name: "native".into(), method: Method::Native }
    }

    /// One of the standard's three, in either case, or a registered one.
    pub fn named(name: &str) -> Result<Self> {
        Self::find(name, &lock(&REGISTERED)).ok_or_else(|| {
            error!(
                UnsupportedDatarep,
                "datarep: {name:?} is unknown; give \"native\", \"external32\", \"internal\" or a registered name"
            )
        })
    }

    fn find(name: &str, registered: &[Self]) -> Option<Self> {
        let standard = [("native", Method::Native), ("internal", Method::Native), ("external32", Method::External32)];
        let found = standard.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let found = found.map(|(name, method)| Self { name: name.into(), method });
        found.or_else(|| registered.iter().find(|known| *known.name == *name).cloned())
    }

    /// Adds a representation for this process.
    pub fn register(name: &str, converter: Arc<dyn Converter>) -> Result<()> {
        ensure!(
            (1..=Self::LONGEST_NAME).contains(&name.len()),
            Arg,
            "datarep: give a name of 1 to {} bytes",
            Self::LONGEST_NAME
        );
        let mut registered = lock(&REGISTERED);
        ensure!(Self::find(name, &registered).is_none(), DupDatarep, "datarep: {name:?} is taken; choose another name");
        registered.push(Self { name: name.into(), method: Method::User(converter) });
        Ok(())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// `datatype` as it lies in a file.
    pub fn stored(&self, datatype: &Datatype) -> Result<Datatype> {
        match self.method {
            Method::Native => Ok(datatype.clone()),
            _ => datatype.with_element_sizes(|element| self.size_of(element)),
        }
    }

    fn size_of(&self, element: Predefined) -> Result<usize> {
        match &self.method {
            Method::Native => Ok(element.size()),
            Method::External32 => Ok(element.external_size()),
            Method::User(converter) => converter.size_of(element),
        }
    }

    pub(crate) fn converts(&self, direction: Direction) -> bool {
        match &self.method {
            Method::Native => false,
            Method::External32 => true,
            Method::User(converter) => converter.converts(direction),
        }
    }

    /// The most whole elements of `data` from packed byte `start` on that are stored in `room` bytes: where they
    /// end, and their stored bytes.
    pub(crate) fn fit(&self, data: &Data, start: usize, room: usize) -> Result<(usize, usize)> {
        let (mut end, mut stored) = (start, 0);
        for (element, count) in data.datatype.runs(start..data.buffer.len()) {
            let size = self.size_of(element)?;
            let fitting = (room - stored).checked_div(size).map_or(count, |fitting| fitting.min(count));
            (end, stored) = (end + fitting * element.size(), stored + fitting * size);
            if fitting < count {
                break;
            }
        }
        Ok((end, stored))
    }

    /// Converts the whole elements in the packed bytes `range` of `data` from or into `stored`.
    pub(crate) fn convert(
        &self,
        direction: Direction,
        data: &Data,
        range: Range<usize>,
        stored: &mut [u8],
    ) -> Result<()> {
        if let Method::User(converter) = &self.method {
            let [first, end] = [range.start, range.end].map(|at| data.datatype.elements_in(at).unwrap_or(0));
            return converter.convert(direction, data, first..end, stored);
        }
        // SAFETY: the buffer ends before the borrow does.
        let external = unsafe { Buffer::from_raw(stored.as_mut_ptr(), stored.len()) };
        match direction {
            Direction::Read => external32::unpack(&data.buffer, &data.datatype, range, &external),
            Direction::Write => external32::pack(&data.buffer, &data.datatype, range, &external),
        }
    }
}
