//! Folders in which symbol files are found by their binaries' ids.
//!
//! Such a folder is a *symbol store*, and its *layout* is the rule that gives each module a path in it.
//! A [`Job`](crate::Job) writes one, and any debug folder may be one.
//!
//! | file | its job |
//! |---|---|
//! | `layout` | Says where a module's file goes |
//! | `search` | Lists the files that may be a build's |

mod layout;
mod search;

pub use layout::StoreLayout;
pub(crate) use layout::{BUILD_ID_FOLDER, is_file_of_module, is_folder_of_module, name_from_path};
pub(crate) use search::{is_of_build, paths_in};
