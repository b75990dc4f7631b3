//! Tests that a backend refuses just the features that it lacks, and lists every device property.

use strum::VariantArray;

use super::fixture::compile;
use super::launches::CHATTER;
use crate::device::{
    Backend, Device, ErrorKind, Limit, MemoryKind, PROPERTY_NAMES, Place, Rows, SETTING_NAMES,
    StreamKind, Transfer,
};
use crate::module::Image;

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
pub enum Feature {
    Kernels,
    Printf,
    Graphs,
    Timers,
    RowCopies,
    Prefetch,
    PerThreadStream,
    CoherentMemory,
    IncoherentMemory,
    Limits,
    Calls,
    Sanitizer,
}

impl Feature {
    /// Whether trying to use the feature gives `ErrorKind::Lacking`, which skips a case.
    pub fn is_refused_by(self, backend: &impl Backend) -> bool {
        let device = backend.open(0).unwrap();
        let stream = device.stream(StreamKind::NonBlocking).unwrap();
        let [from, to] = [(); 2].map(|()| device.allocate(MemoryKind::Managed, 4).unwrap());
        let row = Transfer { from: (Place::Managed, from), to: (Place::Managed, to), bytes: 4 };
        let rows = Rows { count: 1, from_pitch: 4, to_pitch: 4 };
        let pin = |coherent| device.allocate(MemoryKind::Pinned { coherent }, 1).map(drop);
        let load = |text| match backend.compiler() {
            Ok(_) => device.load(&compile(backend, text, |_| ())).map(drop),
            Err(_) => device.load(&Image::default()).map(drop),
        };
        let outcome = match self {
            Self::Kernels => load("__global__ void nothing() {}"),
            Self::Printf => load(CHATTER),
            // SAFETY: the graph has no launches.
            Self::Graphs => unsafe { device.graph(&[]) }.map(drop).map_err(|why| why.error),
            Self::Timers => device.timer().map(drop),
            // SAFETY: both sides are never freed, and the host does not touch them.
            Self::RowCopies => unsafe { device.copy_rows(&row, rows, None) },
            Self::Prefetch => device.prefetch(from, 4, Place::Host, &stream),
            Self::PerThreadStream => device.stream(StreamKind::PerThread).map(drop),
            Self::CoherentMemory => pin(Some(true)),
            Self::IncoherentMemory => pin(Some(false)),
            Self::Limits => device.set_limit(Limit::Heap, 32 << 20),
            Self::Calls => device.call("no_such_function", &[], false).map(drop),
            Self::Sanitizer => backend.sanitize(Vec::new()).map(|()| backend.stop_sanitizing()),
        };
        device.synchronize().unwrap();
        outcome.is_err_and(|error| error.kind == ErrorKind::Lacking)
    }
}

pub fn exactly_the_missing_features_are_refused(backend: &impl Backend) {
    for &feature in Feature::VARIANTS {
        assert_eq!(feature.is_refused_by(backend), !super::has(backend, feature), "{feature:?}");
    }
}

pub fn properties_and_settings_have_every_name_in_order(backend: &impl Backend) {
    assert!(backend.devices()[0].properties.keys().eq(PROPERTY_NAMES));
    assert!(backend.settings(0).unwrap().keys().eq(SETTING_NAMES));
    assert_eq!(backend.settings(999).unwrap_err().kind, ErrorKind::InvalidValue);
}
