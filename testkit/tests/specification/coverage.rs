//! Each rule of the specification has a feature, and the default files have that at each field.

use std::collections::BTreeSet;

use rstest::rstest;
use serde_json::Value;
use symarc_testkit::{Case, Feature, Format, Layout, json_schema};

use crate::default_files;
use crate::reader::{Bugs, Tree, read};
use crate::text::{
    CLASS_VERSION, KEYS, Key, TEXT, VERSION_KEY, has_class_version, keys_of, rules, values_of,
};

#[test]
fn each_rule_names_its_features_and_each_feature_has_a_rule() {
    let rules = rules();
    for rule in &rules {
        assert!(!rule.features.is_empty(), "no feature for: {}", rule.text);
        for name in &rule.features {
            let feature =
                Feature::from_name(name).unwrap_or_else(|| panic!("the kit has no {name}"));
            assert_eq!(feature.is_defect(), rule.is_refusal, "{name}");
        }
    }
    for feature in Feature::ALL {
        for format in Format::ARCHIVES {
            let mut rules = rules.iter().filter(|rule| rule.formats.contains(format));
            let is_ruled = rules.any(|rule| rule.features.contains(&feature.name()));
            assert_eq!(feature.applies_to(*format), is_ruled, "{feature} in {format}");
        }
    }
}

/// A rule in a sentence elsewhere would escape these tests.
#[test]
fn rules_stand_only_in_their_table() {
    let archives =
        &TEXT[TEXT.find("## Keys").unwrap()..TEXT.find("## What a reader takes").unwrap()];
    for word in ["reader", "refus", "reject", "accept", " take", "error", "invalid", " must "] {
        assert!(!archives.to_lowercase().contains(word), "`{word}` may state a rule");
    }
}

#[test]
fn the_json_schema_has_the_specifications_keys_and_bounds() {
    let schema: Value = serde_json::from_str(&json_schema()).unwrap();
    let mut unspecified = BTreeSet::new();
    for (owner, class) in schema["$defs"].as_object().unwrap() {
        let keys = class["properties"].as_object().unwrap().iter().filter(|(_, it)| it.is_object());
        unspecified.extend(keys.map(|(name, _)| (owner.as_str(), name.as_str())));
    }
    for key in &*KEYS {
        let owner = if key.owner == "profile" { key.name } else { key.owner };
        assert!(unspecified.remove(&(owner, key.name)), "{key:?}");
        unspecified.remove(&(if has_class_version(owner) { owner } else { "" }, CLASS_VERSION));

        let class = &schema["$defs"][owner];
        let is_required = class["required"].as_array().unwrap().contains(&key.name.into());
        assert_eq!(is_required, key.is_required(), "{key:?}");
        let value = &class["properties"][key.name];
        let value = if key.is_optional { &value["anyOf"][0] } else { value };
        let bound = |end: &str| value[end].as_number().and_then(|number| number.as_i128());
        assert_eq!(bound("minimum").zip(bound("maximum")), key.bounds(), "{key:?}");
    }
    assert_eq!(unspecified, BTreeSet::new());
}

/// Where a rule can apply: to the value of a key, to an item of that value, or to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Field {
    Member(Key),
    Item(Key),
    Object(&'static str),
}

fn fields_of(subject: &str, format: Format) -> Vec<Field> {
    let mut keys = KEYS.clone();
    keys.extend(matches!(format, Format::Json | Format::Xml).then_some(VERSION_KEY));
    let members = keys.iter().map(|&key| (Field::Member(key), key));
    let items = keys.iter().filter_map(Key::item).map(|item| (Field::Item(item), item));
    let values = |is_one: fn(Key) -> bool| {
        Vec::from_iter(
            members.clone().chain(items.clone()).filter(|it| is_one(it.1)).map(|it| it.0),
        )
    };
    match subject {
        "file" => Vec::new(),
        "object" => Vec::from_iter(KEYS.iter().map(|key| Field::Object(key.owner))),
        "key" => Vec::from_iter(members.clone().map(|it| it.0)),
        "added key" => values(|key| key.is_added),
        "value" => values(|_| true),
        "number" => values(|key| key.bounds().is_some() || key.holds == "double"),
        "integer" => values(|key| key.bounds().is_some()),
        "string" => values(|key| matches!(key.holds, "string" | "id")),
        "list" => values(|key| key.item().is_some()),
        "enum" => values(|key| key.holds == "enum"),
        "double" => values(|key| key.holds == "double"),
        "range" => values(|key| key.holds == "range"),
        "id" => values(|key| key.holds == "id"),
        _ => panic!("a rule is about `{subject}`, which is no type"),
    }
}

/// Whether a field of the rule's subject can have this feature at all.
fn can_have(field: Field, feature: &str, format: Format) -> bool {
    let (Field::Member(key) | Field::Item(key)) = field else { return true };
    let (least, most) = key.bounds().unwrap_or_default();
    let is_byte = matches!(key.holds, "enum" | "u8");
    match feature {
        "missing-key" => key.is_required(),
        "null" => !key.is_optional,
        "empty-value" => key.is_optional || (key.is_added && !keys_of(key.holds).is_empty()),
        "other-nulls" => key.is_optional,
        "some-added-keys" => keys_of(key.owner).iter().filter(|it| it.is_added).count() > 1,
        "too-wide" => matches!(key.holds, "u32" | "i32"),
        "negative-unsigned" => least == 0,
        "negative" | "smallest" => least < 0,
        // These formats cannot spell such a number.
        "overflow" if format == Format::Bincode => !is_byte,
        "overflow" if format == Format::MessagePack => key.holds != "u64",
        "underflow" => least < 0 && (format, key.holds) != (Format::MessagePack, "i64"),
        _ if Feature::from_name(feature).unwrap().is_defect() => true,
        // Its values are a rule of their own.
        _ if key == VERSION_KEY => false,
        "boundary" => key.holds != "enum",
        _ if let Some(bits) = bits_of(feature) => most >> bits > 0,
        // An id has a rule of its own for what it holds.
        _ => key.holds != "id" || feature == "empty-string",
    }
}

fn bits_of(feature: &str) -> Option<u32> {
    feature.strip_prefix("above-")?.strip_suffix("-bits")?.parse().ok()
}

/// Whether the value is an example of the feature. Any value is one of a spelling.
fn shows(feature: &str, key: Key, value: Option<&Tree>) -> bool {
    let Some(value) = value else { return matches!(feature, "some-added-keys" | "other-nulls") };
    let text = if let Tree::Text(text) = value { &text[..] } else { &[] };
    let has_any = |bytes: &[u8]| text.iter().any(|byte| bytes.contains(byte));
    let ends = || {
        (value.member("low").and_then(Tree::integer), value.member("high").and_then(Tree::integer))
    };
    match (feature, value) {
        ("some-added-keys" | "other-nulls", _) => false,
        ("zero", _) => value.integer() == Some(0),
        ("largest", _) => value.integer() == key.bounds().map(|it| it.1),
        ("smallest", _) => value.integer() == key.bounds().map(|it| it.0),
        ("negative", Tree::Integer(number)) => *number < 0,
        ("boundary", Tree::Integer(number)) => {
            [126, 128, 251, 256, 32_768, 65_536, -32, -125, -128, -32_768]
                .iter()
                .any(|first| (0..=1).contains(&(first - number)))
        }
        (_, Tree::Integer(number)) if let Some(bits) = bits_of(feature) => number >> bits > 0,
        ("extreme-double", Tree::Double(number)) => number.abs() > 1e300,
        ("empty-range", _) => ends().0 == ends().1,
        ("backward-range", _) => ends().0 > ends().1,
        ("empty-list", Tree::List(items)) => items.is_empty(),
        ("long-list", Tree::List(items)) => items.len() > 10,
        ("empty-string", _) => text.is_empty(),
        ("long-string", _) => text.len() > 250,
        ("number-like", _) => !text.is_empty() && text.iter().all(u8::is_ascii_digit),
        ("outer-space", _) => text.trim_ascii() != text,
        ("markup", _) => has_any(b"<>&'"),
        ("quote", _) => has_any(b"\"\\"),
        ("line-break", _) => has_any(b"\n\t"),
        ("carriage-return", _) => has_any(b"\r"),
        ("control", _) => text.iter().any(u8::is_ascii_control),
        ("nul", _) => has_any(b"\0"),
        ("non-ascii", _) => !text.is_ascii(),
        ("not-utf8", _) => str::from_utf8(text).is_err(),
        ("unusual-id", _) => !text.iter().all(u8::is_ascii_hexdigit),
        _ => true,
    }
}

/// Calls `visit` for each field of an object and of all within it. A key is visited without a value
/// where it is missing beside other keys of its version.
fn walk(owner: &'static str, object: &Tree, visit: &mut dyn FnMut(Field, Option<&Tree>)) {
    let owner =
        if owner == "sample" && object.member("dlinfo").is_none() { "early_sample" } else { owner };
    visit(Field::Object(owner), Some(object));
    let has_added =
        keys_of(owner).iter().any(|key| key.is_added && object.member(key.name).is_some());
    for key in keys_of(owner) {
        let Some(value) = object.member(key.name) else {
            if has_added || key.is_optional {
                visit(Field::Member(*key), None);
            }
            continue;
        };
        visit(Field::Member(*key), Some(value));
        match (value, key.item()) {
            (Tree::List(items), Some(item_key)) => {
                // The items of a long list are all alike.
                for item in items.iter().take(4) {
                    visit(Field::Item(item_key), Some(item));
                    if let Tree::Object(_) = item {
                        walk(item_key.holds, item, visit);
                    }
                }
            }
            (Tree::Object(_), _) => walk(key.holds, value, visit),
            _ => {}
        }
    }
}

fn top_type(case: &Case) -> &'static str {
    if case.layout == Layout::Table { "table" } else { "profile" }
}

fn type_at(case: &Case, field: Field) -> &'static str {
    let name = match field {
        Field::Member(key) | Field::Item(key) => key.holds,
        Field::Object(owner) => owner,
    };
    if name == "sample" && case.layout == Layout::Omnitrace1_8 { "early_sample" } else { name }
}

/// The field that a path such as `symbols[3].line` leads to.
fn field_at(case: &Case, path: &str) -> Field {
    let mut field = Field::Object(top_type(case));
    for step in path.split_terminator('.') {
        let owner = type_at(case, field);
        let name = step.split('[').next().unwrap();
        let key =
            *keys_of(owner).iter().chain([&VERSION_KEY]).find(|key| key.name == name).expect(path);
        field = if name == step { Field::Member(key) } else { Field::Item(key.item().unwrap()) };
    }
    field
}

#[rstest]
fn the_default_files_have_each_rule_at_each_field(
    #[values(Format::Json, Format::Xml, Format::MessagePack, Format::Bincode)] format: Format,
) {
    let cases = default_files(format);
    let documents = Vec::from_iter(cases.iter().map(|case| {
        case.expected.as_ref().map(|json| read(json, Format::Json, &Bugs::default()).unwrap())
    }));
    let mut lacking = Vec::new();
    for rule in rules().iter().filter(|rule| rule.formats.contains(&format)) {
        for &name in &rule.features {
            let fields = rule.subjects.iter().flat_map(|subject| fields_of(subject, format));
            let mut unseen = BTreeSet::from_iter(fields.filter(|&it| can_have(it, name, format)));
            let feature = Feature::from_name(name).unwrap();
            let mut examples = cases
                .iter()
                .zip(&documents)
                .filter(|it| it.0.features.contains(&feature))
                .peekable();
            assert!(examples.peek().is_some(), "no file has {name}");

            for (case, document) in examples {
                match (document, &case.field) {
                    _ if unseen.is_empty() => break,
                    (Some(document), _) => {
                        walk(top_type(case), document, &mut |field, value| match field {
                            Field::Member(key) | Field::Item(key) if !shows(name, key, value) => {}
                            _ => _ = unseen.remove(&field),
                        })
                    }
                    (None, path) if rule.is_refusal => {
                        let field = field_at(case, path.as_deref().unwrap_or_default());
                        unseen.remove(&field);
                        unseen.remove(&Field::Object(type_at(case, field)));
                    }
                    _ => {}
                }
            }
            lacking.extend(unseen.iter().map(|field| format!("{name}: {field:?}")));
        }
    }

    let enums = KEYS.iter().filter(|key| key.holds == "enum");
    let mut unseen = BTreeSet::from_iter(
        enums.flat_map(|key| values_of(key.name).iter().map(|&it| (key.name, it))),
    );
    for (case, document) in cases.iter().zip(&documents).filter(|it| it.0.layout == Layout::Table) {
        let Some(document) = document else { continue };
        walk(top_type(case), document, &mut |field, value| {
            if let (Field::Member(key), Some(&Tree::Integer(number))) = (field, value) {
                unseen.remove(&(key.name, number));
            }
        });
    }
    lacking.extend(unseen.iter().map(|(name, number)| format!("{name} = {number}")));
    assert!(lacking.is_empty(), "no file has:\n{}", lacking.join("\n"));
}
