//! Picks one of the GPU code objects that a source embeds.
//!
//! A **selector** is a [target id](target_id), and then `@N` to take the Nth of several matches.

mod family;
mod kpack;
mod target_id;
mod uri;

use std::path::PathBuf;

use symarc_extract::{CodeObject, EmbeddedCode};
use symarc_formats::ErrorKind;

use crate::error::{Error, InFile, Result};
use crate::source::Bytes;
use crate::{Source, SourceKind, Warning, WarningKind};
use target_id::{TargetId, without_triple};

impl Source {
    /// The AMDGPU code objects embedded in it, in order. Those that ROCm's packaging has moved to
    /// kpack archives count too.
    ///
    /// A bundle of them that cannot be read is an error only if no code object is left.
    /// [`embedded_code`](Self::embedded_code) also says what was left out.
    pub fn code_objects(&self) -> Result<Vec<CodeObject>, Error> {
        self.embedded_code()?.into_objects().in_file(self.name())
    }

    /// Its [`code_objects`](Self::code_objects), and an error for the bundles that cannot be read.
    pub fn embedded_code(&self) -> Result<EmbeddedCode, Error> {
        if !self.may_embed_code() {
            return Ok(EmbeddedCode::default());
        }
        let mut code = symarc_extract::embedded_code(self.bytes()?.clone()).in_file(self.name())?;
        if let Some(reference) = code.kpack.clone() {
            kpack::add_code(&mut code, &reference, self);
        }
        Ok(code)
    }

    /// One of its [`code_objects`](Self::code_objects), by its target id.
    ///
    /// A device's full id, such as `gfx90a:sramecc+:xnack-`, finds the code that the device would
    /// load: code for its own processor, or else for its generic family, whose features do not
    /// disagree. A bare `gfx90a` also finds `gfx90a:xnack+`.
    ///
    /// A binary has one bundle per source file, each with its own addresses. Where several code
    /// objects match, `gfx90a@2` picks the second. Bundles that cannot be read are not counted, and the
    /// loader warns of each.
    pub fn code_object(&self, selector: &str) -> Result<Source, Error> {
        let code = self.embedded_code()?;
        let chosen = select(&code, selector).in_file(self.name())?;
        let mut source = self.open_code_object(chosen)?;
        for error in &code.errors {
            source.warnings.push(Warning::new(WarningKind::Damaged, self.name(), error));
        }
        Ok(source)
    }

    /// One of the code objects that [`code_objects`](Self::code_objects) has listed.
    ///
    /// ```no_run
    /// let library = symarc::Source::open("libsaxpy.so")?;
    /// for object in library.code_objects()? {
    ///     let index = symarc::Loader::new().index(library.open_code_object(&object)?)?;
    ///     println!("{}: {:?}", object.target(), index.find_function("saxpy"));
    /// }
    /// # Ok::<(), symarc::Error>(())
    /// ```
    pub fn open_code_object(&self, object: &CodeObject) -> Result<Source, Error> {
        let (path, container) = match object.archive() {
            Some(archive) => (archive, Bytes::open(archive).in_file(archive)?),
            None => (self.name(), self.bytes()?.clone()),
        };
        let bytes = object.read(container).in_file(path)?;
        Ok(self.with_content(Bytes::new(bytes)))
    }

    /// The real path of the file that it was read from, if there is one.
    fn real_path(&self) -> Option<PathBuf> {
        self.location.as_deref().unwrap_or(self.name()).canonicalize().ok()
    }

    fn may_embed_code(&self) -> bool {
        matches!(self.kind(), SourceKind::Elf | SourceKind::OffloadBundle)
    }
}

fn select<'a>(code: &'a EmbeddedCode, selector: &str) -> Result<&'a CodeObject> {
    let (target, number) = match selector.split_once('@') {
        Some((target, number)) => (target, Some(number)),
        None => (selector, None),
    };
    let matching = matching(&code.objects, without_triple(target));
    let position = match number {
        Some(number) => number.parse::<usize>().ok().and_then(|number| number.checked_sub(1)),
        None if matching.len() == 1 => Some(0),
        None => None,
    };
    if let Some(chosen) = position.and_then(|position| matching.get(position)) {
        return Ok(chosen);
    }

    let count = matching.len();
    let choices = format!("{target}@1 to {target}@{count}");
    if number.is_none() && count > 1 {
        let message = format_args!("{count} code objects match {target}; pick one, {choices}");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    // What was asked for may well lie in a bundle that cannot be read.
    if let Some(error) = code.errors.first() {
        return Err(error.clone().into());
    }
    if count == 0 {
        let on_offer = on_offer(&code.objects);
        return Err(Error::not_found(format_args!("no GPU code for {target}; {on_offer}")));
    }
    Err(Error::not_found(format_args!("no {selector}; there are {choices}")))
}

/// The code objects that suit `target` best, in order.
fn matching<'a>(objects: &'a [CodeObject], target: &str) -> Vec<&'a CodeObject> {
    let exact = Vec::from_iter(objects.iter().filter(|object| object.target() == target));
    let device = TargetId::parse(target);
    if !exact.is_empty() || !device.is_valid() {
        return exact;
    }
    let built_for = |processor: &str| {
        Vec::from_iter(objects.iter().filter(|object| {
            let code = TargetId::parse(object.target());
            // A bare processor is a person's short form, and so rules no setting out.
            code.processor == processor
                && (!device.sets_features() || device.has_settings_of(&code))
        }))
    };
    let own = built_for(device.processor);
    let processors = objects.iter().map(|object| TargetId::parse(object.target()).processor);
    match family::generic_processor(device.processor, processors) {
        Some(generic) if own.is_empty() => built_for(generic),
        _ => own,
    }
}

pub(crate) fn on_offer(objects: &[CodeObject]) -> String {
    let mut targets: Vec<_> = objects.iter().map(CodeObject::target).collect();
    targets.sort_unstable();
    targets.dedup();
    if targets.is_empty() {
        "it embeds no code objects".to_owned()
    } else {
        format!("it has {}", targets.join(", "))
    }
}
