//! Tests of reading maps, and of collision in them.

use super::*;
use fragwire::Rng;

const SMALL: &str = "fragwire-map 1\nroom -8 0 -8 8 6 8 #808080 #606060\nspawn 0 0 4 0\n";

fn refusal(file: impl AsRef<[u8]>) -> String {
    Map::parse("test", file).unwrap_err().to_string()
}

#[test]
fn a_map_loads_the_same_however_an_editor_saved_it() {
    for map in Map::all_embedded() {
        let text = map.text();
        let utf16 = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let files: [Vec<u8>; 6] = [
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            format!("\u{FEFF}{text}").into(),
            format!("\n\n{}", text.replace('\n', " \t\n\n")).into(),
            text.trim_end().replace(' ', "\t").into(),
            utf16,
        ];
        for file in files {
            assert_eq!(Map::parse("copy", file).unwrap().data, map.data);
        }
    }
}

#[test]
fn a_wrong_line_is_refused_with_its_number_and_the_cause() {
    for (line, cause) in [
        ("bx 0 0 0 1 1 1 #ffffff", "the first word is `bx`"),
        ("box 0 0 0 1 1", "z of the second corner is missing"),
        ("box 0 0 0 1,5 1 1 #ffffff", "`1,5`, but must be a number"),
        ("box 0 0 0 NaN 1 1 #ffffff", "within ±120"),
        ("box 0 0 0 1 0 1 #ffffff", "corners must differ"),
        ("box 0 0 0 1 1 1 moss", "`moss` is neither"),
        ("box 0 0 0 1 1 1 #ffffff 7", "`7` is one word too many"),
        ("stairs 0 0 0 1 4 1 +x #ffffff", "as long as they are high"),
        ("item sword 0 0 0", "health, armour"),
        ("spawn 20 0 0 0", "outside the room"),
        ("room 0 0 0 1 1 1 #ffffff #ffffff", "only one"),
        ("\u{1b}[2J", "`?[2J`"),
    ] {
        let refusal = refusal(format!("{SMALL}\r\n{line}"));
        assert!(refusal.starts_with("line 5: ") && refusal.contains(cause), "{refusal}");
    }
    assert_eq!(
        refusal(format!("{SMALL}box -1 0 3 1 1 5 #ffffff")),
        "line 3: a player at 0 0 4 would be inside a box"
    );
    assert!(refusal("").contains("starts with `fragwire-map 1`"));
    assert!(refusal("fragwire-map 2").contains("version is `2`"));
    assert!(refusal(b"fragwire-map 1\ntitle Caf\xE9").starts_with("line 2: this is not Unicode"));
}

#[test]
fn a_map_that_would_cost_too_much_is_refused() {
    assert!(refusal(vec![b' '; MAX_MAP_BYTES + 1]).contains("512 KiB"));
    assert!(refusal(SMALL.to_owned() + &"box 0 0 0 1 1 1 #ffffff\n".repeat(200)).contains("share"));
    assert!(refusal(SMALL.to_owned() + &"spawn 0 0 0 0\n".repeat(300)).contains("at most 256"));
}

#[test]
fn a_repeated_spawn_turns_with_its_place() {
    let map = Map::parse("test", SMALL.replace("spawn", "repeat 4\nspawn")).unwrap();
    assert_eq!(map.spawns.len(), 4);
    for spawn in &map.spawns {
        let ahead = crate::game::movement::direction(spawn.yaw, 0.0) * 4.0;
        assert!((spawn.position + ahead).length() < 1e-4, "each faces the centre");
    }
}

#[test]
fn the_grid_finds_the_same_hit_as_testing_every_box() {
    let mut rng = Rng::seeded(1);
    for map in Map::all_embedded() {
        let mut point =
            || map.room.min + map.room.size() * Vec3::from([(); 3].map(|()| rng.fraction() as f32));
        for round in 0..4000 {
            let (from, to) = (point(), point());
            let to = if round % 4 == 0 { to.with_x(from.x) } else { to };
            let hits = map.blocks.iter().filter_map(|block| block.bounds.trace(from, to));
            let nearest = hits.map(|hit| hit.fraction).reduce(f32::min);
            assert_eq!(map.trace(from, to).map(|hit| hit.fraction), nearest);
        }
    }
}

#[test]
fn a_level_names_the_content_and_never_a_path() {
    let map = Map::parse("../up", SMALL).unwrap();
    assert_eq!(map.name(), "___up");
    let told = format!("../up@{}", hex::encode(map.level().hash));
    assert_eq!(Level::parse(&told).as_ref(), Some(map.level()));
    assert_eq!(Map::parse("../up", SMALL.replace('\n', "\r\n")).unwrap().level(), map.level());
    assert_ne!(Map::parse("../up", SMALL.replace('4', "5")).unwrap().level(), map.level());
}

#[test]
fn no_line_is_clear_between_two_reaches_that_a_wall_hides() {
    let (map, mut rng) = (Map::embedded("foundry").unwrap(), Rng::seeded(3));
    let mut within = |space: Aabb| {
        map.room
            .nearest(space.min + space.size() * Vec3::from([(); 3].map(|()| rng.fraction() as f32)))
    };
    let mut hidden = 0;
    for _ in 0..2000 {
        let [a, b] = [(); 2].map(|()| {
            let point = within(map.room);
            MotionBounds { point, reach: Aabb::between(point, point).grown(Vec3::splat(2.0)) }
        });
        if map.cover(&map.within_room(a), &map.within_room(b), None).is_some() {
            hidden += 1;
            for _ in 0..50 {
                // A hair's breadth above the floor, as a line along a face touches nothing.
                let [from, to] = [a, b]
                    .map(|end| within(end.reach).clamp(map.room.min + GRID, map.room.max - GRID));
                let through_a_wall = |start: Vec3, end| !map.is_clear(start, end);
                assert!(
                    !map.is_clear(from, to)
                        || through_a_wall(a.point, from)
                        || through_a_wall(b.point, to)
                );
            }
        }
    }
    assert!(hidden > 500, "only {hidden} pairs were hidden");
}

#[test]
fn routes_that_are_requested_are_worked_out_on_another_thread() {
    let map = Map::parse("copy", Map::embedded("arena").unwrap().text()).unwrap();
    let map = std::sync::Arc::new(map);
    assert!(!map.request_routes());
    let is_ready = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        map.request_routes()
    };
    assert!((0..6000).any(is_ready));
}
