//! libFuzzer's entry to [`fragwire_fuzz::maps`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fragwire_fuzz::maps(input);
});
