use symarc_extract::CodeObject;
use symarc_formats::ErrorKind;

use crate::error::{Error, InFile, Result};
use crate::{Source, SourceKind};

impl Source {
    /// The AMDGPU code objects embedded in it, in order.
    pub fn code_objects(&self) -> Result<Vec<CodeObject>, Error> {
        if !matches!(self.kind(), SourceKind::Elf | SourceKind::OffloadBundle) {
            return Ok(Vec::new());
        }
        symarc_extract::code_objects(self.bytes()?.as_ref()).in_file(&self.name)
    }

    /// One of its [`code_objects`](Self::code_objects), by its target.
    ///
    /// `gfx90a` also finds `gfx90a:xnack+`. A binary has one bundle per source file, each with its
    /// own addresses; where several code objects match, `gfx90a@2` picks the second.
    pub fn code_object(&self, selector: &str) -> Result<Source, Error> {
        let objects = self.code_objects()?;
        let chosen = select(&objects, selector).in_file(&self.name)?;
        let bytes = chosen.read(self.bytes()?.as_ref()).in_file(&self.name)?;
        Ok(Source::from_bytes(&self.name, bytes))
    }
}

fn select<'a>(objects: &'a [CodeObject], selector: &str) -> Result<&'a CodeObject> {
    let (target, number) = selector.split_once('@').map_or((selector, None), |(a, b)| (a, Some(b)));
    let with = |is_wanted: &dyn Fn(&str) -> bool| {
        Vec::from_iter(objects.iter().filter(|each| is_wanted(each.target())))
    };
    let mut matching = with(&|other| other == target);
    if matching.is_empty() {
        matching = with(&|other| other.split(':').next() == Some(target));
    }
    let count = matching.len();
    match (number, matching.as_slice()) {
        (_, []) => {
            Err(Error::not_found(format_args!("no GPU code for {target}; {}", on_offer(objects))))
        }
        (None, [only]) => Ok(only),
        (None, _) => {
            let message = format_args!(
                "{count} code objects match {target}; pick one, {target}@1 to {target}@{count}"
            );
            Err(Error::new(ErrorKind::Unsupported, message))
        }
        (Some(number), _) => (number.parse::<usize>().ok())
            .and_then(|number| matching.get(number.checked_sub(1)?).copied())
            .ok_or_else(|| {
                Error::not_found(format_args!(
                    "no {selector}; there are {target}@1 to {target}@{count}"
                ))
            }),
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
