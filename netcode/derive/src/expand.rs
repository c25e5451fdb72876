//! Writes `Replicate`, for a type that stands alone, and `FieldType`, for one inside another.

use crate::attributes::refuse_outside_fields;
use crate::members::Members;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let cases = cases_of(input)?;
    let mut generics = input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::fragwire::schema::FieldType));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let name = &input.ident;

    // A free constant fails already in `cargo check`, but can name neither parameters nor `Self`.
    let checks = cases.iter().flat_map(Members::checks);
    let (free_checks, inner_checks): (Vec<_>, Vec<_>) =
        checks.partition(|check| generics.params.is_empty() && !check.to_string().contains("Self"));
    let inner_checks = quote!(#(const { #inner_checks };)*);

    let alone = as_kinds(&cases, &inner_checks);
    let inside = match input.data {
        Data::Enum(_) => enum_as_field(&cases, &inner_checks),
        _ => struct_as_field(&cases[0], &inner_checks),
    };
    Ok(quote! {
        #[allow(unused_parens, clippy::all, clippy::pedantic)]
        const _: () = {
            #(const _: () = #free_checks;)*
            #[automatically_derived]
            impl #parameters ::fragwire::schema::Replicate for #name #arguments #bounds { #alone }
            #[automatically_derived]
            impl #parameters ::fragwire::schema::FieldType for #name #arguments #bounds { #inside }
        };
    })
}

fn cases_of(input: &DeriveInput) -> Result<Vec<Members>> {
    refuse_outside_fields(&input.attrs)?;
    let owner = &input.ident;
    let refusal = |remedy| Err(Error::new(owner.span(), remedy));
    match &input.data {
        Data::Struct(data) => Ok(vec![Members::parse(owner, None, &data.fields)?]),
        Data::Enum(data) if data.variants.is_empty() => {
            refusal("an enum with no variants has no value to send; add one, or use `()`")
        }
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| {
                refuse_outside_fields(&variant.attrs)?;
                Members::parse(owner, Some(&variant.ident), &variant.fields)
            })
            .collect(),
        Data::Union(_) => refusal("a union does not know which field it holds; use an enum"),
    }
}

/// Match arms by index. The last also takes every higher index, so that reading never fails.
fn arms_by_index(count: usize, body: impl Fn(usize) -> TokenStream) -> TokenStream {
    let arm = |index: usize| {
        let body = body(index);
        if index + 1 == count { quote!(_ => { #body }) } else { quote!(#index => { #body }) }
    };
    (0..count).map(arm).collect()
}

fn as_kinds(cases: &[Members], checks: &TokenStream) -> TokenStream {
    let kinds = cases.iter().map(|case| {
        let (name, describe) = (&case.name, case.describe());
        quote!(::fragwire::schema::Layout::kind(#name, #describe))
    });
    let writes = cases.iter().zip(0..=u16::MAX).map(|(case, kind)| {
        let (pattern, write) = (case.pattern(), case.write());
        quote!(#pattern => { #write #kind })
    });
    let reads = arms_by_index(cases.len(), |index| cases[index].read());
    let swaps = cases.iter().map(Members::swap_skipped);
    quote! {
        fn kinds() -> ::std::vec::Vec<::fragwire::schema::Kind> {
            #checks
            ::std::vec![#(#kinds),*]
        }
        fn write(&self, __writer: &mut ::fragwire::schema::Writer<'_>) -> ::fragwire::schema::KindId {
            match self { #(#writes)* }
        }
        fn read(__kind: ::fragwire::schema::KindId, __reader: &mut ::fragwire::schema::Reader<'_>) -> Self {
            match __kind as usize { #reads }
        }
        #[allow(unreachable_patterns)]
        fn swap_skipped(&mut self, __other: &mut Self) {
            match (self, __other) { #(#swaps)* _ => {} }
        }
    }
}

fn struct_as_field(members: &Members, checks: &TokenStream) -> TokenStream {
    let describe = members.describe();
    field_methods(
        members.word_count(),
        quote!(#checks __layout.within("", #describe);),
        quote!(::fragwire::schema::Replicate::write(self, __writer);),
        quote!(::fragwire::schema::Replicate::read(0, __reader)),
    )
}

/// A tag, then the words of every variant in turn. Variants share no word, so each word keeps one
/// encoding and one audience.
fn enum_as_field(cases: &[Members], checks: &TokenStream) -> TokenStream {
    let count = cases.len() as u32;
    let tag = quote!(::fragwire::schema::Encoding::Choice { count: #count });
    let widths = cases.iter().map(Members::word_count);
    let widths = quote!(let __widths: &[usize] = &[#(#widths),*];);
    let before = |index: usize| quote!(__widths[..#index].iter().sum());
    let after = |index: usize| quote!(__widths[#index + 1..].iter().sum());

    let names = cases.iter().map(|case| &case.name);
    let describes = cases.iter().map(|case| {
        let (name, describe) = (&case.name, case.describe());
        quote!(__layout.within(#name, #describe);)
    });
    let writes = cases.iter().enumerate().map(|(index, members)| {
        let (pattern, write) = (members.pattern(), members.write());
        let (before, after) = (before(index), after(index));
        quote!(#pattern => {
            __writer.number(#tag, #index as f64);
            __writer.skip(#before);
            #write
            __writer.skip(#after);
        })
    });
    let reads = arms_by_index(cases.len(), |index| {
        let (before, read, after) = (before(index), cases[index].read(), after(index));
        quote!(__reader.skip(#before); let __value = #read; __reader.skip(#after); __value)
    });
    field_methods(
        quote!(#widths 1 + __widths.iter().sum::<usize>()),
        quote!(#checks __layout.variants(&[#(#names),*], |__layout| { #(#describes)* });),
        quote!(#widths match self { #(#writes)* }),
        quote!(#widths match __reader.number(#tag) as usize { #reads }),
    )
}

fn field_methods(
    word_count: TokenStream,
    describe: TokenStream,
    write: TokenStream,
    read: TokenStream,
) -> TokenStream {
    let schema = quote!(::fragwire::schema);
    quote! {
        #[inline]
        fn word_count(_: &#schema::Format) -> usize { #word_count }
        fn describe(_: &#schema::Format, __layout: &mut #schema::Layout) { #describe }
        #[inline]
        fn write_words(&self, _: &#schema::Format, __writer: &mut #schema::Writer<'_>) { #write }
        #[inline]
        fn read_words(_: &#schema::Format, __reader: &mut #schema::Reader<'_>) -> Self { #read }
        fn swap_skipped_within(&mut self, __other: &mut Self) {
            #schema::Replicate::swap_skipped(self, __other);
        }
    }
}
