//! Whether an agent's model and book were made for the rules that it is to play by.

use crate::common::{Error, Result};
use crate::engine::games::Rules;
use crate::engine::model::AnyModel;
use crate::engine::play::agent::Agent;
use crate::engine::play::book::Book;
use crate::engine::play::champions::agent_with_no_model;

pub fn model_misfit(model: &AnyModel, rules: Rules) -> Option<String> {
    let (cause, other) = (model.misfit(&rules)?, agent_with_no_model(rules.game));
    Some(format!(
        "{cause}; train one for these rules, or name an agent with no model, such as `{other}`"
    ))
}

pub fn book_misfit(book: &Book, rules: Rules) -> Option<String> {
    let cause = book.misfit(rules)?;
    Some(format!("{cause}; grow one for these rules, or give the agent `book = \"none\"`"))
}

impl Agent {
    /// Fails if it cannot play by `rules` with all that it has.
    pub(crate) fn check_fit(&self, rules: Rules) -> Result<()> {
        let model = self.model.as_ref().and_then(|model| model_misfit(model, rules));
        let book = self.book.as_ref().and_then(|book| book_misfit(book, rules));
        model.or(book).map_or(Ok(()), |cause| Err(Error::Input(cause)))
    }
}
