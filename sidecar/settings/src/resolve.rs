//! Reads every layer, and adds them up.

use std::collections::BTreeMap;

use workbay_protocol::{Settings, Severity};

use crate::{
    Files, Machine, Overrides, Resolved, VariableFiles, entries,
    layer::Layer,
    macos,
    merged::{Kind, Merged, Set, is},
    reader::Reader,
    resolved,
};

/// Run scripts that lose to another file's as a whole, by id.
pub(crate) type PassedOver = Vec<(String, Set<String>)>;

pub fn resolve(overrides: &Overrides, files: &Files, machine: Machine) -> Resolved {
    let mut reader = Reader::new(files, machine);
    let mut layers = read_files(&mut reader, files);
    let passed_over = choose_among_fallbacks(&mut layers, &mut reader);

    let mut merged = Merged::default();
    layers.into_iter().rev().for_each(|(_, layer)| merged.cover_with(layer));
    merged.cover_with(overrides.read(&mut reader));
    merged.run.sort_by(|_, a, _, b| a.rank.cmp(&b.rank));
    macos::check(&mut reader, &merged);

    let ports = resolved::named_ports(&mut reader, &merged);
    let run = resolved::run_scripts(&merged);
    let mistakes = crate::order::check(&mut reader, &merged, &run);
    let setup_format = merged.setup.in_effect().map(|setup| setup.layer.format());
    let copies_nothing = setup_format.is_some_and(|format| format.copies_its_own_files);
    let paths = files.0.iter().map(|(layer, file)| (layer.source().to_owned(), file.path.clone()));
    let settings = Settings {
        setup: resolved::script(merged.setup.in_effect()),
        archive: resolved::script(merged.archive.in_effect()),
        check: resolved::script(merged.check.in_effect()),
        run_mode: merged.run_mode.as_ref().map(|set| set.value).unwrap_or_default(),
        variables: resolved::variables(&merged.variables),
        entries: entries::list(&merged, &run, &ports, &passed_over, overrides),
        run,
        overrides: overrides.keys(),
        proposed: Vec::new(),
        files: paths.filter_map(|(name, path)| Some((name, path?))).collect::<BTreeMap<_, _>>(),
        diagnostics: reader.finish(),
    };
    let servers = merged.run.iter().filter(|(_, run)| run.in_effect().is_some());
    Resolved {
        settings,
        ports,
        mistakes,
        include_globs: (merged.include_globs.map(|set| set.value))
            .or(copies_nothing.then(String::new)),
        auto_run: is(&merged.auto_run, true),
        previews: merged.previews.map(|set| set.value).unwrap_or_default(),
        variable_files: (merged.variable_files)
            .map(|set| VariableFiles { origin: set.origin(), names: set.value }),
        aliases: files.0.keys().flat_map(|layer| layer.format().variables).copied().collect(),
        servers: servers.filter_map(|(id, run)| Some((id.clone(), run.server.clone()?))).collect(),
    }
}

/// Highest first. A tool with several files, as Superset has, reads them as one layer.
fn read_files(reader: &mut Reader<'_>, files: &Files) -> Vec<(Layer, Merged)> {
    let mut layers: Vec<_> = files.0.keys().copied().collect();
    layers.dedup_by(|a, b| a.format().is_fallback && std::ptr::eq(a.format(), b.format()));
    let read = |layer: Layer| {
        let mut declared = Merged::default();
        reader.layer = layer;
        (layer.format().read)(reader, &mut declared);
        (layer, declared)
    };
    layers.into_iter().map(read).collect()
}

/// Leaves each kind of script to the first layer that has a say in it, unless that is one of the
/// layers that merge. A command that loses stays to be shadowed, or is returned.
fn choose_among_fallbacks(layers: &mut [(Layer, Merged)], reader: &mut Reader<'_>) -> PassedOver {
    let (mut taken, mut passed_over) = (Vec::new(), Vec::new());
    for (layer, declared) in layers {
        let format = layer.format();
        if format.is_fallback {
            if format.supplies.iter().all(|kind| taken.contains(kind)) {
                reader.excuse(format);
            }
            for kind in &taken {
                match declared.script_mut(*kind) {
                    Some(script) => script.enabled = None,
                    None => passed_over.extend(
                        declared
                            .run
                            .drain(..)
                            .filter_map(|(id, run)| Some((id, run.script.command?))),
                    ),
                }
            }
        }
        for kind in Kind::ALL {
            let has_a_say = declared.scripts(kind).iter().any(|script| {
                script.command.is_some() || format.is_fallback && is(&script.enabled, false)
            });
            if has_a_say && !taken.contains(&kind) {
                taken.push(kind);
            }
        }
    }
    passed_over
}

impl Reader<'_> {
    /// An error in a file whose scripts would not be used stops nothing.
    fn excuse(&mut self, format: &'static crate::formats::Format) {
        for diagnostic in &mut self.diagnostics {
            if std::ptr::eq(Layer::named(&diagnostic.file).format(), format) {
                diagnostic.severity = Severity::Warning;
            }
        }
    }
}
