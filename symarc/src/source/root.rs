//! Follows paths as a process with some root folder would.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

/// Linux's own limit on the symbolic links that one path may lead through.
pub(crate) const MAX_LINKS: usize = 40;

/// The folder that a process takes for `/`.
#[derive(Clone, Default)]
pub(crate) enum Root {
    /// This process's own.
    #[default]
    Host,
    /// That of a process with a root or mounts of its own, as in a container.
    At(Arc<RootFolder>),
}

pub(crate) struct RootFolder {
    /// Where we reach it. While it is held, no other folder can have its descriptor's path.
    pub(crate) path: PathBuf,
    /// The folder and its mount namespace, if they are held. Without the namespace, the mounts under
    /// the folder would go when its last process ends.
    pub(crate) _descriptors: Option<[fs::File; 2]>,
}

impl Root {
    /// Where we reach it, unless it is ours.
    pub(crate) fn path(&self) -> Option<&Path> {
        if let Self::At(folder) = self { Some(&folder.path) } else { None }
    }

    /// A path by which this process can open the file that `path` names under this root.
    pub(crate) fn reach(&self, path: &Path) -> io::Result<PathBuf> {
        match self {
            Self::Host => Ok(path.to_owned()),
            Self::At(root) => Ok(under(&root.path, &resolve(&root.path, path)?)),
        }
    }

    /// `path` with its symbolic links resolved, as seen under this root.
    pub(crate) fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        match self {
            Self::Host => path.canonicalize(),
            Self::At(root) => resolve(&root.path, path),
        }
    }

    /// `path`, and each path that it leads to while that is a symbolic link, with the real folder of
    /// each. The last need not exist: an open file may have been deleted.
    pub(crate) fn chain_of_links(&self, path: &Path) -> Vec<PathBuf> {
        let mut chain = Vec::new();
        let mut next = Some(path.to_owned());
        while let Some(path) = next.take()
            && chain.len() < MAX_LINKS
            && let Some((folder, name)) = self.real_folder_and_name(&path)
        {
            let link = match self {
                Self::Host => folder.join(&name),
                Self::At(root) => under(&root.path, &folder).join(&name),
            };
            if let Ok(target) = fs::read_link(link) {
                next = Some(folder.join(target));
            }
            chain.push(folder.join(name));
        }
        chain
    }

    fn real_folder_and_name(&self, path: &Path) -> Option<(PathBuf, PathBuf)> {
        // The folder of a bare file name is empty, which no system call takes.
        let folder = Path::new(".").join(path.parent()?);
        Some((self.real_path(&folder).ok()?, path.file_name()?.into()))
    }
}

/// Resolves `path` one component at a time. The kernel would take a link to an absolute path, and a
/// `..` at the top, out of `root` and into the host's files.
fn resolve(root: &Path, path: &Path) -> io::Result<PathBuf> {
    if path.is_relative() {
        // It is relative to this process's working folder, which is the host's.
        return Err(io::ErrorKind::NotFound.into());
    }
    let mut resolved = PathBuf::from("/");
    let mut remaining = path.to_owned();
    let mut links = 0;
    loop {
        let mut components = remaining.components();
        let Some(component) = components.next() else { return Ok(resolved) };
        let mut rest = components.as_path().to_owned();
        match component {
            Component::RootDir | Component::Prefix(_) => resolved = PathBuf::from("/"),
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            Component::Normal(name) => {
                let on_host = under(root, &resolved).join(name);
                if !fs::symlink_metadata(&on_host)?.is_symlink() {
                    resolved.push(name);
                } else if links < MAX_LINKS {
                    links += 1;
                    rest = fs::read_link(&on_host)?.join(rest);
                } else {
                    return Err(io::Error::from_raw_os_error(libc::ELOOP));
                }
            }
        }
        remaining = rest;
    }
}

fn under(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    /// The expected paths follow from path_resolution(7), for a process whose root is the folder.
    #[test]
    fn links_and_dots_stay_within_the_root() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir_all(folder.path().join("usr/lib")).unwrap();
        fs::write(folder.path().join("usr/lib/a.debug"), "").unwrap();
        for (link, target) in [
            ("lib", "/usr/lib"),
            ("usr/lib/up", "../../../../lib/a.debug"),
            ("usr/lib/out", "/proc"),
            ("loop", "/loop"),
        ] {
            symlink(target, folder.path().join(link)).unwrap();
        }
        let root =
            Root::At(Arc::new(RootFolder { path: folder.path().to_owned(), _descriptors: None }));

        for path in ["/lib/a.debug", "/lib/up", "/../lib/../lib/./a.debug"] {
            assert_eq!(root.reach(path.as_ref()).unwrap(), folder.path().join("usr/lib/a.debug"));
        }
        let error = |path: &str| root.reach(path.as_ref()).unwrap_err();
        assert_eq!(error("/lib/out").kind(), io::ErrorKind::NotFound);
        assert_eq!(error("lib/a.debug").kind(), io::ErrorKind::NotFound);
        assert_eq!(error("/loop").raw_os_error(), Some(libc::ELOOP));
        assert_eq!(
            root.chain_of_links("/lib/up".as_ref()),
            ["/usr/lib/up", "/usr/lib/a.debug"].map(PathBuf::from)
        );
    }
}
