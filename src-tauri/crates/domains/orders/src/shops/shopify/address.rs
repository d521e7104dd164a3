//! A store's address, from whatever its owner has at hand.

use reqwest::Url;
use salver_core::{Error, Result};
use salver_remote::is_loopback;

/// Only Shopify's own domain is taken, since the app's secret is sent there and a store's public domain has no Admin API.
pub(in crate::shops) fn address(typed: &str) -> Result<String> {
    let wrong = || {
        Error::invalid(
            "That is not a Shopify store's admin address. Paste the address of any page of your Shopify admin, or type \
             the one that ends in .myshopify.com.",
        )
    };
    let has_scheme = typed.split_once("://").is_some_and(|(scheme, _)| !scheme.contains('/'));
    let url =
        Url::parse(&if has_scheme { typed.to_owned() } else { format!("https://{typed}") }).map_err(|_| wrong())?;
    let host = url.host_str().ok_or_else(wrong)?;
    if has_scheme && is_loopback(host) {
        return Ok(url.origin().ascii_serialization());
    }
    let handle = match host {
        "admin.shopify.com" => url.path().strip_prefix("/store/").and_then(|rest| rest.split('/').next()),
        _ if host.eq_ignore_ascii_case(typed) && !host.contains('.') => Some(host),
        _ => host.strip_suffix(".myshopify.com"),
    };
    let is_handle = |it: &&str| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    Ok(format!("https://{}.myshopify.com", handle.filter(is_handle).ok_or_else(wrong)?.to_ascii_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::address;

    #[test]
    fn every_way_to_write_a_store_gives_one_address() {
        for typed in [
            "my-shop",
            "My-Shop",
            "my-shop.myshopify.com",
            "http://MY-SHOP.myshopify.com/admin/orders/1?x=1",
            "admin.shopify.com/store/my-shop",
            "https://admin.shopify.com/store/my-shop/orders/5?link=https://a.test",
            "admin.shopify.com/store/my-shop?link=https://a.test",
        ] {
            assert_eq!(address(typed).ok().as_deref(), Some("https://my-shop.myshopify.com"), "{typed}");
        }
        assert_eq!(address("http://127.0.0.1:81/admin").ok().as_deref(), Some("http://127.0.0.1:81"));
    }

    #[test]
    fn another_address_is_refused() {
        for typed in [
            "",
            "My Shop",
            "www.example.test",
            "ann@my-shop",
            "admin.shopify.com",
            "https://admin.shopify.com/store/",
            "my-shop.myshopify.com.example.test",
            "https://my-shop.myshopify.com@example.test",
            "a.b.myshopify.com",
        ] {
            assert!(address(typed).is_err(), "{typed}");
        }
    }
}
