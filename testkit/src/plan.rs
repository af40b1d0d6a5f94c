//! All that decides a file's bytes and its verdict.

use std::collections::BTreeMap;

use symarc_formats::{Format, XmlRoot};

use crate::feature::Features;
use crate::forms::Form;
use crate::inspect::add_own_features;
use crate::node::{Defect, Node};
use crate::{Feature, Kind, Layout};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Plan {
    pub(crate) kind: Kind,
    pub(crate) layout: Layout,
    pub(crate) format: Format,
    pub(crate) xml_root: XmlRoot,
    /// Each spelling, with the number of its form.
    pub(crate) spellings: BTreeMap<Feature, usize>,
    /// At most one of its nodes has a defect. A defect of the whole file is the root's.
    pub(crate) document: Node,
}

impl Plan {
    /// A plan with no spelling.
    pub(crate) fn new(kind: Kind, layout: Layout, format: Format, document: Node) -> Self {
        let (xml_root, spellings) = Default::default();
        Self { kind, layout, format, xml_root, spellings, document }
    }

    pub(crate) fn spells(&self, spelling: Feature) -> bool {
        self.spellings.contains_key(&spelling)
    }

    /// The form of the spelling whose forms `F` names, if the file has that spelling.
    pub(crate) fn spelling<F: Form>(&self) -> Option<F> {
        self.spellings.get(&F::FEATURE).map(|form| F::ALL[form % F::ALL.len()])
    }

    /// The defect, and the route to its node.
    pub(crate) fn defect(&self) -> Option<(Defect, Vec<usize>)> {
        let route = self.document.routes_where(|node, _| node.defect.is_some()).pop()?;
        Some((self.document.at(&route).defect?, route))
    }

    pub(crate) fn features(&self) -> Features {
        let mut features = Features::from_iter(self.spellings.keys().copied());
        self.document.walk(&mut |node, _| {
            add_own_features(node, &mut features);
            if let Some(defect) = node.defect {
                features.insert(defect.feature);
            }
        });
        features
    }
}
