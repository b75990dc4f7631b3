//! A stamp is the packed record of one access: who made it, when, where in the source, and how.

/// A block's number among all blocks of a case, counting from 1. Each launch has a range of them.
pub type BlockId = u32;

/// A block's own clock, which ticks whenever some of its threads synchronise or fence.
pub type Time = u32;

/// A line and column of the user's source, within one module.
pub type SiteId = u32;

const THREAD_BITS: u32 = 10;
const KIND_BITS: u32 = 3;
pub const MAX_SITES: usize = 1 << (32 - THREAD_BITS - KIND_BITS);

/// The kind of an access. The module uses these numbers, in which the low bit means a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Kind {
    Read,
    Write,
    VolatileRead,
    VolatileWrite,
    AtomicRead,
    AtomicWrite,
    BlockAtomicRead,
    BlockAtomicWrite,
}

impl Kind {
    /// The kind in the low three bits of `number`.
    pub fn numbered(number: u32) -> Self {
        Self::from_repr(number as u8 & 7).unwrap_or(Self::Read)
    }

    pub fn writes(self) -> bool {
        self as u8 & 1 == 1
    }

    /// Whether threads may use such accesses to signal each other.
    pub fn signals(self) -> bool {
        self as u8 >= Self::VolatileRead as u8
    }

    pub fn is_volatile(self) -> bool {
        matches!(self, Self::VolatileRead | Self::VolatileWrite)
    }

    pub fn is_atomic(self) -> bool {
        self as u8 >= Self::AtomicRead as u8
    }

    fn is_for_block(self) -> bool {
        self as u8 >= Self::BlockAtomicRead as u8
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::VolatileRead => "volatile read",
            Self::VolatileWrite => "volatile write",
            Self::AtomicRead | Self::AtomicWrite => "atomic access",
            Self::BlockAtomicRead | Self::BlockAtomicWrite => "block-scope atomic access",
        }
    }
}

/// One access. The default value, with block 0, stands for no access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub block: BlockId,
    pub time: Time,
    rest: u32,
}

impl Stamp {
    pub fn new(block: BlockId, time: Time, thread: usize, kind: Kind, site: SiteId) -> Self {
        let rest = (site << KIND_BITS | kind as u32) << THREAD_BITS | thread as u32;
        Self { block, time, rest }
    }

    pub fn thread(self) -> usize {
        (self.rest & ((1 << THREAD_BITS) - 1)) as usize
    }

    pub fn kind(self) -> Kind {
        Kind::numbered(self.rest >> THREAD_BITS)
    }

    pub fn site(self) -> SiteId {
        self.rest >> (THREAD_BITS + KIND_BITS)
    }

    /// Whether this and `earlier` are plain writes by different blocks.
    pub fn may_overwrite_other_block(self, earlier: Self) -> bool {
        self.block != earlier.block && [self.kind(), earlier.kind()] == [Kind::Write; 2]
    }

    /// Whether the two accesses, to the same byte, race unless something orders them.
    pub fn conflicts_with(self, other: Self) -> bool {
        let (one, two) = (self.kind(), other.kind());
        let is_out_of_scope =
            || self.block != other.block && (one.is_for_block() || two.is_for_block());
        (one.writes() || two.writes()) && (!(one.signals() && two.signals()) || is_out_of_scope())
    }
}
