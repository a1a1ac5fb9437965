//! Times cases and prints their samples, as `harness.c` does.

use rustix::mm::{MapFlags, ProtFlags, mmap};
use std::fs::File;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Instant;
use tutti::{Communicator, Max, Result};

const SAMPLES: usize = 4;

pub struct Harness {
    world: &'static Communicator,
    /// A cache line that both ranks share, and how often it has been passed.
    line: &'static AtomicUsize,
    turn: usize,
}

impl Harness {
    pub fn new(world: &'static Communicator) -> Result<Self, Box<dyn std::error::Error>> {
        let mut maker = std::process::id();
        world.broadcast(&mut maker, 0)?;
        let path = std::env::temp_dir().join(format!("tutti-bench-{maker}"));
        if world.rank() == 0 {
            File::create_new(&path)?.set_len(4096)?;
        }
        world.barrier()?;
        let file = File::options().read(true).write(true).open(&path)?;
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: it is a new page of zeros, which stays mapped and is only used atomically.
        let line = unsafe { &*mmap(std::ptr::null_mut(), 4096, access, MapFlags::SHARED, file, 0)?.cast() };
        world.barrier()?;
        if world.rank() == 0 {
            std::fs::remove_file(path)?;
        }
        Ok(Self { world, line, turn: world.rank() })
    }

    /// The seconds of the line's round trip.
    fn distance(&mut self) -> f64 {
        let batch = |_| {
            let start = Instant::now();
            for _ in 0..100 {
                let waits = (0..).take_while(|_| self.line.load(Acquire) < self.turn);
                waits.skip(20_000).for_each(|_: u64| std::thread::yield_now());
                self.line.store(self.turn + 1, Release);
                self.turn += 2;
            }
            start.elapsed().as_secs_f64() / 100.0
        };
        (0..4).map(batch).fold(1.0, f64::min)
    }

    /// Grows the repeat count until a round lasts 8 ms, then prints each round as a sample.
    pub fn case(&mut self, name: &str, mut statement: impl FnMut() -> Result<()>) -> Result<()> {
        let (mut repeats, mut taken, mut after) = (1, 0, self.distance());
        while taken <= SAMPLES {
            self.world.barrier()?;
            let start = Instant::now();
            (0..repeats).try_for_each(|_| statement())?;
            let took = self.world.all_reduce(start.elapsed().as_secs_f64(), Max)?;
            let before = std::mem::replace(&mut after, self.distance());
            if taken == 0 && took < 0.008 {
                repeats *= if took < 0.0015 { 6 } else { 2 };
                continue;
            }
            if taken > 0 && self.world.rank() == 0 {
                println!("{name}\t{:.4e}\t{before:.2e}\t{after:.2e}", took / f64::from(repeats));
            }
            taken += 1;
        }
        Ok(())
    }
}
