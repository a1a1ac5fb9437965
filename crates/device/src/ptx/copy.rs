//! The kernel that packs, unpacks and copies. For each word, a thread descends both sides' [tables](crate::table).

use super::Code;
use crate::table::{BLOCK, ENTRY_BYTES, LIST, STRIDED};

/// Gives the names of its parameters.
pub(super) fn emit(code: &mut Code, word: u64) -> &'static [&'static str] {
    code.line(".reg .b64 %from_at, %to_at, %low, %high;");
    for side in ["from", "to"] {
        locate(code, side, word);
    }
    let (shape, value) = match word {
        16 => ("v2.u64".to_owned(), "{%low, %high}"),
        _ => (format!("u{}", 8 * word), "%low"),
    };
    code.line(&format!("ld.global.{shape} {value}, [%from_at];"));
    code.line(&format!("st.global.{shape} [%to_at], {value};"));
    &["from", "from_table", "from_skip", "to", "to_table", "to_skip"]
}

/// Sets `%{side}_at` to the address of word `%item`. `%rest` is its place in the stream of the node that has been reached.
fn locate(code: &mut Code, side: &str, word: u64) {
    let (at, table) = (format!("%{side}_at"), format!("%{side}_table"));
    code.line(&format!(
        "{{
    .reg .pred %is;
    .reg .b64 %rest, %node, %kind, %size, %detail, %child, %index, %half, %entry, %number;
    mad.lo.u64 %rest, %item, {word}, %{side}_skip;
    mov.u64 {at}, %{side};
    mov.u64 %child, 0;
    setp.eq.u64 %is, {table}, 0;
    @%is bra {side}_block;
{side}_descend:
    add.u64 %node, {table}, %child;
    ld.global.nc.v2.u64 {{%kind, %size}}, [%node];
    setp.eq.u64 %is, %kind, {BLOCK};
    @%is bra {side}_block;
    ld.global.nc.v2.u64 {{%detail, %child}}, [%node+16];
    add.u64 %entry, {table}, %detail;
    setp.eq.u64 %is, %kind, {LIST};
    @%is bra {side}_search;
    div.u64 %index, %rest, %size;
    mul.lo.u64 %number, %index, %size;
    sub.u64 %rest, %rest, %number;
    setp.eq.u64 %is, %kind, {STRIDED};
    mul.lo.u64 %number, %index, %detail;
    mad.lo.u64 %entry, %index, 8, %entry;
    @!%is ld.global.nc.u64 %number, [%entry];
    add.u64 {at}, {at}, %number;
    bra {side}_descend;
{side}_search:
    shr.u64 %half, %size, 1;
    sub.u64 %size, %size, %half;
    mad.lo.u64 %index, %half, {ENTRY_BYTES}, %entry;
    ld.global.nc.u64 %number, [%index];
    setp.le.u64 %is, %number, %rest;
    selp.b64 %entry, %index, %entry, %is;
    setp.gt.u64 %is, %size, 1;
    @%is bra {side}_search;
    ld.global.nc.u64 %number, [%entry];
    sub.u64 %rest, %rest, %number;
    ld.global.nc.u64 %number, [%entry+8];
    add.u64 {at}, {at}, %number;
    ld.global.nc.u64 %child, [%entry+16];
    bra {side}_descend;
{side}_block:
    add.u64 {at}, {at}, %rest;
    }}"
    ));
}
