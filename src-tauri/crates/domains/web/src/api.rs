//! The hosts that are fetched from without asking.

use salver_api::{Routes, endpoints};
use salver_core::Services;
use salver_remote::allow::{allowed_hosts, set_allowed};

endpoints! {
    ListAllowedHosts = GET "/allowed-hosts" -> Vec<String>;
    AllowHost = PUT "/allowed-hosts/{host}" (host: String) -> ();
    DisallowHost = DELETE "/allowed-hosts/{host}" (host: String) -> ();
}

pub(crate) fn routes(services: Services) -> Routes {
    Routes::with(services)
        .serve(async |services, ListAllowedHosts {}| allowed_hosts(&services.settings.current()))
        .serve(async |services, AllowHost { host }| set_allowed(&services, host, true).await)
        .serve(async |services, DisallowHost { host }| set_allowed(&services, host, false).await)
        .finish()
}
