//! The values of a spec's keys, which may hold `${}` and expressions that each case evaluates.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Code, Diagnostic, Origin, Span};
use crate::expr::{BufferRef, Expr, Reference, Scope, Sequence, Template, Value};

/// A type that a string in a spec can be parsed as.
pub trait Parse: Clone {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Diagnostic>;
}

/// A string that holds a `T`. It is parsed once if it has no `${}`, and else at each use.
#[derive(Clone, Debug)]
pub struct Field<T> {
    pub span: Span,
    form: Form<T>,
}

#[derive(Clone, Debug)]
enum Form<T> {
    Fixed(T),
    Templated(Template),
}

pub type Text = Field<String>;

impl<T: Parse> Field<T> {
    pub fn new(text: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        let span = origin.whole().clone();
        let template = Template::parse(text, origin)?;
        let form = match template.literal() {
            Some(literal) if literal == text => Form::Fixed(T::parse(text, origin)?),
            Some(literal) => Form::Fixed(T::parse(literal, &Origin::Rewritten(span.clone()))?),
            None => Form::Templated(template),
        };
        Ok(Self { span, form })
    }

    pub fn fixed(value: T, span: Span) -> Self {
        Self { span, form: Form::Fixed(value) }
    }

    /// The value, if it is the same in every case.
    pub fn as_fixed(&self) -> Option<&T> {
        if let Form::Fixed(value) = &self.form { Some(value) } else { None }
    }

    pub fn get(&self, scope: &dyn Scope) -> Result<Cow<'_, T>, Diagnostic> {
        match &self.form {
            Form::Fixed(value) => Ok(Cow::Borrowed(value)),
            Form::Templated(template) => {
                let origin = Origin::Rewritten(self.span.clone());
                T::parse(&template.render(scope)?, &origin).map(Cow::Owned)
            }
        }
    }

    /// Like [`Self::get`], but `None` if `scope` cannot evaluate the field's `${}`.
    pub fn try_get(&self, scope: &dyn Scope) -> Option<Result<Cow<'_, T>, Diagnostic>> {
        let Some(template) = self.template() else { return Some(self.get(scope)) };
        let origin = Origin::Rewritten(self.span.clone());
        Some(T::parse(&template.render(scope).ok()?, &origin).map(Cow::Owned))
    }

    fn template(&self) -> Option<&Template> {
        if let Form::Templated(template) = &self.form { Some(template) } else { None }
    }

    /// The expression in each of the field's `${}`.
    pub fn holes(&self) -> impl Iterator<Item = &Expr> {
        self.template().into_iter().flat_map(Template::holes)
    }

    /// The names that the field's `${}` use.
    pub fn substitutions(&self) -> Vec<Reference> {
        self.template().map(Template::references).unwrap_or_default()
    }
}

impl Field<Expr> {
    /// Rewrites `'${mode}' == 'fast'` as `mode == 'fast'`, so that the comparison can be checked.
    pub fn without_quoted_holes(&self) -> Option<Expr> {
        let text = self.template()?.without_quoted_holes()?;
        Expr::parse(&text, &Origin::Rewritten(self.span.clone())).ok()
    }
}

impl Text {
    /// Whether the field is `text`, or its `${}` could make it so.
    pub fn may_be(&self, text: &str) -> bool {
        match &self.form {
            Form::Fixed(own) => own == text,
            Form::Templated(template) => template.may_render(text),
        }
    }

    pub fn render(&self, scope: &dyn Scope) -> Result<String, Diagnostic> {
        self.get(scope).map(Cow::into_owned)
    }

    /// The text, with `_` for each `${}` that `scope` cannot fill.
    pub fn render_known(&self, scope: &dyn Scope) -> String {
        match &self.form {
            Form::Fixed(text) => text.clone(),
            Form::Templated(template) => template.render_known(scope),
        }
    }

    /// Renders text for a program's arguments or environment, which cannot hold a NUL.
    pub fn render_for_c(&self, scope: &dyn Scope) -> Result<String, Diagnostic> {
        let text = self.render(scope)?;
        if text.contains('\0') {
            let error = Diagnostic::error(Code::SpecValue, "this holds a NUL").at(&self.span);
            return Err(error.help("a program cannot be given one; remove it"));
        }
        Ok(text)
    }

    /// The text as a path, relative to the folder of the TOML file in which it is written.
    pub fn path(&self, scope: &dyn Scope) -> Result<PathBuf, Diagnostic> {
        Ok(self.span.file.parent().unwrap_or(Path::new("")).join(self.render(scope)?))
    }
}

impl Parse for String {
    fn parse(text: &str, _: &Origin) -> Result<Self, Diagnostic> {
        Ok(text.to_owned())
    }
}

impl Parse for Expr {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        Expr::parse(text, origin)
    }
}

impl Parse for BufferRef {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        BufferRef::parse(text, origin)
    }
}

impl Parse for Sequence {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        Sequence::parse(text, origin)
    }
}

/// A number, a boolean, or a string that holds an expression.
#[derive(Clone, Debug)]
pub enum Formula {
    Literal(Value, Span),
    Written(Field<Expr>),
}

impl Formula {
    pub fn span(&self) -> &Span {
        match self {
            Self::Literal(_, span) => span,
            Self::Written(field) => &field.span,
        }
    }

    pub fn expr(&self, scope: &dyn Scope) -> Result<Expr, Diagnostic> {
        match self {
            Self::Literal(value, span) => {
                Expr::parse(&value.to_string(), &Origin::Rewritten(span.clone()))
            }
            Self::Written(field) => field.get(scope).map(Cow::into_owned),
        }
    }

    pub fn value(&self, scope: &dyn Scope) -> Result<Value, Diagnostic> {
        match self {
            Self::Literal(value, _) => Ok(value.clone()),
            Self::Written(field) => field.get(scope)?.eval(scope),
        }
    }

    pub fn integer(&self, scope: &dyn Scope) -> Result<i128, Diagnostic> {
        integer_of(&self.value(scope)?, self.span())
    }

    pub fn count(&self, scope: &dyn Scope) -> Result<usize, Diagnostic> {
        count_of(&self.value(scope)?, self.span())
    }

    pub fn number(&self, scope: &dyn Scope) -> Result<f64, Diagnostic> {
        match self.value(scope)? {
            Value::Int(value) => Ok(value as f64),
            Value::Uint(value) => Ok(value as f64),
            Value::F32(value) => Ok(value.into()),
            Value::F64(value) => Ok(value),
            other => Err(wrong_kind("a number", &other, self.span())),
        }
    }

    /// Evaluates the formula as a condition. As in C, an integer is true unless it is zero.
    pub fn holds(&self, scope: &dyn Scope) -> Result<bool, Diagnostic> {
        match self.value(scope)? {
            Value::Bool(value) => Ok(value),
            Value::Int(value) => Ok(value != 0),
            Value::Uint(value) => Ok(value != 0),
            other => Err(wrong_kind("`true` or `false`", &other, self.span())),
        }
    }

    /// The names that the formula uses, as far as it can be parsed in `scope`.
    pub fn references(&self, scope: &dyn Scope) -> Vec<Reference> {
        let Self::Written(field) = self else { return Vec::new() };
        let mut references = field.substitutions();
        references.extend(field.get(scope).map(|expr| expr.references()).unwrap_or_default());
        references
    }
}

/// `value` as a whole number. A float with no fraction, such as `1e6`, is accepted.
pub fn integer_of(value: &Value, span: &Span) -> Result<i128, Diagnostic> {
    let is_whole = |float: f64| float.fract() == 0.0 && float.abs() <= u64::MAX as f64;
    match *value {
        Value::Int(value) => Ok(value.into()),
        Value::Uint(value) => Ok(value.into()),
        Value::F32(value) if is_whole(value.into()) => Ok(value as i128),
        Value::F64(value) if is_whole(value) => Ok(value as i128),
        _ => Err(wrong_kind("a whole number", value, span)),
    }
}

pub fn count_of(value: &Value, span: &Span) -> Result<usize, Diagnostic> {
    usize::try_from(integer_of(value, span)?)
        .map_err(|_| wrong_kind("a whole number that is 0 or more", value, span))
}

fn wrong_kind(wanted: &str, found: &Value, span: &Span) -> Diagnostic {
    let (found, help) = match found {
        Value::Text(text) => (
            format!("the text '{text}'"),
            "a string in [params] or [matrix] is text: read it as an expression with `${name}`, \
             or move it to [let]"
                .to_owned(),
        ),
        Value::Array(_) | Value::Table(_) => (found.kind().to_owned(), "pick one entry".to_owned()),
        Value::F32(_) | Value::F64(_) if wanted.contains("whole") => (
            found.to_string(),
            "divide integers, as in `cdiv(n, 2)`, or cast with `i64(...)`".to_owned(),
        ),
        _ => (found.to_string(), format!("make it {wanted}")),
    };
    let message = format!("expected {wanted}, but this is {found}");
    Diagnostic::error(Code::SpecValue, message).at(span).help(help)
}
