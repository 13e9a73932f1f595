//! Cuts a module's IR text into small modules.
//!
//! LLVM's own tools copy the whole module for each part, which takes minutes for libclc. In text, each top-level
//! entity starts a line and is referred to by one token, so a piece is some functions and what their tokens reach.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::mangling;

/// A piece holds overloads of one name. Loading it costs time for each of them, and for all their constants.
const MAX_FUNCTIONS: usize = 24;
const MAX_TEXT_BYTES: usize = 32 << 10;

pub struct Piece<'a> {
    pub defines: Vec<&'a str>,
    pub needs: Vec<&'a str>,
    pub text: String,
}

/// A function, variable, type, attribute group or metadata node.
struct Entity<'a> {
    /// With its sigil: `@sin`, `%struct.pair`, `#0`, `!7`.
    token: &'a str,
    text: &'a str,
}

impl<'a> Entity<'a> {
    fn symbol(&self) -> &'a str {
        &self.token[1..]
    }

    fn is_exported_function(&self) -> bool {
        self.text.starts_with("define ") && !self.text.starts_with("define internal ")
    }

    /// A definition that is linked only if it is used, and only once.
    fn on_demand(&self) -> String {
        let start = if self.text.starts_with('@') { self.token.len() + " = ".len() } else { "define ".len() };
        let (before, after) = self.text.split_at(start);
        format!("{before}linkonce_odr {}", after.trim_start_matches("weak "))
    }

    fn declaration(&self) -> String {
        let header = self.text.lines().next().unwrap_or_default();
        let header = header.trim_start_matches("define ").trim_start_matches("weak ").trim_end_matches('{');
        format!("declare {}\n", header.split(" !").next().unwrap_or(header))
    }

    fn is_exported_variable(&self) -> bool {
        let linkage = self.text.split(' ').nth(2);
        self.text.starts_with('@') && !matches!(linkage, Some("internal" | "private" | "external"))
    }
}

/// Each piece starts with `target`, whatever the module's own triple and layout are.
pub fn split<'a>(module: &'a str, target: &str) -> Vec<Piece<'a>> {
    let entities = entities(module);
    let by_token = entities.iter().enumerate().map(|(index, entity)| (entity.token, index)).collect();
    groups(&entities).iter().map(|group| piece(group, &entities, &by_token, target)).collect()
}

fn entities(mut rest: &str) -> Vec<Entity<'_>> {
    let mut entities = Vec::new();
    while !rest.is_empty() {
        let end = if rest.starts_with("define ") { rest.find("\n}\n").map(|at| at + 2) } else { rest.find('\n') };
        let text;
        (text, rest) = rest.split_at(end.map_or(rest.len(), |at| at + 1));
        let token = if text.starts_with("define ") || text.starts_with("declare ") {
            tokens(text).find(|token| token.starts_with('@'))
        } else if text.starts_with(['@', '%', '!']) || text.starts_with("attributes ") {
            tokens(text).next()
        } else {
            None
        };
        entities.extend(token.map(|token| Entity { token, text }));
    }
    entities
}

/// Whatever may name an entity. Numbered values, which are local to a function, are skipped.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let starts = (1..bytes.len()).filter(move |&at| match bytes[at - 1] {
        b'@' | b'#' | b'!' => true,
        b'%' => !bytes[at].is_ascii_digit(),
        _ => false,
    });
    starts.map(move |at| {
        let name = bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte));
        &text[at - 1..at + name.count()]
    })
}

/// The exported functions of each piece, as indices.
fn groups(entities: &[Entity]) -> Vec<Vec<usize>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for (index, entity) in entities.iter().enumerate().filter(|(_, entity)| entity.is_exported_function()) {
        by_name.entry(mangling::name(entity.symbol())).or_default().push(index);
    }
    let mut groups = Vec::new();
    for overloads in by_name.into_values() {
        let mut group = Vec::new();
        let mut bytes = 0;
        for index in overloads {
            let size = entities[index].text.len();
            if group.len() == MAX_FUNCTIONS || (bytes > 0 && bytes + size > MAX_TEXT_BYTES) {
                groups.push(std::mem::take(&mut group));
                bytes = 0;
            }
            group.push(index);
            bytes += size;
        }
        groups.push(group);
    }
    groups
}

fn piece<'a>(group: &[usize], entities: &[Entity<'a>], by_token: &HashMap<&str, usize>, target: &str) -> Piece<'a> {
    let mut piece = Piece { defines: Vec::new(), needs: Vec::new(), text: String::new() };
    // The parser needs a type before its uses.
    let mut types = BTreeSet::new();
    let mut order = group.to_vec();
    let mut done = 0;
    while let Some(&index) = order.get(done) {
        let entity = &entities[index];
        let text = if done < group.len() {
            piece.defines.push(entity.symbol());
            entity.on_demand()
        } else if entity.is_exported_function() {
            entity.declaration()
        } else if entity.is_exported_variable() {
            entity.on_demand()
        } else {
            entity.text.to_owned()
        };
        for &reached in tokens(&text).filter_map(|token| by_token.get(token)) {
            if !order.contains(&reached) {
                order.push(reached);
            }
        }
        if text.starts_with("declare ") {
            piece.needs.push(entity.symbol());
        }
        if text.starts_with('%') {
            types.insert(index);
        } else {
            piece.text += &text;
        }
        done += 1;
    }
    let types: String = types.into_iter().map(|index| entities[index].text).collect();
    piece.text = [target, &types, &piece.text].concat();
    piece
}
