//! Exact rational numbers. Those that fit in machine words, which is nearly all, never allocate.

use std::cmp::Ordering;
use std::fmt;

use num_rational::{BigRational, Rational64};
use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedSub, One, Signed, ToPrimitive, Zero};

use crate::json::MAX_NUMBER;

#[derive(Debug, Clone)]
pub struct Exact(Repr);

#[derive(Debug, Clone)]
enum Repr {
    Small(Rational64),
    Big(Box<BigRational>),
}

impl Exact {
    /// Reads a decimal such as `-12.50` or `1e3`.
    pub fn decimal(text: &str) -> Option<Self> {
        let (mantissa, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
            None => (text, 0),
        };
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = || whole.bytes().chain(fraction.bytes());
        let count = whole.len() + fraction.len();
        let within_limits =
            (1..=MAX_NUMBER).contains(&count) && exponent.unsigned_abs() as usize <= MAX_NUMBER;
        if !within_limits || !digits().all(|digit| digit.is_ascii_digit()) {
            return None;
        }
        let size = if count <= 18 && exponent == 0 {
            let numerator = digits().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
            Self::ratio(numerator, 10_i64.pow(fraction.len() as u32))
        } else {
            let numerator: BigRational = format!("{whole}{fraction}").parse().ok()?;
            Self::from_big(numerator * ten().pow(exponent - fraction.len() as i32))
        };
        Some(if mantissa.starts_with('-') { Self::from(0).minus(&size) } else { size })
    }

    /// Reads a decimal, or a fraction of two such as `3/20`.
    pub fn fraction(text: &str) -> Option<Self> {
        match text.split_once('/') {
            Some((top, bottom)) => Self::decimal(top.trim())?.over(&Self::decimal(bottom.trim())?),
            None => Self::decimal(text.trim()),
        }
    }

    pub fn ratio(numerator: i64, denominator: i64) -> Self {
        Self(Repr::Small(Rational64::new(numerator, denominator)))
    }

    fn from_big(number: BigRational) -> Self {
        match (number.numer().to_i64(), number.denom().to_i64()) {
            (Some(top), Some(bottom)) if top != i64::MIN => {
                Self(Repr::Small(Rational64::new_raw(top, bottom)))
            }
            _ => Self(Repr::Big(Box::new(number))),
        }
    }

    fn big(&self) -> BigRational {
        match &self.0 {
            Repr::Small(small) => BigRational::new_raw((*small.numer()).into(), (*small.denom()).into()),
            Repr::Big(big) => (**big).clone(),
        }
    }

    fn combine(
        &self,
        other: &Self,
        small: fn(&Rational64, &Rational64) -> Option<Rational64>,
        big: fn(BigRational, BigRational) -> BigRational,
    ) -> Self {
        // `i64::MIN` has no negation, so it is kept out of the small form.
        if let (Repr::Small(a), Repr::Small(b)) = (&self.0, &other.0)
            && let Some(result) = small(a, b).filter(|result| *result.numer() != i64::MIN)
        {
            return Self(Repr::Small(result));
        }
        Self::from_big(big(self.big(), other.big()))
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.combine(other, CheckedAdd::checked_add, |a, b| a + b)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.combine(other, CheckedSub::checked_sub, |a, b| a - b)
    }

    pub fn times(&self, other: &Self) -> Self {
        self.combine(other, CheckedMul::checked_mul, |a, b| a * b)
    }

    /// `None` for a division by zero.
    pub fn over(&self, other: &Self) -> Option<Self> {
        (!other.is_zero()).then(|| self.combine(other, CheckedDiv::checked_div, |a, b| a / b))
    }

    pub fn is_zero(&self) -> bool {
        matches!(&self.0, Repr::Small(small) if small.is_zero())
    }

    pub fn abs(&self) -> Self {
        match &self.0 {
            Repr::Small(small) => Self(Repr::Small(small.abs())),
            Repr::Big(big) => Self::from_big(big.abs()),
        }
    }

    /// The nearest whole number, with halves away from zero.
    pub fn round(&self) -> Self {
        Self::from_big(self.big().round())
    }

    pub fn truncate(&self) -> Self {
        Self::from_big(self.big().trunc())
    }

    pub fn to_integer(&self) -> Option<i64> {
        match &self.0 {
            Repr::Small(small) if small.is_integer() => Some(*small.numer()),
            _ => None,
        }
    }

    /// A measure of the cost of computing with this number.
    pub fn bits(&self) -> u64 {
        match &self.0 {
            Repr::Small(_) => 0,
            Repr::Big(big) => big.numer().bits() + big.denom().bits(),
        }
    }

    /// The number as JSON writes it, unless its decimals never end.
    pub fn to_decimal(&self) -> Option<String> {
        if let Some(whole) = self.to_integer() {
            return Some(whole.to_string());
        }
        let number = self.big();
        let places = number.denom().bits() as usize;
        let scaled = number.abs() * ten().pow(places as i32);
        scaled.denom().is_one().then(|| {
            let digits = format!("{:0>width$}", scaled.numer().to_string(), width = places + 1);
            let (whole, fraction) = digits.split_at(digits.len() - places);
            let sign = if number.is_negative() { "-" } else { "" };
            format!("{sign}{whole}.{}", fraction.trim_end_matches('0')).trim_end_matches('.').to_owned()
        })
    }
}

fn ten() -> BigRational {
    BigRational::from_integer(10.into())
}

impl From<i64> for Exact {
    fn from(whole: i64) -> Self {
        Self(Repr::Small(Rational64::from_integer(whole)))
    }
}

impl Ord for Exact {
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Small(a), Repr::Small(b)) => a.cmp(b),
            _ => {
                let (a, b) = (self.big(), other.big());
                (a.numer() * b.denom()).cmp(&(b.numer() * a.denom()))
            }
        }
    }
}

impl PartialOrd for Exact {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Exact {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Exact {}

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_decimal().unwrap_or_else(|| self.big().to_string()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exact(text: &str) -> Exact {
        Exact::fraction(text).unwrap()
    }

    #[test]
    fn sums_that_floats_get_wrong_are_exact() {
        assert_eq!(exact("0.1").plus(&exact("0.2")), exact("3/10"));
        assert_ne!(exact("9007199254740993"), exact("9007199254740992"));
        assert_eq!(exact("1.50e2"), exact("150"));
    }

    #[test]
    fn arithmetic_goes_on_past_64_bits() {
        let large = exact("999999999999999999").times(&exact("-100.5"));
        assert_eq!(large.to_string(), "-100499999999999999899.5");
        assert_eq!(large.over(&large), Some(exact("1")));
        assert_eq!(exact("1/3").to_string(), "1/3");
    }

    #[test]
    fn what_is_not_a_bounded_decimal_is_not_read() {
        for text in ["", "-", ".", "1,5", "NaN", "1e", "1e999999999", "1/0", "0x10", "1.2.3", "--1"] {
            assert_eq!(Exact::fraction(text), None, "{text}");
        }
    }
}
