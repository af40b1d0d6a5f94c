//! The named things that a file can have, which a reader may get wrong.

use std::collections::BTreeSet;
use std::fmt;

use symarc_formats::Format::{self, Bincode, Json, MessagePack, Xml};

pub(crate) type Features = BTreeSet<Feature>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Group {
    /// Something that a valid document holds.
    Value,
    /// Another way to write the same document.
    Spelling,
    /// What makes a file invalid.
    Defect,
}

const ANY: &[Format] = &[Json, Xml, Bincode, MessagePack];
const KEYED: &[Format] = &[Json, Xml, MessagePack];
const CEREAL: &[Format] = &[Json, Xml];
const SEALED: &[Format] = &[Bincode, MessagePack];

struct Facts {
    name: &'static str,
    group: Group,
    formats: &'static [Format],
    description: &'static str,
}

macro_rules! features {
    ($($group:ident { $($variant:ident $name:literal in $formats:expr, $description:literal;)* })*) => {
        /// Something that a file has: a kind of value, a spelling, or a defect.
        ///
        /// ```
        /// use symarc_testkit::Feature;
        ///
        /// assert_eq!(Feature::from_name("not-utf8"), Some(Feature::NotUtf8));
        /// assert!(Feature::Cut.is_defect());
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Feature {
            $($(#[doc = concat!("`", $name, "`: ", $description, ".")] $variant,)*)*
        }

        impl Feature {
            /// Every feature.
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            fn facts(self) -> Facts {
                match self {
                    $($(Self::$variant => Facts {
                        name: $name,
                        group: Group::$group,
                        formats: $formats,
                        description: $description,
                    },)*)*
                }
            }
        }
    };
}

features! {
    Value {
        Version1 "version-1" in ANY, "keys that class version 1 adds";
        EmptyList "empty-list" in ANY, "an empty list";
        LongList "long-list" in ANY, "a list of more than ten items";
        Zero "zero" in ANY, "the number 0";
        Above31Bits "above-31-bits" in ANY, "a number that needs more than 31 bits";
        Above32Bits "above-32-bits" in ANY, "a number that needs more than 32 bits";
        Above53Bits "above-53-bits" in ANY, "a number with more bits than a double holds";
        Above63Bits "above-63-bits" in ANY, "a number that needs all of 64 bits";
        Largest "largest" in ANY, "the largest number that its field holds";
        Negative "negative" in ANY, "a negative number in a signed field";
        Smallest "smallest" in ANY, "the lowest number that a signed field holds";
        ExtremeDouble "extreme-double" in ANY, "a double that is huge, tiny or negative";
        EmptyRange "empty-range" in ANY, "a range whose ends are equal";
        BackwardRange "backward-range" in ANY, "a range whose high is below its low";
        EmptyString "empty-string" in ANY, "an empty string";
        NotUtf8 "not-utf8" in ANY, "a string that is not UTF-8";
        LongString "long-string" in ANY, "a string of more than 250 bytes";
        NumberLike "number-like" in ANY, "a string of digits";
        OuterSpace "outer-space" in ANY, "white space at an end of a string";
        Markup "markup" in ANY, "an angle bracket, an ampersand or an apostrophe in a string";
        Quote "quote" in ANY, "a double quote or a backslash in a string";
        LineBreak "line-break" in ANY, "a newline or a tab in a string";
        CarriageReturn "carriage-return" in ANY, "a carriage return in a string";
        Control "control" in ANY, "a control character in a string";
        Nul "nul" in ANY, "a NUL in a string";
        NonAscii "non-ascii" in ANY, "a character beyond ASCII in a string";
        Boundary "boundary" in ANY, "a number at the end of a binary encoding's range";
        UnusualId "unusual-id" in ANY, "an id that is not an even count of hex digits in lower case";
        SomeAddedKeys "some-added-keys" in ANY, "only some of the keys that class version 1 adds";
        MixedLayouts "mixed-layouts" in ANY, "samples or experiments of two layouts in one list";
    }
    Spelling {
        Compact "compact" in CEREAL, "no indentation and no line ends";
        OtherIndent "other-indent" in CEREAL, "other white space between tokens";
        Crlf "crlf" in CEREAL, "lines that end in CRLF";
        ByteOrderMark "byte-order-mark" in CEREAL, "UTF-8's byte-order mark";
        Utf16 "utf16" in CEREAL, "UTF-16 with a byte-order mark";
        SortedKeys "sorted-keys" in KEYED, "keys in alphabetical order";
        ReversedKeys "reversed-keys" in KEYED, "keys in reverse order";
        UnknownKeys "unknown-keys" in KEYED, "keys that a reader must skip";
        NoDfunc "no-dfunc" in KEYED, "no demangled names";
        NoClassVersions "no-class-versions" in CEREAL, "no class versions";
        AllClassVersions "all-class-versions" in CEREAL, "a class version in every object";
        NewerClassVersions "newer-class-versions" in CEREAL, "class versions of a later release";
        QuotedNumbers "quoted-numbers" in &[Json], "numbers in quotes";
        UnicodeEscapes "unicode-escapes" in &[Json], "characters written as escapes";
        OtherRoot "other-root" in &[Xml], "the other of the two root elements";
        Comments "comments" in &[Xml], "comments or processing instructions";
        Cdata "cdata" in &[Xml], "strings in CDATA sections";
        CharacterReferences "character-references" in &[Xml], "characters written as references";
        PaddedValues "padded-values" in &[Xml], "spaces around values, which a reader must trim";
        TypeAttributes "type-attributes" in &[Xml], "a type attribute on each element";
        WideNumbers "wide-numbers" in SEALED, "numbers and lengths in a longer encoding than they need";
        OtherNulls "other-nulls" in &[Json, MessagePack], "an unknown value as null in JSON, or with no key in MessagePack";
        OtherDoubles "other-doubles" in KEYED, "doubles as integers, with exponents or in 32 bits";
        OtherIntegers "other-integers" in &[Xml], "integers with a plus or with leading zeros";
        OtherMarkup "other-markup" in &[Xml], "markup that XML allows and cereal does not write";
        ItemGaps "item-gaps" in &[Xml], "gaps in the numbers of a list's items";
        OneStringType "one-string-type" in &[MessagePack], "all strings as bin, or all as str";
        SpareStrings "spare-strings" in &[Bincode], "unused or repeated strings in the list";
        FullRows "full-rows" in &[Bincode], "rows with parts that they could leave out";
        NeedlessVersion "needless-version" in &[Bincode], "version 2 where version 1 would do";
    }
    Defect {
        Cut "cut" in ANY, "the file is cut off";
        TrailingBytes "trailing-bytes" in ANY, "something follows the document";
        MissingKey "missing-key" in KEYED, "a required key is missing";
        RepeatedKey "repeated-key" in KEYED, "a key is given twice";
        WrongType "wrong-type" in KEYED, "a value has the wrong type";
        Null "null" in &[Json, MessagePack], "a value that is not optional is null";
        NotANumber "not-a-number" in KEYED, "text stands in the place of a number";
        Fraction "fraction" in KEYED, "an integer has a fraction";
        NegativeUnsigned "negative-unsigned" in KEYED, "an unsigned number is negative";
        Overflow "overflow" in ANY, "a number does not fit its field";
        UnknownNumber "unknown-number" in ANY, "a number is none of its field's values";
        NotFinite "not-finite" in ANY, "a double is not finite";
        DeepNesting "deep-nesting" in KEYED, "an unknown key's value nests past 64 levels";
        BadEscape "bad-escape" in CEREAL, "a string has a broken escape or entity";
        RawControl "raw-control" in CEREAL, "a string has a control character that must be escaped";
        MissingComma "missing-comma" in &[Json], "an object's members have no comma between them";
        WrongClosingTag "wrong-closing-tag" in &[Xml], "an element is closed by another name";
        WrongRoot "wrong-root" in &[Xml], "the root element is neither of the two";
        ItemsOutOfOrder "items-out-of-order" in &[Xml], "the numbers of a list's items do not rise";
        FalseLength "false-length" in SEALED, "a length is false, under a good checksum";
        BadChecksum "bad-checksum" in SEALED, "the checksum is wrong";
        NewerVersion "newer-version" in SEALED, "no release has this version of the format";
        FalseFileLength "false-file-length" in &[Bincode], "the header's length is false";
        UnknownString "unknown-string" in &[Bincode], "a string's number is past the list's end";
        UnknownTag "unknown-tag" in &[Bincode], "a tag is neither 0 nor 1";
        Underflow "underflow" in ANY, "a signed number is too low for its field";
        BadNumber "bad-number" in &[Json, Bincode, MessagePack], "a number breaks the format's syntax";
        BadSyntax "bad-syntax" in KEYED, "an object or a list breaks the format's syntax";
        BadEncoding "bad-encoding" in CEREAL, "UTF-16 has no byte-order mark, or an odd byte";
        BadKey "bad-key" in KEYED, "a key is not a string in UTF-8";
        RepeatedUnknownKey "repeated-unknown-key" in KEYED, "an unknown key is given twice";
        NotOneDocument "not-one-document" in KEYED, "the file has the keys of two documents";
        MixedSample "mixed-sample" in KEYED, "a sample has the keys of two layouts";
        WrongMagic "wrong-magic" in SEALED, "the bytes that name the format are wrong";
        WrongEnvelope "wrong-envelope" in &[Json, MessagePack], "the outermost value is not the one specified";
        EmptyValue "empty-value" in KEYED, "a value that may be left out is there, but empty";
        TooWide "too-wide" in &[Bincode], "an integer has more bytes than its type";
        FirstString "first-string" in &[Bincode], "the list's first string is not the empty one";
    }
}

impl Feature {
    /// Its name in manifests and on the command line, such as `not-utf8`.
    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// The feature of this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|feature| feature.name() == name)
    }

    /// What it is, in a few words.
    pub fn description(self) -> &'static str {
        self.facts().description
    }

    /// Whether a file that has it is invalid.
    pub fn is_defect(self) -> bool {
        self.group() == Group::Defect
    }

    /// Whether a file in this format can have it.
    pub fn applies_to(self, format: Format) -> bool {
        self.facts().formats.contains(&format)
    }

    pub(crate) fn group(self) -> Group {
        self.facts().group
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
