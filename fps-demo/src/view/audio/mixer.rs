//! Adds the sounds that are playing into one stereo stream.

use super::Sound;

const MAX_VOICES: usize = 32;

pub struct Voice {
    sound: Sound,
    gains: [f32; 2],
    played: usize,
}

impl Voice {
    /// `pan` runs from -1 at the left to 1 at the right.
    pub fn new(sound: Sound, gain: f32, pan: f32) -> Self {
        let right = (pan.clamp(-1.0, 1.0) + 1.0) / 2.0;
        Self { sound, gains: [gain * (1.0 - right).sqrt(), gain * right.sqrt()], played: 0 }
    }
}

pub struct Mixer {
    bank: Vec<Vec<f32>>,
    voices: Vec<Voice>,
}

impl Mixer {
    pub fn new() -> Self {
        Self { bank: Sound::ALL.map(Sound::samples).into(), voices: Vec::new() }
    }

    pub fn start(&mut self, voice: Voice) {
        if self.voices.len() == MAX_VOICES {
            self.voices.remove(0);
        }
        self.voices.push(voice);
    }

    pub fn is_silent(&self) -> bool {
        self.voices.is_empty()
    }

    /// Appends `frames` of signed 16-bit little-endian stereo.
    pub fn mix(&mut self, frames: usize, bytes: &mut Vec<u8>) {
        for frame in 0..frames {
            let mut sums = [0.0_f32; 2];
            for voice in &self.voices {
                if let Some(sample) = self.bank[voice.sound as usize].get(voice.played + frame) {
                    sums = [0, 1].map(|ear| sums[ear] + sample * voice.gains[ear]);
                }
            }
            for sum in sums {
                bytes.extend(((sum.tanh() * f32::from(i16::MAX)) as i16).to_le_bytes());
            }
        }
        self.voices.retain_mut(|voice| {
            voice.played += frames;
            voice.played < self.bank[voice.sound as usize].len()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sound_at_the_left_reaches_only_the_left_ear_and_ends() {
        let (mut mixer, mut bytes) = (Mixer::new(), Vec::new());
        mixer.start(Voice::new(Sound::Hit, 1.0, -1.0));
        mixer.mix(8000, &mut bytes);
        assert!(bytes.chunks(4).any(|frame| frame[..2] != [0, 0]));
        assert!(bytes.chunks(4).all(|frame| frame[2..] == [0, 0]));
        assert!(mixer.is_silent());
    }
}
