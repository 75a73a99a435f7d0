//! The syntax of an `expr` rule, which is a small part of CEL. The judge evaluates it.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Exact;
use crate::spelled_enum;

/// The most tokens in an expression, which also bounds how deep it nests.
const MAX_TOKENS: usize = 400;
const MAX_NESTING: usize = 40;

spelled_enum! {
    Operator {
        Or = "||", And = "&&",
        Equal = "==", NotEqual = "!=", AtMost = "<=", AtLeast = ">=", Less = "<", Greater = ">", In = "in",
        Plus = "+", Minus = "-", Times = "*", Over = "/", Remainder = "%",
    }
}

impl Operator {
    fn binding(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 2,
            Self::Plus | Self::Minus => 4,
            Self::Times | Self::Over | Self::Remainder => 5,
            _ => 3,
        }
    }
}

spelled_enum! {
    /// `f(a, b)` and `a.f(b)` are the same.
    Function {
        Size = "size", Sum = "sum", Min = "min", Max = "max", Unique = "unique", Has = "has",
        Abs = "abs", Round = "round", Number = "number", Date = "date", Timestamp = "timestamp",
        StartsWith = "startsWith", EndsWith = "endsWith", Contains = "contains",
    }
}

impl Function {
    fn takes(self, arguments: usize) -> bool {
        match self {
            Self::Min | Self::Max => arguments >= 1,
            Self::Round => matches!(arguments, 1 | 2),
            Self::StartsWith | Self::EndsWith | Self::Contains => arguments == 2,
            _ => arguments == 1,
        }
    }
}

spelled_enum! {
    /// `list.all(x, condition)` and its like.
    Loop { All = "all", Exists = "exists", ExistsOne = "exists_one", Map = "map", Filter = "filter", }
}

#[derive(Debug, Clone)]
pub enum Term {
    Null,
    Bool(bool),
    Number(Exact),
    Text(String),
    List(Vec<Term>),
    Name(String),
    Member(Box<Term>, String),
    Index(Box<[Term; 2]>),
    Not(Box<Term>),
    Binary(Operator, Box<[Term; 2]>),
    Choice(Box<[Term; 3]>),
    Call(Function, Vec<Term>),
    /// The variable, then the list and the body.
    Loop(Loop, String, Box<[Term; 2]>),
}

impl Term {
    pub fn operands(&self) -> &[Self] {
        match self {
            Self::List(terms) | Self::Call(_, terms) => terms,
            Self::Member(term, _) | Self::Not(term) => std::slice::from_ref(term),
            Self::Index(terms) | Self::Binary(_, terms) | Self::Loop(_, _, terms) => &**terms,
            Self::Choice(terms) => &**terms,
            Self::Null | Self::Bool(_) | Self::Number(_) | Self::Text(_) | Self::Name(_) => &[],
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct Expression {
    pub source: String,
    pub term: Term,
}

impl FromStr for Expression {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        let mut parser = Parser { rest: source.trim_start(), tokens: 0, nesting: 0 };
        let term = parser.choice()?;
        if !parser.rest.is_empty() {
            return Err(parser.expected("an operator such as `==` or `&&`"));
        }
        Ok(Self { source: source.to_owned(), term })
    }
}

impl TryFrom<String> for Expression {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        source.parse()
    }
}

impl From<Expression> for String {
    fn from(expression: Expression) -> Self {
        expression.source
    }
}

type Parsed<T = Term> = Result<T, String>;

struct Parser<'s> {
    rest: &'s str,
    tokens: usize,
    nesting: usize,
}

impl<'s> Parser<'s> {
    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("the expression ends where it needs {what}"),
            rest => format!("the expression needs {what} before `{}`", crate::json::excerpt(rest, 20)),
        }
    }

    fn take(&mut self, length: usize) -> &'s str {
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        self.tokens += 1;
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.starts_with(token) && !self.take(token.len()).is_empty()
    }

    fn require(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn within_limits(&self) -> Parsed<()> {
        if self.tokens > MAX_TOKENS || self.nesting > MAX_NESTING {
            return Err(format!(
                "the expression has over {MAX_TOKENS} tokens or {MAX_NESTING} levels: split it"
            ));
        }
        Ok(())
    }

    fn word_length(&self) -> usize {
        self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len())
    }

    fn name(&mut self) -> Parsed<&'s str> {
        match self.word_length() {
            0 => Err(self.expected("a name or a value")),
            length => Ok(self.take(length)),
        }
    }

    fn choice(&mut self) -> Parsed {
        self.nesting += 1;
        self.within_limits()?;
        let mut term = self.binary(0)?;
        if self.eat("?") {
            let then = self.choice()?;
            self.require(":")?;
            term = Term::Choice(Box::new([term, then, self.choice()?]));
        }
        self.nesting -= 1;
        Ok(term)
    }

    fn operator(&self) -> Option<Operator> {
        let whole = |operator: &Operator| *operator != Operator::In || self.word_length() == 2;
        Operator::ALL.iter().copied().find(|operator| self.rest.starts_with(operator.as_str())).filter(whole)
    }

    fn binary(&mut self, above: u8) -> Parsed {
        let mut left = self.unary()?;
        while let Some(operator) = self.operator().filter(|operator| operator.binding() > above) {
            self.take(operator.as_str().len());
            left = Term::Binary(operator, Box::new([left, self.binary(operator.binding())?]));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        self.within_limits()?;
        if self.eat("!") {
            return Ok(Term::Not(Box::new(self.unary()?)));
        }
        if self.eat("-") {
            return Ok(Term::Binary(Operator::Minus, Box::new([Term::Number(0.into()), self.unary()?])));
        }
        let mut term = self.primary()?;
        loop {
            self.within_limits()?;
            if self.eat("[") {
                term = Term::Index(Box::new([term, self.choice()?]));
                self.require("]")?;
            } else if self.eat(".") {
                let name = self.name()?;
                term = if self.eat("(") {
                    self.call(name, Some(term))?
                } else {
                    Term::Member(Box::new(term), name.to_owned())
                };
            } else {
                return Ok(term);
            }
        }
    }

    fn terms(&mut self, close: &str) -> Parsed<Vec<Term>> {
        let mut terms = Vec::new();
        while !self.eat(close) {
            if !terms.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            terms.push(self.choice()?);
        }
        Ok(terms)
    }

    fn call(&mut self, name: &str, receiver: Option<Term>) -> Parsed {
        let arguments: Vec<Term> = receiver.into_iter().chain(self.terms(")")?).collect();
        if let Ok(kind) = name.parse::<Loop>() {
            return match <[Term; 3]>::try_from(arguments) {
                Ok([list, Term::Name(variable), body]) => {
                    Ok(Term::Loop(kind, variable, Box::new([list, body])))
                }
                _ => Err(format!("`{name}` is written `list.{name}(x, expression)`")),
            };
        }
        let function: Function =
            name.parse().map_err(|help| format!("there is no function `{name}`: {help}"))?;
        if !function.takes(arguments.len()) {
            return Err(format!("`{name}` does not take {} arguments", arguments.len()));
        }
        Ok(Term::Call(function, arguments))
    }

    fn primary(&mut self) -> Parsed {
        if self.eat("(") {
            let inner = self.choice()?;
            return self.require(")").map(|()| inner);
        }
        if self.eat("[") {
            return self.terms("]").map(Term::List);
        }
        if self.eat("$") {
            return Ok(Term::Name("$".to_owned()));
        }
        match self.rest.chars().next() {
            Some(quote @ ('"' | '\'')) => self.text(quote),
            Some('0'..='9') => {
                let length =
                    self.rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(self.rest.len());
                let digits = self.take(length);
                Exact::decimal(digits).map(Term::Number).ok_or_else(|| format!("`{digits}` is not a number"))
            }
            _ => Ok(match self.name()? {
                "null" => Term::Null,
                "true" => Term::Bool(true),
                "false" => Term::Bool(false),
                name if self.eat("(") => self.call(name, None)?,
                name => Term::Name(name.to_owned()),
            }),
        }
    }

    fn text(&mut self, quote: char) -> Parsed {
        let mut text = String::new();
        let mut chars = self.rest[1..].chars();
        while let Some(c) = chars.next() {
            match c {
                '\\' => text.extend(chars.next().map(|c| match c {
                    'n' => '\n',
                    't' => '\t',
                    other => other,
                })),
                _ if c == quote => {
                    self.take(self.rest.len() - chars.as_str().len());
                    return Ok(Term::Text(text));
                }
                _ => text.push(c),
            }
        }
        Err("a string in the expression has no closing quote".to_owned())
    }
}
