//! YAML, as a stream of events, so that neither depth nor aliases cost anything.

use std::collections::HashSet;

use saphyr_parser::{Event, Parser};

use super::{Parsed, Repeats};

enum Open {
    Sequence,
    Mapping { keys: HashSet<String>, expects_key: bool },
}

pub fn parse(text: &str) -> Parsed {
    let mut open = Vec::new();
    let mut repeats = Repeats::new();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| error.marker().line())?;
        let starts_node = matches!(
            event,
            Event::Scalar(..) | Event::Alias(_) | Event::SequenceStart(..) | Event::MappingStart(..)
        );
        if starts_node && let Some(Open::Mapping { keys, expects_key }) = open.last_mut() {
            if *expects_key
                && let Event::Scalar(key, ..) = &event
                && key != "<<"
                && !keys.insert(key.to_string())
            {
                repeats.entry(key.to_string()).or_default().push(span.start.line());
            }
            *expects_key = !*expects_key;
        }
        match event {
            Event::SequenceStart(..) => open.push(Open::Sequence),
            Event::MappingStart(..) => open.push(Open::Mapping { keys: HashSet::new(), expects_key: true }),
            Event::SequenceEnd | Event::MappingEnd => drop(open.pop()),
            _ => {}
        }
    }
    Ok(repeats)
}
