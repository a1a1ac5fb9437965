//! The report: one page of HTML that needs nothing else. Its tables are text, and a script draws its two charts.

use super::digest::{self, Digest, Flow, Time};
use super::label;
use super::tables::{Row, Table, duration, percent};
use html_escape::{encode_single_quoted_attribute, encode_text};
use serde_json::json;
use std::io::{self, Write};
use tutti_base::text::printable;

const STYLE: &str = include_str!("style.css");
const CHARTS: &str = include_str!("charts.html");
const SCRIPT: &str = include_str!("charts.js");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// With more cells than this, neighbouring ranks share a row and a column of the matrix.
pub const MOST_CELLS: usize = 300_000;
const CALLS_SHOWN: usize = 40;
const OTHERS_SHOWN: usize = 12;

/// The only way in which a user's text enters the page, apart from the data for the script.
fn text(text: &str) -> String {
    encode_text(&printable(text)).into_owned()
}

pub fn write(out: &mut dyn Write, digest: &Digest) -> io::Result<()> {
    let (commands, extent) = (text(&digest.commands), text(&digest.extent()));
    let caveats = String::from_iter(digest.caveats().iter().map(|it| format!("<p class=caveat>{}</p>\n", text(it))));
    let tables = String::from_iter(digest.tables(CALLS_SHOWN, OTHERS_SHOWN).iter().map(table));
    let (cards, data) = (cards(digest), data(digest));
    write!(
        out,
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
         <meta http-equiv=Content-Security-Policy content=\"{POLICY}\">\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\n<link rel=icon href=\"data:,\">\n\
         <title>Profile of {commands}</title>\n<style>\n{STYLE}</style>\n\
         <main data-profile='{}'>\n<header><p>Tutti profile</p><h1>{commands}</h1><p>{extent}</p></header>\n\
         {caveats}<div class=cards>\n{cards}</div>\n{CHARTS}<div class=tables>\n{tables}</div>\n</main>\n\
         <script>\n{SCRIPT}</script>\n</html>\n",
        encode_single_quoted_attribute(&data)
    )
}

fn cards(digest: &Digest) -> String {
    let card = |name: &str, figure: String, remark: String| {
        format!("<section class={name}><h2>{name}</h2><strong>{figure}</strong><p>{remark}</p></section>\n")
    };
    let mean = Time::mean(digest.times().map(|(_, time)| time));
    let parts = digest.parts().iter().map(|(name, part)| {
        card(name, percent(part(mean), mean.total()), format!("{} in the mean rank", duration(part(mean))))
    });
    let imbalance = digest.imbalance().map(|(id, most, mean)| {
        let remark = format!("rank {} is busy {} longer than the mean", label(id), duration(most - mean));
        card("imbalance", format!("{:.2}&times;", most / mean), remark)
    });
    parts.chain(imbalance).collect()
}

fn table(Table { title, columns, rows }: &Table) -> String {
    let longest = rows.iter().map(|row| row.share).fold(f64::MIN_POSITIVE, f64::max);
    let row = |Row { cells, share, waiting }: &Row| {
        let cells = String::from_iter(cells.iter().map(|cell| format!("<td>{}", text(cell))));
        let part = |class, share: f64| format!("<i class={class} style=\"width:{:.1}%\"></i>", 100.0 * share / longest);
        format!("<tr>{cells}<td class=bar>{}{}\n", part("moving", share - waiting), part("waiting", *waiting))
    };
    let headings = String::from_iter(columns.iter().map(|column| format!("<th>{column}")));
    let (rows, class) = (String::from_iter(rows.iter().map(row)), if columns.len() > 5 { "wide" } else { "narrow" });
    format!("<section class={class}><h2>{title}</h2><table>\n<tr>{headings}<th>\n{rows}</table></section>\n")
}

fn data(digest: &Digest) -> String {
    let (mut block, mut cells) = (1, digest.flows.clone());
    while cells.len() > MOST_CELLS {
        block *= 2;
        cells = digest::merge(cells.into_iter().map(|it| Flow { from: it.from / 2, to: it.to / 2, ..it }).collect());
    }
    let times = |time: Time| Vec::from_iter(digest.parts().iter().map(|(_, part)| (part(time) * 1e9) as u64));
    let ranks = digest.ranks.iter().map(|rank| (label(rank.id), &rank.host, times(rank.time.unwrap_or_default())));
    let cells = cells.iter().flat_map(|it| [it.from.into(), it.to.into(), it.kind as u64, it.count, it.bytes]);
    let parts = Vec::from_iter(digest.parts().iter().map(|&(name, _)| name));
    json!({"parts": parts, "ranks": Vec::from_iter(ranks), "block": block, "cells": Vec::from_iter(cells)}).to_string()
}
