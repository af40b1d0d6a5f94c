use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A temporary folder to build and write in.
#[derive(Debug)]
pub struct Scratch(tempfile::TempDir);

impl Default for Scratch {
    fn default() -> Self {
        Self(tempfile::tempdir().unwrap())
    }
}

impl Scratch {
    /// The folder itself.
    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// The path of a file in it.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    /// Writes a file, and the folders on its way.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// Reads a file.
    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        crate::bytes_of(self.path(name))
    }

    /// The names in one of its folders, sorted.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let files = fs::read_dir(self.path(folder)).unwrap();
        let mut names =
            Vec::from_iter(files.map(|file| file.unwrap().file_name().display().to_string()));
        names.sort();
        names
    }

    /// Runs a script here, and gives what it printed. `$SOURCES` is `recorded/binaries/src`, and
    /// `$PEERS` is `peers`.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        run(Command::new("bash")
            .args(["-euo", "pipefail", "-c", script])
            .env("SOURCES", crate::recorded("binaries/src"))
            .env("PEERS", crate::recorded("../peers"))
            .current_dir(self.folder()))
    }
}

/// What a command printed. It must succeed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// The path in an environment variable. A test that needs it fails without it.
#[track_caller]
pub fn from_environment(name: &str) -> PathBuf {
    std::env::var_os(name).unwrap_or_else(|| panic!("set {name}, as .ci/run does")).into()
}
