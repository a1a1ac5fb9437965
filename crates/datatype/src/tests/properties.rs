//! Random nested types, cut at random bytes.

use super::guarded::{check_transfer, layouts};
use super::model::{Model, any_datatype};
use super::noise;
use crate::layout::Progression;
use crate::{Buffer, Layout};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use std::sync::Arc;

fn expand(regions: impl Iterator<Item = (isize, usize)>) -> Vec<isize> {
    regions.flat_map(|(offset, length)| (offset..).take(length)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn measures_match_the_type_map(datatype in any_datatype()) {
        let model = Model::of(&datatype);
        let places = model.places(1);
        let (lowest, end) = (places.iter().min().map_or(0, |&at| at), places.iter().max().map_or(0, |&at| at + 1));
        prop_assert_eq!(datatype.size(), places.len());
        let progression = datatype.layout().progression();
        prop_assert_eq!(progression == Progression::Ascending, places.is_sorted_by(|one, next| one < next));
        prop_assert_eq!(progression != Progression::Disordered, datatype.layout().regions(0, places.len()).is_sorted_by_key(|region| region.0));
        prop_assert_eq!(datatype.with_element_sizes(|element| Ok(element.external_size())).unwrap().size(), datatype.external_size());
        prop_assert_eq!((datatype.lower_bound(), datatype.lower_bound() + datatype.extent()), model.bounds());
        prop_assert_eq!((datatype.true_lower_bound(), datatype.true_extent()), (lowest, end - lowest));
        prop_assert_eq!(datatype.external_size(), model.elements.iter().map(|(_, element)| element.external_size()).sum::<usize>());
    }

    #[test]
    fn elements_are_counted_at_every_byte(datatype in any_datatype()) {
        let (model, mut start) = (Model::of(&datatype), 0);
        for (count, (_, element)) in model.elements.iter().chain(&model.elements).enumerate() {
            prop_assert_eq!(datatype.bytes_of_elements(count), Some(start));
            for byte in start..start + element.size() {
                prop_assert_eq!(datatype.element_edge(byte), start);
                prop_assert_eq!(datatype.elements_in(byte), (byte == start).then_some(count));
            }
            start += element.size();
        }
    }

    #[test]
    fn any_stretch_moves_exactly(datatype in any_datatype(), count in 1..20_usize, cuts in any::<[Index; 2]>()) {
        let places = Model::of(&datatype).places(if datatype.size() > 500 { count % 3 + 1 } else { count });
        let [one, other] = cuts.map(|cut| cut.index(places.len() + 1));
        let received = Arc::new(Layout::from_bytes(&datatype.layout().to_bytes().unwrap()).unwrap());
        prop_assert_eq!(received.form(), datatype.layout().form());
        for layout in layouts(&datatype).chain([received]) {
            check_transfer(&layout, &places, 0..places.len());
            check_transfer(&layout, &places, one.min(other)..one.max(other));
            let (regions, mut folded) = (|| layout.regions(one, places.len() - one), Vec::new());
            regions().for_each(|region| folded.push(region));
            prop_assert!(regions().eq(folded));
            prop_assert_eq!(expand(regions()), &places[one..]);
        }
    }

    #[test]
    fn regions_are_found_by_number_and_by_byte(datatype in any_datatype()) {
        let (layout, mut start, mut count) = (datatype.layout(), 0, 0);
        for (_, length) in layout.regions(0, datatype.size()) {
            prop_assert_eq!(layout.region_start(count), start);
            prop_assert_eq!(layout.regions_within(start), (count, start));
            prop_assert_eq!(layout.regions_within(start + length - 1), (count, start));
            (start, count) = (start + length, count + 1);
        }
        prop_assert_eq!((layout.region_count(), layout.region_start(count)), (count, start));
        prop_assert_eq!(layout.regions_within(usize::MAX), (count, start));
    }

    #[test]
    fn slices_copy_between_any_layouts(source in any_datatype(), length in prop_oneof![1..9_i64, 1000..2000_i64], cut in any::<Index>()) {
        let places = Model::of(&source).places(4);
        let (lowest, span) = source.span(4).unwrap();
        let (mut from, skip) = (noise(span, 3), cut.index(places.len() + 1));
        let (length, target) = (length as usize, crate::Datatype::BYTE.contiguous(length).unwrap().resized(0, length + 1).unwrap());
        let rows = places.len() / length + 1;
        let mut to = vec![0_u8; rows * (length + 1)];
        // SAFETY: `from` covers the span.
        let whole = unsafe { Buffer::new(from.as_mut_ptr().wrapping_offset(-lowest), 4, source.commit()) }.unwrap();
        super::buffer(&mut to, rows, &target).copy_from(&whole.slice(skip, places.len() - skip), usize::MAX);
        let mut expected = vec![0; to.len()];
        for (at, place) in places[skip..].iter().enumerate() {
            expected[at + at / length] = from[(place - lowest) as usize];
        }
        prop_assert!(to == expected);
    }

    #[test]
    fn damaged_descriptions_are_refused_or_walkable(datatype in any_datatype(), at in any::<Index>(), flip in 1..=255_u8) {
        let mut bytes = datatype.layout().to_bytes().unwrap();
        let at = at.index(bytes.len());
        prop_assert!(Layout::from_bytes(&bytes[..at]).is_err());
        bytes[at] ^= flip;
        if let Ok(layout) = Layout::from_bytes(&bytes) {
            let wanted = layout.form().nodes[layout.array().node as usize].size.min(1000);
            prop_assert_eq!(layout.regions(0, wanted).map(|region| region.1).sum::<usize>(), wanted);
        }
    }
}
