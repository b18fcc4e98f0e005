//! Reads operands: names, constants and the addresses of global variables.

use super::body::{Reader, Scalars};
use super::layout::Layout;
use super::tokens::{Tokens, is_among};
use crate::ir::{Input, Op, Type, Value};
use crate::{MAX_ALIGNMENT, Result, refuse};

pub fn starts_value(token: &str) -> bool {
    const WORDS: &str = "true false null undef poison zeroinitializer splat \
        getelementptr ptrtoint inttoptr trunc add sub mul xor";
    token.starts_with(|c: char| c.is_ascii_digit() || "%@-<{[".contains(c))
        || is_among(WORDS, token)
}

impl<'a> Reader<'a> {
    pub fn integer(&mut self, ty: Type, number: i128) -> Value {
        let unused = 128 - ty.bits();
        self.function
            .add(ty, Op::Integer(number << unused >> unused), vec![])
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        match ty {
            Type::Int(_) => self.integer(ty, 0),
            _ => self
                .function
                .add(ty, Op::Literal("zeroinitializer".into()), vec![]),
        }
    }

    /// Reads a type and a value, after a comma if there is one.
    pub fn typed_value(&mut self, tokens: &mut Tokens<'a>) -> Result<(Layout, Scalars)> {
        tokens.eat(",");
        let layout = self.module.layout(tokens)?;
        let scalars = match layout {
            Layout::Scalar(Type::Void) => vec![],
            _ => self.value(&layout, tokens)?,
        };
        Ok((layout, scalars))
    }

    /// Reads a type and a value, which must be a scalar.
    pub fn scalar(&mut self, tokens: &mut Tokens<'a>) -> Result<Value> {
        match self.typed_value(tokens)? {
            (Layout::Scalar(_), scalars) if scalars.len() == 1 => Ok(scalars[0]),
            _ => Err(tokens.unknown()),
        }
    }

    /// Reads a value of a known type. What is undefined becomes zero.
    pub fn value(&mut self, layout: &Layout, tokens: &mut Tokens<'a>) -> Result<Scalars> {
        let types = layout.scalars()?;
        let scalars = match (tokens.take(), layout) {
            ("undef" | "poison" | "zeroinitializer" | "null" | "false", _) => {
                types.iter().map(|&(_, ty)| self.zero(ty)).collect()
            }
            ("true", &Layout::Scalar(ty)) => vec![self.integer(ty, 1)],
            ("splat", _) => {
                tokens.expect("(")?;
                let element = self.scalar(tokens)?;
                tokens.expect(")")?;
                vec![element; types.len()]
            }
            ("<" | "{" | "[", _) => {
                let mut scalars = Vec::new();
                for _ in layout.members() {
                    scalars.extend(self.typed_value(tokens)?.1);
                }
                tokens.take();
                scalars
            }
            (opcode @ ("getelementptr" | "ptrtoint" | "inttoptr" | "trunc"), _) => {
                tokens.skip_words(super::instructions::FLAGS);
                tokens.expect("(")?;
                let scalars = self.operation(opcode, tokens)?;
                tokens.expect(")")?;
                scalars
            }
            // Sums of addresses, as PTX's 32-bit shared ones make.
            (opcode, _) if let Ok(op) = opcode.parse() => {
                tokens.skip_words(super::instructions::FLAGS);
                tokens.expect("(")?;
                let (a, b) = (self.scalar(tokens)?, self.scalar(tokens)?);
                tokens.expect(")")?;
                vec![self.binary(op, a, b)]
            }
            (name, _) if name.starts_with('%') => self.names.get(name).cloned().unwrap_or_default(),
            (name, _) if name.starts_with('@') => vec![self.global(name)?],
            (number, &Layout::Scalar(ty @ Type::Int(_))) => {
                vec![self.integer(ty, number.parse().map_err(|_| tokens.unknown())?)]
            }
            (number, &Layout::Scalar(ty))
                if number.starts_with(|c: char| c.is_numeric() || c == '-') =>
            {
                vec![self.function.add(ty, Op::Literal(number.into()), vec![])]
            }
            _ => return Err(tokens.unknown()),
        };
        let found = scalars.iter().map(|&scalar| self.function[scalar].ty);
        if !found.eq(types.iter().map(|&(_, ty)| ty)) {
            return Err(tokens.unknown());
        }
        Ok(scalars)
    }

    fn global(&mut self, name: &'a str) -> Result<Value> {
        if let Some(&address) = self.addresses.get(name) {
            return Ok(address);
        }
        let input = self.place_global(name)?;
        let address = self.input(Type::Pointer, input);
        self.addresses.insert(name, address);
        Ok(address)
    }

    /// `__shared__` variables are the thread-local ones. Writable variables live in another part of
    /// the image, and constants are copied.
    fn place_global(&mut self, name: &'a str) -> Result<Input> {
        let symbol = &name[1..];
        let Some(definition) = self.module.globals.get(name) else {
            refuse!("it takes the address of the function `{symbol}`");
        };
        let mut tokens = Tokens::new(definition);
        let linkage = tokens.attributes(|token| matches!(token, "global" | "constant"))?;
        let is_constant = tokens.take() == "constant";
        let is_external = linkage.starts_with("extern");
        let type_and_value = tokens.rest();
        let layout = self.module.layout(&mut tokens)?;
        let alignment = tokens.alignment()?;

        if linkage.contains("thread_local") {
            if alignment > MAX_ALIGNMENT {
                refuse!("`{symbol}` is aligned to more than {MAX_ALIGNMENT} bytes");
            }
            if is_external {
                return Ok(Input::DynamicShared);
            }
            let offset = self.function.shared_bytes.next_multiple_of(MAX_ALIGNMENT);
            self.function.shared_bytes = offset + layout.bytes();
            return Ok(Input::Shared(offset));
        }
        let (name, line) = if linkage.contains("hidden") {
            (name.to_owned(), "external hidden global i8".to_owned())
        } else if is_constant && !is_external {
            let after = initializer_end(tokens, symbol)?;
            let text = &type_and_value[..type_and_value.len() - after.len()];
            (
                name.to_owned(),
                format!("private constant {text}, align {alignment}"),
            )
        } else {
            refuse!("it uses the variable `{symbol}`, which the image does not list");
        };
        self.globals.insert(name.clone(), line);
        Ok(Input::Global(name))
    }
}

/// The text that follows a constant's value.
fn initializer_end<'a>(mut tokens: Tokens<'a>, symbol: &str) -> Result<&'a str> {
    let mut depth = 0;
    loop {
        match tokens.peek() {
            "" => return Ok(""),
            "," if depth == 0 => return Ok(tokens.rest()),
            "[" | "{" | "<" | "(" => depth += 1,
            "]" | "}" | ">" | ")" => depth -= 1,
            token if token.starts_with('@') => refuse!("the table `{symbol}` holds addresses"),
            _ => {}
        }
        tokens.take();
    }
}
