//! The words of each format, for a fuzzer to splice into its inputs.

use std::collections::BTreeSet;

use symarc_formats::Format;

use crate::Layout;
use crate::classes::{self, CLASS_VERSION};
use crate::sealing::{BINCODE_MAGIC, INDEX_MAGIC, MSGPACK_CHECKSUM_KEY, MSGPACK_HEAD};

/// Numbers at the ends of the fields' ranges, and just past them.
const NUMBERS: &str = "-1 255 256 2147483647 -2147483648 4294967295 4294967296 9007199254740993 \
    9223372036854775807 -9223372036854775808 18446744073709551615 18446744073709551616 0.5 1e308";
const JSON_WORDS: &str = r#"{} [] "" null true \u0000 \ud83e\udd80 \" \\ \n"#;
const XML_WORDS: &str = r#"<timemory_xml> </timemory_xml> <cereal> </cereal> <value0> </value0>
    <value1> </value1> size="dynamic" xml:space="preserve" <![CDATA[ ]]> <!-- --> <?xml ?> /> &amp;
    &lt; &quot; &#0; &#x10FFFF;"#;
/// The byte-order marks, and a line end.
const TEXT_BYTES: &[&[u8]] = &[b"\xef\xbb\xbf", b"\xff\xfe", b"\r\n"];
/// The first number of each width, and the last.
const BINCODE_NUMBERS: &[&[u8]] = &[
    b"\xfb\xfb\0",
    b"\xfb\xff\xff",
    b"\xfc\0\0\x01\0",
    b"\xfc\xff\xff\xff\xff",
    b"\xfd\0\0\0\0\x01\0\0\0",
    b"\xfd\xff\xff\xff\xff\xff\xff\xff\xff",
];
/// Extreme numbers, infinity, and the longest strings, lists and maps.
const MSGPACK_VALUES: &[&[u8]] = &[
    b"\xce\xff\xff\xff\xff",
    b"\xcf\xff\xff\xff\xff\xff\xff\xff\xff",
    b"\xd2\x80\0\0\0",
    b"\xd3\x80\0\0\0\0\0\0\0",
    b"\xcb\x7f\xf0\0\0\0\0\0\0",
    b"\xc6\xff\xff\xff\xff",
    b"\xdb\xff\xff\xff\xff",
    b"\xdd\xff\xff\xff\xff",
    b"\xdf\xff\xff\xff\xff",
];

/// A dictionary of a format's keys and other tokens, as libFuzzer's `-dict` and AFL's `-x` read it.
///
/// ```
/// use symarc_testkit::{Format, dictionary};
///
/// assert!(dictionary(Format::Xml).lines().any(|line| line == r#""<dwarf_info>""#));
/// ```
pub fn dictionary(format: Format) -> String {
    let mut text = String::new();
    for token in tokens(format) {
        text.push('"');
        for byte in token {
            match byte {
                b'"' | b'\\' => text.extend(['\\', char::from(byte)]),
                b' '..=b'~' => text.push(char::from(byte)),
                _ => text += &format!("\\x{byte:02x}"),
            }
        }
        text += "\"\n";
    }
    text
}

fn tokens(format: Format) -> BTreeSet<Vec<u8>> {
    let mut tokens = BTreeSet::new();
    let tops = Vec::from_iter(Layout::ALL.iter().map(|layout| layout.class()));
    let fields = classes::within(&tops).into_iter().flat_map(|class| class.fields);
    for key in fields.map(|field| field.key).chain([CLASS_VERSION]) {
        match format {
            Format::Json => tokens.extend([format!("\"{key}\":").into_bytes()]),
            Format::Xml => tokens.extend([format!("<{key}>"), format!("</{key}>")].map(Vec::from)),
            Format::MessagePack => {
                tokens.insert([&[0xa0 | key.len() as u8], key.as_bytes()].concat());
            }
            _ => {}
        }
    }
    let (words, bytes): (&[&str], Vec<&[u8]>) = match format {
        Format::Json => (&[NUMBERS, JSON_WORDS], TEXT_BYTES.to_vec()),
        Format::Xml => (&[NUMBERS, XML_WORDS], TEXT_BYTES.to_vec()),
        Format::MessagePack => {
            (&[], [MSGPACK_VALUES, &[MSGPACK_HEAD, MSGPACK_CHECKSUM_KEY]].concat())
        }
        Format::Bincode => (&[], [BINCODE_NUMBERS, &[BINCODE_MAGIC]].concat()),
        _ => (&[], vec![INDEX_MAGIC, b"\xff\xff\xff\xff", &[32; 8]]),
    };
    tokens.extend(words.iter().flat_map(|words| words.split_whitespace()).map(Vec::from));
    tokens.extend(bytes.into_iter().map(Vec::from));
    tokens
}
