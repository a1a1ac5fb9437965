//! Fortran's strings, which are padded with blanks, and C's, which end in a zero.

use crate::Word;
use crate::views::{View, array};

/// A string without the blanks around it.
pub unsafe fn string(address: Word, length: Word) -> Vec<u8> {
    [array::<u8>(address, length).trim_ascii(), &[0]].concat()
}

/// A string whose leading blanks count.
pub unsafe fn name(address: Word, length: Word) -> Vec<u8> {
    [array::<u8>(address, length).trim_ascii_end(), &[0]].concat()
}

/// Room for C's string, which goes to Fortran's if C stores one.
pub struct StringOut {
    /// It holds no zero until C stores a string.
    room: Vec<u8>,
    target: &'static mut [u8],
}

/// Room for `most` characters.
pub unsafe fn string_out(address: Word, length: Word, most: Word) -> StringOut {
    StringOut { room: vec![b' '; most.max(0) as usize + 1], target: array(address, length) }
}

impl View for StringOut {
    fn word(&mut self) -> Word {
        self.room.word()
    }
}

impl Drop for StringOut {
    fn drop(&mut self) {
        if let Some(end) = self.room.iter().position(|&byte| byte == 0) {
            let length = end.min(self.target.len());
            self.target.fill(b' ');
            self.target[..length].copy_from_slice(&self.room[..length]);
        }
    }
}

/// A string whose size goes in and out by reference. C's size counts the zero.
pub struct SizedString {
    text: StringOut,
    size: Box<i32>,
    given: i32,
    place: *mut i32,
}

/// It points `size` at C's own size.
pub unsafe fn sized_string(address: Word, length: Word, size: &mut Word) -> SizedString {
    let place = *size as *mut i32;
    let most = (*place).min(length as i32);
    // C is given room for at least the zero, so that a stored string always shows; with no room asked, it is dropped.
    let text = string_out(address, if most > 0 { length } else { 0 }, most.into());
    let mut sized = SizedString { text, size: Box::new(most + i32::from(most >= 0)), given: *place, place };
    *size = &raw mut *sized.size as Word;
    sized
}

impl View for SizedString {
    fn word(&mut self) -> Word {
        self.text.word()
    }
}

impl Drop for SizedString {
    fn drop(&mut self) {
        // SAFETY: it is an argument of the call in progress.
        unsafe { *self.place = if self.text.room.contains(&0) { *self.size - 1 } else { self.given } };
    }
}
