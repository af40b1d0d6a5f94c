//! The **tour** is the list of files that have every feature, in each of its forms, at every field
//! that it applies to. Each file is a **stop**, and starts as a complete document.
//!
//! A reader stops at the first defect, so a defect needs a stop for each field. A valid value or a
//! spelling is given to all fields at once.
//!
//! | file | its job |
//! |---|---|
//! | `sites` | Tells the fields of a document apart |
//! | `itinerary` | Lists the stops |
//! | `sharing` | Joins valid stops that can be one file |
//! | `stop` | Makes the plan of one |
//! | `showing` | Gives its document the values on which mistakes show |

mod itinerary;
mod sharing;
mod showing;
mod sites;
mod stop;

pub(crate) use itinerary::stops;
pub(crate) use stop::Stop;
