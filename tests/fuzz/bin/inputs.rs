//! libFuzzer's entry to [`fragwire_fuzz::inputs`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fragwire_fuzz::inputs(input);
});
