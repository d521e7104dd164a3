//! An address, from the columns that hold its parts.

use super::{Headers, first_text};
use crate::import::table::Row;

/// The headers of each part, without the words that say which address it is of.
const PARTS: [&str; 7] = [
    "address12 address1 addressline1 street1 street streetaddress address adresse anschrift straße dirección 地址",
    "address2 addressline2 street2 addressline2districtneighborhood",
    "address3 addressline3",
    "city towncity town addresscity ort stadt ville ciudad 城市",
    "province state statecode addressstate county stateprovinceregioncountyterritoryprefecturerepublic",
    "zip postcode postalcode zipcode zippostalcode addresspostalcode addresszip plz codepostal 邮编",
    "country countrycode addresscountry land pays país 国家",
];
const SHIPPING: &[&str] = &["shipping", "shipto", "ship", "delivery", "收货"];
const PLAIN: &[&str] = &["", "customer"];
const BILLING: &[&str] = &["billing", "billto"];

/// The columns of the shipping address, of one that is not said to be either, and of the billing address.
pub(super) struct AddressColumns([Vec<usize>; 3]);

impl AddressColumns {
    pub(super) fn find(headers: &mut Headers) -> Self {
        let [shipping, plain, billing] = [SHIPPING, PLAIN, BILLING].map(|words| {
            let column = |part: &str| {
                let spelled =
                    |name| words.iter().flat_map(move |word| [format!("{word}{name}"), format!("{name}{word}")]);
                // A column "State" may already hold the status.
                let free =
                    |key: String| (0..headers.keys.len()).find(|at| headers.keys[*at] == key && !headers.is_read[*at]);
                let column = part.split_whitespace().flat_map(spelled).find_map(free)?;
                headers.is_read[column] = true;
                Some(column)
            };
            PARTS.map(column)
        });
        // Etsy has "Street 1" beside "Ship City".
        let shipping = match shipping {
            [None, ..] => std::array::from_fn(|part| shipping[part].or(plain[part])),
            _ => shipping,
        };
        Self([shipping, plain, billing].map(|parts| parts.into_iter().flatten().collect()))
    }

    /// Returns where the order goes, and the billing address if that is another.
    pub fn read(&self, rows: &[Row]) -> (Option<String>, Option<String>) {
        let [shipping, plain, billing] = self.0.each_ref().map(|columns| {
            let parts = columns.iter().filter_map(|column| first_text(rows, *column));
            let lines: Vec<_> = parts.flat_map(str::lines).map(str::trim).filter(|line| !line.is_empty()).collect();
            (!lines.is_empty()).then(|| lines.join(", "))
        });
        let address = shipping.or(plain).or_else(|| billing.clone());
        let billing = billing.filter(|billing| Some(billing) != address.as_ref());
        (address, billing)
    }
}
