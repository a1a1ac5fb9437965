//! Uninhabited stand-ins for types that the lower crates do not export yet.
#![allow(missing_docs)]

pub enum Communicator {}
pub enum Session {}
pub struct Group;
#[derive(Clone, Copy)]
pub struct Request(u32);

impl Communicator {
    pub fn peer_count(&self) -> usize {
        match *self {}
    }
    pub fn is_inter(&self) -> bool {
        match *self {}
    }
    pub fn context(&self) -> tutti_engine::Context {
        match *self {}
    }
}

impl Group {
    pub fn empty() -> Self {
        Self
    }
}

impl Request {
    pub fn to_bits(self) -> u32 {
        self.0
    }
    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }
}

pub trait Committed {
    fn is_committed(&self) -> bool {
        true
    }
}
impl Committed for tutti_datatype::Datatype {}
