//! AMDGPU target ids, and which code a device can run. LLVM's `AMDGPUUsage` guide has the rules.
//!
//! A **target id** is a processor with settings of its features, such as `gfx90a:sramecc+:xnack-`.
//! A device's id sets every feature that it has. Code whose id leaves a feature out runs with
//! either setting. A **generic processor**, such as `gfx10-3-generic`, stands for a whole family.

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
}

/// The target id at the end of a name such as `amdgcn-amd-amdhsa--gfx90a:xnack-`, which is how the
/// ROCm runtime names a device's instruction set.
pub(super) fn without_triple(name: &str) -> &str {
    name.split_once("-amdhsa--").map_or(name, |(_, target)| target)
}
