//! The bodies. One is found by its name: see `docs/c-layer.md`.

pub(crate) mod addresses;
pub(crate) mod bindings;
pub(crate) mod caching;
pub(crate) mod collectives;
pub(crate) mod communicators;
pub(crate) mod datatypes;
pub(crate) mod dynamic;
pub(crate) mod environment;
pub(crate) mod errors;
pub(crate) mod files;
pub(crate) mod info;
pub(crate) mod interfaces;
pub(crate) mod one_sided;
pub(crate) mod operations;
pub(crate) mod point_to_point;
pub(crate) mod requests;
pub(crate) mod status_fields;
pub(crate) mod tools;
pub(crate) mod topologies;
