//! Commands that verify the work.

use workbay_protocol::{Suggestion, SuggestionKind};

use crate::{
    project::{Project, join, step_in},
    suggestion,
};

/// Ecosystem, file, what the file has to mention, command. The first of an ecosystem counts.
const CHECKS: [(&str, &str, &str, &str); 17] = [
    ("rust", "Cargo.toml", "", "cargo test"),
    ("go", "go.mod", "", "go test ./..."),
    ("python", "pyproject.toml", "pytest", "{python}pytest"),
    ("python", "requirements.txt", "pytest", "{python}pytest"),
    ("python", "pytest.ini", "", "{python}pytest"),
    ("python", "manage.py", "", "{python}python manage.py test"),
    ("ruby", "Gemfile", "rspec", "bundle exec rspec"),
    ("ruby", "bin/rails", "", "bin/rails test"),
    ("php", "artisan", "", "php artisan test"),
    ("php", "composer.json", "phpunit", "vendor/bin/phpunit"),
    ("elixir", "mix.exs", "", "mix test"),
    ("java", "pom.xml", "", "{maven} test"),
    ("java", "build.gradle.kts", "", "{gradle} test"),
    ("java", "build.gradle", "", "{gradle} test"),
    ("dart", "pubspec.yaml", "flutter_test", "flutter test"),
    ("swift", "Package.swift", "testTarget", "swift test"),
    ("node", "deno.json", "", "deno test"),
];

pub(crate) fn suggest(project: &Project<'_>) -> Vec<Suggestion> {
    let (mut suggestions, mut at_the_top) = (Vec::new(), Vec::new());
    for folder in &project.folders {
        let mut found: Vec<_> = package_script(project, folder).into_iter().collect();
        for (ecosystem, file, mention, command) in CHECKS {
            if !found.iter().any(|(taken, ..)| *taken == ecosystem)
                && project.has(folder, file)
                && (mention.is_empty() || project.text(folder, file).contains(mention))
            {
                found.push((ecosystem, file, project.with_runners(folder, command)));
            }
        }
        for (ecosystem, file, command) in found {
            if folder.is_empty() {
                at_the_top.push(ecosystem);
            } else if at_the_top.contains(&ecosystem) {
                continue;
            }
            let (name, step) = (join(folder, ecosystem), step_in(folder, &command));
            suggestions.push(suggestion(SuggestionKind::Check, &name, step, join(folder, file)));
        }
    }
    let makefile = project.text("", "Makefile");
    let has_target =
        |name: &&str| makefile.lines().any(|line| line.split(':').next() == Some(name));
    if let Some(target) = ["check", "test"].into_iter().find(has_target) {
        let make =
            suggestion(SuggestionKind::Check, "make", format!("make {target}"), "Makefile".into());
        suggestions.push(Suggestion { recommended: suggestions.is_empty(), ..make });
    }
    suggestions
}

fn package_script(
    project: &Project<'_>,
    folder: &str,
) -> Option<(&'static str, &'static str, String)> {
    let package = project.package(folder);
    let is_real = |name: &&str| {
        package["scripts"][name].as_str().is_some_and(|text| !text.contains("no test specified"))
    };
    let name = ["test", "check", "typecheck", "lint"].into_iter().find(is_real)?;
    // On a terminal, Vitest and Jest would go on watching.
    let once = if name == "test" { "CI=1 " } else { "" };
    Some(("node", "package.json", format!("{once}{} run {name}", project.node_manager(folder))))
}
