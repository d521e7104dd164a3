//! Counts and sums of sales and refunds.

mod answer;

pub use self::answer::OrderSummary;
