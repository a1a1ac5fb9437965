//! Comparing the nth collective call of each rank of a communicator.

use super::Origin;
use super::findings::{Findings, Party, Who, name_all};
use super::replay::Moments;
use crate::Mistake;
use crate::record::{Collective, Data, Root, Spread};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// The most opinions of one disagreement that are shown.
const OPINIONS_SHOWN: usize = 4;

struct Member {
    origin: Origin,
    call: Collective,
}

/// The calls that not all ranks have made yet.
#[derive(Default)]
pub(super) struct Collectives {
    /// By their place and their sequence number.
    rounds: BTreeMap<(u64, u64), Vec<Member>>,
    members: usize,
    /// Places where the ranks are out of step, so that any further finding would only be an echo.
    spoiled: FxHashSet<u64>,
    has_disagreement: bool,
}

impl Member {
    fn party(&self) -> Party {
        Party { who: self.origin.who, site: self.call.site }
    }
}

impl Collectives {
    pub fn len(&self) -> usize {
        self.members
    }

    pub fn enter(&mut self, origin: Origin, call: Collective, findings: &mut Findings) {
        let (key, size) = ((call.place.id, call.sequence), call.place.size as usize + call.place.remote_size as usize);
        if self.spoiled.contains(&key.0) {
            return origin.need.waive();
        }
        let round = self.rounds.entry(key).or_default();
        round.push(Member { origin, call });
        self.members += 1;
        if round.len() == size {
            let mut round = self.take(key);
            let is_sound = self.judge(&mut round, findings);
            let moments = Moments::from_iter(round.iter().filter(|_| is_sound).map(|member| member.origin.moment));
            round.iter().for_each(|member| member.origin.need.set(moments.clone()));
        }
    }

    fn take(&mut self, key: (u64, u64)) -> Vec<Member> {
        self.rounds.remove(&key).inspect(|round| self.members -= round.len()).unwrap_or_default()
    }

    /// Whether the members agree, or at least are sure to meet.
    fn judge(&mut self, round: &mut [Member], findings: &mut Findings) -> bool {
        round.sort_unstable_by_key(|member| member.origin.who);
        let place = round[0].call.place.id;
        if self.spoiled.contains(&place) {
            return false;
        }
        if differ_in_order(round, findings) {
            self.spoiled.insert(place);
        } else if !differ_in_root(round, findings)
            && !differ_in_operation(round, findings)
            && !differ_in_data(round, findings)
        {
            return true;
        }
        self.has_disagreement = true;
        false
    }

    /// Compares the calls that only some ranks have made. True if any call so far was at fault.
    pub fn judge_early(&mut self, findings: &mut Findings) -> bool {
        for (key, mut round) in std::mem::take(&mut self.rounds) {
            if self.judge(&mut round, findings) {
                self.rounds.insert(key, round);
            } else {
                self.spoiled.insert(key.0);
                self.members -= round.len();
            }
        }
        self.has_disagreement
    }

    /// Reports the first call on each place that some ranks of a job that has finalized never made.
    pub fn conclude(&mut self, has_closed: impl Fn(u32) -> bool, findings: &mut Findings) {
        self.judge_early(findings);
        for (&(id, _), round) in &self.rounds {
            let place = round[0].call.place;
            if place.is_one_job && has_closed(round[0].origin.who.job) && self.spoiled.insert(id) {
                findings.add(Mistake::Absence, &parties(round), 1, |findings| {
                    let (size, name) = (place.size + place.remote_size, findings.names.get(place.name));
                    format!("only {} of the {size} ranks of {name} got to it before MPI_Finalize", round.len())
                });
            }
        }
    }
}

fn parties(round: &[Member]) -> Vec<Party> {
    round.iter().map(Member::party).collect()
}

/// Such as "in collective call 3 on MPI_COMM_WORLD".
fn occasion(round: &[Member], findings: &Findings) -> String {
    let Collective { sequence, place, .. } = &round[0].call;
    format!("in collective call {} on {}", sequence + 1, findings.names.get(place.name))
}

/// Reports a disagreement, as the ranks that hold each opinion.
fn report(
    mistake: Mistake,
    round: &[Member],
    findings: &mut Findings,
    opinion: impl Fn(&Member, &Findings) -> Option<String>,
) {
    findings.add(mistake, &parties(round), 1, |findings| {
        let mut holders: BTreeMap<String, Vec<Who>> = BTreeMap::new();
        for (member, opinion) in round.iter().filter_map(|member| Some((member, opinion(member, findings)?))) {
            holders.entry(opinion).or_default().push(member.origin.who);
        }
        let by_rank = BTreeMap::from_iter(holders.into_iter().map(|(opinion, ranks)| (ranks, opinion)));
        let more = if by_rank.len() > OPINIONS_SHOWN { "; ..." } else { "" };
        let shown = by_rank
            .into_iter()
            .take(OPINIONS_SHOWN)
            .map(|(ranks, opinion)| format!("{opinion} on {}", name_all(ranks)));
        format!("{}: {}{more}", occasion(round, findings), Vec::from_iter(shown).join("; "))
    });
}

fn varies<T: PartialEq>(mut values: impl Iterator<Item = T>) -> bool {
    values.next().is_some_and(|first| values.any(|value| value != first))
}

fn differ_in_order(round: &[Member], findings: &mut Findings) -> bool {
    fn name<'a>(member: &Member, findings: &'a Findings) -> &'a str {
        findings.sites.get(member.call.site).call.trim_end_matches("_c")
    }
    let differ = varies(round.iter().map(|member| name(member, findings)));
    if differ {
        report(Mistake::Order, round, findings, |member, findings| Some(name(member, findings).to_owned()));
    }
    differ
}

fn differ_in_root(round: &[Member], findings: &mut Findings) -> bool {
    let named = |Member { call: Collective { root, place, .. }, .. }: &Member| match (*root)? {
        Root::Rank(rank) => Some((place.peer_side(), rank)),
        Root::Here => Some((place.side, place.rank)),
        Root::Null => None,
    };
    let root = round.iter().find_map(named);
    // Only the root's fellows stand by.
    let shirks = |Member { call, .. }: &Member| {
        call.root == Some(Root::Null)
            && root.is_some_and(|(side, rank)| side != call.place.side || rank == call.place.rank)
    };
    let differ = varies(round.iter().filter_map(named)) || round.iter().any(shirks);
    if differ {
        report(Mistake::Root, round, findings, |member, _| {
            Some(match member.call.root? {
                Root::Rank(rank) => format!("root {rank}"),
                Root::Here => "MPI_ROOT".to_owned(),
                Root::Null => "MPI_PROC_NULL".to_owned(),
            })
        });
    }
    differ
}

fn differ_in_operation(round: &[Member], findings: &mut Findings) -> bool {
    let differ = varies(round.iter().filter_map(|member| member.call.operation));
    if differ {
        report(Mistake::Operation, round, findings, |member, findings| {
            Some(findings.names.get(member.call.operation?).clone())
        });
    }
    differ
}

/// What is wrong with the data of a round: for each kind of mistake, all who have a part, and one instance.
struct Mismatches<'a> {
    findings: &'a mut Findings,
    found: BTreeMap<Mistake, (BTreeSet<Party>, String)>,
}

impl Mismatches<'_> {
    fn compare(&mut self, (senders, sent): (&[&Member], Data), (receivers, received): (&[&Member], Data)) {
        if sent == received {
            return;
        }
        let size = (sent.bytes != received.bytes).then(|| (Mistake::Size, String::new()));
        let types = self.findings.compare(sent, received);
        let Some((mistake, place)) = types.clone().filter(|found| found.0.is_error()).or(size).or(types) else {
            return;
        };
        let (parties, _) = self.found.entry(mistake).or_insert_with(|| {
            let [from, to] = [senders, receivers].map(|side| name_all(side.iter().map(|member| member.origin.who)));
            let [sent, received] = [sent, received].map(|data| self.findings.describe(data));
            (BTreeSet::new(), format!("{sent} from {from} for {received} on {to}{place}"))
        });
        parties.extend(senders.iter().chain(receivers).map(|member| member.party()));
    }

    fn compare_edges(&mut self, round: &[Member]) {
        let mut sent: FxHashMap<(u32, u32), VecDeque<(&Member, Data)>> = FxHashMap::default();
        fn edges(spread: &Spread) -> &[(u32, Data)] {
            if let Spread::Edges(edges) = spread { edges } else { &[] }
        }
        for member in round {
            for &(to, data) in edges(&member.call.sends) {
                sent.entry((member.call.place.rank, to)).or_default().push_back((member, data));
            }
        }
        for member in round {
            for &(from, room) in edges(&member.call.receives) {
                if let Some((sender, data)) =
                    sent.get_mut(&(from, member.call.place.rank)).and_then(VecDeque::pop_front)
                {
                    self.compare((&[sender], data), (&[member], room));
                }
            }
        }
    }
}

/// Members of one side with the same data for all peers are taken together, so that no plain call costs a square.
fn classes(round: &[Member], spread: fn(&Member) -> &Spread) -> Vec<Vec<&Member>> {
    let (mut alike, mut classes) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for member in round {
        match spread(member) {
            Spread::Same(data) => alike.entry((member.call.place.side, data)).or_default().push(member),
            Spread::Each(_) => classes.push(vec![member]),
            Spread::Nothing | Spread::Edges(_) => {}
        }
    }
    classes.extend(alike.into_values());
    classes.sort_unstable_by_key(|class| class[0].origin.who);
    classes
}

fn differ_in_data(round: &[Member], findings: &mut Findings) -> bool {
    let mut mismatches = Mismatches { findings, found: BTreeMap::new() };
    mismatches.compare_edges(round);
    let with = |spread: &Spread, peer: &Member| spread.with(peer.call.place.rank as usize);
    let all_receivers = classes(round, |member| &member.call.receives);
    for senders in classes(round, |member| &member.call.sends) {
        for receivers in
            all_receivers.iter().filter(|class| class[0].call.place.side == senders[0].call.place.peer_side())
        {
            let (sends, receives) = (&senders[0].call.sends, &receivers[0].call.receives);
            // A class stays whole unless the other side tells its members apart.
            let step = |other: &Spread| if matches!(other, Spread::Each(_)) { 1 } else { round.len() };
            for senders in senders.chunks(step(receives)) {
                for receivers in receivers.chunks(step(sends)) {
                    if let Some((sent, received)) = with(sends, receivers[0]).zip(with(receives, senders[0])) {
                        mismatches.compare((senders, sent), (receivers, received));
                    }
                }
            }
        }
    }
    let found = mismatches.found;
    let differ = found.keys().any(|mistake| mistake.is_error());
    for (mistake, (parties, instance)) in found {
        findings
            .add(mistake, &Vec::from_iter(parties), 1, |findings| format!("{}: {instance}", occasion(round, findings)));
    }
    differ
}
