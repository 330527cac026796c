//! The languages, and the names of their files.

use std::path::Path;

use mountd::grammar::CommentSigns::{self, Hash, Markup, Slashes, Stars};

use super::parsed::Parser::{self, Flat, Recursive, Trees};
use super::strict::{javascript, json, python, toml, xml, yaml};
use super::trees::{c, csharp, css, go, html, java, kotlin, php, ruby, rust, shell};

pub struct Language {
    parser: Parser,
    comment_signs: Option<CommentSigns>,
    /// File names in lower case, each with at most one `*` for any text.
    names: &'static str,
}

const fn row(parser: Parser, comment_signs: Option<CommentSigns>, names: &'static str) -> Language {
    Language { parser, comment_signs, names }
}

/// The first row that fits a name decides.
#[rustfmt::skip]
static LANGUAGES: &[Language] = &[
    row(Recursive(python::parse), Some(Hash), "*.py *.pyi *.pyw sconstruct sconscript"),
    row(Recursive(javascript::parse_declarations), Some(Slashes), "*.d.ts *.d.mts *.d.cts"),
    row(Recursive(javascript::parse_typescript), Some(Slashes), "*.ts *.mts *.cts"),
    row(Recursive(javascript::parse_tsx), Some(Slashes), "*.tsx"),
    row(Recursive(javascript::parse), Some(Slashes), "*.js *.mjs *.cjs *.jsx"),
    row(Trees(&[&rust::RULES]), Some(Slashes), "*.rs"),
    row(Trees(&[&go::RULES]), Some(Slashes), "*.go"),
    row(Trees(&[&java::RULES]), Some(Slashes), "*.java"),
    row(Trees(&[&kotlin::RULES]), Some(Slashes), "*.kt *.kts"),
    row(Trees(&[&csharp::RULES]), Some(Slashes), "*.cs *.csx"),
    // `.C` is C++. And C89, which has no `//`, is still asked for.
    row(Trees(&[&c::C, &c::CPP]), Some(Stars), "*.c"),
    row(Trees(&[&c::CPP, &c::C]), Some(Stars), "*.h"),
    row(Trees(&[&c::CPP]), Some(Slashes), "*.cc *.cpp *.cxx *.c++ *.hh *.hpp *.hxx *.h++ *.ipp *.tpp *.inl *.ino"),
    row(Trees(&[&ruby::RULES]), Some(Hash), "*.rb *.rake *.gemspec *.ru *.podspec *.jbuilder gemfile rakefile \
        guardfile podfile vagrantfile brewfile capfile fastfile dangerfile .irbrc"),
    row(Trees(&[&php::RULES]), Some(Slashes), "*.php *.phtml"),
    row(Trees(&[&shell::RULES]), Some(Hash), "*.sh *.bash *.ksh *.zsh .bashrc .bash_profile .bash_aliases \
        .bash_login .bash_logout .profile .zshrc .zshenv .zprofile .envrc pkgbuild"),
    row(Trees(&[&css::RULES]), Some(Stars), "*.css"),
    row(Trees(&[&html::RULES]), Some(Markup), "*.html *.htm"),
    row(Flat(xml::parse), Some(Markup), "*.xml *.xsd *.xsl *.xslt *.xhtml *.svg *.resx *.resw *.csproj *.fsproj \
        *.vbproj *.vcxproj *.props *.targets *.slnx *.nuspec *.xaml *.axaml *.plist *.storyboard *.xib *.xlf \
        *.xliff *.wsdl *.iml *.pom *.fxml *.rss *.atom *.xml.dist app.config web.config packages.config nuget.config"),
    row(Flat(json::parse_with_comments), Some(Slashes), "*.jsonc *.json5 tsconfig*.json jsconfig*.json .eslintrc \
        .eslintrc.json .babelrc .jshintrc .swcrc devcontainer.json .devcontainer.json *.code-workspace bun.lock"),
    row(Flat(json::parse), None, "*.json *.ipynb *.webmanifest *.geojson *.jsonld *.avsc *.arb composer.lock \
        pipfile.lock deno.lock flake.lock package.resolved"),
    row(Flat(toml::parse), Some(Hash), "*.toml cargo.lock uv.lock poetry.lock pdm.lock pipfile gopkg.lock"),
    row(Flat(yaml::parse), Some(Hash), "*.yaml *.yml *.cff .clang-format .clang-tidy .yamllint pubspec.lock pixi.lock"),
];

impl Language {
    pub fn of(path: &Path) -> Option<&'static Self> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        LANGUAGES.iter().find(|language| language.names.split(' ').any(|pattern| fits(pattern, &name)))
    }

    pub fn parser(&self) -> Parser {
        self.parser
    }

    pub fn comment_signs(&self) -> Option<CommentSigns> {
        self.comment_signs
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == pattern,
    }
}
