//! What a rank sees of a file: a stream of bytes, and where each lies.

use crate::{Permission, Representation};
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use tutti_base::{Result, ensure, error};
use tutti_datatype::layout::Progression;
use tutti_datatype::{Buffer, Datatype, Layout};

/// The arguments of `MPI_File_set_view`, checked.
#[derive(Clone)]
pub struct View {
    etype: Datatype,
    filetype: Datatype,
    representation: Representation,
    /// The stored bytes of an etype.
    unit: usize,
    /// The filetype as it is stored.
    tile: Datatype,
    /// Whether one tile's bytes ascend through the file, and whether those of all tiles do.
    ascends: (bool, bool),
    tiling: Tiling,
    description: OnceLock<Vec<u8>>,
}

/// A layout that repeats from a displacement on.
#[derive(Clone)]
pub(crate) struct Tiling {
    pub displacement: u64,
    pub layout: Arc<Layout>,
}

/// Some bytes of a view's stream, and the part of the file that holds them.
#[derive(Clone)]
pub(crate) struct Stretch {
    pub stream: Range<usize>,
    /// Exact if it ascends, and otherwise whole tiles.
    pub span: Range<u64>,
    /// Whether each byte lies after the one before. Views for reading may overlap themselves.
    pub ascends: bool,
}

fn check_displacements(name: &str, datatype: &Datatype, permission: Permission) -> Result<Progression> {
    let progression = datatype.layout().progression();
    ensure!(
        datatype.true_lower_bound() >= 0,
        Io,
        "{name}: it has a negative displacement; move its data to 0 or beyond"
    );
    ensure!(
        progression != Progression::Disordered,
        Io,
        "{name}: its displacements decrease; sort them, and reorder the type of the memory instead"
    );
    let is_allowed = progression == Progression::Ascending || permission == Permission::Read;
    ensure!(is_allowed, Io, "{name}: it overlaps itself; open the file with MPI_MODE_RDONLY to read through it");
    Ok(progression)
}

impl View {
    /// The whole file, as bytes.
    pub(crate) fn bytes() -> Result<Self> {
        Self::new(0, &Datatype::BYTE, &Datatype::BYTE, Representation::native(), Permission::Read)
    }

    pub(crate) fn new(
        displacement: i64,
        etype: &Datatype,
        filetype: &Datatype,
        representation: Representation,
        permission: Permission,
    ) -> Result<Self> {
        ensure!(displacement >= 0, Arg, "disp: {displacement} is negative; give a byte offset in the file");
        let (stored_etype, tile) = (representation.stored(etype)?, representation.stored(filetype)?);
        let unit = stored_etype.size();
        ensure!(unit > 0, Type, "etype: it holds no data; give a type such as MPI_BYTE");
        ensure!(
            tile.size().is_multiple_of(unit),
            Type,
            "filetype: its {} bytes are not whole etypes of {unit}; build it from the etype",
            tile.size()
        );
        ensure!(tile.extent() >= 0 || tile.size() == 0, Io, "filetype: its extent is negative; resize it");
        check_displacements("etype", &stored_etype, permission)?;
        let ascends = check_displacements("filetype", &tile, permission)? == Progression::Ascending;
        let ascends = (ascends, ascends && tile.true_extent() <= tile.extent());
        let tiling = Tiling { displacement: displacement as u64, layout: tile.layout().clone() };
        Ok(Self {
            etype: etype.clone(),
            filetype: filetype.clone(),
            representation,
            unit,
            tile,
            ascends,
            tiling,
            description: OnceLock::new(),
        })
    }

    /// Where it starts, in bytes.
    pub fn displacement(&self) -> u64 {
        self.tiling.displacement
    }

    /// What offsets count.
    pub fn etype(&self) -> &Datatype {
        &self.etype
    }

    /// What repeats through the file.
    pub fn filetype(&self) -> &Datatype {
        &self.filetype
    }

    /// How elements are stored.
    pub fn representation(&self) -> &Representation {
        &self.representation
    }

    pub(crate) fn tiling(&self) -> &Tiling {
        &self.tiling
    }

    /// Its layout, as aggregators are sent it.
    pub(crate) fn description(&self) -> Result<&[u8]> {
        let describe = || self.tiling.layout.to_bytes().map(|bytes| self.description.get_or_init(|| bytes));
        Ok(self.description.get().map_or_else(describe, Ok)?)
    }

    pub(crate) fn unit(&self) -> usize {
        self.unit
    }

    /// The place in the stream of `offset` etypes.
    pub(crate) fn position_of(&self, offset: i64) -> Result<usize> {
        ensure!(
            offset >= 0,
            Arg,
            "offset: it leads to position {offset}, before the start of the view; give 0 or more"
        );
        let position = offset.checked_mul(self.unit as i64).map(|bytes| bytes as usize);
        position.ok_or_else(|| error!(Arg, "offset: {offset} etypes are more than 2^63 bytes; give a smaller one"))
    }

    /// The byte of the file at `position` in the stream.
    pub(crate) fn place_of(&self, position: usize) -> Result<u64> {
        self.stretch(position, 1)
            .map(|stretch| if stretch.stream.is_empty() { stretch.span.start } else { self.tiling.place(position) })
    }

    /// `bytes` of the stream from `start` on. A view without data has none.
    pub(crate) fn stretch(&self, start: usize, bytes: usize) -> Result<Stretch> {
        let size = self.tile.size();
        if bytes == 0 || size == 0 {
            return Ok(Stretch { stream: start..start, span: self.displacement()..self.displacement(), ascends: true });
        }
        let end = start.saturating_add(bytes);
        let (first, last) = (start / size, (end - 1) / size);
        let origin = |tile: usize| {
            self.displacement() as i128
                + tile as i128 * self.tile.extent() as i128
                + self.tile.true_lower_bound() as i128
        };
        let ascends = if first == last { self.ascends.0 } else { self.ascends.1 };
        let bound = origin(last) + self.tile.true_extent() as i128;
        let fits = bound <= i64::MAX as i128 && last < isize::MAX as usize / size;
        ensure!(fits, Arg, "the access ends beyond byte 2^63 of the file; give a smaller offset or count");
        let span = match ascends {
            // A tile with no gap, as most files have, needs no search.
            true if self.tile.is_contiguous() => {
                let first = origin(0) as u64 + start as u64;
                first..first + bytes as u64
            }
            true => self.tiling.place(start)..self.tiling.place(end - 1) + 1,
            false => origin(first) as u64..bound as u64,
        };
        Ok(Stretch { stream: start..end, span, ascends })
    }

    /// The offset of the first etype that starts at or after `size` bytes of the file.
    pub(crate) fn end_of(&self, size: u64) -> i64 {
        let reach =
            size.saturating_add_signed(-(self.tile.true_lower_bound() as i64)).saturating_sub(self.displacement());
        let tiles = reach.checked_div(self.tile.extent() as u64).unwrap_or(0) as usize + 1;
        let stream = 0..tiles.saturating_mul(self.tile.size()).min(isize::MAX as usize);
        self.tiling.first_from(size, stream).div_ceil(self.unit) as i64
    }
}

impl Tiling {
    /// The byte of the file at `position` in the stream, which must exist.
    pub fn place(&self, position: usize) -> u64 {
        self.layout
            .regions(position, 1)
            .next()
            .map_or(u64::MAX, |(offset, _)| self.displacement.wrapping_add_signed(offset as i64))
    }

    /// The first position in the ascending `stream` that lies at or after `place` in the file, or its end.
    pub fn first_from(&self, place: u64, mut stream: Range<usize>) -> usize {
        while !stream.is_empty() {
            let middle = stream.start + stream.len() / 2;
            if self.place(middle) < place { stream.start = middle + 1 } else { stream.end = middle }
        }
        stream.start
    }

    /// The front of the ascending `stream` that lies before `end` in the file.
    pub fn before(&self, end: u64, stream: Range<usize>) -> Range<usize> {
        let most = end.saturating_sub(self.place(stream.start)).min(stream.len() as u64) as usize;
        stream.start..self.first_from(end, stream.start..stream.start + most)
    }

    /// The part of the file that holds the ascending `stream`, which is not empty.
    pub fn span(&self, stream: &Range<usize>) -> Range<u64> {
        self.place(stream.start)..self.place(stream.end - 1) + 1
    }

    /// The places and lengths of the regions of `stream`, with those that touch joined.
    pub fn regions(&self, stream: Range<usize>) -> impl Iterator<Item = (u64, usize)> {
        let mut regions = self.layout.regions(stream.start, stream.len()).peekable();
        std::iter::from_fn(move || {
            let (offset, mut length) = regions.next()?;
            while let Some((_, more)) = regions.next_if(|&(next, _)| next == offset.wrapping_add_unsigned(length)) {
                length += more;
            }
            Some((self.displacement.wrapping_add_signed(offset as i64), length))
        })
    }

    /// About how many regions a stream of `bytes` has, if it covers `span` bytes of the file.
    pub fn region_count(&self, bytes: usize, span: u64) -> usize {
        if span == bytes as u64 {
            bytes.min(1)
        } else {
            bytes.div_ceil(self.layout.size() / self.layout.region_count())
        }
    }

    /// The ascending `stream` within `image`, which holds the file from `start` on.
    ///
    /// # Safety
    /// The buffer must not outlive the image, nor be used while that is borrowed.
    pub unsafe fn within(&self, image: *mut [u8], start: u64, stream: Range<usize>) -> Buffer {
        let span = self.span(&stream);
        assert!(start <= span.start && span.end - start <= image.len() as u64, "a stretch lies outside its window");
        let origin = image.cast::<u8>().wrapping_add(self.displacement as usize).wrapping_sub(start as usize);
        // SAFETY: only the slice is used, and its bytes lie within the image, for which the caller vouches.
        let whole = unsafe { Buffer::on_host(origin, stream.end.div_ceil(self.layout.size()), &self.layout) };
        whole.expect("every stretch was checked to end below 2^63").slice(stream.start, stream.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tutti_datatype::Predefined;

    /// Ints at bytes 14, 18, 30, 34, 38 (the next tile), 42, 54...
    fn pairs() -> View {
        let int = Datatype::from(Predefined::Int);
        View::new(14, &int, &int.vector(2, 2, 4).unwrap(), Representation::native(), Permission::Read).unwrap()
    }

    #[test]
    fn the_end_is_the_first_etype_that_starts_beyond_the_file() {
        let ends = [0, 14, 15, 18, 19, 30, 31, 38, 39, 50].map(|size| pairs().end_of(size));
        assert_eq!(ends, [0, 0, 1, 1, 2, 2, 3, 4, 5, 6]);
    }

    #[test]
    fn regions_join_across_tiles() {
        assert!(pairs().tiling().regions(2..26).eq([(16, 6), (30, 16), (54, 2)]));
        assert_eq!(pairs().tiling().before(33, 2..26), 2..11);
    }

    #[test]
    fn no_stretch_passes_the_largest_offset() {
        assert!(pairs().stretch(1 << 61, 4).is_ok());
        assert!(pairs().stretch(3 << 61, 4).is_err() && pairs().stretch(usize::MAX, 4).is_err());
    }
}
