//! What a person has to read, answer or judge, gathered from every part of a run.

use serde::Serialize;

use super::section::Section;
use crate::account::task::{BLOCKED, FAILED};
use crate::account::{Account, Message, Part};

#[derive(Serialize)]
pub struct Item {
    pub kind: Kind,
    pub text: String,
    pub scope: Option<String>,
    pub task: Option<String>,
    /// A criterion's box is ticked.
    pub done: bool,
    /// Where it comes from, as in "Phase 2 of a.md".
    source: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The run cannot finish without an answer.
    Question,
    Message,
    /// The plan lists it as open.
    PlanQuestion,
    Criterion,
}

/// Names the origins of one part's items.
struct Origin<'a> {
    part: &'a Part,
    /// Tells the part from the others, if the report has others.
    name: Option<&'a str>,
}

pub fn gather(account: &Account, sections: &[Section], is_over: bool) -> Vec<Item> {
    let asked = Vec::from_iter(account.pending_questions().filter(|_| !is_over).map(|question| &question.question));
    let mut items = Vec::from_iter(asked.iter().map(|question| Item::new(Kind::Question, question)));
    for part in account.parts.iter() {
        let section = sections.iter().find(|section| section.scope == part.scope);
        let name = section.and_then(|section| section.plan.as_deref()).or(part.scope.as_deref());
        let origin = Origin { part, name: name.filter(|_| sections.len() > 1) };
        if let Some(section) = section {
            items.extend(origin.questions_to_come(section, &asked));
            items.extend(origin.earlier_messages(section));
        }
        let for_person = &part.for_person;
        items.extend(for_person.messages.iter().map(|message| origin.message(message)));
        items.extend(for_person.questions.iter().map(|text| origin.item(Kind::PlanQuestion, None, text)));
        for criterion in &for_person.criteria {
            items.push(Item { done: criterion.done, ..origin.item(Kind::Criterion, None, &criterion.text) });
        }
    }
    without_repeated_questions(items, account, sections)
}

/// An agent may put its question in `<for-you>`. It is then shown as a question, and not at all once it is answered.
fn without_repeated_questions(mut items: Vec<Item>, account: &Account, sections: &[Section]) -> Vec<Item> {
    let earlier_answers = sections.iter().flat_map(|section| &section.earlier_runs).flat_map(|run| &run.answers);
    let answered = account.answers.iter().chain(earlier_answers).map(|answer| &answer.question);
    let open = items.iter().filter(|item| item.kind == Kind::Question).map(|item| &item.text);
    let questions = Vec::from_iter(open.chain(answered).cloned());
    items.retain(|item| item.kind != Kind::Message || !questions.iter().any(|question| question.contains(&item.text)));
    items
}

impl Item {
    fn new(kind: Kind, text: &str) -> Self {
        Self { kind, text: text.trim().to_owned(), scope: None, task: None, done: false, source: None }
    }
}

impl Origin<'_> {
    fn item(&self, kind: Kind, task: Option<&str>, text: &str) -> Item {
        let of_task = task.map(|id| match self.part.tasks.get(id) {
            // What its agent says may be of work that never landed.
            Some(task) if task.status == FAILED => format!("Failed {} {id}", self.part.noun()),
            Some(_) => format!("{} {id}", capitalized(self.part.noun())),
            None => id.to_owned(),
        });
        let source = match (of_task, self.name) {
            (Some(task), Some(name)) => Some(format!("{task} of {name}")),
            (task, name) => task.or(name.map(str::to_owned)),
        };
        Item { source, scope: self.part.scope.clone(), task: task.map(str::to_owned), ..Item::new(kind, text) }
    }

    fn message(&self, message: &Message) -> Item {
        self.item(Kind::Message, message.task.as_deref(), &message.text)
    }

    /// A run asks about one blocked task at a time. These are the questions of the others.
    fn questions_to_come(&self, section: &Section, asked: &[&String]) -> Vec<Item> {
        let blocked = section.tasks.iter().filter(|task| task.status == BLOCKED);
        let questions = blocked.filter_map(|task| Some((task, task.note.as_deref()?)));
        let unasked = questions.filter(|(_, question)| !asked.iter().any(|asked| asked.contains(question)));
        unasked.map(|(task, question)| self.item(Kind::Question, Some(&task.id), question)).collect()
    }

    fn earlier_messages(&self, section: &Section) -> Vec<Item> {
        let mut items = Vec::new();
        for run in &section.earlier_runs {
            for message in run.messages.iter().filter(|message| !self.part.for_person.messages.contains(message)) {
                let mut item = self.message(message);
                if message.task.as_ref().is_some_and(|id| run.rebuilt.contains(id)) {
                    item.source = item.source.map(|source| source + ", as it was built before");
                }
                items.push(item);
            }
        }
        items
    }
}

fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
