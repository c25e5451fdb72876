//! `#[derive(Replicate)]`. Use it through the `fragwire` crate, which documents its attributes.

mod attributes;
mod expand;
mod members;
#[cfg(test)]
mod tests;

use proc_macro::TokenStream;

/// Lets snapshots and inputs carry a struct or enum. The trait `Replicate` lists the attributes.
#[proc_macro_derive(Replicate, attributes(net))]
pub fn derive_replicate(input: TokenStream) -> TokenStream {
    let expanded = syn::parse(input).and_then(|input| expand::expand(&input));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}
