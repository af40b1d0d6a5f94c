//! All that decides a file's bytes and its verdict.

use symarc_formats::{Format, XmlRoot};

use crate::feature::Features;
use crate::inspect::add_own_features;
use crate::node::{Defect, Node};
use crate::{Feature, Kind, Layout};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Plan {
    pub(crate) kind: Kind,
    pub(crate) layout: Layout,
    pub(crate) format: Format,
    pub(crate) xml_root: XmlRoot,
    pub(crate) spellings: Features,
    /// At most one of its nodes has a defect. A defect of the whole file is the root's.
    pub(crate) document: Node,
}

impl Plan {
    pub(crate) fn spells(&self, spelling: Feature) -> bool {
        self.spellings.contains(&spelling)
    }

    /// The defect, and the route to its node.
    pub(crate) fn defect(&self) -> Option<(Defect, Vec<usize>)> {
        let route = self.document.routes_where(|node, _| node.defect.is_some()).pop()?;
        Some((self.document.at(&route).defect?, route))
    }

    pub(crate) fn features(&self) -> Features {
        let mut features = self.spellings.clone();
        self.document.walk(&mut |node, _| {
            add_own_features(node, &mut features);
            if let Some(defect) = node.defect {
                features.insert(defect.feature);
            }
        });
        features
    }
}
