//! The hints that a file takes. As the standard allows, a value that makes no sense is ignored.

use tutti_base::Result;
use tutti_world::Info;

const SMALLEST_BUFFER: usize = 512;
const LARGEST_BUFFER: usize = 1 << 30;
/// On one machine buffers should stay in the caches; a parallel file system wants long requests.
const WINDOW_ON_ONE_MACHINE: usize = 1 << 20;
const SIEVE_ON_ONE_MACHINE: usize = 256 << 10;
const BUFFER_ON_MANY: usize = 4 << 20;
const AGGREGATORS_PER_MACHINE: usize = 4;

/// Whether to use a technique.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    Automatic,
    Enable,
    Disable,
}

const CHOICES: [(&str, Choice); 3] =
    [("automatic", Choice::Automatic), ("enable", Choice::Enable), ("disable", Choice::Disable)];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Hints {
    window: usize,
    stripe: Option<usize>,
    pub aggregators: usize,
    /// Whether to aggregate reads, and writes.
    pub aggregate: [Choice; 2],
    pub sieve: Choice,
    /// Whether a local file may be mapped.
    pub maps: bool,
    pub sieve_buffer: usize,
    pub permissions: u32,
}

impl Hints {
    pub fn new(ranks: usize, machines: usize) -> Self {
        Self {
            window: if machines == 1 { WINDOW_ON_ONE_MACHINE } else { BUFFER_ON_MANY },
            stripe: None,
            aggregators: ranks.min(AGGREGATORS_PER_MACHINE * machines),
            aggregate: [Choice::Automatic; 2],
            sieve: Choice::Automatic,
            maps: true,
            sieve_buffer: if machines == 1 { SIEVE_ON_ONE_MACHINE } else { BUFFER_ON_MANY },
            permissions: 0o666,
        }
    }

    /// The bytes of the file that an aggregator holds at a time: whole stripes, so that no two share one.
    pub fn window(&self) -> usize {
        self.window.next_multiple_of(self.stripe.unwrap_or(1))
    }

    pub fn update(&mut self, info: &Info, ranks: usize) {
        let number = |key| info.text(key)?.trim().parse::<usize>().ok().filter(|&number| number > 0);
        let bytes = |key| number(key).map(|bytes| bytes.clamp(SMALLEST_BUFFER, LARGEST_BUFFER));
        let choice = |key| {
            let text = info.text(key)?.trim();
            CHOICES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|choice| choice.1)
        };
        self.window = bytes("cb_buffer_size").unwrap_or(self.window);
        self.stripe = bytes("striping_unit").or(self.stripe);
        self.aggregators = number("cb_nodes").unwrap_or(self.aggregators).min(ranks);
        let both = info.flag("collective_buffering").map(|on| if on { Choice::Automatic } else { Choice::Disable });
        for (aggregate, key) in self.aggregate.iter_mut().zip(["romio_cb_read", "romio_cb_write"]) {
            *aggregate = choice(key).or(both).unwrap_or(*aggregate);
        }
        self.sieve = choice("romio_ds_read").unwrap_or(self.sieve);
        self.maps = info.flag("tutti_map").unwrap_or(self.maps);
        self.sieve_buffer = bytes("ind_rd_buffer_size").unwrap_or(self.sieve_buffer);
        let permissions = info.text("file_perm").and_then(|text| u32::from_str_radix(text.trim(), 8).ok());
        self.permissions = permissions.filter(|&bits| bits <= 0o777).unwrap_or(self.permissions);
    }

    pub fn report(&self, info: &mut Info) -> Result<()> {
        let name = |choice: Choice| CHOICES[choice as usize].0.to_owned();
        let values = [
            ("cb_buffer_size", self.window.to_string()),
            ("cb_nodes", self.aggregators.to_string()),
            ("collective_buffering", (self.aggregate != [Choice::Disable; 2]).to_string()),
            ("romio_cb_read", name(self.aggregate[0])),
            ("romio_cb_write", name(self.aggregate[1])),
            ("romio_ds_read", name(self.sieve)),
            ("tutti_map", self.maps.to_string()),
            ("ind_rd_buffer_size", self.sieve_buffer.to_string()),
        ];
        let stripe = self.stripe.map(|bytes| ("striping_unit", bytes.to_string()));
        values.into_iter().chain(stripe).try_for_each(|(key, value)| info.set(key, value))
    }
}
