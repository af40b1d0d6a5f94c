//! The **forms** of a feature are the different ways in which a file can have it. A plan holds the
//! number of one, and 0 is the simplest.
//!
//! These are the forms that steer a writer. Those that are just values or bytes are listed where they
//! are written.

use crate::Feature;

/// The forms of one feature.
pub(crate) trait Form: Copy + 'static {
    const FEATURE: Feature;
    const ALL: &[Self];
}

macro_rules! forms {
    ($($feature:ident => $name:ident { $($(#[$doc:meta])* $form:ident,)* })*) => {
        $(
            #[derive(Clone, Copy, PartialEq)]
            pub(crate) enum $name {
                $($(#[$doc])* $form,)*
            }

            impl Form for $name {
                const FEATURE: Feature = Feature::$feature;
                const ALL: &[Self] = &[$(Self::$form,)*];
            }
        )*

        /// How many forms of the feature are named here.
        pub(crate) fn named_forms(feature: Feature) -> usize {
            match feature {
                $(Feature::$feature => $name::ALL.len(),)*
                _ => 0,
            }
        }
    };
}

forms! {
    OtherIndent => Indent {
        FourSpaces,
        /// A tab in JSON, and a space in XML.
        Swapped,
        Nothing,
        /// All kinds of white space, wherever the syntax allows it.
        Everywhere,
    }
    Utf16 => Utf16 {
        Little,
        Big,
        /// U+FFFD is a leading surrogate alone, and the declaration still says UTF-8.
        LittleUnpaired,
        /// The same, with a trailing surrogate.
        BigUnpaired,
    }
    UnknownKeys => Unknown {
        Object,
        /// A value of each type, before and after all known keys.
        EveryType,
        /// Keys that look like known ones.
        NearMisses,
        /// It nests as deep as is allowed.
        Deepest,
    }
    AllClassVersions => Versions {
        /// That of the class in this document.
        OfTheClass,
        /// The lowest that holds the object itself.
        OfTheObject,
        /// 0, whatever keys follow.
        Zero,
        /// Even the objects that cereal gives none have one.
        Unversioned,
    }
    NewerClassVersions => NewerVersion { Far, Next, Largest, }
    QuotedNumbers => Quoted { Plain, Plus, Spaces, PlusInSpaces, Zeros, }
    UnicodeEscapes => Escapes { UpperCase, LowerCase, InKeys, UnpairedSurrogate, }
    Comments => Comments { BetweenElements, InValues, Instructions, }
    Cdata => Cdata {
        Whole,
        /// No `xml:space` protects its white space.
        Unmarked,
        AfterText,
    }
    CharacterReferences => References {
        UpperCase,
        /// No `xml:space` protects its white space.
        UnmarkedLowerCase,
    }
    PaddedValues => Padding {
        Spaces,
        Lines,
        /// A number has `xml:space="preserve"`, and a string `xml:space="default"`.
        Marked,
    }
    ItemGaps => Gaps {
        /// They go from one digit to two, which as text would be backwards.
        Small,
        /// The numbers are equal in their low 32 bits.
        Huge,
    }
    WideNumbers => Width {
        Widest,
        /// At least two bytes follow a marker.
        Two,
        Four,
        /// In MessagePack only; bincode takes two.
        One,
        /// MessagePack's signed types hold all that they can.
        Signed,
    }
    OtherDoubles => Doubles {
        /// A whole one is an integer.
        Integer,
        /// `5E-1`, or 32 bits if they hold it.
        Short,
        /// Thirty digits, and an exponent with a sign and leading zeros.
        Long,
        /// A whole one has all its digits, though no 64 bits hold them.
        LongInteger,
    }
    OtherIntegers => Integers { Plus, Zeros, }
    OtherMarkup => Markup {
        NoDeclaration,
        /// The declaration is longer too.
        SingleQuotes,
        /// `<x/>` for an empty string, `<x></x>` for an empty list, and no `size`.
        OtherEmptyElements,
        /// Only `<` and `&` are escaped, and the `>` of `]]>`. The declaration has no encoding.
        FewEscapes,
    }
    OneStringType => StringType { Bin, Str, }
    SpareStrings => Spare {
        /// So many come first that a position takes three bytes, and others come last.
        Unused,
        /// Each use has a string of its own.
        Repeated,
        /// A position takes five bytes.
        ManyUnused,
    }

    RepeatedKey => Repeat {
        Adjacent,
        AtEnd,
        /// The first value is 0, empty or null, which a reader may take for none.
        AfterBlank,
        /// In JSON, the second key has an escape.
        Escaped,
    }
    DeepNesting => Nesting { JustPast, Thousands, TensOfThousands, JustPastInObjects, Deepest, }
    WrongClosingTag => ClosingTag { Other, UpperCase, Longer, Shorter, }
    WrongRoot => Root { Other, UpperCase, Longer, Shorter, }
    ItemsOutOfOrder => Order {
        Backwards,
        Repeated,
        /// Three items, whose numbers rise and then fall.
        Falling,
    }
    UnknownString => Position {
        JustPast,
        Huge,
        /// Its low 32 bits are right.
        Wrapping,
    }
    UnknownTag => Tag {
        Two,
        /// No value follows an optional one's tag.
        TwoAlone,
        Largest,
        /// It is right, but has the three bytes of an integer.
        Wide,
    }
    FirstString => FirstString { NotEmpty, NoStrings, }
}
