//! Proving knowledge of a secret without showing it. Sockets do so once for each connection, and the fabric, which
//! has no connections, on each frame.

use std::hint::black_box;

/// What only those know who may talk to a process.
#[derive(Clone, Copy, Default)]
pub struct Secret(pub [u8; 32]);

impl Secret {
    /// The HMAC-SHA-256 of `parts`. It reveals nothing of the secret, and so can serve as a secret for one purpose.
    pub fn sign(&self, parts: &[&[u8]]) -> [u8; 32] {
        hmac_sha256::HMAC::mac(parts.concat(), self.0)
    }
}

/// Whether a signature is the expected one. Every byte is compared, so that the time taken tells nothing.
pub(crate) fn is_genuine(given: &[u8], expected: &[u8]) -> bool {
    let difference = given.iter().zip(expected).fold(0, |all, (given, expected)| all | (given ^ expected));
    black_box(difference) == 0 && given.len() == expected.len()
}
