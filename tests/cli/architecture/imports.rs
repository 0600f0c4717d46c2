//! Finds which source files use which, by following each path to the file that defines its item.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// For each module, such as `pack::graph`, the others that it uses. The crate's root is "".
pub type Imports = BTreeMap<String, BTreeSet<String>>;

type Path = Vec<String>;

/// Takes the text of each file by its name under `src`. Tests are left out. So are re-exports: an
/// import counts against the file that defines the item, by whatever path it was reached.
pub fn imports(files: &BTreeMap<String, String>) -> Imports {
    let mut modules = BTreeMap::new();
    for (file, code) in files {
        let parts = file.trim_end_matches(".rs").split('/');
        let name: Path =
            parts.filter(|part| !["mod", "lib"].contains(part)).map(str::to_owned).collect();
        if !name.iter().any(|part| ["tests", "testing", "main"].contains(&part.as_str())) {
            let mut module = Module::default();
            module.read(code.parse().unwrap());
            modules.insert(name, module);
        }
    }
    let used_by = |(name, module): (&Path, &Module)| {
        let used = module.paths.iter().filter_map(|path| resolve(&modules, name, path, 0));
        (name.join("::"), used.filter(|used| used != name).map(|used| used.join("::")).collect())
    };
    modules.iter().map(used_by).collect()
}

/// The modules that use themselves by way of others.
pub fn in_circles(imports: &Imports) -> Vec<&str> {
    let reaches_itself = |start: &&String| {
        let (mut seen, mut open) = (BTreeSet::new(), vec![*start]);
        while let Some(module) = open.pop() {
            open.extend(imports[module].iter().filter(|used| seen.insert(*used)));
        }
        seen.contains(start)
    };
    imports.keys().filter(reaches_itself).map(String::as_str).collect()
}

#[derive(Default)]
struct Module {
    /// What each `use` brings in, by its name.
    names: BTreeMap<String, Path>,
    /// All that its code and its private `use` items mention.
    paths: Vec<Path>,
}

impl Module {
    fn read(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let (mut rest, mut is_public) = (&tokens[..], false);
        while let [first, after @ ..] = rest {
            rest = match first {
                TokenTree::Group(group) if group.to_string().replace(' ', "") == "[cfg(test)]" => {
                    &after[after.iter().position(ends_item).map_or(after.len(), |at| at + 1)..]
                }
                _ if is_public && is_parenthesised(first) => after,
                TokenTree::Group(group) => {
                    self.read(group.stream());
                    after
                }
                TokenTree::Ident(word) if word == "mod" => &after[1..],
                TokenTree::Ident(word) if word == "use" && !is(after.first(), "<") => {
                    let end = after.iter().position(|token| is(Some(token), ";")).unwrap();
                    self.read_use(&after[..end], &[], is_public);
                    &after[end..]
                }
                TokenTree::Ident(word) => {
                    let (mut path, mut after) = (vec![word.to_string()], after);
                    while let [a, b, TokenTree::Ident(next), more @ ..] = after
                        && is(Some(a), ":")
                        && is(Some(b), ":")
                    {
                        path.push(next.to_string());
                        after = more;
                    }
                    self.paths.push(path);
                    after
                }
                _ => after,
            };
            is_public = is(Some(first), "pub") || (is_public && is_parenthesised(first));
        }
    }

    fn read_use(&mut self, tree: &[TokenTree], prefix: &[String], is_public: bool) {
        for branch in tree.split(|token| is(Some(token), ",")).filter(|branch| !branch.is_empty()) {
            let words = branch.iter().filter(|token| matches!(token, TokenTree::Ident(_)));
            let words =
                Vec::from_iter(words.map(ToString::to_string).filter(|word| word != "self"));
            let own = words.iter().take_while(|word| *word != "as");
            let path: Path = prefix.iter().chain(own).cloned().collect();
            if let Some(TokenTree::Group(group)) = branch.last() {
                self.read_use(&Vec::from_iter(group.stream()), &path, is_public);
            } else {
                self.names.insert(words.last().or(prefix.last()).unwrap().clone(), path.clone());
                self.paths.extend((!is_public).then(|| [&["self".to_owned()], &path[..]].concat()));
            }
        }
    }
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}

fn is_parenthesised(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis)
}

fn ends_item(token: &TokenTree) -> bool {
    is(Some(token), ";")
        || matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

/// None for a path into another crate, and for a plain local name.
fn resolve(
    modules: &BTreeMap<Path, Module>,
    from: &Path,
    path: &[String],
    depth: u8,
) -> Option<Path> {
    let mut module = from.clone();
    for (at, name) in path.iter().enumerate() {
        let child = [&module[..], &path[at..=at]].concat();
        match (name.as_str(), modules[&module].names.get(name)) {
            ("crate", _) if path.len() > 1 => module.clear(),
            ("super", _) if path.len() > 1 => drop(module.pop()),
            ("self", _) => {}
            _ if path.len() > 1 && modules.contains_key(&child) => module = child,
            (_, Some(imported)) if depth < 8 => {
                return resolve(modules, &module, &[imported, &path[at + 1..]].concat(), depth + 1);
            }
            _ => return (at > 0).then_some(module),
        }
    }
    Some(module)
}
