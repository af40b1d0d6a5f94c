//! Flags that say which files are made.

use std::io;
use std::path::Path;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use symarc::{Format, XmlRoot};
use symarc_testkit::{Feature, Generator, Kind, Layout};

use crate::failure::Failure;
use crate::terminal::shown;

#[derive(clap::Args)]
#[command(next_help_heading = "Files")]
pub(super) struct Files {
    /// How many files. With one format, 1000 have every rule at every field
    #[arg(long, value_name = "N", default_value = "1000")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    pub(super) count: u64,
    /// The same seed and flags give the same files
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Only these formats, with commas between them
    #[arg(long, value_delimiter = ',', value_parser = one_of(Format::ARCHIVES, Format::extension))]
    format: Vec<Format>,
    /// Only these kinds
    #[arg(long, value_delimiter = ',', value_parser = one_of(Kind::ALL, Kind::name))]
    kind: Vec<Kind>,
    /// Only these documents
    #[arg(long, value_delimiter = ',', value_parser = one_of(Layout::ALL, Layout::name))]
    layout: Vec<Layout>,
    /// 0 keeps to what the C++ saves; 1 adds symarc's keys [default: also later versions]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=1))]
    class_version: Option<u32>,
    /// Keep every string, and the encoding of JSON and XML, to UTF-8
    #[arg(long)]
    utf8: bool,
    /// Only this XML root: the profiler's, or stock cereal's
    #[arg(long, value_name = "ROOT")]
    #[arg(value_parser = one_of(&[XmlRoot::Timemory, XmlRoot::Cereal], root_name))]
    xml_root: Option<XmlRoot>,
    /// Leave out these values, spellings and defects; --help lists them
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = one_of(Feature::ALL, Feature::name), long_help = feature_list())]
    without: Vec<Feature>,
}

impl Files {
    pub(super) fn generator(&self) -> Generator {
        let mut generator = Generator::new(self.seed)
            .formats(&self.format)
            .kinds(&self.kind)
            .layouts(&self.layout)
            .without(&self.without);
        if let Some(latest) = self.class_version {
            generator = generator.class_version(latest);
        }
        if self.utf8 {
            generator = generator.only_utf8();
        }
        match self.xml_root {
            Some(root) => generator.xml_root(root),
            None => generator,
        }
    }
}

/// Parses the name of one of `values`.
pub(super) fn one_of<T: Copy + Send + Sync + 'static>(
    values: &[T],
    name_of: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> + use<T> {
    let values = values.to_vec();
    let names = PossibleValuesParser::new(values.iter().map(|&it| PossibleValue::new(name_of(it))));
    names.try_map(move |name| {
        values.iter().copied().find(|&value| name_of(value) == name).ok_or("no such value")
    })
}

fn root_name(root: XmlRoot) -> &'static str {
    if root == XmlRoot::Cereal { "cereal" } else { "timemory_xml" }
}

fn feature_list() -> String {
    let mut help = "Leave out these values, spellings and defects:\n".to_owned();
    for feature in Feature::ALL {
        help += &format!("\n{feature:22}{}", feature.description());
    }
    help
}

pub(super) fn failure_in(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::failed(format_args!("{}: {error}", shown(path)))
}
