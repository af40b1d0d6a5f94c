//! AMDGPU target ids, and which code a device can run. LLVM's `AMDGPUUsage` guide has the rules.
//!
//! A **target id** is a processor with settings of its features, such as `gfx90a:sramecc+:xnack-`.
//! A device's id sets every feature that it has. Code whose id leaves a feature out runs with
//! either setting. A **generic processor**, such as `gfx10-3-generic`, stands for a whole family.

/// Each generic processor, with the processors that run its code.
const FAMILIES: [(&str, &[&str]); 6] = [
    ("gfx9-generic", &["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"]),
    ("gfx9-4-generic", &["gfx940", "gfx941", "gfx942", "gfx950"]),
    ("gfx10-1-generic", &["gfx1010", "gfx1011", "gfx1012", "gfx1013"]),
    (
        "gfx10-3-generic",
        &["gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"],
    ),
    (
        "gfx11-generic",
        &["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"],
    ),
    ("gfx12-generic", &["gfx1200", "gfx1201"]),
];

pub(super) struct TargetId<'a> {
    pub(super) processor: &'a str,
    /// Each is a feature's name and then `+` or `-`.
    settings: Vec<&'a str>,
}

impl<'a> TargetId<'a> {
    pub(super) fn parse(text: &'a str) -> Self {
        let mut parts = text.split(':');
        Self { processor: parts.next().unwrap_or_default(), settings: parts.collect() }
    }

    /// Whether each setting has a name and a sign, and no feature is both on and off.
    pub(super) fn is_valid(&self) -> bool {
        let is_on = |feature| self.settings.iter().any(|it| it.strip_suffix('+') == Some(feature));
        self.settings.iter().all(|setting| match setting.strip_suffix('-') {
            Some(feature) => !feature.is_empty() && !is_on(feature),
            None => setting.len() > 1 && setting.ends_with('+'),
        })
    }

    pub(super) fn sets_features(&self) -> bool {
        !self.settings.is_empty()
    }

    /// Whether this device has every setting that `code` was built for.
    pub(super) fn has_settings_of(&self, code: &TargetId<'_>) -> bool {
        code.settings.iter().all(|setting| self.settings.contains(setting))
    }

    pub(super) fn generic_processor(&self) -> Option<&'static str> {
        let family = FAMILIES.iter().find(|(_, members)| members.contains(&self.processor));
        family.map(|&(generic, _)| generic)
    }
}

/// The target id at the end of a name such as `amdgcn-amd-amdhsa--gfx90a:xnack-`, which is how the
/// ROCm runtime names a device's instruction set.
pub(super) fn without_triple(name: &str) -> &str {
    name.split_once("-amdhsa--").map_or(name, |(_, target)| target)
}
