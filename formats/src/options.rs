/// The style of JSON and XML output. The default is what the profiler writes.
///
/// ```
/// use symarc_formats::{WriteOptions, XmlRoot};
///
/// let small_and_for_stock_cereal = WriteOptions::default().compact(true).xml_root(XmlRoot::Cereal);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WriteOptions {
    pub(crate) compact: bool,
    pub(crate) xml_root: XmlRoot,
}

impl WriteOptions {
    /// Leaves out indentation and line ends: the C++'s minimal style.
    #[must_use]
    pub fn compact(self, compact: bool) -> Self {
        Self { compact, ..self }
    }

    /// Names the XML root.
    #[must_use]
    pub fn xml_root(self, xml_root: XmlRoot) -> Self {
        Self { xml_root, ..self }
    }
}

/// The root element of cereal XML. Each C++ reader refuses the other's; ours takes both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum XmlRoot {
    /// `timemory_xml`, for the profiler's copy of cereal.
    #[default]
    Timemory,
    /// `cereal`, for stock cereal.
    Cereal,
}

impl XmlRoot {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Timemory => "timemory_xml",
            Self::Cereal => "cereal",
        }
    }
}
