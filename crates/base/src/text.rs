//! Words that reports share.

/// The most ranges of ranks that are shown.
const RANGES_SHOWN: usize = 6;

/// Such as "ranks 0-3, 7", for sorted `ranks`.
pub fn name_ranks(ranks: &[usize]) -> String {
    let runs = Vec::from_iter(ranks.chunk_by(|left, right| left + 1 == *right));
    let range = |run: &&[usize]| match run {
        [first, .., last] if run.len() > 2 => format!("{first}-{last}"),
        _ => Vec::from_iter(run.iter().map(usize::to_string)).join(", "),
    };
    let shown = Vec::from_iter(runs.iter().take(RANGES_SHOWN).map(range)).join(", ");
    let more = if runs.len() > RANGES_SHOWN { format!(", ... ({} in all)", ranks.len()) } else { String::new() };
    format!("{} {shown}{more}", if ranks.len() == 1 { "rank" } else { "ranks" })
}

/// A name that the user chose must not be able to drive the terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}
