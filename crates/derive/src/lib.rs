//! The derive macro of `tutti-mpi`, which re-exports it.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, parse_macro_input, parse_quote};

/// Makes a struct of elements an element. Its fields travel in the order of their declaration, without padding.
#[proc_macro_derive(Element)]
pub fn derive_element(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    element(parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

fn element(DeriveInput { ident: name, mut generics, data, .. }: DeriveInput) -> Result<TokenStream, Error> {
    let Data::Struct(data) = data else {
        let reason = "only a struct can be an Element, since any bytes may arrive in one; \
                      send a number in its place, or implement tutti::Interface";
        return Err(Error::new(name.span(), reason));
    };
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let members: Vec<_> = data.fields.members().collect();
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.push(parse_quote!(Self: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static));
    types.iter().for_each(|field| bounds.push(parse_quote!(#field: ::tutti::Element)));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        // SAFETY: any bytes are a value of each field, and the datatype names the fields where they lie.
        unsafe impl #parameters ::tutti::Element for #name #arguments #bounds {
            const PACKED_SIZE: usize = 0 #(+ <#types as ::tutti::Element>::PACKED_SIZE)*;
            const IS_PACKED: bool = ::tutti::derived::is_packed::<Self>(&[#((
                ::core::mem::offset_of!(Self, #members),
                <#types as ::tutti::Element>::PACKED_SIZE,
                <#types as ::tutti::Element>::IS_PACKED,
            )),*]);

            fn datatype() -> ::tutti::derived::Datatype {
                ::tutti::derived::structure::<Self>(&[#((
                    ::core::mem::offset_of!(Self, #members),
                    <#types as ::tutti::Element>::datatype,
                )),*])
            }
        }

        impl #parameters ::tutti::derived::Single for #name #arguments #bounds {}
    })
}
