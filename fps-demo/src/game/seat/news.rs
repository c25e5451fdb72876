use crate::game::{
    Arena, ChatLine, Event, Leader, MAX_CHAT_BYTES, MAX_LEADERS, Message, Scope, Team, Weapon,
    printable_motd, remember, score_of,
};
use fragwire::{Client, MAX_NAME_BYTES, PlayerId, Time, printable};
use std::collections::VecDeque;

const MAX_CHAT_LINES: usize = 1024;
const MAX_KILLS: usize = 32;
const MAX_EFFECTS: usize = 512;

/// One line of the kill feed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kill {
    pub killer: String,
    pub victim: String,
    pub killer_team: Team,
    pub victim_team: Team,
    pub weapon: Weapon,
    pub suicide: bool,
}

/// What the server has told this client. A server is not trusted to send printable or short text.
#[derive(Default)]
pub(super) struct News {
    pub chat: VecDeque<(Time, ChatLine)>,
    pub kills: VecDeque<(Time, Kill)>,
    pub effects: VecDeque<Event>,
    pub motd: String,
    pub leaders: Vec<Leader>,
}

impl News {
    pub fn read(&mut self, message: Message, now: Time) {
        match message {
            Message::Chat(mut line) => {
                line.text = printable(&line.text, MAX_CHAT_BYTES);
                if let Some(speaker) = &mut line.from {
                    speaker.name = printable(&speaker.name, MAX_NAME_BYTES);
                }
                remember(&mut self.chat, MAX_CHAT_LINES, (now, line));
            }
            Message::MessageOfTheDay(text) => self.motd = printable_motd(&text),
            Message::Leaderboard(leaders) => {
                let tidy = |it: Leader| Leader { name: printable(&it.name, MAX_NAME_BYTES), ..it };
                self.leaders = leaders.into_iter().take(MAX_LEADERS).map(tidy).collect();
            }
            Message::Choose(_) | Message::Follow(_) | Message::Say { .. } => {}
        }
    }

    /// Puts a line in this client's own chat.
    pub fn notice(&mut self, text: &str, now: Time) {
        self.read(Message::Chat(ChatLine { from: None, to: Scope::All, text: text.into() }), now);
    }

    pub fn witness(&mut self, client: &Client<Arena>, event: Event, now: Time) {
        if let Event::Frag { killer, victim, weapon } = event {
            let suicide = killer == victim;
            let (killer, killer_team) = name_and_team(client, killer);
            let (victim, victim_team) = name_and_team(client, victim);
            let kill = Kill { killer, victim, killer_team, victim_team, weapon, suicide };
            remember(&mut self.kills, MAX_KILLS, (now, kill));
        }
        self.show(event);
    }

    pub fn show(&mut self, effect: Event) {
        remember(&mut self.effects, MAX_EFFECTS, effect);
    }
}

fn name_and_team(client: &Client<Arena>, player: PlayerId) -> (String, Team) {
    let name = client.roster().get(player).map_or("someone", |info| &info.name);
    let score = client.world().and_then(|world| score_of(world, player));
    (name.to_owned(), score.map_or(Team::Free, |score| score.team))
}
