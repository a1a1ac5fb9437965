//! The kernels of the predefined operations. They round as the host's do, so that both give the same bits.
//!
//! Between instructions, every number is its bits in a 64-bit register. The driver's compiler narrows them again.

use super::Code;
use super::Width::{Double, Flag, Half, Word};
use tutti_datatype::{Family, Operator, Predefined, Reduction, Scalar};

/// A predefined operation on a type that devices can compute with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Formula {
    operator: Operator,
    element: Predefined,
}

impl Formula {
    /// There is none for a user's operation, or for numbers of 16 bytes.
    pub fn of(reduction: &Reduction) -> Option<Self> {
        let (operator, element) = reduction.as_predefined()?;
        let computes = !matches!(operator, Operator::Replace | Operator::NoOp);
        (computes && (1..=8).contains(&element.scalar().size())).then_some(Self { operator, element })
    }

    /// The bytes of a packed element.
    pub(crate) fn size(self) -> u64 {
        self.element.size() as u64
    }

    /// What the addresses of operands must be multiples of. Packed pairs have less than their members want.
    pub(crate) fn alignment(self) -> u64 {
        1 << (self.element.size() | self.element.scalar().size()).trailing_zeros()
    }

    fn fields(self) -> Vec<Scalar> {
        let first = self.element.scalar();
        match self.element.family() {
            Family::Complex => vec![first, first],
            Family::Pair(_, index) => vec![first, index.scalar()],
            _ => vec![first],
        }
    }

    /// For each field, the offsets of the aligned pieces that it is loaded and stored in, with their places in its bits.
    fn pieces(self) -> Vec<Vec<(usize, String)>> {
        let mut end = 0;
        let pieces = |field: Scalar| {
            let start = end;
            end += field.size();
            (start..end).step_by(self.alignment() as usize).map(|at| (at, (8 * (at - start)).to_string())).collect()
        };
        self.fields().into_iter().map(pieces).collect()
    }

    /// Gives the names of its parameters.
    pub(super) fn emit(self, code: &mut Code) -> &'static [&'static str] {
        let (size, bits, fields) = (self.size().to_string(), 8 * self.alignment(), self.pieces());
        let [left, right, out] =
            ["%left", "%right", "%out"].map(|start| code.value(Double, "mad.lo.u64", &["%item", &size, start]));
        let [left, right] = [left, right].map(|element| {
            let load = |pieces: &Vec<(usize, String)>| {
                pieces.iter().fold("0".to_owned(), |field, (at, shift)| {
                    let piece = code.value(Double, &format!("ld.global.u{bits}"), &[&format!("[{element}+{at}]")]);
                    let piece = code.value(Double, "shl.b64", &[&piece, shift]);
                    code.value(Double, "or.b64", &[&piece, &field])
                })
            };
            Vec::from_iter(fields.iter().map(load))
        });
        for (field, pieces) in self.compute(code, &left, &right).iter().zip(&fields) {
            for (at, shift) in pieces {
                let piece = code.value(Double, "shr.u64", &[field, shift]);
                code.line(&format!("st.global.u{bits} [{out}+{at}], {piece};"));
            }
        }
        &["left", "right", "out"]
    }

    /// The fields of `a ∘ b`.
    fn compute(self, code: &mut Code, a: &[String], b: &[String]) -> Vec<String> {
        use Operator::*;
        let scalar = self.element.scalar();
        let choose = |code: &mut Code, takes_a: String| {
            a.iter().zip(b).map(|(a, b)| code.value(Double, "selp.b64", &[a, b, &takes_a])).collect()
        };
        match self.operator {
            Sum => a.iter().zip(b).map(|(a, b)| code.arithmetic("add", scalar, a, b)).collect(),
            Product if a.len() == 1 => vec![code.arithmetic("mul", scalar, &a[0], &b[0])],
            Product => {
                let [reals, imaginaries, mixed, crossed] =
                    [(0, 0), (1, 1), (0, 1), (1, 0)].map(|(i, j)| code.arithmetic("mul", scalar, &a[i], &b[j]));
                let real = code.arithmetic("sub", scalar, &reals, &imaginaries);
                vec![real, code.arithmetic("add", scalar, &mixed, &crossed)]
            }
            Min | Max | MinLocation | MaxLocation => {
                let (low, high) = if matches!(self.operator, Min | MinLocation) { (a, b) } else { (b, a) };
                let mut takes_a = code.is_below(scalar, &low[0], &high[0]);
                if let [_, index] = self.fields()[..] {
                    let (loses, is_first) =
                        (code.is_below(scalar, &high[0], &low[0]), code.is_below(index, &a[1], &b[1]));
                    let holds = code.value(Flag, "not.pred", &[&loses]);
                    let wins_tie = code.value(Flag, "and.pred", &[&holds, &is_first]);
                    takes_a = code.value(Flag, "or.pred", &[&takes_a, &wins_tie]);
                }
                choose(code, takes_a)
            }
            LogicalAnd | LogicalOr | LogicalXor | BitAnd | BitOr | BitXor => {
                let instruction = match self.operator {
                    LogicalAnd | BitAnd => "and.b64",
                    LogicalOr | BitOr => "or.b64",
                    _ => "xor.b64",
                };
                let [a, b] = [&a[0], &b[0]].map(|number| match self.operator {
                    BitAnd | BitOr | BitXor => number.clone(),
                    _ => code.value(Double, "min.u64", &[number, "1"]),
                });
                vec![code.value(Double, instruction, &[&a, &b])]
            }
            Replace | NoOp => unreachable!("they have no formula"),
        }
    }
}

impl Code {
    /// `instruction` is `add`, `sub` or `mul`. An explicit rounding keeps the compiler from fusing two of them.
    fn arithmetic(&mut self, instruction: &str, scalar: Scalar, a: &str, b: &str) -> String {
        match scalar {
            Scalar::Signed(_) | Scalar::Unsigned(_) if instruction == "mul" => {
                self.value(Double, "mul.lo.u64", &[a, b])
            }
            Scalar::Signed(_) | Scalar::Unsigned(_) => self.value(Double, &format!("{instruction}.u64"), &[a, b]),
            Scalar::Double => self.value(Double, &format!("{instruction}.rn.f64"), &[a, b]),
            _ => {
                let [a, b] = [a, b].map(|number| self.widen_to_single(scalar, number));
                let result = self.value(Word, &format!("{instruction}.rn.f32"), &[&a, &b]);
                self.round_from_single(scalar, &result)
            }
        }
    }

    fn is_below(&mut self, scalar: Scalar, a: &str, b: &str) -> String {
        let (kind, [a, b]) = match scalar {
            Scalar::Unsigned(_) => ("u64", [a, b].map(str::to_owned)),
            Scalar::Double => ("f64", [a, b].map(str::to_owned)),
            Scalar::Signed(bytes) => {
                let to_top = (64 - 8 * bytes).to_string();
                ("s64", [a, b].map(|number| self.value(Double, "shl.b64", &[number, &to_top])))
            }
            _ => ("f32", [a, b].map(|number| self.widen_to_single(scalar, number))),
        };
        self.value(Flag, &format!("setp.lt.{kind}"), &[&a, &b])
    }

    fn widen_to_single(&mut self, scalar: Scalar, number: &str) -> String {
        if scalar == Scalar::Half {
            let half = self.value(Half, "cvt.u16.u64", &[number]);
            return self.value(Word, "cvt.f32.f16", &[&half]);
        }
        let word = self.value(Word, "cvt.u32.u64", &[number]);
        if scalar == Scalar::Brain { self.value(Word, "shl.b32", &[&word, "16"]) } else { word }
    }

    fn round_from_single(&mut self, scalar: Scalar, single: &str) -> String {
        let word = match scalar {
            Scalar::Half => {
                let half = self.value(Half, "cvt.rn.f16.f32", &[single]);
                self.value(Word, "cvt.u32.u16", &[&half])
            }
            // To the nearest even, by hand, since only recent devices have an instruction for it.
            Scalar::Brain => {
                let is_odd = self.value(Word, "bfe.u32", &[single, "16", "1"]);
                let bias = self.value(Word, "add.u32", &[&is_odd, "0x7fff"]);
                let rounded = self.value(Word, "add.u32", &[single, &bias]);
                let is_number = self.value(Flag, "setp.num.f32", &[single, single]);
                let chosen = self.value(Word, "selp.b32", &[&rounded, "0x7fc00000", &is_number]);
                self.value(Word, "shr.u32", &[&chosen, "16"])
            }
            _ => single.to_owned(),
        };
        self.value(Double, "cvt.u64.u32", &[&word])
    }
}
