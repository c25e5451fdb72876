//! The store through crashes, damage and failed writes.

use super::*;
use crate::record::Record;
use fragwire::discovery::{Listing, PrivateCode, ServerInfo};
use fragwire::{PublicKey, Rng};
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

fn key(seed: u8) -> SecretKey {
    SecretKey::from_bytes([seed; 32])
}

fn rows() -> BTreeMap<ListingId, Option<Row>> {
    let row = |number: u8| {
        let observed = SocketAddr::from(([203, 0, 113, number], 27800));
        let listing = Listing::new(PublicKey([number; 32]), observed, ServerInfo::default());
        let code = (number == 1).then(|| PrivateCode::generate(&mut Rng::seeded(1)));
        let record = Record::new(&listing, observed, Some([10, 0, 0, 1].into()), code);
        (record.id(), Some((Arc::new(record), u64::from(number))))
    };
    (0..40).map(row).collect()
}

/// The bytes of a store with listings: as a killed hub leaves them, and as a stopped one does.
fn filled_stores() -> [Vec<u8>; 2] {
    let folder = tempfile::tempdir().unwrap();
    let (mut store, _) = Store::open(folder.path(), &key(1)).unwrap();
    store.write(&rows()).unwrap();
    let path = store.path.clone();
    let killed = fs::read(&path).unwrap();
    drop(store);
    [killed, fs::read(path).unwrap()]
}

/// Whether a store of these bytes opens. It must then be whole, and otherwise be untouched.
fn opens(bytes: &[u8]) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hub.redb");
    fs::write(&path, bytes).unwrap();
    match Store::open(folder.path(), &key(2)) {
        Ok((_, contents)) => {
            assert_eq!(contents.key.public(), key(1).public());
            assert_eq!(contents.rows, rows().into_values().flatten().collect::<Vec<_>>());
            true
        }
        Err(error) => {
            assert!(error.to_string().contains("hub.redb is damaged"), "{error}");
            assert!(fs::read(path).unwrap() == bytes, "changed after: {error}");
            false
        }
    }
}

#[test]
fn a_flipped_bit_is_reported_or_harmless_and_never_read_as_data() {
    let mut rng = Rng::seeded(1);
    for whole in filled_stores() {
        assert!(opens(&whole));
        let used: Vec<_> = (0..whole.len()).filter(|&index| whole[index] != 0).collect();
        let mut flip_is_noticed = || {
            let mut bytes = whole.clone();
            bytes[used[rng.below(used.len() as u64) as usize]] ^= 1 << rng.below(8);
            !opens(&bytes)
        };
        assert!((0..100).filter(|_| flip_is_noticed()).count() > 0);
    }
}

#[test]
fn an_empty_cut_or_foreign_file_is_not_replaced_by_a_new_store() {
    let [_, whole] = filled_stores();
    for bytes in [&[][..], b"not a store", &whole[..5000], &[0; 8192]] {
        assert!(!opens(bytes));
    }
}

#[test]
fn a_store_of_a_later_release_is_refused_and_left_alone_even_after_a_crash() {
    let folder = tempfile::tempdir().unwrap();
    let (store, _) = Store::open(folder.path(), &key(1)).unwrap();
    let raised = commit(store.database.as_ref().unwrap(), |transaction| {
        transaction.open_table(SETTINGS)?.insert("version", [2].as_slice())?;
        Ok(())
    });
    assert!(raised.is_ok());
    let path = store.path.clone();
    let killed = fs::read(&path).unwrap();
    drop(store);
    for before in [fs::read(&path).unwrap(), killed] {
        fs::write(&path, &before).unwrap();
        let refusal = Store::open(folder.path(), &key(1)).err().unwrap().to_string();
        assert!(refusal.ends_with("hub.redb has format version 2, and this hub reads 1"));
        assert!(fs::read(&path).unwrap() == before);
    }
}

#[test]
fn a_panic_in_the_middle_of_a_write_is_a_failed_write() {
    let folder = tempfile::tempdir().unwrap();
    let (mut store, _) = Store::open(folder.path(), &key(1)).unwrap();
    let failure = store.write(std::iter::from_fn(|| panic!("as redb does on some damage")));
    assert!(matches!(failure, Err(StoreError::Damaged { .. })));
}

#[test]
fn two_hubs_cannot_share_a_store() {
    let folder = tempfile::tempdir().unwrap();
    let _first = Store::open(folder.path(), &key(1)).unwrap();
    assert!(matches!(Store::open(folder.path(), &key(2)), Err(StoreError::InUse { .. })));
}

/// A public and a private listing, with every field in use.
fn sample_rows() -> [Row; 2] {
    let at = |text: &str| text.parse::<SocketAddr>().unwrap();
    let mut info = ServerInfo::default();
    let ServerInfo { name, game, version, map, mode, tag, .. } = &mut info;
    [*name, *game, *version, *map, *mode, *tag] =
        ["Zoë's den", "sample", "1", "yard", "duel", "eu"].map(String::from);
    (info.players, info.max_players, info.bots, info.locked) = (3, 300, 2, true);
    info.keys.set("weather", "fine").unwrap();
    let mut public = Listing::new(PublicKey([0xA1; 32]), at("203.0.113.7:27801"), info.clone());
    (public.slot, public.local_addresses) = (Some(1), vec![at("192.168.1.20:27801")]);
    let private = Listing::new(PublicKey([0xB2; 32]), at("[2001:db8::7]:27800"), info);
    let mut records = [
        Record::new(&public, at("203.0.113.7:61000"), Some([198, 51, 100, 1].into()), None),
        Record::new(&private, private.address, None, "K7QM-2XHD".parse().ok()),
    ];
    records.sort_by_key(Record::id);
    records.map(|record| (Arc::new(record), 1_800_000_000_000))
}

#[test]
fn stores_of_format_1_still_open() {
    let stopped = &include_bytes!("format-1-stopped.redb.lz4")[..];
    for packed in [stopped, include_bytes!("format-1-killed.redb.lz4")] {
        let folder = tempfile::tempdir().unwrap();
        let bytes = lz4_flex::decompress_size_prepended(packed).unwrap();
        fs::write(folder.path().join("hub.redb"), bytes).unwrap();
        let (_, contents) = Store::open(folder.path(), &key(2)).unwrap();
        assert_eq!((contents.key.to_bytes(), contents.rows), ([1; 32], sample_rows().into()));
    }
}
