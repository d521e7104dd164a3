//! What an endpoint is: a method, a path, what it takes and what it answers.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use axum::http::Method;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use salver_core::{Error, Result};

use crate::TypeScript;

/// Implemented by [`endpoints!`](crate::endpoints). A value of the type is one call.
pub trait Endpoint: Sized + Send + 'static {
    const NAME: &'static str;
    const DOCS: &'static str;
    const METHOD: Method;
    /// The path below `/api`, with each parameter in braces.
    const PATH: &'static str;

    /// This is `()` when the endpoint takes no query, and `(T,)` when it takes a `T`.
    type Query;
    /// This is `()` when the endpoint takes no body, and `(T,)` when it takes a `T`.
    type Body;
    /// A JSON value, a [`Download`] or [`Lines`].
    type Reply;

    fn from_parts(parameters: &Parameters, query: Self::Query, body: Self::Body) -> Result<Self>;

    /// The first part is the path, with its parameters filled in.
    fn into_parts(self) -> (String, Self::Query, Self::Body);

    /// Each parameter's name and TypeScript type.
    fn parameters(typescript: &mut TypeScript) -> Vec<(&'static str, String)>;
}

/// Declares endpoints. Each becomes a struct whose fields are the path's parameters, `query` and `body`.
#[macro_export]
macro_rules! endpoints {
    ($(
        $(#[doc = $docs:literal])*
        $name:ident = $method:ident $path:literal $(($($parameter:ident: $kind:ty),*))?
            $(query($query:ty))? $(body($body:ty))? -> $reply:ty;
    )*) => {$(
        $(#[doc = $docs])*
        pub struct $name {
            $($(pub $parameter: $kind,)*)?
            $(pub query: $query,)?
            $(pub body: $body,)?
        }

        impl $crate::Endpoint for $name {
            const NAME: &'static str = stringify!($name);
            const DOCS: &'static str = concat!($($docs),*);
            const METHOD: $crate::Method = $crate::Method::$method;
            const PATH: &'static str = $path;

            type Query = ($($query,)?);
            type Body = ($($body,)?);
            type Reply = $reply;

            fn from_parts(
                _parameters: &$crate::Parameters,
                _query: Self::Query,
                _body: Self::Body,
            ) -> ::salver_core::Result<Self> {
                Ok(Self {
                    $($($parameter: _parameters.get(stringify!($parameter))?,)*)?
                    $(query: ::std::convert::identity::<$query>(_query.0),)?
                    $(body: ::std::convert::identity::<$body>(_body.0),)?
                })
            }

            fn into_parts(self) -> (String, Self::Query, Self::Body) {
                // The compiler checks here that the path's braces and the parameters are the same.
                let path = format!($path $($(, $parameter = $crate::escape(&self.$parameter))*)?);
                (
                    path,
                    ($(::std::convert::identity::<$query>(self.query),)?),
                    ($(::std::convert::identity::<$body>(self.body),)?),
                )
            }

            fn parameters(_typescript: &mut $crate::TypeScript) -> Vec<(&'static str, String)> {
                vec![$($((stringify!($parameter), _typescript.name_of::<$kind>())),*)?]
            }
        }
    )*};
}

/// The values that a request's path gave for its parameters.
pub struct Parameters(pub(crate) HashMap<String, String>);

impl Parameters {
    pub fn get<T: FromStr>(&self, name: &str) -> Result<T> {
        let value = self.0.get(name).and_then(|text| text.parse().ok());
        value.ok_or_else(|| Error::invalid(format!("The value of {name} cannot be used.")))
    }
}

/// Percent-encodes a value for use as one segment of a path.
pub fn escape(value: &impl Display) -> String {
    utf8_percent_encode(&value.to_string(), NON_ALPHANUMERIC).to_string()
}

/// A body that is a file's bytes.
pub struct Upload<const MOST_BYTES: usize>(pub Vec<u8>);

/// A reply that is a file to save. A browser never renders it.
pub struct Download {
    pub media_type: String,
    pub bytes: Vec<u8>,
}

/// An open-ended reply of one JSON value a line.
pub struct Lines<T>(pub(crate) BoxStream<'static, T>);

impl<T> Lines<T> {
    pub fn of(items: impl Stream<Item = T> + Send + 'static) -> Self {
        Self(items.boxed())
    }
}
