//! The info key `soft`, which lets a spawn start fewer processes than it asks for.

use crate::Program;
use tutti_base::{Result, error};

/// The numbers from `least` to `greatest`, `step` apart.
#[derive(Clone, Copy)]
struct Progression {
    least: i64,
    greatest: i64,
    step: i64,
}

impl Progression {
    /// From `a`, `a:b` or `a:b:c`.
    fn parse(text: &str) -> Option<Self> {
        let numbers = text.split(':').map(|word| word.trim().parse::<i32>().ok().map(i64::from));
        let (first, last, step) = match numbers.collect::<Option<Vec<_>>>()?[..] {
            [only] => (only, only, 1),
            [first, last] => (first, last, 1),
            [first, last, step] if step != 0 => (first, last, step),
            _ => return None,
        };
        let last = first + ((last - first) * step.signum()).div_euclid(step.abs()) * step;
        let (least, greatest) = if step > 0 { (first, last) } else { (last, first) };
        Some(Self { least, greatest, step: step.abs() })
    }

    /// Its least and its greatest number from `low` to `high`.
    fn within(self, low: i64, high: i64) -> Option<(i64, i64)> {
        let (low, high) = (low.max(self.least), high.min(self.greatest));
        let (low, high) =
            (low + (self.least - low).rem_euclid(self.step), high - (high - self.least).rem_euclid(self.step));
        (low <= high).then_some((low, high))
    }
}

/// The most that `soft` allows in `room`, or else its fewest, since cores can be shared. It is 0 only as a last resort.
fn choose(soft: &str, most: usize, room: usize) -> Result<usize> {
    let allowed = soft.split(',').map(Progression::parse).collect::<Option<Vec<_>>>();
    let allowed =
        allowed.ok_or_else(|| error!(InfoValue, "soft: {soft:?} is no list of triplets; give one like 1:4,8:64:8"))?;
    let within = |low, high: usize| allowed.iter().filter_map(move |numbers| numbers.within(low, high as i64));
    let fitting = within(1, most.min(room)).map(|(_, greatest)| greatest).max();
    let chosen = fitting.or(within(1, most).map(|(least, _)| least).min()).or(within(0, 0).next().map(|_| 0));
    let refusal = || error!(Spawn, "soft: {soft:?} allows no number from 0 to {most}; raise maxprocs");
    chosen.map(|count| count as usize).ok_or_else(refusal)
}

/// Lowers the counts of the programs that have the key, so that all fit in `room` if they can.
pub(super) fn fit(programs: &mut [Program], room: usize) -> Result<()> {
    let soft = |program: &Program| program.info.iter().find(|(key, _)| key == "soft").map(|(_, value)| value.clone());
    let count = |program: &Program, room| {
        soft(program).map_or(Ok(program.processes), |soft| choose(&soft, program.processes, room))
    };
    let fewest = programs.iter().map(|program| count(program, 0)).collect::<Result<Vec<_>>>()?;
    let mut spare = room.saturating_sub(fewest.iter().sum());
    for (program, fewest) in programs.iter_mut().zip(fewest) {
        program.processes = count(program, fewest + spare)?;
        program.info.retain(|(key, _)| key != "soft");
        spare -= program.processes - fewest;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use tutti_base::Class;

    #[test]
    fn the_most_that_fit_are_chosen() {
        for (soft, most, room, chosen) in [
            ("1:8", 8, 5, 5),
            ("1:8", 3, 5, 3),
            ("2:10:2, 7", 10, 7, 7),
            ("2:10:2,7", 10, 9, 8),
            ("10:1:-4", 10, 9, 6),
            ("10:1:-4", 10, 1, 2),
            ("-3:9:4", 9, 0, 1),
            ("0,4", 4, 1, 4),
            ("0,5", 4, 9, 0),
            ("1:2147483647", 1 << 30, usize::MAX, 1 << 30),
        ] {
            assert_eq!(choose(soft, most, room).unwrap(), chosen, "{soft}");
        }
    }

    #[test]
    fn bad_and_empty_sets_are_refused() {
        let class = |soft| choose(soft, 4, 4).unwrap_err().class();
        assert_eq!(["", "a", "1:", "1:4:0", "1:2:3:4"].map(class), [Class::InfoValue; 5]);
        assert_eq!(["5", "-1", "3:2", "2:3:-1", "3:2:2"].map(class), [Class::Spawn; 5]);
    }

    #[test]
    fn every_program_gets_its_fewest_first() {
        let mut programs = [Some("1:9"), None, Some("2:9")].map(|soft| {
            let info = soft.iter().map(|&soft| ("soft".into(), soft.into())).collect();
            Program { processes: if soft.is_some() { 9 } else { 3 }, info, ..Program::default() }
        });
        fit(&mut programs, 8).unwrap();
        assert_eq!(programs.map(|program| program.processes), [3, 3, 2]);
    }
}
