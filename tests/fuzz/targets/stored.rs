//! What the programs keep on disk. Each starts from its sample in `tests/samples/stored/`.

use super::files::reworded;
use super::script::Script;
use super::table::key;
use fragwire::discovery::internals::Value;
use fragwire::discovery::{Listing, PrivateCode, ServerInfo};
use fragwire::io::{FilterFile, KeyFile};
use fragwire::{Node, Outbox, Rng, Time};
use fragwire_demo::game::Team;
use fragwire_demo::hosting::ServerSettings;
use fragwire_demo::profile::{Document, Favourites, Settings, Store};
use fragwire_demo::records::{Leaderboard, Outcome, Placing};
use fragwire_hub::{Hub, HubConfig, internals as hub};
use std::error::Error;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

/// Reads the file at a path. It may write too if told so, which waits for the disk.
type Reader = fn(&Path, bool) -> Result<(), Box<dyn Error>>;

macro_rules! sample {
    ($name:literal, $reader:expr) => {
        ($name, include_str!(concat!("../../samples/stored/", $name)), $reader)
    };
}

const FILES: [(&str, &str, Reader); 6] = [
    sample!("server.toml", server_settings),
    sample!("settings.toml", document::<Settings>),
    sample!("favourites.toml", document::<Favourites>),
    sample!("leaderboard.json", leaderboard),
    sample!("filters.txt", |path, _| Ok(FilterFile::open(path).map(drop)?)),
    sample!("server.key", |path, _| Ok(KeyFile::claim(folder(path), "server", "").map(drop)?)),
];

/// Settings, favourites, the leaderboard, filters, keys and the hub's rows. A file that is refused
/// is left as it was.
pub fn stored(input: &[u8]) -> bool {
    let script = &mut Script::new(input);
    let Some(&(name, text, read)) = FILES.get(script.below(FILES.len() + 1)) else {
        return hub_rows(script);
    };
    let (writes, bytes) = (script.byte() == 255, reworded(script, text));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, &bytes).unwrap();
    let Err(error) = read(&path, writes).map_err(|error| error.to_string()) else { return true };
    assert!(!error.contains(['\x1b', '\n']), "{error:?} steers a terminal or forges a log line");
    assert!(std::fs::read(&path).unwrap() == bytes, "changed after: {error}");
    false
}

fn folder(path: &Path) -> &Path {
    path.parent().unwrap()
}

fn server_settings(path: &Path, _: bool) -> Result<(), Box<dyn Error>> {
    ServerSettings::new("").with_file(path)?;
    Ok(())
}

fn document<T: Document + PartialEq>(path: &Path, writes: bool) -> Result<(), Box<dyn Error>> {
    let mut store = Store::<T>::new(folder(path));
    store.load()?;
    if writes {
        let read = T::clone(&store);
        store.change(|_| {}).unwrap();
        store.load().unwrap();
        assert!(*store == read, "saving changed a value");
    }
    Ok(())
}

fn leaderboard(path: &Path, writes: bool) -> Result<(), Box<dyn Error>> {
    let board = Leaderboard::in_folder(folder(path));
    if writes {
        let (key, team) = (Some(fragwire::PublicKey([0xA1; 32])), Team::Free);
        let scores =
            vec![Placing { name: "Ada".into(), frags: 9, deaths: 1, team, won: true, key }];
        board.count(&Outcome { finished: true, scores, ..Outcome::default() })?;
    }
    Ok(board.leaders().map(drop)?)
}

/// redb's checksums keep damage from the rows, so these stand for what another program wrote.
fn hub_rows(script: &mut Script) -> bool {
    let address = SocketAddr::from(([203, 0, 113, 7], 27800));
    let rows = [0, 1, 2].map(|number| {
        let mut info = ServerInfo::default();
        (info.name, info.players) = ("Friday".into(), 3);
        info.keys.set("weather", "fine").unwrap();
        let mut listing = Listing::new(fragwire::PublicKey([number; 32]), address, info);
        listing.local_addresses = vec![address];
        let code = (number > 0).then(|| PrivateCode::generate(&mut Rng::seeded(number.into())));
        let mut bytes = (listing, (address, (Some(address), (code, 60_000u64)))).encoded();
        script.meddle(&mut bytes);
        let row = hub::decode(&bytes)?;
        assert!(hub::decode(&hub::encode(&row).unwrap()).unwrap().1 == row.1);
        Some(row)
    });
    let is_whole = rows.iter().all(Option::is_some);
    let mut restored = Hub::new(HubConfig::default(), key(9), Rng::seeded(1));
    hub::restore(&mut restored, rows.into_iter().flatten().collect(), Time::ZERO, 1000);
    let listed = restored.listings().inspect(|it| assert!(!it.info.name.contains('\x1b'))).count();
    restored.update(
        Time::ZERO + HubConfig::default().lease + Duration::from_secs(1),
        &mut Outbox::default(),
    );
    assert!(restored.next_wake().is_none(), "a row outlives a whole lease");
    is_whole && listed == 1
}
