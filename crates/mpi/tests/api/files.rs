use crate::{Particle, class, particle};
use std::path::PathBuf;
use tutti::testing::on_ranks;
use tutti::{Class, Communicator, Element, File, Layout, OpenMode, Permission, Place, Result, Whence};

/// A name that all ranks agree on.
fn scratch(world: &Communicator) -> Result<PathBuf> {
    Ok(std::env::temp_dir().join(format!("tutti-file-{}", world.all_gather(&std::process::id())?[0])))
}

#[test]
fn ranks_write_columns_and_read_rows() {
    on_ranks([1, 3], |world| {
        let (rank, size, path) = (world.rank(), world.size(), scratch(world)?);
        let mut file = File::<Particle>::create(world, &path)?;
        file.set_view(0, &Layout::subarray([(50, 0..50), (size, rank..rank + 1)])?, 50 * size)?;
        let column: Vec<_> = (0..100).map(|row| particle(row * size + rank)).collect();
        let first = file.start_write_all(Place::Individual, column[..70].to_vec())?;
        file.write_all(Place::Individual, &column[70..])?;
        first.wait()?;
        assert_eq!(file.start_read_all(Place::At(0), vec![Particle::default(); 100])?.wait()?, column);
        file.close()?;

        let mut file =
            File::<Particle>::open_with(world, &path, OpenMode { delete_on_close: true, ..OpenMode::default() }, None)?;
        assert_eq!(file.size()?, (100 * size * Particle::PACKED_SIZE) as u64);
        let mut all = vec![Particle::default(); 101 * size];
        assert_eq!(file.read_all(Place::At(0), &mut all)?, 100 * size);
        assert!(all[..100 * size].iter().copied().eq((0..100 * size).map(particle)));
        assert_eq!(class(file.write(Place::At(0), &all)), Some(Class::ReadOnly));
        file.close()?;
        assert_eq!(class(File::<u8>::open(world, &path)), Some(Class::NoSuchFile));
        Ok(())
    });
}

#[test]
fn a_long_write_outlives_its_request() {
    on_ranks([2], |world| {
        const COUNT: usize = 1 << 19;
        let (path, rank) = (scratch(world)?, world.rank());
        let mut file = File::<u64>::create(world, &path)?;
        drop(file.start_write(Place::At((rank * COUNT) as i64), vec![rank as u64 + 1; COUNT])?);
        file.sync()?;
        let read = file.start_read(Place::At(((1 - rank) * COUNT) as i64), vec![0; COUNT])?.wait()?;
        assert!(read.iter().all(|&value| value == 2 - rank as u64));
        file.close()?;
        (rank == 0).then(|| std::fs::remove_file(path).unwrap());
        Ok(())
    });
}

#[test]
fn ranks_append_in_order() {
    on_ranks([3], |world| {
        let path = scratch(world)?;
        let mode = OpenMode { permission: Permission::ReadWrite, create: true, append: true, ..OpenMode::default() };
        for pass in 0..2 {
            let mut file = File::<u32>::open_with(world, &path, OpenMode { delete_on_close: pass == 1, ..mode }, None)?;
            assert_eq!(file.seek(0, Whence::Current)?, 3 * u64::from(pass));
            file.write_all(Place::Shared, &(3 * pass + world.rank() as u32))?;
            file.sync()?;
            let mut all = [0; 9];
            let count = file.read(Place::At(0), &mut all)?;
            assert!(all[..count].iter().copied().eq(0..3 * pass + 3));
            file.close()?;
        }
        Ok(())
    });
}
