//! The JSON Schema of cereal JSON archives.

use serde_json::{Map, Value, json};

use crate::classes::{self, CLASS_VERSION, Class, Presence, Type, U32};
use crate::classes::{EARLY_SAMPLE, FRAME, SAMPLE, TABLE};

/// The JSON Schema (draft 2020-12) of a symbol table or a causal profile in cereal JSON.
///
/// It allows what readers take: unknown keys, missing class versions, and numbers in quotes. No
/// schema can see a repeated key, the size of a number in quotes, or that `1.0` has a fraction.
///
/// ```
/// let schema: serde_json::Value = serde_json::from_str(&symarc_testkit::json_schema())?;
/// assert_eq!(schema["$defs"]["range"]["required"][0], "low");
/// # Ok::<(), serde_json::Error>(())
/// ```
pub fn json_schema() -> String {
    // A merged profile may mix the layouts, so one record stands for all of them.
    let tops = [&TABLE, &classes::OMNITRACE, &classes::ROCPROFSYS];
    let mut definitions = Map::new();
    for class in classes::within(&[&tops[..], &[&EARLY_SAMPLE]].concat()) {
        definitions.insert(class.name.to_owned(), class_schema(class));
    }
    // These keys would make it two documents, or a sample of two layouts.
    let mut forbid =
        |class: &Class, key: &str| definitions[class.name]["properties"][key] = false.into();
    for top in tops {
        let others = tops.iter().filter(|&&other| other != top).flat_map(|other| other.fields);
        others.for_each(|field| forbid(top, field.key));
    }
    forbid(&EARLY_SAMPLE, "dlinfo");
    forbid(&FRAME, "load_address");

    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A symbol table or a causal profile, in cereal JSON",
        "oneOf": tops.map(reference),
        "$defs": definitions,
    });
    format!("{schema:#}\n")
}

fn class_schema(class: &Class) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    if class.is_versioned {
        properties.insert(CLASS_VERSION.to_owned(), type_schema(U32));
    }
    for field in class.fields {
        let mut schema = type_schema(field.holds);
        if field.is_optional {
            schema = json!({"anyOf": [schema, {"type": "null"}]});
        }
        properties.insert(field.key.to_owned(), schema);
        if field.presence == Presence::Required {
            required.push(field.key);
        }
    }
    json!({"type": "object", "properties": properties, "required": required})
}

fn type_schema(holds: Type) -> Value {
    match holds {
        Type::Integer { least, most } => json!({
            "type": ["integer", "string"],
            "minimum": least as i64,
            "maximum": most as u64,
            "pattern": if least < 0 { "^ *[-+]?[0-9]+ *$" } else { "^ *\\+?[0-9]+ *$" },
        }),
        Type::Numbered { most, .. } => type_schema(Type::Integer { least: 0, most: most.into() }),
        Type::Double => json!({
            "type": ["number", "string"],
            "pattern": "^ *[-+]?[0-9]+(\\.[0-9]+)?([eE][-+]?[0-9]+)? *$",
        }),
        Type::Text | Type::Id => json!({"type": "string"}),
        Type::List(&item) => json!({"type": "array", "items": type_schema(item)}),
        Type::Object(class) if *class == SAMPLE => {
            json!({"oneOf": [reference(&SAMPLE), reference(&EARLY_SAMPLE)]})
        }
        Type::Object(class) => reference(class),
    }
}

fn reference(class: &Class) -> Value {
    json!({"$ref": format!("#/$defs/{}", class.name)})
}
