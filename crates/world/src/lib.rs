//! Sessions, groups, communicators, topologies and attributes.
