//! Collective algorithms, their registry and their selection.
