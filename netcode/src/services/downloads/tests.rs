//! Downloads between simulated servers and clients.

use super::content::BLOCK_BYTES;
use super::*;
use crate::base::Rng;
use crate::session::tests::{Rig, ms};
use crate::sim::Link;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// A cache that outlives a downloader, as a folder does.
#[derive(Clone, Default)]
struct Disk(Arc<Mutex<MemoryStore>>);

impl Store for Disk {
    fn read(&mut self, hash: ContentHash, max_bytes: usize) -> io::Result<Vec<u8>> {
        self.0.lock().unwrap().read(hash, max_bytes)
    }

    fn write_at(&mut self, hash: ContentHash, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.0.lock().unwrap().write_at(hash, offset, bytes)
    }

    fn remove(&mut self, hash: ContentHash) -> io::Result<()> {
        self.0.lock().unwrap().remove(hash)
    }
}

struct Scene {
    rig: Rig,
    offers: DownloadServer,
    downloader: Downloader,
}

impl Scene {
    /// A client that is fetching `file`.
    fn new(link: Link, file: &[u8], store: impl Store + Send + Sync + 'static) -> Self {
        let mut offers = DownloadServer::new();
        offers.offer("map", Content::new(file).unwrap()).unwrap();
        let mut downloader = Downloader::new(store);
        downloader.fetch(ContentHash::of(file));
        Self { rig: Rig::joined(1, link), offers, downloader }
    }

    #[track_caller]
    fn run_until(
        &mut self,
        limit: Duration,
        mut done: impl FnMut(&mut Downloader) -> bool,
    ) -> Duration {
        self.rig.run_until(limit, |rig| {
            self.offers.serve(&mut rig.server.inner, |_| true);
            self.downloader.drive(rig.net.now(), &mut rig.clients[0].inner);
            done(&mut self.downloader)
        })
    }

    #[track_caller]
    fn outcome(&mut self, limit: Duration) -> Result<Vec<u8>, DownloadError> {
        let mut outcome = None;
        self.run_until(limit, |downloader| {
            outcome =
                std::iter::from_fn(|| downloader.poll_event()).find_map(|event| match event {
                    DownloadEvent::Ready { bytes, .. } => Some(Ok(bytes)),
                    DownloadEvent::Failed { error, .. } => Some(Err(error)),
                    DownloadEvent::CatalogueChanged => None,
                });
            outcome.is_some()
        });
        outcome.unwrap()
    }
}

fn noise(bytes: usize) -> Vec<u8> {
    let mut file = vec![0; bytes];
    Rng::seeded(bytes as u64).fill(&mut file);
    file
}

#[test]
fn ten_megabytes_of_noise_cross_a_lossy_link_with_a_small_mtu_in_under_twenty_seconds() {
    let link = Link::round_trip_ms(100).loss(0.02).bandwidth(10_000_000, ms(100)).mtu(1280);
    let file = noise(10_000_000);
    let mut scene = Scene::new(link, &file, MemoryStore::default());
    scene.rig.stream_both_ways(100);
    let start = scene.rig.net.now();
    assert!(scene.outcome(ms(20_000)) == Ok(file));
    println!("10 MB took {:?}", scene.rig.net.now().since(start));
    assert_eq!(scene.downloader.downloaded_bytes(), 10_000_000);
}

#[test]
fn files_of_awkward_sizes_arrive_and_text_is_compressed() {
    for bytes in [0, 1, BLOCK_BYTES - 1, BLOCK_BYTES, BLOCK_BYTES + 1, 1_000_000] {
        let file = Vec::from_iter(b"wall 0 0 4 4\n".iter().cycle().take(bytes).copied());
        let mut scene = Scene::new(Link::round_trip_ms(20), &file, MemoryStore::default());
        assert!(scene.outcome(ms(500)) == Ok(file));
        assert!(scene.rig.near().stats().sent.bulk_bytes < 10_000);
    }
}

#[test]
fn a_broken_download_resumes_and_a_finished_one_is_not_fetched_again() {
    let (file, disk, link) = (noise(1_000_000), Disk::default(), Link::round_trip_ms(50));
    let mut scene = Scene::new(link, &file, disk.clone());
    scene.run_until(ms(5000), |d| {
        d.progress().is_some_and(|progress| progress.done_bytes > 600_000)
    });
    assert_eq!(scene.downloader.progress().unwrap().total_bytes, 1_000_000);
    scene.rig.net.set_link(scene.rig.clients[0].socket, Link::down());
    assert_eq!(scene.outcome(ms(11_000)), Err(DownloadError::Disconnected));

    let mut scene = Scene::new(link, &file, disk.clone());
    assert!(scene.outcome(ms(5000)).as_ref() == Ok(&file));
    assert!((1..450_000).contains(&scene.rig.near().stats().sent.bulk_bytes));

    let mut scene = Scene::new(link, &file, disk);
    assert!(scene.outcome(ms(1)) == Ok(file));
    assert_eq!(scene.downloader.downloaded_bytes(), 0);
}

#[test]
fn a_damaged_cache_is_replaced() {
    let file = noise(200_000);
    for held_bytes in [10, 100_000, 200_000, 300_000] {
        let mut disk = Disk::default();
        disk.write_at(ContentHash::of(&file), 0, &vec![1; held_bytes]).unwrap();
        let mut scene = Scene::new(Link::default(), &file, disk.clone());
        assert!(scene.outcome(ms(3000)).as_ref() == Ok(&file));
        assert!(disk.read(ContentHash::of(&file), usize::MAX).unwrap() == file);
    }
}

#[test]
fn a_server_that_sends_something_else_is_caught_and_nothing_stays_cached() {
    let (file, mut disk) = (noise(100_000), Disk::default());
    let hash = ContentHash::of(&file);
    // Other bytes of the same size, and a block that unpacks to more than is stated.
    for (other, stated_bytes) in [(vec![1; 100_000], 100_000), (vec![1; 60_000], 1000)] {
        let mut scene = Scene::new(Link::default(), &file, disk.clone());
        let mut lie = Content::new(&other).unwrap();
        (lie.hash, lie.bytes) = (hash, stated_bytes);
        scene.offers.offer("map", lie).unwrap();
        assert_eq!(scene.outcome(ms(1000)), Err(DownloadError::Corrupt));
        assert!(disk.read(hash, usize::MAX).unwrap().is_empty());
    }
}

#[test]
fn a_file_that_is_too_large_missing_or_cancelled_fails_and_the_next_still_comes() {
    let file = noise(3_000_000);
    let hash = ContentHash::of(&file);
    let mut scene = Scene::new(Link::round_trip_ms(50), &file, MemoryStore::default());
    scene.downloader.set_max_bytes(1000);
    let too_large = DownloadError::TooLarge { bytes: 3_000_000, limit: 1000 };
    assert_eq!(scene.outcome(ms(200)), Err(too_large));
    assert_eq!(scene.downloader.downloaded_bytes(), 0);

    scene.downloader.set_max_bytes(usize::MAX);
    scene.downloader.fetch(ContentHash([1; 32]));
    scene.downloader.fetch(hash);
    assert_eq!(scene.outcome(ms(200)), Err(DownloadError::NotOffered));
    scene.run_until(ms(2000), |downloader| downloader.downloaded_bytes() > 0);
    scene.downloader.cancel(hash);
    assert_eq!(scene.outcome(ms(1)), Err(DownloadError::Cancelled));
    scene.rig.run(ms(100));
    scene.offers.serve(&mut scene.rig.server.inner, |_| true);
    assert!(!scene.rig.near().is_sending_bulk());

    scene.downloader.fetch(hash);
    assert!(scene.outcome(ms(5000)) == Ok(file));
}

#[test]
fn a_server_with_no_download_service_does_not_leave_a_fetch_waiting_for_ever() {
    let Scene { mut rig, mut downloader, .. } =
        Scene::new(Link::default(), b"map", Disk::default());
    rig.run_until(ms(31_000), |rig| {
        downloader.drive(rig.net.now(), &mut rig.clients[0].inner);
        matches!(
            downloader.poll_event(),
            Some(DownloadEvent::Failed { error: DownloadError::Stalled, .. })
        )
    });
}

#[test]
fn the_servers_own_limit_holds_a_transfer_back() {
    let mut scene = Scene::new(Link::default(), &noise(500_000), MemoryStore::default());
    scene.offers.set_rate(100_000);
    let time = scene.run_until(ms(5500), |downloader| downloader.downloaded_bytes() == 500_000);
    assert!(time > ms(4900));
}

#[test]
fn the_largest_catalogue_arrives_and_changes_follow() {
    let mut scene = Scene::new(Link::default(), b"map", MemoryStore::default());
    let mut content = Content::new(b"x").unwrap();
    content.bytes = MAX_CONTENT_BYTES;
    scene.offers.withdraw("map");
    (0..512).for_each(|n| scene.offers.offer(&format!("{n:080}"), content.clone()).unwrap());
    assert_eq!(scene.offers.offer("one more", content.clone()), Err(OfferError::TooManyFiles));
    assert_eq!(scene.offers.offer("a\nb", content), Err(OfferError::BadName));
    scene.offers.set_message(&"é".repeat(5000));
    scene.run_until(ms(500), |d| d.files().len() == 512 && d.message().len() == 4096);
    scene.offers.set_message("Be kind\r\n\x1b[2JHave fun");
    scene.run_until(ms(500), |downloader| downloader.message() == "Be kind\n?[2JHave fun");
}

#[test]
fn a_write_far_beyond_any_download_is_an_error_and_takes_no_memory() {
    let written = MemoryStore::default().write_at(ContentHash::of(b""), u64::MAX, b"x");
    assert_eq!(written.unwrap_err().kind(), std::io::ErrorKind::FileTooLarge);
}
