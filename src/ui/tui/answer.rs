//! An answer while it is being chosen or typed.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::store::Question;
use crate::text::printable;

pub struct Draft {
    pub question: Question,
    /// One of the choices, or the place after them for one's own words. None at first, so a stray Enter answers nothing.
    pub selected: Option<usize>,
    pub is_typing: bool,
    /// The text on either side of the cursor.
    pub before: String,
    pub after: String,
}

pub enum Reaction {
    /// The key is for someone else.
    Ignored,
    Taken,
    Send(String),
}

impl Draft {
    pub fn new(question: Question) -> Self {
        let is_typing = question.choices.is_empty();
        Self { question, selected: None, is_typing, before: String::new(), after: String::new() }
    }

    pub fn options(&self) -> Vec<String> {
        let own_words = self.question.free_text || self.question.choices.is_empty();
        let choices = self.question.choices.iter().map(|choice| printable(choice).replace(['\n', '\t'], " "));
        choices.chain(own_words.then(|| "type an answer".to_owned())).collect()
    }

    pub fn paste(&mut self, text: &str) {
        if self.options().len() > self.question.choices.len() {
            self.is_typing = true;
            self.before += &printable(&text.replace("\r\n", "\n").replace('\r', "\n"));
        }
    }

    pub fn handle(&mut self, key: &KeyEvent) -> Reaction {
        if self.is_typing { self.edit(key) } else { self.choose(key) }
    }

    fn choose(&mut self, key: &KeyEvent) -> Reaction {
        let count = self.options().len();
        self.selected = match (key.code, self.selected) {
            (KeyCode::Right, at) => Some(at.map_or(0, |at| (at + 1) % count)),
            (KeyCode::Left, at) => Some((at.unwrap_or(0) + count - 1) % count),
            (KeyCode::Char(digit @ '1'..='9'), at) => Some(digit as usize - '1' as usize).filter(|n| *n < count).or(at),
            (KeyCode::Esc, Some(_)) => None,
            (KeyCode::Enter, Some(at)) => match self.question.choices.get(at) {
                Some(choice) => return Reaction::Send(choice.clone()),
                None => {
                    self.is_typing = true;
                    None
                }
            },
            _ => return Reaction::Ignored,
        };
        // Words that follow the digit at once must not be taken for commands.
        if matches!(key.code, KeyCode::Char(_)) && self.selected == Some(self.question.choices.len()) {
            (self.is_typing, self.selected) = (true, None);
        }
        Reaction::Taken
    }

    fn edit(&mut self, key: &KeyEvent) -> Reaction {
        match (key.code, key.modifiers - KeyModifiers::SHIFT) {
            (KeyCode::Enter, KeyModifiers::ALT) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => self.before.push('\n'),
            (KeyCode::Enter, _) => return Reaction::Send(format!("{}{}", self.before, self.after)),
            (KeyCode::Esc, _) => self.is_typing = false,
            (KeyCode::Char(typed), KeyModifiers::NONE) => self.before += &printable(&typed.to_string()),
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), KeyModifiers::CONTROL) => drop(self.before.pop()),
            (KeyCode::Delete, _) => self.after = self.after.chars().skip(1).collect(),
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => self.before.clear(),
            (KeyCode::Char('w'), KeyModifiers::CONTROL) => {
                self.before.truncate(self.before.trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len());
            }
            (KeyCode::Left, _) => self.before.pop().into_iter().for_each(|moved| self.after.insert(0, moved)),
            (KeyCode::Right, _) if !self.after.is_empty() => self.before.push(self.after.remove(0)),
            (KeyCode::Home, _) | (KeyCode::Char('a'), KeyModifiers::CONTROL) => {
                self.after.insert_str(0, &std::mem::take(&mut self.before));
            }
            (KeyCode::End, _) | (KeyCode::Char('e'), KeyModifiers::CONTROL) => {
                self.before += &std::mem::take(&mut self.after);
            }
            _ => return Reaction::Ignored,
        }
        Reaction::Taken
    }
}
