//! Type maps, their normal form, and the copy and reduction kernels.
