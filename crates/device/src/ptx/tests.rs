//! What can be checked without a device. `tests/c/gpu` runs the kernels.

use super::{Formula, Kernel};
use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};
use tutti_datatype::{Datatype, Operator, Predefined, Reduction};

fn formula(operator: Operator, element: Predefined) -> Option<Formula> {
    Formula::of(&Reduction::new(&operator.into(), &Datatype::predefined(element)).ok()?)
}

#[test]
fn the_host_keeps_what_devices_cannot_compute() {
    assert!(formula(Operator::Sum, Predefined::LongDouble).is_none());
    assert!(formula(Operator::Max, Predefined::Integer16).is_none());
    assert!(formula(Operator::Replace, Predefined::Int).is_none());
    assert_eq!(formula(Operator::MinLocation, Predefined::DoubleInt).map(Formula::alignment), Some(4));
    assert_eq!(formula(Operator::MinLocation, Predefined::ShortInt).map(Formula::alignment), Some(2));
}

#[test]
fn every_kernel_assembles() {
    if Command::new("ptxas").arg("--version").output().is_err() {
        return eprintln!("skipped: ptxas is not installed");
    }
    let formulas = Operator::ALL.iter().flat_map(|&it| Predefined::ALL.iter().filter_map(move |&on| formula(it, on)));
    let kernels = [1, 2, 4, 8, 16].map(|word| Kernel::Copy { word }).into_iter().chain(formulas.map(Kernel::Reduce));
    for text in kernels.map(Kernel::text).collect::<BTreeSet<_>>() {
        let mut assembler = Command::new("ptxas").args(["-o", "/dev/null", "-"]).stdin(Stdio::piped()).spawn().unwrap();
        assembler.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        assert!(assembler.wait().unwrap().success(), "{text}");
    }
}
