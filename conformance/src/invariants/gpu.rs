//! The containers of GPU code.

use symarc::CodeObject;

use crate::bundles::fits_in_an_id;
use crate::plain_bundle;

/// A kpack archive is refused with a clean message, or else each code object has a target that is text,
/// and the size that is listed unless its own compression is damaged.
pub fn kpack(bytes: &[u8]) {
    let archive = [b"KPAK", bytes.get(4..).unwrap_or_default()].concat();
    let objects = match code_objects(&archive) {
        Ok(objects) => objects,
        Err(error) => return assert!(!error.to_string().contains(char::is_control), "{error:?}"),
    };
    for object in objects.iter().take(8) {
        assert!(object.target().bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{object:?}");
        match object.read(archive.clone()) {
            Ok(contents) => assert_eq!(contents.len(), object.size()),
            Err(error) => assert!(object.is_compressed(), "{error}"),
        }
    }
}

/// The code objects in an offload bundle, or in an ELF file's bundles.
pub fn code_objects(bytes: &[u8]) -> Result<Vec<CodeObject>, symarc::extract::Error> {
    symarc::extract::embedded_code(bytes.to_vec())?.into_objects()
}

/// Each code object that is listed has a target that is text, can be read, and comes back from a
/// new bundle.
pub fn bundle(bytes: &[u8]) {
    let Ok(objects) = code_objects(bytes) else { return };
    for object in objects.iter().filter(|object| object.key().is_none()).take(8) {
        let found = object.target();
        assert!(found.bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{found:?}");
        let contents = object.read(bytes.to_vec()).unwrap();
        assert_eq!(contents.len(), object.size());

        // An offload binary holds any target, and a plain bundle's id does not.
        let target = if fits_in_an_id(found) { found } else { "gfx90a" };
        let rebundled = plain_bundle(&[(target, contents.clone())]);
        let [again] = &code_objects(&rebundled).unwrap()[..] else { panic!("not one object") };
        assert_eq!((again.target(), again.read(rebundled).unwrap()), (target, contents));
    }
}
