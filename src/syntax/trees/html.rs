//! HTML. A browser takes anything, so a text passes if its tags pair up.

use super::site::{Rules, Site, child_of_kind};
use crate::syntax::outline::Meaning;

pub const RULES: Rules = Rules { grammar: || tree_sitter_html::LANGUAGE.into(), may_misjudge: true, visit };

/// The elements that have no end tag, or may do without.
const UNCLOSED: &str = "area base br col embed hr img input link meta param source track wbr \
    body caption colgroup dd dt head html li optgroup option p rp rt tbody td tfoot th thead tr";
/// In a template, only one of two branches may reach the page.
const BRANCHES: [&str; 6] = ["{%", "{{", "<%", "<?", "@if", "-if="];

fn visit(site: &mut Site) -> Option<()> {
    let node = site.node();
    match node.kind() {
        "element" | "script_element" | "style_element" => {
            site.set_unit(true);
            let name = site.text(child_of_kind(child_of_kind(node, "start_tag")?, "tag_name")?);
            let may_stay_open = || UNCLOSED.split(' ').any(|unclosed| unclosed.eq_ignore_ascii_case(name));
            if child_of_kind(node, "end_tag").is_none() && !may_stay_open() {
                site.refuse();
            }
        }
        "erroneous_end_tag" => site.refuse(),
        "attribute" => define_attribute(site)?,
        "text" | "entity" => site.set_unit(false),
        _ => {}
    }
    None
}

fn define_attribute(site: &mut Site) -> Option<()> {
    let name = child_of_kind(site.node(), "attribute_name")?;
    let has_branches = |text: &str| BRANCHES.iter().any(|mark| text.contains(mark));
    if !site.text(site.parent()).contains("{%") && !site.text(name).contains(['{', '}', '%']) {
        site.define(name);
    }
    if site.text(name) == "id" {
        let quoted = child_of_kind(site.node(), "quoted_attribute_value");
        let value = child_of_kind(quoted.unwrap_or(site.node()), "attribute_value")?;
        if !has_branches(site.whole_text()) {
            site.define_in_file(value).meaning(Meaning::Unknown);
        }
    }
    Some(())
}
