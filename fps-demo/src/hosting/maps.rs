//! Maps by name or path.

use super::Error;
use super::settings::nearest;
use crate::game::Map;
use crate::game::map::MAX_MAP_BYTES;
use fragwire::io::{FileError, read_file};
use std::path::Path;
use std::sync::Arc;

pub fn load_all(names: &[String]) -> Result<Vec<Arc<Map>>, Error> {
    names.iter().map(|name| load(name)).collect()
}

/// The built-in map of this name, or else the file at this path.
pub fn load(name: &str) -> Result<Arc<Map>, Error> {
    if let Some(map) = Map::embedded(name) {
        return Ok(map);
    }
    let path = Path::new(name);
    let bytes = read_file(path, MAX_MAP_BYTES as u64)?.ok_or_else(|| unknown(name, &[]))?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    Ok(Arc::new(Map::parse(&stem, bytes).map_err(|problem| FileError::invalid(path, problem))?))
}

/// A map of the cycle or a built-in one. Remote administrators name no paths.
pub fn find(name: &str, cycle: &[Arc<Map>]) -> Result<Arc<Map>, Error> {
    let mut known = cycle.iter().chain(Map::all_embedded());
    known.find(|map| map.name() == name).cloned().ok_or_else(|| unknown(name, cycle))
}

fn unknown(name: &str, cycle: &[Arc<Map>]) -> Error {
    let nearest = nearest(name, cycle.iter().chain(Map::all_embedded()).map(|map| map.name()));
    let name = fragwire::printable(name, 200);
    Error::Settings(format!("there is no map \"{name}\"; did you mean {nearest}?"))
}
