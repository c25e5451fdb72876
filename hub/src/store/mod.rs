//! The hub's key and listings on disk.

mod error;
pub(crate) mod row;

pub use error::StoreError;
pub(crate) use row::Row;

use error::{FORMAT_VERSION, Fault};
use fragwire::SecretKey;
use fragwire::discovery::ListingId;
use fragwire::discovery::internals::Value;
use redb::backends::InMemoryBackend;
use redb::{
    Builder, Database, DatabaseError, ReadableDatabase, ReadableTable, StorageBackend,
    TableDefinition,
};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

const SETTINGS: TableDefinition<&str, &[u8]> = TableDefinition::new("settings");
const LISTINGS: TableDefinition<u64, &[u8]> = TableDefinition::new("listings");
/// The hub reads the store only at its start, so a cache is of little use.
const CACHE_BYTES: usize = 4 << 20;

pub(crate) struct Contents {
    pub(crate) key: SecretKey,
    pub(crate) rows: Vec<Row>,
}

pub(crate) struct Store {
    path: PathBuf,
    /// `None` after a failed write, which redb recovers from only by opening the file again.
    database: Option<Database>,
    _lock: File,
}

fn builder() -> Builder {
    let mut builder = Builder::new();
    builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true);
    builder
}

impl Store {
    /// Opens the store in `folder`, or makes one that holds `new_key`.
    pub(crate) fn open(folder: &Path, new_key: &SecretKey) -> Result<(Self, Contents), StoreError> {
        let path = folder.join("hub.redb");
        fs::create_dir_all(folder)
            .map_err(|cause| StoreError::Io { path: folder.into(), cause })?;
        let open = || {
            let lock = folder.join(".hub.lock");
            let lock = File::create(&lock).or_else(|error| File::open(lock).map_err(|_| error))?;
            if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
                return Err(DatabaseError::DatabaseAlreadyOpen.into());
            }
            if !path.try_exists()? {
                create(&path, new_key)?;
            }
            // Opening to write changes the file, so it is judged read-only first. After a crash it
            // needs a repair before it can be read, and a copy gets that first.
            let contents = match builder().open_read_only(&path) {
                Err(DatabaseError::RepairAborted) => read(&repaired_copy(&path)?)?,
                opened => read(&opened?)?,
            };
            let database = match builder().open(&path).map_err(|error| Fault::from(error).at(&path))
            {
                Ok(database) => Some(database),
                Err(error) => {
                    tracing::error!(
                        "serving what the store holds, but listings are not being saved: {error}"
                    );
                    None
                }
            };
            Ok((Self { path: path.clone(), database, _lock: lock }, contents))
        };
        without_panic(open).map_err(|fault| fault.at(&path))
    }

    /// Writes or deletes listings: all of them, durably, or none.
    pub(crate) fn write<'a>(
        &mut self,
        rows: impl IntoIterator<Item = (&'a ListingId, &'a Option<Row>)>,
    ) -> Result<(), StoreError> {
        let write = || {
            let database = self.database.take().map_or_else(|| builder().open(&self.path), Ok)?;
            commit(&database, |transaction| {
                let mut table = transaction.open_table(LISTINGS)?;
                for (id, row) in rows {
                    match row.as_ref().and_then(row::encode) {
                        Some(bytes) => table.insert(id.0, bytes.as_slice())?,
                        None => table.remove(id.0)?,
                    };
                }
                Ok(())
            })?;
            self.database = Some(database);
            Ok(())
        };
        without_panic(write).map_err(|fault| fault.at(&self.path))
    }
}

fn repaired_copy(path: &Path) -> Result<Database, Fault> {
    let (file, copy, mut offset) = (File::open(path)?, InMemoryBackend::new(), 0);
    copy.set_len(file.metadata()?.len())?;
    let mut file = BufReader::new(file);
    while let piece @ [_, ..] = file.fill_buf()? {
        let length = piece.len();
        copy.write(offset, piece)?;
        offset += length as u64;
        file.consume(length);
    }
    Ok(builder().create_with_backend(copy)?)
}

/// Some damage trips an assertion in redb before any checksum is compared.
fn without_panic<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    outcome.unwrap_or(Err(Fault::Content("its structure is broken")))
}

fn commit(
    database: &Database,
    change: impl FnOnce(&redb::WriteTransaction) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut transaction = database.begin_write()?;
    // Without this, damage to the last commit passes for a crash and is rolled back in silence.
    transaction.set_two_phase_commit(true);
    change(&transaction)?;
    Ok(transaction.commit()?)
}

/// The store gets its name only when it is whole, so that a store without a key is always damage.
fn create(path: &Path, key: &SecretKey) -> Result<(), Fault> {
    let unfinished = path.with_extension("new");
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(&unfinished)?;
    commit(&builder().create(&unfinished)?, |transaction| {
        let mut settings = transaction.open_table(SETTINGS)?;
        settings.insert("version", [FORMAT_VERSION].as_slice())?;
        settings.insert("key", key.to_bytes().as_slice())?;
        transaction.open_table(LISTINGS)?;
        Ok(())
    })?;
    fs::rename(unfinished, path)?;
    // This makes the name last through a power cut. Not every system can open a folder.
    let _ = path.parent().map(|folder| File::open(folder).and_then(|folder| folder.sync_all()));
    Ok(())
}

fn read(database: &impl ReadableDatabase) -> Result<Contents, Fault> {
    let transaction = database.begin_read()?;
    let settings = transaction.open_table(SETTINGS)?;
    let version = settings.get("version")?.and_then(|version| u8::take(version.value()));
    match version.ok_or(Fault::Content("it has no format version"))? {
        FORMAT_VERSION => {}
        other => return Err(Fault::Version(other)),
    }
    let key = settings.get("key")?.and_then(|key| Value::take(key.value()));
    let key = SecretKey::from_bytes(key.ok_or(Fault::Content("it has no key"))?);
    let mut rows = Vec::new();
    for row in transaction.open_table(LISTINGS)?.iter()? {
        rows.push(row::decode(row?.1.value()).ok_or(Fault::Content("a listing is malformed"))?);
    }
    Ok(Contents { key, rows })
}

// Windows does not let the tests read a store that is open.
#[cfg(all(test, unix))]
mod tests;
