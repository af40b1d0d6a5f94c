//! Chooses each file's kind, format, layout and features.
//!
//! Files come in **laps**. A lap opens with a few files that are drawn at random, goes on with the
//! tour, and is filled up with drawn files. Each lap gives the tour's fields other forms.

use std::sync::OnceLock;

use symarc_formats::{Format, XmlRoot};

use crate::dice::Dice;
use crate::feature::Features;
use crate::plan::Plan;
use crate::tour::{self, Stop};
use crate::{Case, Feature, Kind, Layout, make, write};

/// A lap has this many files for each format.
const LAP: u64 = 1000;
/// How many drawn files come before the tour, so that the shortest run has all kinds in equal parts.
const OPENING: u64 = 30;

/// How many documents are drawn in search of one that a feature fits. Only a profile has a double,
/// for one.
const TRIES_FOR_A_FEATURE: usize = 64;

/// Makes files from a seed. A file depends only on the seed, its number and these settings, so it
/// has the same bytes on every machine. The first 1,000 files of a format have every feature at every
/// field that it applies to.
///
/// ```
/// use symarc_testkit::{Feature, Format, Generator, Layout};
///
/// // For a reader that takes only tables, in JSON that is UTF-8.
/// let generator = Generator::new(1)
///     .formats(&[Format::Json])
///     .layouts(&[Layout::Table])
///     .without(&[Feature::NotUtf8, Feature::Utf16]);
/// assert!(str::from_utf8(&generator.case(4).bytes).is_ok());
/// ```
#[derive(Clone, Debug)]
pub struct Generator {
    seed: u64,
    formats: Vec<Format>,
    kinds: Vec<Kind>,
    layouts: Vec<Layout>,
    xml_root: XmlRoot,
    pub(crate) left_out: Features,
    /// It is worked out at first use, and anew after a setting has changed.
    tour: OnceLock<Vec<Stop>>,
}

/// Those of `all` that are `chosen`, in the order of `all`; or all of them if none is.
fn narrowed<T: Copy + PartialEq>(all: &[T], chosen: &[T]) -> Vec<T> {
    let kept = Vec::from_iter(all.iter().copied().filter(|each| chosen.contains(each)));
    if kept.is_empty() { all.to_vec() } else { kept }
}

impl Generator {
    /// A generator of every kind of file.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            formats: Format::ARCHIVES.to_vec(),
            kinds: Kind::ALL.to_vec(),
            layouts: Layout::ALL.to_vec(),
            xml_root: XmlRoot::default(),
            left_out: Features::new(),
            tour: OnceLock::new(),
        }
    }

    /// Makes only these of the four archive formats. A list with none of them stands for all.
    #[must_use]
    pub fn formats(self, formats: &[Format]) -> Self {
        Self { formats: narrowed(Format::ARCHIVES, formats), tour: OnceLock::new(), ..self }
    }

    /// Makes only these kinds. An empty list stands for all.
    #[must_use]
    pub fn kinds(self, kinds: &[Kind]) -> Self {
        Self { kinds: narrowed(Kind::ALL, kinds), tour: OnceLock::new(), ..self }
    }

    /// Makes only these layouts. An empty list stands for all.
    #[must_use]
    pub fn layouts(self, layouts: &[Layout]) -> Self {
        Self { layouts: narrowed(Layout::ALL, layouts), tour: OnceLock::new(), ..self }
    }

    /// Gives every XML file this root, but for those whose defect is the root.
    #[must_use]
    pub fn xml_root(self, xml_root: XmlRoot) -> Self {
        Self { xml_root, ..self }.without(&[Feature::OtherRoot])
    }

    /// Makes no file with a later class version. Version 0 has the keys that the C++ saves, and
    /// version 1 adds symarc's. The default is to make files of versions yet to come, too.
    #[must_use]
    pub fn class_version(self, latest: u32) -> Self {
        match latest {
            0 => self.without(&[
                Feature::Version1,
                Feature::NewerClassVersions,
                Feature::NeedlessVersion,
            ]),
            _ => self.without(&[Feature::NewerClassVersions]),
        }
    }

    /// Keeps every string, and the encoding of JSON and XML, to UTF-8.
    #[must_use]
    pub fn only_utf8(self) -> Self {
        self.without(&[Feature::NotUtf8, Feature::Utf16, Feature::BadEncoding, Feature::BadKey])
    }

    /// Makes no file that has one of these features, or of those given before. Where that leaves
    /// nothing to make an edge or a broken file with, a realistic one takes its place.
    #[must_use]
    pub fn without(mut self, features: &[Feature]) -> Self {
        self.left_out.extend(features);
        Self { tour: OnceLock::new(), ..self }
    }

    /// The file of this number.
    ///
    /// ```
    /// let case = symarc_testkit::Generator::new(1).case(2);
    /// assert!(!case.is_valid());
    /// assert_eq!(case.reason, "the file is cut off");
    /// ```
    pub fn case(&self, number: u64) -> Case {
        write::case(&self.plan(number))
    }

    /// The file that a fuzzer's bytes stand for. They take the place of the seed and the number,
    /// and a small change in them tends to make a small change in the file.
    ///
    /// ```
    /// # let fuzzers_bytes = b"any bytes at all";
    /// let case = symarc_testkit::Generator::new(0).case_from_bytes(fuzzers_bytes);
    /// assert_eq!(symarc_formats::from_slice(&case.bytes).is_ok(), case.is_valid());
    /// ```
    pub fn case_from_bytes(&self, bytes: &[u8]) -> Case {
        let mut dice = Dice::Bytes(bytes);
        write::case(&self.draw(dice.below(256), &mut dice))
    }

    pub(crate) fn plan(&self, number: u64) -> Plan {
        let mut dice = Dice::for_file(self.seed, number);
        self.toured(number, &mut dice).unwrap_or_else(|| self.draw(number, &mut dice))
    }

    /// `None` unless the file is one of the tour's.
    fn toured(&self, number: u64, dice: &mut Dice<'_>) -> Option<Plan> {
        let lap_length = LAP * self.formats.len() as u64;
        let position = (number % lap_length).checked_sub(OPENING)?;
        // The forms of any feature have all had their turn long before this wraps.
        let lap = usize::from((number / lap_length) as u8);
        let plan = self.stops().get(position as usize)?.plan(lap, &self.left_out, dice)?;
        Some(Plan { xml_root: self.xml_root, ..plan })
    }

    fn stops(&self) -> &[Stop] {
        self.tour.get_or_init(|| {
            let features =
                self.kinds.iter().flat_map(|&kind| self.features_of(kind, &self.formats));
            tour::stops(features, &self.formats, &self.layouts, &self.left_out)
        })
    }

    /// The kinds take turns, and so do the features within a kind. So all of them turn up early.
    fn draw(&self, number: u64, dice: &mut Dice<'_>) -> Plan {
        let kind_count = self.kinds.len() as u64;
        let kind = self.kinds[(number % kind_count) as usize];
        let mut features = self.features_of(kind, &self.formats);
        let turn = (number / kind_count).checked_rem(features.len() as u64).unwrap_or(0);
        features.rotate_left(turn as usize);
        for feature in features {
            for _ in 0..TRIES_FOR_A_FEATURE {
                if let Some(plan) = self.draw_with(feature, dice) {
                    return plan;
                }
            }
        }
        self.draw_realistic(dice.pick(&self.formats), dice)
    }

    /// The features that can make a file of this kind in one of these formats.
    fn features_of(&self, kind: Kind, formats: &[Format]) -> Vec<Feature> {
        // A reader of one release's profiles need not know those of the others.
        let has_later =
            self.layouts.iter().any(|it| matches!(it, Layout::Omnitrace1_10 | Layout::Rocprofsys));
        let may_mix = self.layouts.contains(&Layout::Omnitrace1_8) == has_later;
        let mut features = Vec::new();
        for &feature in Feature::ALL {
            let makes = if feature.is_defect() { Kind::Broken } else { Kind::Edge };
            let applies = formats.iter().any(|&format| feature.applies_to(format));
            let is_wanted =
                !self.left_out.contains(&feature) && (feature != Feature::MixedLayouts || may_mix);
            if makes == kind && applies && is_wanted {
                features.push(feature);
            }
        }
        features
    }

    fn draw_with(&self, feature: Feature, dice: &mut Dice<'_>) -> Option<Plan> {
        let mut formats = self.formats.clone();
        formats.retain(|&format| feature.applies_to(format));
        let mut plan = self.draw_realistic(dice.pick(&formats), dice);
        if !feature.is_defect() {
            // A file has few features, so that one fault of a reader does not hide all the others.
            let others = self.features_of(Kind::Edge, &[plan.format]);
            for _ in 0..dice.pick(&[0, 0, 1, 2]) {
                make::add_feature(&mut plan, dice.pick(&others), dice);
            }
        }
        make::add_feature(&mut plan, feature, dice);
        make::choose_forms(&mut plan, dice);
        make::remove_features(&mut plan.document, &self.left_out);
        plan.features().contains(&feature).then_some(plan)
    }

    fn draw_realistic(&self, format: Format, dice: &mut Dice<'_>) -> Plan {
        // Tables are as frequent as the three layouts of profiles together.
        let prefers_table = self.layouts.contains(&Layout::Table) && dice.one_in(3);
        let layout = if prefers_table { Layout::Table } else { dice.pick(&self.layouts) };
        let mut document = make::realistic(layout, dice);
        make::remove_features(&mut document, &self.left_out);
        Plan { xml_root: self.xml_root, ..Plan::new(Kind::Realistic, layout, format, document) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_formats_tour_fits_into_a_lap() {
        for &format in Format::ARCHIVES {
            let files = OPENING + Generator::new(0).formats(&[format]).stops().len() as u64;
            assert!(files <= LAP, "{format} takes {files} files");
        }
    }
}
