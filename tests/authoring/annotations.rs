//! Reads the LuaLS annotations of a file, as far as this project uses them.

#[derive(Clone, Default)]
pub struct Item {
    pub kind: Kind,
    /// Such as `wf.fs.read` or `wf.ExecOptions`.
    pub name: String,
    pub text: Vec<String>,
    /// A function's parameters, a class's fields or an alias's variants.
    pub members: Vec<Member>,
    /// What a function returns, a class extends, an alias stands for or a value is.
    pub types: Vec<String>,
    /// The parameters in the function's own line.
    pub parameters: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    #[default]
    Value,
    Function,
    Class,
    Alias,
}

#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub type_: String,
    pub text: String,
}

pub fn parse(source: &str) -> Vec<Item> {
    let (mut items, mut item) = (Vec::new(), Item::default());
    for line in source.lines().chain([""]) {
        if let Some(comment) = line.strip_prefix("---") {
            item.annotate(comment);
            continue;
        }
        let mut item = std::mem::take(&mut item);
        let assigned = line.split_once(" = ").map(|(name, _)| name).filter(|name| !name.contains([' ', '[']));
        // In a file of definitions, a local function is what the module returns.
        let local = line.strip_prefix("local function ").filter(|_| source.starts_with("---@meta"));
        let function = line.strip_prefix("function ").or(local);
        if let Some((name, rest)) = function.and_then(|line| line.split_once('(')) {
            let parameters = rest.split(')').next().unwrap().split(", ").filter(|name| !name.is_empty());
            (item.kind, item.name) = (Kind::Function, name.to_owned());
            item.parameters = parameters.map(str::to_owned).collect();
        } else if let Some(name) = assigned.filter(|name| *name != item.name) {
            if item.kind == Kind::Class {
                let value = Item { types: vec![item.name.clone()], ..Item::default() };
                items.push(std::mem::replace(&mut item, value));
            }
            item.name = name.to_owned();
        } else if assigned.is_some() {
            // A table such as `wf.fs`, which is a class only so that the editor knows all of its fields.
            item.kind = Kind::Value;
        }
        if !item.name.is_empty() {
            items.push(item);
        }
    }
    items
}

impl Item {
    pub fn is_type(&self) -> bool {
        matches!(self.kind, Kind::Class | Kind::Alias)
    }

    fn annotate(&mut self, comment: &str) {
        let (tag, rest) = comment.split_once(' ').unwrap_or((comment, ""));
        let (first, after) = rest.split_once(' ').unwrap_or((rest, ""));
        match tag {
            "@class" => {
                let declared = rest.trim_start_matches("(partial) ");
                let (name, parents) = declared.split_once(": ").unwrap_or((declared, ""));
                (self.kind, self.name) = (Kind::Class, name.to_owned());
                self.types.extend(parents.split_terminator(", ").map(str::to_owned));
            }
            "@alias" => {
                (self.kind, self.name) = (Kind::Alias, first.to_owned());
                self.types.extend((!after.is_empty()).then(|| after.to_owned()));
            }
            "@field" if first == "private" || first == "package" => {}
            "@field" | "@param" => self.members.push(Member::new(first, after)),
            "|" => self.members.push(Member::new("", rest)),
            "@return" | "@type" => self.types.push(Member::new("", rest).type_),
            _ if tag.starts_with('@') => {}
            _ => self.text.push(comment.to_owned()),
        }
    }
}

impl Member {
    /// The type ends at the first space that is outside brackets and does not follow a function's colon.
    fn new(name: &str, rest: &str) -> Self {
        let mut depth = 0;
        let end = rest.char_indices().find(|&(at, c)| {
            depth += i32::from("({[<".contains(c)) - i32::from(")}]>".contains(c));
            c == ' ' && depth == 0 && !rest[..at].ends_with([':', ','])
        });
        let (type_, text) = rest.split_at(end.map_or(rest.len(), |(at, _)| at));
        Self { name: name.to_owned(), type_: type_.to_owned(), text: text.trim_start_matches([' ', '#']).to_owned() }
    }
}

/// All that `scripts/lib/types` declares.
pub fn definitions() -> Vec<Item> {
    super::lua_files("scripts/lib/types").into_iter().flat_map(|path| parse(&super::source(path))).collect()
}
